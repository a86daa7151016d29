"""Which vertices are one point."""

import numpy as np

from ..kernels.arrays import Floats, Ints
from .graph import build_graph, label_components, separations
from .triangles import Triangles, side_ends

_PARTNERS = 8
"""Near copies looked up per point. Welding is transitive, so larger clusters still become one."""


def first_copies(points: Floats) -> Ints:
    """For each point, the first one with exactly its coordinates."""
    order = np.lexsort(points.T).astype(np.int32)
    ordered = points[order]
    is_first = np.ones(len(points), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    copies = np.empty(len(points), np.int32)
    copies[order] = order[is_first][np.cumsum(is_first) - 1]
    return copies


def _merge(node_count: int, tails: Ints, heads: Ints) -> Ints:
    return label_components(build_graph(node_count, tails, heads, np.zeros(len(tails))))


def weld_cloud(positions: Floats) -> Ints:
    """A new number for each point, shared by exact duplicates alone."""
    return _merge(len(positions), np.arange(len(positions), dtype=np.int32), first_copies(positions))


def weld_boundary(positions: Floats, triangles: Triangles, share: float) -> Ints:
    """A new number for each node, shared by boundary nodes within `share` of their mean edge length.

    Inner nodes never weld, so closed sheets that touch stay apart.
    """
    starts, ends = triangles.corners, side_ends(triangles)
    is_open = triangles.mates == np.arange(len(starts))
    on_boundary = np.zeros(len(positions), bool)
    on_boundary[starts[is_open]] = on_boundary[ends[is_open]] = True
    boundary = np.flatnonzero(on_boundary).astype(np.int32)
    copies = boundary[first_copies(positions[boundary])]
    tails, heads = boundary, copies
    if share > 0 and len(boundary):
        from scipy.spatial import KDTree

        distinct = boundary[boundary == copies]
        both_ends = np.concatenate([starts, ends])
        total = np.bincount(both_ends, np.tile(separations(positions, starts, ends), 2))
        reach = share * total[distinct] / np.bincount(both_ends)[distinct]
        points = positions[distinct]
        gaps, partners = KDTree(points).query(points, _PARTNERS, distance_upper_bound=reach.max())
        rows, columns = np.nonzero(gaps <= np.minimum(reach[:, None], np.append(reach, 0)[partners]))
        tails = np.concatenate([tails, distinct[rows]])
        heads = np.concatenate([heads, distinct[partners[rows, columns]]])
    return _merge(len(positions), tails, heads)
