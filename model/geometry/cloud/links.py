"""Decides which entries of the table of nearest neighbours become links."""

import numpy as np

from ...kernels.arrays import Flags, Floats, Ints
from ...kernels.compiled import inlined, kernel
from ...kernels.vectors import at
from ..graph import Graph, separation
from .nearest import NEAREST, TIE, first
from .planes import Planes, rise

# A link may rise off the planes at its ends by a share of its length, plus a multiple of the roughness.
# Between adjacent points the mean of both ends counts, so that a link can turn a crease.
_SAME_SHEET, _SAME_SHEET_NOISE = 0.58, 1.0
# For a longer link the steeper end counts, so that it cuts no corner.
_LEVEL, _LEVEL_NOISE = 0.3, 0.5
# The neighbours among which the adjacent ones lie on a sheet. They reach about three spacings from its rim.
_ADJACENT = 14
# A point that neighbours enclose needs no link that is this many times longer than they, and this steep.
_BEYOND, _STEEP = 1.2, 0.47
# How much longer than a shortcut the way over adjacent points may be: if it is level, and in any case.
_DETOUR, _STRAIGHT = 1.7, 1.08


@inlined
def _is_unobstructed(positions: Floats, point: int, other: int, nearer: Ints) -> bool:
    """Gabriel's test: no point lies inside the ball that has the link as its diameter."""
    square = separation(positions, point, other) ** 2 * (1 - TIE)
    for third in nearer:
        if separation(positions, point, third) ** 2 + separation(positions, third, other) ** 2 < square:
            return False
    return True


@inlined
def _is_level(positions: Floats, planes: Planes, point: int, other: int) -> bool:
    normals, noise = planes.normals, min(planes.roughness[point], planes.roughness[other])
    steepest = max(rise(positions, normals, point, other), rise(positions, normals, other, point))
    return steepest <= _LEVEL * separation(positions, point, other) + _LEVEL_NOISE * noise


@inlined
def _is_same_sheet(positions: Floats, planes: Planes, point: int, other: int) -> bool:
    normals, noise = planes.normals, min(planes.roughness[point], planes.roughness[other])
    length, slack = separation(positions, point, other), _SAME_SHEET_NOISE * noise
    there, back = rise(positions, normals, point, other), rise(positions, normals, other, point)
    for fan, height in ((planes.fans[point], there), (planes.fans[other], back)):
        if length > _BEYOND * fan and height > _STEEP * length + slack:
            return False
    return (there + back) / 2 <= _SAME_SHEET * length + slack


@kernel
def choose_adjacent(positions: Floats, nearest: Ints, planes: Planes) -> Flags:
    """The neighbours with nothing in between, unless they lie on another sheet or beyond a slit in this."""
    chosen = np.zeros(nearest.shape, np.bool_)
    for point in range(len(positions)):
        on_a_sheet = at(planes.normals, point) != (0.0, 0.0, 0.0)
        others = first(positions, nearest, point, _ADJACENT if on_a_sheet else NEAREST)
        for rank, other in enumerate(others):
            if _is_same_sheet(positions, planes, point, other):
                chosen[point, rank] = _is_unobstructed(positions, point, other, others[:rank])
    return chosen


@kernel
def choose_seams(positions: Floats, nearest: Ints, planes: Planes, pieces: Ints) -> Flags:
    """Links across the gaps that cut one sheet into pieces."""
    chosen = np.zeros(nearest.shape, np.bool_)
    for point in range(len(positions)):
        for rank, other in enumerate(nearest[point]):
            if other >= 0 and pieces[other] != pieces[point] and _is_level(positions, planes, point, other):
                chosen[point, rank] = _is_unobstructed(positions, point, other, nearest[point, :rank])
    return chosen


@inlined
def _has_chosen(nearest: Ints, chosen: Flags, point: int, other: int) -> bool:
    """Most links are wanted from both ends; listing them once halves the memory."""
    for rank in range(nearest.shape[1]):
        if nearest[point, rank] == other:
            return chosen[point, rank]
    return False


@kernel
def choose_shortcuts(positions: Floats, nearest: Ints, planes: Planes, adjacency: Graph, count: int) -> Flags:
    """Of the `count` nearest, those that a fairly straight way over adjacent points reaches already.

    They take the zigzag out of paths, and cannot join what is apart.
    """
    chosen = np.zeros(nearest.shape, np.bool_)
    walked = np.full(len(positions), np.inf)
    for point in range(len(positions)):
        others = first(positions, nearest, point, count)
        walked[point] = 0.0
        for _ in range(2):  # nearest first, a pass settles all but the ways that lead back inwards
            for other in others:
                for link in range(adjacency.offsets[other], adjacency.offsets[other + 1]):
                    way = walked[adjacency.neighbors[link]] + adjacency.lengths[link]
                    walked[other] = min(walked[other], way)
        for rank, other in enumerate(others):
            if not (other < point and _has_chosen(nearest, chosen, other, point)):
                detour = _DETOUR if _is_level(positions, planes, point, other) else _STRAIGHT
                chosen[point, rank] = walked[other] <= detour * separation(positions, point, other)
            walked[other] = np.inf
        walked[point] = np.inf
    return chosen


@kernel
def choose_inherited(
    positions: Floats, nearest: Ints, dropped: Ints, owners: Ints, graph: Graph, count: int
) -> Flags:
    """[dropped, columns]. Of the `count` nearest, those whose owner is a point's own or is linked to it."""
    chosen = np.zeros((len(dropped), nearest.shape[1]), np.bool_)
    known_to = np.full(len(graph.offsets) - 1, -1, np.int32)
    for row, point in enumerate(dropped):
        owner = owners[point]
        known_to[owner] = point
        for link in range(graph.offsets[owner], graph.offsets[owner + 1]):
            known_to[graph.neighbors[link]] = point
        for rank, other in enumerate(first(positions, nearest, point, count)):
            chosen[row, rank] = known_to[owners[other]] == point
    return chosen
