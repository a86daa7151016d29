"""Decides which entries of a table of nearest neighbours become links."""

import numpy as np

from ...kernels.arrays import Flags, Floats, Ints, Longs, Singles
from ...kernels.compiled import inlined, kernel
from ...kernels.vectors import at, squared_gap
from ..graph import Graph, separation
from .nearest import TIE, first

Links = tuple[Ints, Ints]
"""Tails and heads."""


def links_of(nearest: Ints, chosen: Flags) -> Links:
    return np.repeat(np.arange(len(nearest), dtype=np.int32), chosen.sum(axis=1)), nearest[chosen]


def joined(*parts: Links) -> Links:
    tails, heads = zip(*parts, strict=True)
    return np.concatenate(tails, dtype=np.int32), np.concatenate(heads, dtype=np.int32)


@inlined
def _rank_of(nearest: Ints, point: int, other: int) -> int:
    found = -1
    for rank in range(nearest.shape[1]):  # with no early exit, this is vectorised
        found = max(found, rank if nearest[point, rank] == other else -1)
    return found


@kernel
def agree(nearest: Ints, leaps: Singles, corners: Singles) -> None:
    """Give a link that both of its ends judged the mean of their odds, and a missing one infinite odds."""
    for point in range(len(nearest)):
        for rank, other in enumerate(nearest[point]):
            back = _rank_of(nearest, other, point) if other > point else -1
            if back >= 0:
                leaps[point, rank] = leaps[other, back] = (leaps[point, rank] + leaps[other, back]) / 2
                corners[point, rank] = corners[other, back] = (
                    corners[point, rank] + corners[other, back]
                ) / 2
            elif other < 0:
                leaps[point, rank] = np.inf


@inlined
def _meet(nearest: Ints, trusted: Flags, point: int, other: int, known_to: Ints) -> bool:
    """Whether both trust a link to the same point, or `other` trusts its link to `point`."""
    known_to[point] = point
    for rank in range(nearest.shape[1]):
        if trusted[point, rank]:
            known_to[nearest[point, rank]] = point
    for rank in range(nearest.shape[1]):
        if trusted[other, rank] and known_to[nearest[other, rank]] == point:
            return True
    return False


@kernel
def close_cracks(nearest: Ints, trusted: Flags, plausible: Flags, waiting: Longs, graph: Graph) -> None:
    """At `waiting` points, trust the links of `graph`, then `plausible` ones whose ends trust one point.

    A crack closes from its tip inwards. A leap has no such start, so no new way around the shape opens.
    """
    known_to = np.full(len(nearest), -1, np.int32)
    for point in waiting:
        for link in range(graph.offsets[point], graph.offsets[point + 1]):
            rank = _rank_of(nearest, point, graph.neighbors[link])
            if rank >= 0:
                trusted[point, rank] = True
    changed_in, sweep, is_settled = np.zeros(len(nearest), np.int32), 0, False
    while not is_settled:
        is_settled = True
        for point in waiting:
            for rank, other in enumerate(nearest[point]):
                if trusted[point, rank] or not plausible[point, rank]:
                    continue
                if max(changed_in[point], changed_in[other]) >= sweep and _meet(
                    nearest, trusted, point, other, known_to
                ):
                    trusted[point, rank], changed_in[point], is_settled = True, sweep + 1, False
        sweep += 1


@kernel
def choose_adjacent(positions: Floats, nearest: Ints, trusted: Flags) -> Flags:
    """Gabriel's test among trusted links: no other ends in the ball that has this one as its diameter."""
    chosen = trusted.copy()
    for point in range(len(positions)):
        here = at(positions, point)
        for rank, other in enumerate(nearest[point]):
            if not trusted[point, rank]:
                continue
            there = at(positions, other)
            square = squared_gap(here, there) * (1 - TIE)
            for nearer in range(rank):
                third = at(positions, nearest[point, nearer])
                if trusted[point, nearer] and squared_gap(here, third) + squared_gap(third, there) < square:
                    chosen[point, rank] = False
                    break
    return chosen


@kernel
def choose_shortcuts(positions: Floats, nearest: Ints, detours: Singles, graph: Graph, count: int) -> Flags:
    """Of the `count` nearest, those that a way over `graph` reaches within `detours` times their distance.

    They take the zigzag out of paths, and cannot join what is apart.
    """
    chosen = np.zeros(nearest.shape, np.bool_)
    walked = np.full(len(positions), np.inf)
    for point in range(len(positions)):
        others = first(positions, nearest, point, count)
        walked[point] = 0.0
        for _ in range(2):  # nearest first, a pass settles all but the ways that lead back inwards
            for other in others:
                shortest = walked[other]
                for link in range(graph.offsets[other], graph.offsets[other + 1]):
                    shortest = min(shortest, walked[graph.neighbors[link]] + graph.lengths[link])
                walked[other] = shortest
        for rank, other in enumerate(others):
            back = _rank_of(nearest, other, point) if other < point else -1
            if back < 0 or not chosen[other, back]:  # listing a link once halves the memory
                longest = detours[point, rank] * separation(positions, point, other)
                chosen[point, rank] = walked[other] <= longest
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
