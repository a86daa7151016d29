"""What the measurements of a `Surface` take and return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from .kernels.arrays import Floats, Ints, Longs
from .results import Location, Neighborhoods, Path

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Reduction = Literal["min", "mean", "center"]


@dataclass(frozen=True, slots=True, eq=False)
class Isoline:
    """One connected line along which the values equal a level."""

    level: float
    closed: bool
    """If so, the last point equals the first."""
    points: Floats
    """[k, 3], in order, with the higher values on the left when the faces are seen from outside."""
    faces: Ints
    """[k - 1], the face in which each segment lies."""
    length: float


class PolarNeighborhood(NamedTuple):
    """The vertices around a source, nearest first, in geodesic polar coordinates."""

    vertices: Ints
    distances: Floats
    angles: Floats
    """From -pi to pi, from the frame's first tangent toward its second; 0 for the source itself."""
    frame: Floats
    """[3, 3], whose rows are two tangents and the normal at the source."""


class PolarNeighborhoods(NamedTuple):
    """A row per source in CSR form, with an angle for each member and a frame for each source."""

    indptr: Longs
    vertices: Ints
    distances: Floats
    vertex_count: int
    angles: Floats
    frames: Floats
    """[sources, 3, 3]"""

    def to_sparse(self) -> csr_array:
        """The distances as a SciPy matrix.

        Returns:
            A row for each source and a column for each vertex.

        Example:
            >>> surface.neighborhoods([0, 500], k=10, polar=True).to_sparse().nnz
            20
        """
        return Neighborhoods(self.indptr, self.vertices, self.distances, self.vertex_count).to_sparse()


Line = Path | Isoline
Lines = Line | Sequence[Line | Location]


def holds_lines(sources: Any) -> bool:
    if isinstance(sources, Path | Isoline):
        return True
    return isinstance(sources, list | tuple) and not {Path, Isoline}.isdisjoint(map(type, sources))


def line_through(points: Floats, vertices: Ints | None = None) -> Path:
    """Any polyline, in the form that a field takes as its source."""
    length = float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
    return Path(length, points, vertices, None, "search", True, None)
