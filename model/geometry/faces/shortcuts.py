"""The links of the `surface` metric: mesh edges, and straight lines across unfolded triangles."""

import numpy as np

from ...errors import LimitExceededError
from ...kernels.arrays import Floats, Ints
from ...kernels.compiled import grown, kernel, signed, unsigned
from ...kernels.vectors import at, squared_gap
from ...work import Workers, expect_bytes
from ..graph import Graph, Links, build_graph, separation
from ..ports import Ports
from ..shape import Shape
from ..triangles import next_side
from .fans import Fans
from .gates import Sheet, sheet_for_nodes, sheet_for_points
from .lookout import LINK_HEAD, LINK_PLACE, PLACES_AT_ONCE, look_around, new_lookout
from .views import MAX_VIEWS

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
def shortcut_links(sheet: Sheet, nodes: Ints) -> tuple[Links, float]:
    """The links that some nodes add to the graph, and how many views that took.

    It stops, and that number is inf, if one node's views run out.
    """
    positions, triangles, fans, lookout = sheet.positions, sheet.triangles, sheet.fans, new_lookout()
    room, used, view_count = _USUAL_LINKS * len(nodes), unsigned(0), 0.0
    tails, heads, lengths = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    done, at_once = 0, PLACES_AT_ONCE
    while done < len(nodes):
        ends = nodes[done : done + at_once]
        found, count = look_around(sheet, ends, positions, lookout)
        if count == MAX_VIEWS:
            if at_once == 1:
                view_count = np.inf
                break
            at_once //= 2
            continue
        done, view_count, room = done + len(ends), view_count + count, signed(used) + found
        for node in ends:
            room += fans.offsets[node + 1] - fans.offsets[node]
        tails, heads, lengths = grown(tails, room), grown(heads, room), grown(lengths, room)
        for node in ends:
            for index in range(fans.offsets[node], fans.offsets[node + 1]):
                side = fans.corners[index]
                head = triangles.corners[next_side(side)]
                tails[used], heads[used], lengths[used] = node, head, separation(positions, node, head)
                used += unsigned(triangles.mates[side] <= side)
        for link in range(unsigned(found)):
            tails[used] = ends[unsigned(lookout.links[LINK_PLACE, link])]
            heads[used], lengths[used] = lookout.links[LINK_HEAD, link], lookout.lengths[0, link]
            used += unsigned(1)
    return (tails[:used], heads[:used], lengths[:used]), view_count


def _sampled_work(sheet: Sheet, nodes: Ints) -> tuple[float, float]:
    """About how many links and views these nodes take."""
    size = min(len(nodes), max(_LEAST_SAMPLE, len(nodes) // _NODES_PER_SAMPLE))
    sample = np.random.default_rng(0).choice(nodes, size, replace=False)
    (tails, _, _), views = shortcut_links(sheet, sample)
    return len(tails) * len(nodes) / size, views * len(nodes) / size


def _share_of_budget(shape: Shape, links: float, views: float) -> float:
    count = len(shape.positions)
    return max(
        links / max(_LINKS_PER_NODE * count, _LINKS_OF_ANY_SHAPE),
        views / max(_VIEWS_PER_NODE * count, _VIEWS_OF_ANY_SHAPE),
    )


def has_too_many_slivers(shape: Shape, fans: Fans) -> bool:
    """Whether an accurate shortcut graph would be over its budget, judged quickly from a sample of nodes."""
    nodes = np.arange(len(shape.positions), dtype=np.int32)
    return _share_of_budget(shape, *_sampled_work(sheet_for_nodes(shape, fans, 0), nodes)) > 1


def _links_from(shape: Shape, fans: Fans, workers: Workers, nodes: Ints) -> list[Links]:
    sheet, largest = sheet_for_nodes(shape, fans, len(nodes)), _LARGEST_CHUNK
    if len(nodes) > _SMALLEST_CHUNK:
        links, views = _sampled_work(sheet, nodes)
        if _share_of_budget(shape, links, views) > (1 if len(nodes) == len(shape.positions) else _OVERRUN):
            raise LimitExceededError(_REFUSAL)
        expect_bytes(links * _PEAK_BYTES_PER_LINK)
        largest = min(largest, int(_VIEWS_PER_CHUNK * len(nodes) / max(views, 1)))
    parts, links, views = [], 0, 0
    chunks = workers.split(len(nodes), min(_SMALLEST_CHUNK, largest), largest)
    for part, part_views in workers.map(lambda chunk: shortcut_links(sheet, nodes[chunk]), chunks):
        links, views = links + len(part[0]), views + part_views
        if _share_of_budget(shape, links, views) > _OVERRUN:
            raise LimitExceededError(_REFUSAL)
        parts.append(part)
    return parts


def shortcut_graph(shape: Shape, fans: Fans, workers: Workers, nodes: Ints | None = None) -> Graph:
    """The surface metric's graph, or a part of it that has every link between two of `nodes`.

    Raises `LimitExceededError` rather than leave out links that the graph's accuracy depends on.
    """
    chosen = np.arange(len(shape.positions), dtype=np.int32) if nodes is None else nodes
    return build_graph(len(shape.positions), _links_from(shape, fans, workers, chosen))


@kernel
def _port_links(sheet: Sheet, ends: Ints, points: Floats) -> Graph:
    lookout, offsets = new_lookout(), np.zeros(len(ends) + 1, np.uint32)
    nodes, lengths, used = np.empty(0, np.uint32), np.empty(0), 0
    for row in range(len(ends)):
        found, _ = look_around(sheet, ends[row : row + 1], points[row : row + 1], lookout)
        nodes, lengths = grown(nodes, used + found + 3), grown(lengths, used + found + 3)
        for corner in range(3):
            nodes[used] = sheet.triangles.corners[3 * ~ends[row] + corner]
            lengths[used] = np.sqrt(squared_gap(at(points, row), at(sheet.positions, nodes[used])))
            used += 1
        for link in range(found):
            nodes[used], lengths[used], place = lookout.links[LINK_HEAD, link], np.inf, np.int64(offsets[row])
            while nodes[place] != nodes[used]:  # a node may be in sight by several ways
                place += 1
            lengths[place] = min(lengths[place], lookout.lengths[0, link])
            used += place == used
        offsets[row + 1] = used
    return Graph(offsets, nodes[:used], lengths[:used])


def ports_of(shape: Shape, triangles: Ints, points: Floats) -> Ports:
    """For each point in its triangle, a row of links to that triangle's corners and to nodes in sight."""
    return Ports(*_port_links(sheet_for_points(shape), ~triangles, points), points, triangles)
