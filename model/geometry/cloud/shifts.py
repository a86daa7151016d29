"""How the points that the linker moved follow a deformation of their cloud."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints, Longs
from ...work import checkpoint, slices
from .nearest import NEAREST, find_nearest

_POINTS_AT_ONCE = 1 << 14
_RIDGE = 1e-6
"""The share of a scatter's trace on its diagonal, which keeps weights small among points in a plane."""


class Shifts(NamedTuple):
    """Each shift as a fixed sum of the steps to its point's neighbours, so that it turns and scales too."""

    nodes: Longs
    """[moved]"""
    neighbors: Longs
    """[moved, NEAREST]"""
    weights: Floats
    """[moved, NEAREST]"""


def shifts_of(points: Floats, positions: Floats, used: Ints) -> Shifts:
    """`positions` are `points` as the linker moved them, among which it saw those that are `used`."""
    rows = np.flatnonzero((points[used] != positions[used]).any(axis=1))
    nearest = find_nearest(points[used], NEAREST)[rows] if len(rows) else np.empty((0, NEAREST), np.int32)
    nodes = used[rows].astype(np.int64)
    neighbors = np.where(nearest < 0, nodes[:, None], used[nearest])
    weights = np.empty(neighbors.shape)
    for part in slices(len(nodes), _POINTS_AT_ONCE):
        checkpoint()
        steps = points[neighbors[part]] - points[nodes[part], None]
        scatters = steps.mT @ steps
        ridges = _RIDGE * np.trace(scatters, axis1=1, axis2=2) + np.finfo(float).tiny
        shifts = positions[nodes[part]] - points[nodes[part]]
        solved = np.linalg.solve(scatters + ridges[:, None, None] * np.eye(3), shifts[..., None])
        weights[part] = np.where(steps.any(axis=2), (steps @ solved)[..., 0], 0)
    return Shifts(nodes, neighbors, weights)
