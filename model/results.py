"""What queries take and return. Vertex and face numbers are always those of the user's file."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from . import hooks
from .kernels.arrays import Floats, Ints, Longs

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Metric = Literal["surface", "edges", "hops"]
Method = Literal["auto", "walk", "search", "exact", "estimate"]

DEFAULT_TOLERANCE = 0.01
DEFAULT_BEAM_WIDTH = 3
MAX_BEAM_WIDTH = 32
DEFAULT_WELD = 1e-4


@dataclass(frozen=True, slots=True)
class Point:
    """A location in space. It is not a sequence, so that three vertices are never taken for one point."""

    x: float
    y: float
    z: float | None = None
    """On a terrain it may be left out, for the height of the ground."""


Location = int | Point


class Path(NamedTuple):
    """A route from source to target. One that did not arrive has length `inf`."""

    length: float
    points: Floats
    """[k, 3], from source to target; empty unless the path arrived."""
    vertices: Ints | None
    """[k], under the `edges` metric."""
    faces: Ints | None
    """[k - 1], the face in which each segment lies, under the `surface` metric."""
    method: Literal["walk", "search", "exact"]
    """`walk` where the route is the model's, `search` where a search replaced it, or `exact` as asked."""
    arrived: bool
    route_bound: float | None
    """The proven relative excess over the shortest route in the metric's graph."""
    snap_distance: float = 0.0
    """The furthest that any `Point` of the request moved to reach the shape."""
    cost: float | None = None
    """The weighted length, on a variant with costs."""

    def save(self, file: str | os.PathLike[str], crs: str | None = None) -> None:
        """Write the path as one polyline.

        Args:
            file: Its extension names the format: `.obj`, `.vtp`, `.geojson`, `.csv`, `.npy` or `.json`.
            crs: For GeoJSON, the coordinate system, such as `EPSG:32633`.

        Example:
            >>> surface.path(0, 500).save("path.vtp")
        """
        hooks.save_path(file, self, crs)


class NearestSources(NamedTuple):
    """Per target, the distance to the nearest source and its position in the request (-1: unreachable)."""

    distances: Floats
    nearest_source: Ints


class Neighborhood(NamedTuple):
    """The vertices around a source, nearest first."""

    vertices: Ints
    distances: Floats


class Neighborhoods(NamedTuple):
    """A row per source in CSR form; each row is nearest first."""

    indptr: Longs
    vertices: Ints
    distances: Floats
    vertex_count: int

    def to_sparse(self) -> csr_array:
        """The rows as a SciPy matrix, with each source's own distance stored as an explicit zero.

        Returns:
            A row for each source and a column for each vertex.

        Example:
            >>> surface.neighborhoods([0, 500], k=10).to_sparse().nnz
            20
        """
        from scipy.sparse import csr_array

        shape = (len(self.indptr) - 1, self.vertex_count)
        return csr_array((self.distances, self.vertices, self.indptr), shape=shape, copy=True)


@dataclass(frozen=True)
class Summary:
    """What was found in a shape."""

    kind: Literal["mesh", "cloud"]
    vertex_count: int
    face_count: int
    component_count: int
    """Connected pieces, unused vertices aside."""
    welded_vertices: int
    unused_vertices: int
    degenerate_faces: int
    non_manifold_edges: int
    t_junctions: int
    """Boundary vertices that were joined to the middle of a boundary edge."""
    boundary_edges: int
    """The edges with one face that remain after welding."""
    bounds: tuple[tuple[float, float, float], tuple[float, float, float]]
    area: float | None
    metrics: tuple[Metric, ...]
    """The metrics that the shape has, the default first."""
