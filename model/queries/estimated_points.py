"""A point inside a face takes the weighted mean of the estimates from the face's corners."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.ports import Ports
from ..kernels.arrays import Flags, Floats, Ints
from ..tables.shared import Tables
from ..work import slices
from .locations import Located

_LARGEST_BLUR = 0.04
"""The share of a distance that the mean may be off by in the worst case. Nearer pairs are searched."""
_PAIRS_AT_ONCE = 2**15


class _Corners(NamedTuple):
    """Of each end. A node is its own three corners, with all the weight on the first."""

    nodes: Ints
    weights: Floats
    blurs: Floats
    """The mean distance to the corners, which bounds the error of a mean over them; `inf` in a flat face."""


def _corners(shared: Tables, ports: Ports, ends: Ints) -> _Corners:
    found = _Corners(ends[:, None].repeat(3, 1), np.tile([1.0, 0, 0], (len(ends), 1)), np.zeros(len(ends)))
    inside = ends < 0
    nodes = shared.shape.triangles.corners.reshape(-1, 3)[ports.triangles[~ends[inside]]]
    spokes = shared.shape.positions[nodes] - ports.points[~ends[inside], None]
    areas = np.linalg.norm(np.cross(spokes[:, [1, 2, 0]], spokes[:, [2, 0, 1]]), axis=2)
    totals = areas.sum(axis=1)
    weights = areas / np.where(totals > 0, totals, 1)[:, None]
    blurs = (weights * np.linalg.norm(spokes, axis=2)).sum(axis=1)
    blurs *= 1 if shared.costs is None else shared.costs[nodes].max(axis=1)
    found.nodes[inside], found.weights[inside] = nodes, weights
    found.blurs[inside] = np.where(totals > 0, blurs, np.inf)
    return found


def between_corners(
    shared: Tables, pairs: Located, decode: Callable[[Ints], tuple[Floats, Flags]]
) -> tuple[Floats, Flags]:
    """What `decode` gives for pairs of nodes, for pairs that may hold points."""
    distances, doubtful = np.empty(len(pairs.ends)), np.empty(len(pairs.ends), bool)
    for chunk in slices(len(pairs.ends), _PAIRS_AT_ONCE):
        first, second = (_corners(shared, pairs.ports, ends) for ends in np.sort(pairs.ends[chunk]).T)
        weights = first.weights[:, :, None] * second.weights[:, None, :]
        rows, ones, others = weights.nonzero()
        lengths, doubts = decode(np.column_stack([first.nodes[rows, ones], second.nodes[rows, others]]))
        distances[chunk] = np.bincount(rows, lengths * weights[rows, ones, others], len(weights))
        is_blurred = first.blurs + second.blurs > _LARGEST_BLUR * distances[chunk]
        doubtful[chunk] = is_blurred | (np.bincount(rows, doubts, len(weights)) > 0)
    return distances, doubtful
