"""Joins the pieces that the trusted links leave apart, without letting stray points bridge a gap."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from ...kernels.arrays import Flags, Floats, Ints
from ..graph import label_components, separations, straight_graph
from .choices import Links, choose_adjacent, joined, links_of
from .judged import Judged
from .nearest import NEAREST, reaches

IsOpen = Callable[[Ints, Ints], Flags]
"""Which of these links no avoided points block."""

# A piece is a fragment if it has less than this share of the points of the largest.
_FRAGMENT_SHARE = 0.2
# The widest gap across which a fragment is tied on, in reaches of its own or the large pieces' neighbours.
_FRAGMENT_GAP = 4.0
# One piece continues another's sheet if a link rises off neither's plane by more than this share.
_LEVEL = 0.3


def join_pieces(judged: Judged, candidates: Ints, links: Links, is_open: IsOpen) -> Links:
    """`links`, with seams between large pieces among the table of `candidates`, and ties to fragments."""
    labels, is_large = _pieces(judged.positions, links)
    if len(np.unique(labels[is_large])) > 1:
        links = joined(links, _seams(judged, candidates, labels, is_large, is_open))
        labels, is_large = _pieces(judged.positions, links)
    if is_large.all():
        return links
    return joined(links, _ties(judged, np.where(is_large, 0, labels + 1), is_open))


def _pieces(positions: Floats, links: Links) -> tuple[Ints, Flags]:
    """Each point's piece, and whether that is a large one."""
    labels = label_components(straight_graph(positions, *links))
    sizes = np.bincount(labels)
    is_large = sizes >= max(_FRAGMENT_SHARE * sizes.max(), NEAREST)
    is_large[sizes.argmax()] = True
    return labels, is_large[labels]


def _seams(judged: Judged, candidates: Ints, labels: Ints, is_large: Flags, is_open: IsOpen) -> Links:
    """Links across the gaps that cut one sheet into pieces."""
    crossing = (candidates >= 0) & (labels[candidates] != labels[:, None])
    crossing &= is_large[candidates] & is_large[:, None]
    level = np.zeros_like(crossing)
    level[crossing] = judged.slopes(*links_of(candidates, crossing)) <= _LEVEL
    tails, heads = links_of(candidates, choose_adjacent(judged.positions, candidates, level))
    allowed = is_open(tails, heads)
    return tails[allowed], heads[allowed]


def _ties(judged: Judged, pieces: Ints, is_open: IsOpen) -> Links:
    """The likeliest links that tie fragments, such as roofs, twigs and strays, to the large pieces, piece 0.

    They form a spanning forest in which all large pieces are one node, so no tie is a way between two
    places that were already joined, or between two large pieces.
    """
    positions, nearest, count = judged.positions, judged.nearest, pieces.max() + 1
    loose, firm = np.flatnonzero(pieces).astype(np.int32), np.flatnonzero(pieces == 0).astype(np.int32)
    crossing = (nearest >= 0) & (pieces[nearest] != pieces[:, None])
    far = _reach_out(positions, reaches(positions, nearest), loose, firm)
    tails, heads = joined(links_of(nearest, crossing), far)
    leaps = np.append(judged.leaps[crossing], np.full(len(far[0]), np.inf))

    order = np.lexsort([separations(positions, tails, heads), leaps])
    ends = np.sort([pieces[tails[order]], pieces[heads[order]]], axis=0)
    allowed, pairs = is_open(tails[order], heads[order]), ends[0].astype(np.int64) * count + ends[1]
    if not allowed.all():  # one link that slips past an avoided band must not undo it
        kinds = np.unique(pairs, return_inverse=True)[1]
        allowed &= (2 * np.bincount(kinds, allowed) >= np.bincount(kinds))[kinds]
    ranks = np.flatnonzero(allowed)[np.unique(pairs[allowed], return_index=True)[1]]
    forest = minimum_spanning_tree(csr_array((ranks + 1.0, tuple(ends[:, ranks])), (count, count)))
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
