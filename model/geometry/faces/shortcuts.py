"""The links of the `surface` metric: mesh edges, and straight lines across unfolded triangles."""

import numpy as np

from ...kernels.arrays import Floats, Ints
from ...kernels.compiled import grown, kernel, signed
from ...kernels.vectors import at, squared_gap
from ...work import Workers
from ..graph import Graph, build_graph, separation
from ..shape import Shape
from ..triangles import Triangles, next_side
from .fans import Fans
from .views import MAX_VIEWS, VIEW, apex_of, look_around

_USUAL_LINKS = 44


@kernel
def shortcut_links(
    positions: Floats, triangles: Triangles, fans: Fans, nodes: Ints
) -> tuple[Ints, Ints, Floats]:
    """The tails, heads and lengths of the links that some nodes add to the graph."""
    views = np.empty(MAX_VIEWS, VIEW)
    room, used = _USUAL_LINKS * len(nodes), 0
    tails, heads, lengths = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    for row in range(len(nodes)):
        node = signed(nodes[row])
        count = look_around(positions, triangles, fans, node, at(positions, node), views)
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
    return tails[:used], heads[:used], lengths[:used]


def shortcut_graph(shape: Shape, fans: Fans, workers: Workers, nodes: Ints | None = None) -> Graph:
    """The surface metric's graph, or a part of it that has every link between two of `nodes`."""
    chosen = np.arange(len(shape.positions), dtype=np.int32) if nodes is None else nodes
    links = workers.map(
        lambda chunk: shortcut_links(shape.positions, shape.triangles, fans, chosen[chunk]),
        workers.split(len(chosen), 2048, 16384),
    )
    return build_graph(len(shape.positions), *map(np.concatenate, zip(*links, strict=True)))


@kernel
def ports_of(positions: Floats, triangles: Triangles, triangle: Ints, position: Floats) -> Graph:
    """For each point in its triangle, a row of links to that triangle's corners and to nodes in sight."""
    views = np.empty(MAX_VIEWS, VIEW)
    no_fans = Fans(np.empty(0, np.int64), np.empty(0, np.int32))
    offsets = np.zeros(len(triangle) + 1, np.uint32)
    nodes, lengths, used = np.empty(0, np.uint32), np.empty(0), 0
    for row in range(len(triangle)):
        origin = at(position, row)
        count = look_around(positions, triangles, no_fans, -1 - triangle[row], origin, views)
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
