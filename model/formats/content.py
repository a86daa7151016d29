"""What a reader returns, and the checks that all readers share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..errors import GraphWalksError, InvalidFileError, LimitExceededError
from ..kernels.arrays import Array, Floats, Ints

# Words for where the n-th item of an array stands in the file, such as "line 12".
Locate = Callable[[int], str]

MOST_VERTICES = 2**31 - 1


class Geometry(NamedTuple):
    """The content of a file."""

    vertices: Floats  # [n, 3] in file order
    faces: Ints  # [m, 3] triangles; m is 0 for a cloud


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


def mesh(points: Array, triangles: Array) -> Geometry:
    vertices = as_vertices(points)
    if triangles.ndim != 2 or triangles.shape[1] != 3:
        raise InvalidFileError(f"triangles must be m by 3 numbers, not of shape {triangles.shape}")
    return Geometry(vertices, as_indices(triangles, len(vertices), lambda at: f"face {at // 3}"))


def as_vertices(points: Array) -> Floats:
    """A finite [n, 3] copy of `points`, with n above 0."""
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
