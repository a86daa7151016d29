"""Which vertices are one point."""

import numpy as np

from ..kernels.arrays import Floats, Ints
from ..kernels.copies import first_copies
from .graph import separations
from .reach import Reach, Rim, groups_of, least_by

_PARTNERS = 8
"""Near copies looked up per point. Welding is transitive, so larger clusters still become one."""
_NOISE_MARGIN = 4
"""Copies of a point may lie this many times as far apart as any that were welded on their seam."""


def weld_copies(positions: Floats, nodes: Ints) -> Ints:
    """A new number for each position, shared by exact duplicates among `nodes` alone."""
    firsts = nodes[first_copies(positions[nodes])]
    if np.array_equal(firsts, nodes):
        return np.arange(len(positions), dtype=np.int32)
    return groups_of(len(positions), nodes, firsts)


def _near_pairs(rim: Rim) -> tuple[Ints, Ints]:
    from scipy.spatial import KDTree

    tree = KDTree(rim.points, balanced_tree=False)
    gaps, partners = tree.query(rim.points, _PARTNERS, distance_upper_bound=rim.widest.max())
    is_near = gaps <= np.minimum(rim.widest[:, None], np.append(rim.widest, 0)[partners])
    rows, columns = np.nonzero(is_near & (gaps > 0))
    return rows.astype(np.int32), partners[rows, columns].astype(np.int32)


def _clusters(points: Floats, tails: Ints, heads: Ints, gaps: Floats, reach: Reach) -> Ints:
    """Join the pairs within reach. A chain of them that would span real detail loses its widest gaps."""
    count, distance = len(points), reach.distance
    while True:
        joined = gaps <= np.minimum(distance[tails], distance[heads])
        clusters = groups_of(count, tails[joined], heads[joined])
        size = int(clusters.max()) + 1
        extents = [-least_by(clusters, -axis, size) - least_by(clusters, axis, size) for axis in points.T]
        too_wide = np.linalg.norm(extents, axis=0) >= least_by(clusters, reach.detail, size)
        if not too_wide.any():
            return clusters
        widest = -least_by(clusters[tails[joined]], -gaps[joined], size)
        distance = np.where(too_wide[clusters], np.minimum(distance, widest[clusters] / 2), distance)


def weld_near(rim: Rim) -> tuple[Ints, Floats]:
    """A cluster's number for each node of a rim, and each node's reach.

    No edge collapses, unless it is as short as the gaps in its own seam, and so is noise itself.
    """
    count = len(rim.points)
    reach, (tails, heads) = rim.reach(np.zeros(count)), _near_pairs(rim)
    if not len(tails):
        return np.arange(count, dtype=np.int32), reach.distance
    gaps = separations(rim.points, tails, heads)
    clusters = _clusters(rim.points, tails, heads, gaps, reach)
    welded = clusters[tails] == clusters[heads]
    seams = groups_of(count, np.concatenate([rim.starts, tails]), np.concatenate([rim.ends, heads]))
    widest_gaps = -least_by(seams[tails[welded]], -gaps[welded], count)
    reach = rim.reach(_NOISE_MARGIN * widest_gaps[seams].clip(0))
    if not welded.all():
        clusters = _clusters(rim.points, tails, heads, gaps, reach)
    return clusters, reach.distance
