"""Evens out a cloud, so that a point's nearest neighbours lie all around it.

On a scan line or in a clump of near-duplicates they do not. Dropping the points that crowd another,
relative to the reach of their neighbours, changes an even surface little, but thins lines and clumps
until they see the lines and clumps next to them.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ...kernels.arrays import Floats, Ints, Longs
from ...kernels.compiled import inlined, kernel
from ...kernels.vectors import at, minus
from ..graph import separation
from .nearest import NEAREST, find_nearest, first, reaches

# The share of its reach within which a point is crowded. Thinning a surface harder would blur
# the gaps between its sheets.
_CROWDED_ON_A_SURFACE = 0.07
_CROWDED_ON_A_LINE = 0.21
_LINE_NEIGHBORS = 9
_ROUNDS = 5
_FEWEST_KEPT = 128
# A round that keeps more than this share is the last.
_SETTLED = 0.9
_LARGEST_CLUMP = 512
_LARGEST_CLUMP_SHARE = 0.05


class Thinned(NamedTuple):
    kept: Ints
    """[kept], numbers of points."""
    owners: Ints
    """[points], the place in `kept` of the point that stands for each."""
    nearest: Ints
    """[kept, count], the table of the kept points."""


def thin(positions: Floats, nearest: Ints) -> Thinned:
    kept = owners = np.arange(len(positions), dtype=np.int32)
    # An order of preference that rotation, scale and the file's order do not change.
    remoteness = np.linalg.norm(positions - positions.mean(axis=0), axis=1)
    for _ in range(_ROUNDS):
        points, order = positions[kept], np.argsort(remoteness[kept], kind="stable")
        absorbers = _absorb_crowded(points, nearest, reaches(points, nearest), order)
        _absorb_clumps(points, nearest, order, absorbers)
        stays = absorbers == np.arange(len(kept))
        if not _FEWEST_KEPT <= stays.sum() < len(kept):
            break
        owners = (np.cumsum(stays, dtype=np.int32) - 1)[absorbers][owners]
        kept = kept[stays]
        nearest = find_nearest(positions[kept], nearest.shape[1])
        if stays.mean() > _SETTLED:
            break
    return Thinned(kept, owners, nearest)


@inlined
def _lie_in_line(positions: Floats, point: int, others: Ints) -> bool:
    """For the offsets' scatter matrix S, trace(S S) / trace(S)^2 is 1 on a line and 1/2 on a plane."""
    xx = yy = zz = xy = xz = yz = 0.0
    for other in others:
        x, y, z = minus(at(positions, other), at(positions, point))
        xx, yy, zz, xy, xz, yz = xx + x * x, yy + y * y, zz + z * z, xy + x * y, xz + x * z, yz + y * z
    return xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz) > 0.75 * (xx + yy + zz) ** 2


@kernel
def _absorb_crowded(positions: Floats, nearest: Ints, reach: Floats, order: Longs) -> Ints:
    """For each point itself, or an earlier one that stays and is close by the measure of both."""
    radii = np.empty(len(positions))
    for point in range(len(positions)):
        in_line = _lie_in_line(positions, point, first(positions, nearest, point, _LINE_NEIGHBORS))
        in_line = in_line or _lie_in_line(positions, point, first(positions, nearest, point, NEAREST))
        radii[point] = reach[point] * (_CROWDED_ON_A_LINE if in_line else _CROWDED_ON_A_SURFACE)
    absorbers = np.full(len(positions), -1, np.int32)
    for point in order:
        absorber = point
        for other in first(positions, nearest, point, NEAREST):
            length = separation(positions, point, other)
            if length >= radii[point]:
                break
            if absorbers[other] == other and length < radii[other]:
                absorber = other
                break
        absorbers[point] = absorber
    return absorbers


def _absorb_clumps(positions: Floats, nearest: Ints, order: Longs, absorbers: Ints) -> None:
    """Make one point of each clump that is too populous for its points to see out of it."""
    count, seen = len(positions), nearest[:, :NEAREST] >= 0
    heads = nearest[:, :NEAREST][seen]
    offsets = np.append(0, np.cumsum(seen.sum(axis=1)))
    sight = csr_array((np.ones(len(heads)), heads, offsets), (count, count))
    labels = connected_components(sight, connection="strong")[1]
    sizes = np.bincount(labels)
    suspects = (sizes > NEAREST // 2) & (sizes <= min(_LARGEST_CLUMP, _LARGEST_CLUMP_SHARE * count))
    if not suspects.any():
        return
    leaders = order[np.unique(labels[order], return_index=True)[1]][suspects]
    leaders = order[np.isin(order, leaders)]
    # A small object far from the rest is no clump: a clump is small beside the spacing around it too.
    others = ~suspects[labels] & (absorbers == np.arange(count))
    coarse = KDTree(np.concatenate([positions[leaders], positions[others]]))
    beside = coarse.data[coarse.query(positions[leaders], 2)[1][:, 1]]
    spacings = coarse.query(beside, [NEAREST])[0][:, 0]
    tree = KDTree(positions)
    for leader, spacing in zip(leaders, spacings, strict=True):
        distances, found = tree.query(positions[leader], min(3 * sizes[labels[leader]], count))
        outside = np.minimum(distances[NEAREST + 1 :], spacing)
        gaps = np.flatnonzero(distances[NEAREST:-1] < _CROWDED_ON_A_LINE * outside)
        if len(gaps):
            absorbers[found[: NEAREST + 1 + gaps[-1]]] = leader
    while not np.array_equal(absorbers[absorbers], absorbers):
        absorbers[:] = absorbers[absorbers]
