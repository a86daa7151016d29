"""Cuts polygons and triangle strips into triangles, keeping their order and their winding."""

from array import array

import numpy as np

from ..errors import InvalidFileError, LimitExceededError
from ..kernels.arrays import Array, Floats, Ints

# Ear clipping is quadratic or worse on a tangled outline.
MOST_CONCAVE_CORNERS = 20_000
# The sine of the smallest turn that makes a corner convex rather than straight.
_STRAIGHT = 1e-9
_CORNERS_AT_ONCE = 1 << 16


def triangulate(vertices: Floats, sizes: Array, corners: Ints) -> Ints:
    """Polygon i, the next `sizes[i]` of `corners`, gives `sizes[i] - 2` triangles, or none."""
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    sizes = sizes.astype(np.int64)
    counts = np.maximum(sizes - 2, 0)
    first_corners, first_faces = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    faces = np.empty((counts.sum(), 3), np.int32)
    for size in np.unique(sizes[sizes > 2]):
        alike = np.flatnonzero(sizes == size)
        step = _CORNERS_AT_ONCE // size + 1
        for begin in range(0, len(alike), step):
            batch = alike[begin : begin + step, None]
            polygons = corners[first_corners[batch] + np.arange(size)]
            faces[first_faces[batch] + np.arange(size - 2)] = _cut(vertices, polygons)
    return faces


def split_counted(numbers: Array, count: int) -> tuple[Array, Array]:
    """The sizes and the corners of `count` polygons, each written as its size and then its corners."""
    starts: Array = np.arange(0)
    if 0 < count <= len(numbers):
        starts = np.arange(count) * (len(numbers) // count)
        if (numbers[starts] != len(numbers) / count - 1).any():
            sizes, found = numbers.astype(np.float64).data, array("q", [0])
            while len(found) < count and found[-1] < len(sizes) and 0 <= sizes[found[-1]] < len(sizes):
                found.append(found[-1] + 1 + int(sizes[found[-1]]))
            starts = np.array(found)
    steps = np.diff(starts, append=len(numbers))
    if (
        len(starts) != count
        or steps.sum() != len(numbers)
        or (steps < 1).any()
        or (numbers[starts] != steps - 1).any()
    ):
        raise InvalidFileError(f"the file is truncated or damaged: its numbers do not make {count:,} faces")
    return steps - 1, np.delete(numbers, starts)


def unstrip(corners: Ints) -> Ints:
    """The triangles of strips that -1 separates, less the flat ones that stitch strips together."""
    if len(corners) < 3:
        return np.empty((0, 3), np.int32)
    places = np.arange(len(corners))
    since_restart = places - np.maximum.accumulate(np.where(corners < 0, places, -1))
    faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    reverse = since_restart[:-2] % 2 == 0
    faces[reverse, :2] = faces[reverse, 1::-1]
    return faces[((faces >= 0) & (faces != np.roll(faces, 1, axis=1))).all(axis=1)]


def _cut(vertices: Floats, polygons: Ints) -> Ints:
    """[n, size] polygons as [n, size - 2, 3] triangles."""
    size = polygons.shape[1]
    if size == 3:
        return polygons[:, None]
    points = vertices[polygons] - vertices[polygons[:, :1]]
    leaving = np.roll(points, -1, axis=1) - points
    normals = np.cross(points, leaving).sum(axis=1)
    turns = np.einsum("ijk,ik->ij", np.cross(np.roll(leaving, 1, axis=1), leaving), normals)
    lengths, areas = np.linalg.norm(leaving, axis=2), np.linalg.norm(normals, axis=1)
    awkward = turns <= _STRAIGHT * lengths * np.roll(lengths, 1, axis=1) * areas[:, None]

    # A polygon's only concave or straight corner sees all the others, so the fan starts there.
    steps = np.arange(1, size - 1)
    fan = np.column_stack([np.zeros_like(steps), steps, steps + 1])
    local = (awkward.argmax(axis=1)[:, None, None] + fan) % size
    for index in np.flatnonzero((awkward.sum(axis=1) > 1) & (areas > 0) & np.isfinite(areas)):
        ears = _clip_ears(points[index], normals[index])
        if len(ears) == size - 2:
            local[index] = ears
    return polygons[np.arange(len(polygons))[:, None, None], local]


def _clip_ears(points: Floats, normal: Floats) -> Array:
    from mapbox_earcut import triangulate_float64

    size = len(points)
    if size > MOST_CONCAVE_CORNERS:
        raise LimitExceededError(
            f"a concave face has {size:,} corners, more than the limit of {MOST_CONCAVE_CORNERS:,}; "
            "export the mesh as triangles"
        )
    axis = np.abs(normal).argmax()
    outline = np.ascontiguousarray(points[:, [axis - 2, axis - 1]])
    ears = triangulate_float64(outline, np.array([size], np.uint32)).reshape(-1, 3)
    # Corners in ascending order wind as the polygon does.
    return np.sort(ears, axis=1)
