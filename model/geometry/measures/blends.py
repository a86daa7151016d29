"""Points inside triangles as weighted means of the corners."""

import numpy as np

from ...kernels.arrays import Floats, Ints
from ...kernels.compiled import inlined, kernel, signed
from ...kernels.vectors import Vector, at, cross, dot, minus, moved, put, squared_gap
from ..triangles import Triangles


def numbered_triangles(triangles: Triangles) -> Triangles:
    """With these, a polyline names each segment's triangle, which may be only a part of the user's face."""
    return triangles._replace(faces=np.arange(len(triangles.faces), dtype=np.int32))


@inlined
def _on_side(start: Vector, end: Vector, point: Vector) -> tuple[float, float]:
    """The squared distance to a side, and how far along it the nearest place lies."""
    side = minus(end, start)
    share = dot(minus(point, start), side) / dot(side, side)
    share = min(share, 1.0) if share > 0 else 0.0
    return squared_gap(moved(start, side, share), point), share


@kernel
def corner_weights(positions: Floats, corners: Ints, triangles: Ints, points: Floats) -> Floats:
    """The weights [points, 3] of each point in its triangle, which may have no area."""
    weights = np.zeros((len(points), 3))
    for row in range(len(points)):
        base, point, least = 3 * signed(triangles[row]), at(points, row), np.inf
        for side in range(3):
            following = (side + 1) % 3
            start, end = at(positions, corners[base + side]), at(positions, corners[base + following])
            gap, share = _on_side(start, end, point)
            if gap < least:
                least, weights[row, (side + 2) % 3] = gap, 0.0
                weights[row, side], weights[row, following] = 1 - share, share
        apex = at(positions, corners[base])
        first = minus(at(positions, corners[base + 1]), apex)
        second, offset = minus(at(positions, corners[base + 2]), apex), minus(point, apex)
        normal = cross(first, second)
        along_first = dot(cross(offset, second), normal) / dot(normal, normal)
        along_second = dot(cross(first, offset), normal) / dot(normal, normal)
        is_inside = along_first > 0 and along_second > 0 and along_first + along_second < 1
        if (
            is_inside
            and squared_gap(moved(moved(apex, first, along_first), second, along_second), point) < least
        ):
            put(weights, row, (1 - along_first - along_second, along_first, along_second))
    return weights


def values_at(positions: Floats, corners: Ints, values: Floats, triangles: Ints, points: Floats) -> Floats:
    """Values per node, taken as linear in each triangle, at points in their triangles."""
    weights = corner_weights(positions, corners, triangles, points)
    return np.vecdot(weights, values[corners.reshape(-1, 3)[triangles]])
