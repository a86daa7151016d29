"""The nearest point of a surface, found in a tree of bounding boxes."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints
from ...kernels.compiled import inlined, kernel, routine
from ...kernels.vectors import Vector, at, cross, dot, minus, moved, put, squared_gap
from ..triangles import Triangles, next_side

_LEAF_SIZE = 8
_MAX_DEPTH = 128


class _Tree(NamedTuple):
    order: Ints
    """Triangles, arranged so that those under a branch lie together."""
    spans: Ints
    """[branches, 2], each branch's part of `order`."""
    children: Ints
    """[branches], the first of two children, or 0 for a leaf."""
    lows: Floats
    highs: Floats


@routine
def _partition(centres: Floats, order: Ints, start: int, stop: int) -> int:
    """Part the triangles at the middle of their longest extent, and return where the second part starts."""
    widest, axis, middle = 0.0, 0, 0.0
    for candidate in range(3):
        low, high = np.inf, -np.inf
        for index in range(start, stop):
            low, high = (
                min(low, centres[order[index], candidate]),
                max(high, centres[order[index], candidate]),
            )
        if high - low > widest:
            widest, axis, middle = high - low, candidate, (low + high) / 2
    split = start
    for index in range(start, stop):
        triangle = order[index]
        order[index], order[split] = order[split], triangle
        split += centres[triangle, axis] < middle
    return split if start < split < stop else (start + stop) // 2


@kernel
def _grow_tree(positions: Floats, corners: Ints, centres: Floats, order: Ints) -> _Tree:
    spans = np.empty((2 * len(order) + 1, 2), np.int32)
    children, depths = np.zeros(len(spans), np.int32), np.zeros(len(spans), np.int32)
    spans[0, 0], spans[0, 1] = 0, len(order)
    branch, count = 0, 1
    while branch < count:
        start, stop = spans[branch, 0], spans[branch, 1]
        if stop - start > _LEAF_SIZE and depths[branch] < _MAX_DEPTH:
            spans[count, 0], spans[count + 1, 1] = start, stop
            spans[count, 1] = spans[count + 1, 0] = _partition(centres, order, start, stop)
            depths[count] = depths[count + 1] = depths[branch] + 1
            children[branch] = count
            count += 2
        branch += 1

    lows, highs = np.empty((count, 3)), np.empty((count, 3))
    for branch in range(count - 1, -1, -1):
        child = children[branch]
        for axis in range(3):
            low, high = np.inf, -np.inf
            if child:
                low = min(lows[child, axis], lows[child + 1, axis])
                high = max(highs[child, axis], highs[child + 1, axis])
            else:
                for index in range(3 * spans[branch, 0], 3 * spans[branch, 1]):
                    value = positions[corners[3 * order[index // 3] + index % 3], axis]
                    low, high = min(low, value), max(high, value)
            lows[branch, axis], highs[branch, axis] = low, high
    return _Tree(order, spans, children, lows, highs)


@inlined
def _squared_gap_to_box(tree: _Tree, branch: int, point: Vector) -> float:
    total = 0.0
    for axis in range(3):
        total += max(tree.lows[branch, axis] - point[axis], point[axis] - tree.highs[branch, axis], 0.0) ** 2
    return total


@routine
def _nearest_in(positions: Floats, corners: Ints, triangle: int, point: Vector) -> tuple[float, Vector]:
    """The squared distance to a triangle, which may have no area, and its nearest point."""
    best, nearest = np.inf, point
    for side in range(3 * triangle, 3 * triangle + 3):
        start, end = at(positions, corners[side]), at(positions, corners[next_side(side)])
        edge, offset = minus(end, start), minus(point, start)
        along = dot(offset, edge) / dot(edge, edge)
        foot = end if along >= 1 else moved(start, edge, along) if along > 0 else start
        if squared_gap(foot, point) < best:
            best, nearest = squared_gap(foot, point), foot

    start = at(positions, corners[3 * triangle])
    first = minus(at(positions, corners[3 * triangle + 1]), start)
    second = minus(at(positions, corners[3 * triangle + 2]), start)
    normal, offset = cross(first, second), minus(point, start)
    along_first = dot(cross(offset, second), normal) / dot(normal, normal)
    along_second = dot(cross(first, offset), normal) / dot(normal, normal)
    if along_first > 0 and along_second > 0 and along_first + along_second < 1:
        foot = moved(moved(start, first, along_first), second, along_second)
        if squared_gap(foot, point) < best:
            best, nearest = squared_gap(foot, point), foot
    return best, nearest


@kernel
def _nearest(positions: Floats, corners: Ints, tree: _Tree, points: Floats) -> tuple[Ints, Floats]:
    triangles, feet = np.full(len(points), -1, np.int32), np.full((len(points), 3), np.inf)
    stack = np.empty(_MAX_DEPTH + 2, np.int32)
    for row in range(len(points)):
        point, best = at(points, row), np.inf
        stack[0], size = 0, 1
        while size:
            size -= 1
            branch = stack[size]
            if _squared_gap_to_box(tree, branch, point) >= best:
                continue
            child = tree.children[branch]
            if child:
                swap = _squared_gap_to_box(tree, child + 1, point) < _squared_gap_to_box(tree, child, point)
                stack[size], stack[size + 1] = child + 1 - swap, child + swap
                size += 2
                continue
            for index in range(tree.spans[branch, 0], tree.spans[branch, 1]):
                gap, foot = _nearest_in(positions, corners, tree.order[index], point)
                if gap < best:
                    best, triangles[row] = gap, tree.order[index]
                    put(feet, row, foot)
    return triangles, feet


class Locator:
    """Finds the nearest points of one surface. Threads may share it."""

    def __init__(self, positions: Floats, triangles: Triangles) -> None:
        self._positions, self._corners = positions, triangles.corners
        centres = sum(positions.take(triangles.corners[corner::3], axis=0) for corner in range(3)) / 3
        order = np.arange(len(triangles.faces), dtype=np.int32)
        tree = _grow_tree(positions, triangles.corners, np.asarray(centres), order)
        count = len(tree.lows)
        self._tree = tree._replace(spans=tree.spans[:count].copy(), children=tree.children[:count].copy())

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._tree)

    def nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """The triangle [n] and position [n, 3] nearest to each point; -1 and inf if there is no triangle."""
        points = np.array(points, np.float64, order="C").reshape(-1, 3)
        return _nearest(self._positions, self._corners, self._tree, points)
