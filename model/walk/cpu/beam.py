"""The beam search of `graphwalks.walk.rules`, one pair at a time."""

from typing import NamedTuple

import numpy as np

from ...geometry.anchors import goal_of, prefetch_row, row_of, upper_units
from ...geometry.graph import Graph
from ...geometry.ports import Ports, place, port, port_count
from ...geometry.routes import Routes, append_route, trace_back
from ...geometry.scratch import Scratch
from ...geometry.space import Space, bound_between, connected
from ...kernels.arrays import Ints
from ...kernels.compiled import borrowing_kernel, inlined, routine, signed, unsigned
from ...kernels.vectors import magnitude, minus
from ...network.architecture import LONG_SHORTLIST, TINY
from ..rules import DETOUR, GOOD_ENOUGH, HOPELESS
from .features import Journey
from .step import BeamSettings, StepBuffers, Trail, choose, expand, guide, mean_link_at, new_buffers, propose


class _Meeting(NamedTuple):
    """The shortest way found: along the walker's own trail to `near`, and from `far` along the other."""

    length: float
    near: int
    far: int


@inlined
def _meet(space: Space, node: int, here: float, other: Trail, meeting: _Meeting) -> _Meeting:
    graph = space.graph
    for link in range(graph.offsets[node], graph.offsets[node + 1]):
        prefetch_row(space.anchors, graph.neighbors[link])
        total = here + graph.lengths[link] + other.distances[graph.neighbors[link]]
        if total < meeting.length:
            meeting = _Meeting(total, signed(node), signed(graph.neighbors[link]))
    return meeting


@routine
def _walk(
    space: Space,
    settings: BeamSettings,
    ports: Ports,
    source: int,
    target: int,
    trails: tuple[Trail, Trail],
    meeting: _Meeting,
    buffers: StepBuffers,
) -> tuple[_Meeting, int]:
    """Walk from a source whose ports are on the first trail. Returns the meeting and that trail's size."""
    destination = place(space.positions, ports, target)
    x, y, z = heading = minus(destination, place(space.positions, ports, source))
    scale = 1 / (magnitude(heading) + TINY)
    journey = Journey(goal_of(space.anchors, ports, target), destination, (x * scale, y * scale, z * scale))
    count, touched = 0, port_count(ports, source)
    for index in range(touched):
        node, length = port(ports, source, index)
        if length + trails[1].distances[node] < meeting.length:
            meeting = _Meeting(length + trails[1].distances[node], node, node)
        ahead = max(guide(space, journey, node, True), guide(space, journey, node, False))
        count = propose(buffers, count, node, length, length + ahead, -1, -1)
    margin = np.inf
    for _ in range(len(space.positions)):
        width, touched = choose(settings, count, margin, trails[0], touched, buffers)
        if settings.beam_width > 1 and not settings.both_ways:
            margin = HOPELESS * mean_link_at(space.graph, buffers.beams.nodes[0])
        count = 0
        for beam in range(width):
            meeting = _meet(space, buffers.beams.nodes[beam], buffers.beams.lengths[beam], trails[1], meeting)
        for beam in range(width):
            count = expand(space, settings, journey, beam, count, trails[0], meeting.length, buffers)
        if not count:
            break
    return meeting, touched


@inlined
def _seed(ports: Ports, end: int, trail: Trail) -> int:
    for index in range(port_count(ports, end)):
        node, length = port(ports, end, index)
        trail.distances[node], trail.origins[node], trail.touched[index] = length, -1, node
    return port_count(ports, end)


@inlined
def _longest_walk(space: Space, ports: Ports, ends: Ints) -> float:
    node, length = port(ports, ends[0], 0)
    units = upper_units(row_of(space.anchors, node), goal_of(space.anchors, ports, ends[1]))
    lost_to_rounding = len(space.positions)  # a link loses under a unit
    return DETOUR * (length + (units + lost_to_rounding) * space.anchors.unit)


@inlined
def _join(graph: Graph, forward: Trail, backward: Trail, meeting: _Meeting, route: Ints) -> tuple[float, int]:
    """Write the route and measure it anew, since later steps may have shortened the trails behind it."""
    size = trace_back(forward.origins, meeting.near, route)
    node = signed(backward.origins[meeting.far]) if meeting.far == meeting.near else meeting.far
    while node >= 0:
        route[size], node, size = node, signed(backward.origins[node]), size + 1
    length = forward.distances[route[0]]
    for index in range(1, size):
        link = unsigned(graph.offsets[route[index - 1]])
        while graph.neighbors[link] != route[index]:
            link += unsigned(1)
        length += graph.lengths[link]
    return length + backward.distances[route[size - 1]], size


@borrowing_kernel
def walk_routes(space: Space, settings: BeamSettings, ports: Ports, pairs: Ints, scratch: Scratch) -> Routes:
    most = settings.beam_width * LONG_SHORTLIST
    for end in pairs.ravel():
        most = max(most, port_count(ports, signed(end)))
    buffers = new_buffers(settings.beam_width, most, scratch.slots)
    forward = Trail(scratch.distances, scratch.origins, scratch.touched)
    backward = Trail(scratch.far_distances, scratch.far_origins, scratch.waiting)
    offsets, nodes = np.zeros(len(pairs) + 1, np.int64), np.empty(0, np.int32)
    lengths = np.full(len(pairs), np.inf)
    for row, ends in enumerate(pairs):
        size = 0
        if connected(space, ports, ends):
            _seed(ports, ends[0], forward)
            behind = _seed(ports, ends[1], backward)
            meeting = _Meeting(_longest_walk(space, ports, ends), -1, -1)
            meeting, ahead = _walk(
                space, settings, ports, ends[0], ends[1], (forward, backward), meeting, buffers
            )
            if settings.both_ways and meeting.length > bound_between(space, ports, ends) * GOOD_ENOUGH:
                meeting = _Meeting(meeting.length, meeting.far, meeting.near)
                meeting, behind = _walk(
                    space, settings, ports, ends[1], ends[0], (backward, forward), meeting, buffers
                )
                meeting = _Meeting(meeting.length, meeting.far, meeting.near)
            if meeting.near >= 0:
                lengths[row], size = _join(space.graph, forward, backward, meeting, scratch.route)
            for index in range(ahead):
                forward.distances[forward.touched[index]] = np.inf
            for index in range(behind):
                backward.distances[backward.touched[index]] = np.inf
        nodes = append_route(offsets, nodes, row, scratch.route[:size])
    return Routes(offsets, nodes[: offsets[-1]], lengths)
