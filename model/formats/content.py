"""What a reader returns, and the checks that all readers share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..errors import GraphWalksError, InvalidFileError, LimitExceededError
from ..kernels.arrays import Array, Flags, Floats, Ints

# Words for where the n-th item of an array stands in the file, such as "line 12".
Locate = Callable[[int], str]

MOST_VERTICES = 2**31 - 1
# Scans, pieces and sections are read one by one, so a file of countless tiny ones would take hours.
MOST_PARTS = 50_000


class Geometry(NamedTuple):
    """The content of a file."""

    vertices: Floats  # [n, 3] in file order
    faces: Ints  # [m, 3] triangles; m is 0 for a cloud


@dataclass(frozen=True)
class ShapeFile:
    """A file's geometry, with what else it says about the shape."""

    vertices: Floats
    faces: Ints
    unused: Ints | None = None
    """The points that are no part of a cloud: those without a position (NaN), and those of other classes."""
    terrain: bool = False
    classes: Array | None = None
    """[n], each point's LAS class."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    """`structure`, such as CortexLeft, and `crs`, such as EPSG:32633, where the file tells them."""

    def keywords(self, **options: Any) -> dict[str, Any]:
        """The arguments of `Surface` for this shape, with the caller's `options`."""
        vertices = self.vertices
        if self.unused is not None:
            # A shape's coordinates are all finite, and this position leaves its bounds as they are.
            known = ~np.isnan(vertices[:, :1])
            vertices = np.where(known, vertices, vertices[known.argmax()])
            given = options.get("unused")
            options["unused"] = self.unused if given is None else np.union1d(self.unused, given)
        if self.terrain:
            options["terrain"] = True
        return {"vertices": vertices, "faces": self.faces, **options}


class ReadLimits(NamedTuple):
    """Bounds that a reader checks before it allocates."""

    max_bytes: int | None = None
    max_vertices: int | None = None

    def check_bytes(self, size: int) -> None:
        if self.max_bytes is not None and size > self.max_bytes:
            raise LimitExceededError(f"the file unpacks to more than the limit of {self.max_bytes:,} bytes")

    def check_vertices(self, count: int) -> None:
        limit = MOST_VERTICES if self.max_vertices is None else min(self.max_vertices, MOST_VERTICES)
        if count > limit:
            raise LimitExceededError(f"the file has {count:,} vertices, more than the limit of {limit:,}")


def cloud(points: Array) -> Geometry:
    return Geometry(as_vertices(points), np.empty((0, 3), np.int32))


def scan(points: Array, missing: Flags) -> ShapeFile:
    """A cloud in which the `missing` points, such as pixels without depth, have no position."""
    if len(points) and missing.all():
        raise InvalidFileError("none of the file's points has a position")
    vertices, faces = cloud(np.where(missing[:, None], 0, points))
    vertices[missing] = np.nan
    return ShapeFile(vertices, faces, np.flatnonzero(missing).astype(np.int32) if missing.any() else None)


def mesh(points: Array, triangles: Array) -> Geometry:
    vertices = as_vertices(points)
    if triangles.ndim != 2 or triangles.shape[1] != 3:
        raise InvalidFileError(f"triangles must be m by 3 numbers, not of shape {triangles.shape}")
    return Geometry(vertices, as_indices(triangles, len(vertices), lambda at: f"face {at // 3}"))


def as_vertices(points: Array) -> Floats:
    """A finite [n, 3] copy of `points`, with n above 0. Points in a plane, [n, 2], get a z of 0."""
    if points.ndim == 2 and points.shape[1] == 2 and points.dtype.kind in "fiu":
        points = np.pad(points, ((0, 0), (0, 1)))
    if points.ndim != 2 or points.shape[1] != 3 or points.dtype.kind not in "fiu":
        raise InvalidFileError(f"vertices must be n by 3 numbers, not {points.dtype} of shape {points.shape}")
    if not len(points):
        raise InvalidFileError("the file has no vertices")
    vertices = np.array(points, np.float64, order="C")
    finite = np.isfinite(vertices)
    if not finite.all():
        raise InvalidFileError(f"vertex {finite.argmin() // 3} has a coordinate that is NaN or infinite")
    return vertices


def as_indices(indices: Array, vertex_count: int, locate: Locate) -> Ints:
    """`indices` as int32, once each is known to name a vertex."""
    if indices.dtype.kind not in "fiu":
        raise InvalidFileError(f"vertex indices must be numbers, not {indices.dtype}")
    if indices.dtype.kind == "f" and (fractions := np.flatnonzero(indices % 1)).size:
        raise InvalidFileError(f"{locate(int(fractions[0]))}: a vertex index is not a whole number")
    if indices.size and not (indices.min() >= 0 and indices.max() < vertex_count):
        wrong = int(np.argmin((indices >= 0) & (indices < vertex_count)))
        raise InvalidFileError(
            f"{locate(wrong)}: vertex index {indices.flat[wrong]} is out of range; "
            f"the vertices are numbered 0 to {vertex_count - 1}"
        )
    return np.array(indices, np.int32, order="C")


def check_parts(count: int, noun: str) -> None:
    if count > MOST_PARTS:
        raise LimitExceededError(f"the file has more than the limit of {MOST_PARTS:,} {noun}")


def check_room(count: int, noun: str, room: int) -> None:
    """Refuse a header that declares more items than the file has room for."""
    if count > room:
        raise InvalidFileError(
            f"the file is truncated or its header is wrong: it declares {count:,} {noun} "
            f"but holds at most {max(room, 0):,}"
        )


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Blame the file for whatever a parser raises: libraries document no list of errors for damaged input."""
    try:
        yield
    except (GraphWalksError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust extension is no Exception
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise InvalidFileError(f"the file is truncated, damaged or not {kind} ({cause})") from error
