"""The neighbour graph of a point cloud: dense along the surface, with no leap between nearby sheets.

The cloud is thinned until it is even. Adjacent points of one sheet are linked, fragments are tied on,
shortcuts straighten the result, and the points that thinning dropped follow the links of their owners.
Every rule compares angles or ratios of lengths, so that scale, rotation and order play no part.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from ...kernels.arrays import Flags, Floats, Ints, spans
from ...work import checkpoint
from ..graph import Graph, label_components, separations, straight_graph
from ..weld import first_copies
from .links import choose_adjacent, choose_inherited, choose_seams, choose_shortcuts
from .nearest import NEAREST, find_nearest, reaches
from .planes import Planes, fit_planes, refit_planes
from .thinning import Thinned, thin

Links = tuple[Ints, Ints]
"""Tails and heads."""

# A piece is a fragment if it has less than this share of the points of the largest.
_FRAGMENT_SHARE = 0.2
# The widest gap across which a fragment is tied on, in reaches of its own or the large pieces' neighbours.
_FRAGMENT_GAP = 4.0
# A dropped point links to its owner's neighbours where the way over the owner may be this much longer.
_NOTICEABLE = 0.05


def neighbor_graph(positions: Floats, neighbors: int | None, max_link: float | None) -> Graph:
    """Link each point to those of its nearest `neighbors` that lie on its sheet, and to the adjacent ones.

    No link is longer than `max_link`.
    """
    copies, points = first_copies(positions), np.arange(len(positions), dtype=np.int32)
    distinct, repeated = points[copies == points], points[copies != points]
    tails, heads = _link_distinct(positions[distinct], min(neighbors or NEAREST, len(distinct)))
    tails, heads = _joined((distinct[tails], distinct[heads]), (repeated, copies[repeated]))
    if max_link is not None:
        short = separations(positions, tails, heads) <= max_link
        tails, heads = tails[short], heads[short]
    return straight_graph(positions, tails, heads)


def _link_distinct(positions: Floats, count: int) -> Links:
    nearest = find_nearest(positions, max(count, NEAREST))
    checkpoint()
    thinned = thin(positions, nearest)
    even = positions[thinned.kept]

    checkpoint()
    planes = fit_planes(even, thinned.nearest)
    links = _link_adjacent(even, thinned.nearest, planes)
    adjacency = straight_graph(even, *links)
    checkpoint()
    planes = refit_planes(even, planes, adjacency)
    links = _joined(
        links, _chosen(thinned.nearest, choose_shortcuts(even, thinned.nearest, planes, adjacency, count))
    )

    if len(even) == len(positions):
        return links
    inherited = _link_dropped(positions, nearest, thinned, adjacency, straight_graph(even, *links), count)
    return _joined((thinned.kept[links[0]], thinned.kept[links[1]]), inherited)


def _chosen(nearest: Ints, chosen: Flags) -> Links:
    return np.repeat(np.arange(len(nearest), dtype=np.int32), chosen.sum(axis=1)), nearest[chosen]


def _joined(*parts: Links) -> Links:
    tails, heads = zip(*parts, strict=True)
    return np.concatenate(tails, dtype=np.int32), np.concatenate(heads, dtype=np.int32)


def _link_adjacent(positions: Floats, nearest: Ints, planes: Planes) -> Links:
    links = _chosen(nearest, choose_adjacent(positions, nearest, planes))
    pieces = label_components(straight_graph(positions, *links))
    links = _joined(links, _chosen(nearest, choose_seams(positions, nearest, planes, pieces)))
    pieces = label_components(straight_graph(positions, *links))
    return _joined(links, _tie_fragments(positions, nearest, pieces))


def _tie_fragments(positions: Floats, nearest: Ints, labels: Ints) -> Links:
    """The shortest links that tie small pieces, such as roofs, twigs and stray points, to the large ones.

    They form a spanning forest in which all large pieces are one node, so no two of those get joined.
    """
    sizes = np.bincount(labels)
    is_large = sizes >= max(_FRAGMENT_SHARE * sizes.max(), NEAREST)
    is_large[sizes.argmax()] = True
    pieces = np.where(is_large[labels], 0, labels + 1)
    loose, firm = np.flatnonzero(pieces).astype(np.int32), np.flatnonzero(pieces == 0).astype(np.int32)
    if not len(loose):
        return loose, loose

    rows, seen = _chosen(
        nearest[loose], (nearest[loose] >= 0) & (pieces[nearest[loose]] != pieces[loose, None])
    )
    tails, heads = _joined(
        (loose[rows], seen), _reach_out(positions, reaches(positions, nearest), loose, firm)
    )

    order = np.argsort(separations(positions, tails, heads), kind="stable")
    ends = np.sort([pieces[tails[order]], pieces[heads[order]]], axis=0)
    ranks = np.unique(ends[0].astype(np.int64) * (len(sizes) + 1) + ends[1], return_index=True)[1]
    forest = minimum_spanning_tree(csr_array((ranks + 1.0, tuple(ends[:, ranks])), (len(sizes) + 1,) * 2))
    ties = order[forest.data.astype(np.int64) - 1]
    return tails[ties], heads[ties]


def _reach_out(positions: Floats, reach: Floats, loose: Ints, firm: Ints) -> Links:
    """Links from loose points to the nearest firm one, where that is near enough."""
    limits = _FRAGMENT_GAP * np.maximum(reach[loose], np.median(reach[firm]))
    tree, found = KDTree(positions[firm]), np.empty(len(loose), np.int64)
    gaps = np.empty(len(loose))
    # Unbounded, a search from the middle of a hollow shape visits every point. A call takes one bound.
    octaves = np.frexp(limits)[1]
    for octave in np.unique(octaves):
        alike = octaves == octave
        gaps[alike], found[alike] = tree.query(positions[loose[alike]], distance_upper_bound=2.0**octave)
    near = gaps < limits
    return loose[near], firm[found[near]]


def _link_dropped(
    positions: Floats, nearest: Ints, thinned: Thinned, adjacency: Graph, graph: Graph, count: int
) -> Links:
    """Links from each dropped point to its owner, to the points adjacent to that, and to its own nearest."""
    kept, owners, _ = thinned
    dropped = np.flatnonzero(kept[owners] != np.arange(len(owners))).astype(np.int32)
    own = owners[dropped]
    rows, heads = _chosen(
        nearest[dropped], choose_inherited(positions, nearest, dropped, owners, graph, count)
    )

    degrees = np.diff(adjacency.offsets)[own].astype(np.int64)
    onward = spans(adjacency.offsets[own], degrees)
    offsets = np.repeat(separations(positions, dropped, kept[own]), degrees)
    noticeable = offsets > _NOTICEABLE * adjacency.lengths[onward]
    past_owner = np.repeat(dropped, degrees)[noticeable], kept[adjacency.neighbors[onward[noticeable]]]
    return _joined((dropped, kept[own]), past_owner, (dropped[rows], heads))
