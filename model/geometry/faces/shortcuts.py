"""The links of the `surface` metric: mesh edges, and straight lines across unfolded triangles."""

import numpy as np

from ...errors import LimitExceededError
from ...kernels.arrays import Floats, Ints
from ...kernels.compiled import grown, kernel, signed
from ...kernels.vectors import at, squared_gap
from ...work import Workers, expect_bytes
from ..graph import Graph, build_graph, separation
from ..shape import Shape
from ..triangles import Triangles, next_side
from .fans import Fans
from .links import least_heights, look_around
from .views import MAX_VIEWS, VIEW, apex_of

_USUAL_LINKS = 44
_LINKS_PER_NODE, _LINKS_OF_ANY_SHAPE = 80, 2**24
_VIEWS_PER_NODE, _VIEWS_OF_ANY_SHAPE = 600, 2**29
"""The budgets of memory and time: so much a node, or so much in all if that is more. A scan takes about 45
links and 100 views a node, and a grid of 1:100 cells 300 and 2,000."""
_PEAK_BYTES_PER_LINK = 54
_OVERRUN = 1.25
"""How far past its budget a graph may grow that a sample judged to fit."""
_LEAST_SAMPLE, _NODES_PER_SAMPLE = 256, 200
_SMALLEST_CHUNK, _LARGEST_CHUNK, _VIEWS_PER_CHUNK = 2048, 16384, 2**22
_REFUSAL = (
    "This mesh has too many long, thin triangles for the table of shortcuts that this method needs. "
    'Use method="exact" or metric="edges", or remesh it with more even triangles.'
)


@kernel
def shortcut_links(
    positions: Floats, triangles: Triangles, fans: Fans, heights: Floats, nodes: Ints
) -> tuple[Ints, Ints, Floats, float]:
    """The tails, heads and lengths of the links that some nodes add to the graph, and how many views that
    took. It stops, and that number is inf, if one node's views run out."""
    views = np.empty(MAX_VIEWS, VIEW)
    room, used, view_count = _USUAL_LINKS * len(nodes), 0, 0.0
    tails, heads, lengths = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    for row in range(len(nodes)):
        node = signed(nodes[row])
        count = look_around(positions, triangles, fans, heights, node, at(positions, node), views)
        if count == MAX_VIEWS - 1:
            view_count = np.inf
            break
        view_count += count
        room = used + count + fans.offsets[node + 1] - fans.offsets[node]
        tails, heads, lengths = grown(tails, room), grown(heads, room), grown(lengths, room)
        for index in range(fans.offsets[node], fans.offsets[node + 1]):
            side = fans.corners[index]
            head = triangles.corners[next_side(side)]
            tails[used], heads[used], lengths[used] = node, head, separation(positions, node, head)
            used += triangles.mates[side] <= side
        for index in range(count):
            tails[used], heads[used] = node, apex_of(triangles, views[index])
            lengths[used] = views[index].length
            used += lengths[used] < np.inf
    return tails[:used], heads[:used], lengths[:used], view_count


def _sampled_work(shape: Shape, fans: Fans, heights: Floats, nodes: Ints) -> tuple[float, float]:
    """About how many links and views these nodes take."""
    size = min(len(nodes), max(_LEAST_SAMPLE, len(nodes) // _NODES_PER_SAMPLE))
    sample = np.random.default_rng(0).choice(nodes, size, replace=False)
    tails, _, _, views = shortcut_links(shape.positions, shape.triangles, fans, heights, sample)
    return len(tails) * len(nodes) / size, views * len(nodes) / size


def _share_of_budget(shape: Shape, links: float, views: float) -> float:
    count = len(shape.positions)
    return max(
        links / max(_LINKS_PER_NODE * count, _LINKS_OF_ANY_SHAPE),
        views / max(_VIEWS_PER_NODE * count, _VIEWS_OF_ANY_SHAPE),
    )


def has_too_many_slivers(shape: Shape, fans: Fans) -> bool:
    """Whether an accurate shortcut graph would be over its budget, judged quickly from a sample of nodes."""
    heights, nodes = (
        least_heights(shape.positions, shape.triangles),
        np.arange(len(shape.positions), dtype=np.int32),
    )
    return _share_of_budget(shape, *_sampled_work(shape, fans, heights, nodes)) > 1


def shortcut_graph(shape: Shape, fans: Fans, workers: Workers, nodes: Ints | None = None) -> Graph:
    """The surface metric's graph, or a part of it that has every link between two of `nodes`.

    Raises `LimitExceededError` rather than leave out links that the graph's accuracy depends on.
    """
    positions, triangles = shape.positions, shape.triangles
    chosen = np.arange(len(positions), dtype=np.int32) if nodes is None else nodes
    heights, largest = least_heights(positions, triangles), _LARGEST_CHUNK
    if len(chosen) > _SMALLEST_CHUNK:
        links, views = _sampled_work(shape, fans, heights, chosen)
        if _share_of_budget(shape, links, views) > (1 if nodes is None else _OVERRUN):
            raise LimitExceededError(_REFUSAL)
        expect_bytes(links * _PEAK_BYTES_PER_LINK)
        largest = min(largest, int(_VIEWS_PER_CHUNK * len(chosen) / max(views, 1)))
    parts, links, views = [], 0, 0
    for tails, heads, lengths, chunk_views in workers.map(
        lambda chunk: shortcut_links(positions, triangles, fans, heights, chosen[chunk]),
        workers.split(len(chosen), min(_SMALLEST_CHUNK, largest), largest),
    ):
        links, views = links + len(tails), views + chunk_views
        if _share_of_budget(shape, links, views) > _OVERRUN:
            raise LimitExceededError(_REFUSAL)
        parts.append((tails, heads, lengths))
    tails, heads, lengths = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    return build_graph(len(positions), tails, heads, lengths)


@kernel
def ports_of(positions: Floats, triangles: Triangles, triangle: Ints, position: Floats) -> Graph:
    """For each point in its triangle, a row of links to that triangle's corners and to nodes in sight."""
    views = np.empty(MAX_VIEWS, VIEW)
    no_fans = Fans(np.empty(0, np.int64), np.empty(0, np.int32))
    offsets = np.zeros(len(triangle) + 1, np.uint32)
    nodes, lengths, used = np.empty(0, np.uint32), np.empty(0), 0
    for row in range(len(triangle)):
        origin = at(position, row)
        count = look_around(positions, triangles, no_fans, lengths[:0], -1 - triangle[row], origin, views)
        nodes, lengths = grown(nodes, used + count + 3), grown(lengths, used + count + 3)
        for corner in range(3):
            nodes[used] = triangles.corners[3 * triangle[row] + corner]
            lengths[used] = np.sqrt(squared_gap(origin, at(positions, nodes[used])))
            used += 1
        for index in range(count):
            if views[index].length < np.inf:
                nodes[used], lengths[used], place = (
                    apex_of(triangles, views[index]),
                    np.inf,
                    np.int64(offsets[row]),
                )
                while nodes[place] != nodes[used]:  # a node may be in sight by several ways
                    place += 1
                lengths[place] = min(lengths[place], views[index].length)
                used += place == used
        offsets[row + 1] = used
    return Graph(offsets, nodes[:used], lengths[:used])
