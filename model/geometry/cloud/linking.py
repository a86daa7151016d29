"""The graph of a point cloud: dense along the surface, with no leap between nearby sheets.

The cloud is thinned until it is even. The linker moves the kept points onto the surface and judges the
links to their neighbours. Adjacent points with a trusted link are joined, fragments are tied on, cracks
are closed, shortcuts straighten the result, and the points that thinning dropped follow their owners.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Flags, Floats, Ints, spans
from ...kernels.copies import first_copies
from ...work import checkpoint
from ..graph import Graph, label_components, separations, straight_graph
from .choices import (
    Links,
    agree,
    choose_adjacent,
    choose_inherited,
    choose_shortcuts,
    close_cracks,
    joined,
    links_of,
)
from .judged import Judge, Judged
from .nearest import NEAREST, find_nearest
from .obstacles import Obstacles
from .pieces import join_pieces
from .thinning import Thinned, thin

# A point that would move by less than this many units stays where it is, as most do on a clean cloud.
_LEAST_SHIFT = 0.03
# A link is trusted if its log odds of being a leap are below the first of these, and never above the second.
_SURE, _DOUBTFUL = -3.0, 1.0
# In between, they may exceed by this margin those of the link that ranks so high at either end.
_MARGIN, _BENCHMARK_RANK = 1.15, 4
# A link that rises off neither end's plane by this share is trusted, however the density changes along it.
_FLAT = 0.02
# A crack is closed with links whose log odds of being a leap are below this.
_PLAUSIBLE = -0.75
# Adjacent points that lie this many units apart have a slit between them.
_SLIT = 1.1
# The log odds below which a link cuts no corner.
_CORNER = -0.7
# How much longer than a shortcut the way over adjacent points may be: if it cuts no corner, and in any case.
_DETOUR, _STRAIGHT = 1.7, 1.02
# A dropped point links to its owner's neighbours where the way over the owner may be this much longer.
_NOTICEABLE = 0.05


class Linked(NamedTuple):
    positions: Floats
    """[points, 3], moved onto the surface. Every link is as long as the straight line between its ends."""
    graph: Graph


def link_cloud(
    points: Floats, judge: Judge, neighbors: int | None, max_link: float | None, avoided: Flags | None = None
) -> Linked:
    """Link each point to those of its nearest `neighbors` that lie on its sheet, and to the adjacent ones.

    No link is longer than `max_link`, before or after its ends move. `avoided` points get no links.
    """
    numbers = np.arange(len(points), dtype=np.int32)
    remaining = numbers if avoided is None else numbers[~avoided]
    copies = remaining[first_copies(points[remaining])]
    distinct, is_repeated = remaining[copies == remaining], copies != remaining
    positions, links = points.copy(), (remaining[is_repeated], copies[is_repeated])
    if len(distinct) > 1:
        count, obstacles = min(neighbors or NEAREST, len(distinct)), np.delete(points, remaining, axis=0)
        positions[distinct], (tails, heads) = _link_distinct(points[distinct], judge, count, obstacles)
        positions[remaining] = positions[copies]
        links = joined((distinct[tails], distinct[heads]), links)
    if max_link is not None:
        short = (separations(points, *links) <= max_link) & (separations(positions, *links) <= max_link)
        links = links[0][short], links[1][short]
    return Linked(positions, straight_graph(positions, *links))


def _link_distinct(points: Floats, judge: Judge, count: int, avoided: Floats) -> tuple[Floats, Links]:
    nearest = find_nearest(points, max(count, NEAREST))
    checkpoint()
    thinned = thin(points, nearest)
    even = points[thinned.kept]
    judged = judge(even, np.ascontiguousarray(thinned.nearest[:, :NEAREST]))
    agree(judged.nearest, judged.leaps, judged.corners)

    shifts = judged.positions - even
    sizes = np.linalg.norm(shifts / judged.units[:, None], axis=1)
    shares = 1 - (_LEAST_SHIFT / sizes.clip(_LEAST_SHIFT)) ** 2
    positions = points + (shifts * shares[:, None])[thinned.owners]
    judged = judged._replace(positions=positions[thinned.kept])

    checkpoint()
    adjacency, links = _link_even(judged, count, Obstacles(avoided, judged, sizes * judged.units))
    if len(even) == len(points):
        return positions, links
    checkpoint()
    del judged  # a fifth of the peak memory
    graph = straight_graph(positions[thinned.kept], *links)
    inherited = _link_dropped(points, nearest, thinned, adjacency, graph, count)
    return positions, joined((thinned.kept[links[0]], thinned.kept[links[1]]), inherited)


def _trusted(judged: Judged) -> Flags:
    """Where the linker doubts every link, as on a thin and noisy limb, the best ones must do."""
    benchmarks = np.partition(judged.leaps, _BENCHMARK_RANK, axis=1)[:, _BENCHMARK_RANK] + _MARGIN
    limits = benchmarks.clip(_SURE, _DOUBTFUL)
    trusted = (judged.leaps < limits[:, None]) & (judged.leaps < limits[judged.nearest])
    doubted = ~trusted & (judged.nearest >= 0)
    trusted[doubted] = judged.slopes(*links_of(judged.nearest, doubted)) < _FLAT
    return trusted


def _link_adjacent(judged: Judged, trusted: Flags, obstacles: Obstacles) -> Links:
    """All but those that avoided points block, or that cross a slit which there is a way around."""
    positions, units = judged.positions, judged.units
    tails, heads = links_of(judged.nearest, choose_adjacent(positions, judged.nearest, trusted))
    allowed = obstacles.is_open(tails, heads)
    tails, heads = tails[allowed], heads[allowed]
    kept = separations(positions, tails, heads) < _SLIT * np.maximum(units[tails], units[heads])
    labels = label_components(straight_graph(positions, tails[kept], heads[kept]))
    kept |= labels[tails] != labels[heads]
    return tails[kept], heads[kept]


def _link_even(judged: Judged, count: int, obstacles: Obstacles) -> tuple[Graph, Links]:
    """The graph of adjacent points, and all links."""
    positions, nearest = judged.positions, judged.nearest
    trusted = _trusted(judged)
    links = _link_adjacent(judged, trusted, obstacles)
    candidates = nearest if count <= NEAREST else find_nearest(positions, count)
    links = join_pieces(judged, candidates, links, obstacles.is_open)
    plausible = judged.leaps < _PLAUSIBLE
    if len(waiting := np.flatnonzero((plausible & ~trusted).any(axis=1))):
        checkpoint()
        close_cracks(nearest, trusted, plausible, waiting, straight_graph(positions, *links))
        links = joined(links, _link_adjacent(judged, trusted, obstacles))
    adjacency = straight_graph(positions, *links)

    checkpoint()
    is_level = (judged.corners < _CORNER) & (judged.leaps < _DOUBTFUL)
    detours = np.where(is_level, np.float32(_DETOUR), np.float32(_STRAIGHT))
    links = joined(links, links_of(nearest, choose_shortcuts(positions, nearest, detours, adjacency, count)))
    if count > NEAREST:
        checkpoint()
        detours, graph = np.full(candidates.shape, _STRAIGHT, np.float32), straight_graph(positions, *links)
        links = joined(
            links, links_of(candidates, choose_shortcuts(positions, candidates, detours, graph, count))
        )
    return adjacency, links


def _link_dropped(
    positions: Floats, nearest: Ints, thinned: Thinned, adjacency: Graph, graph: Graph, count: int
) -> Links:
    """Links from each dropped point to its owner, to the points adjacent to that, and to its own nearest."""
    kept, owners, _ = thinned
    dropped = np.flatnonzero(kept[owners] != np.arange(len(owners))).astype(np.int32)
    own = owners[dropped]
    rows, heads = links_of(
        nearest[dropped], choose_inherited(positions, nearest, dropped, owners, graph, count)
    )

    degrees = np.diff(adjacency.offsets)[own].astype(np.int64)
    onward = spans(adjacency.offsets[own], degrees)
    offsets = np.repeat(separations(positions, dropped, kept[own]), degrees)
    noticeable = offsets > _NOTICEABLE * adjacency.lengths[onward]
    past_owner = np.repeat(dropped, degrees)[noticeable], kept[adjacency.neighbors[onward[noticeable]]]
    return joined((dropped, kept[own]), past_owner, (dropped[rows], heads))
