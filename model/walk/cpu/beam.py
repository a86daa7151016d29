"""The beam search of `graphwalks.walk.rules`, one pair at a time."""

from typing import NamedTuple

import numpy as np

from graphwalks import simd
from graphwalks.arrays import Floats, Indices, Ints, Longs, Singles
from graphwalks.compiled import grown, inlined, kernel, routine, signed, unsigned
from graphwalks.geometry.anchors import goal_of, lower_bound, prefetch_row, row_of, upper_units
from graphwalks.geometry.graph import Graph, prefetch_links
from graphwalks.geometry.heap import EMPTY, entry_for, node_in
from graphwalks.geometry.ports import Ports, place, port, port_count
from graphwalks.geometry.routes import Routes, trace_back
from graphwalks.geometry.scratch import Scratch
from graphwalks.geometry.space import Space, bound_between, connected, norm
from graphwalks.geometry.vectors import at, minus
from graphwalks.network.architecture import LONG_SHORTLIST, SHORTLIST, TINY, WIDTH
from graphwalks.walk.cpu.features import Journey, Outlook, describe_situation, describe_step, look_out
from graphwalks.walk.cpu.selector import (
    GROUP,
    Selector,
    advance_descriptor,
    score_group,
    surprise,
    weigh_situation,
)
from graphwalks.walk.rules import DETOUR, GOOD_ENOUGH, HOPELESS


class Walker(NamedTuple):
    selector: Selector
    embedding: Singles
    beam_width: int
    both_ways: bool


class _Trail(NamedTuple):
    """Where the walks from one end have been."""

    distances: Floats
    origins: Ints
    touched: Indices


class _Meeting(NamedTuple):
    """The shortest way found: along the walker's own trail to `near`, and from `far` along the other."""

    length: float
    near: int
    far: int


class _Walks(NamedTuple):
    """The beams, or the candidates for the next ones."""

    nodes: Indices
    lengths: Floats
    costs: Floats
    parents: Ints
    """Of a candidate, the beam that it continues."""
    origins: Ints
    descriptors: Singles


class _Desk(NamedTuple):
    beams: _Walks
    candidates: _Walks
    shortlist: Longs
    features: Singles
    embeddings: Singles
    logits: Singles
    slots: Ints
    """Per node, its place among the candidates; trusted only where that candidate names the node."""


@inlined
def _guide(space: Space, journey: Journey, node: int, by_sight: bool) -> float:
    if by_sight:
        return norm(minus(journey.target, at(space.positions, node))) * space.stretch
    return lower_bound(space.anchors, node, journey.goal)


@inlined
def _meet(space: Space, node: int, here: float, other: _Trail, meeting: _Meeting) -> _Meeting:
    graph = space.graph
    for link in range(graph.offsets[node], graph.offsets[node + 1]):
        prefetch_row(space.anchors, graph.neighbors[link])
        total = here + graph.lengths[link] + other.distances[graph.neighbors[link]]
        if total < meeting.length:
            meeting = _Meeting(total, signed(node), signed(graph.neighbors[link]))
    return meeting


@inlined
def _shortlist(
    space: Space, journey: Journey, outlook: Outlook, node: int, trail: _Trail, limit: float, desk: _Desk
) -> int:
    """List the open links that waste least of their length, by the better of the two bounds."""
    graph, here, count = space.graph, trail.distances[node], 0
    first, last = graph.offsets[node], graph.offsets[node + 1]
    room = SHORTLIST if last - first <= LONG_SHORTLIST else LONG_SHORTLIST
    by_sight = outlook.straight * space.stretch > outlook.lower * space.anchors.unit
    remaining = max(outlook.straight * space.stretch, outlook.lower * space.anchors.unit)
    best = simd.load(desk.shortlist, 0, LONG_SHORTLIST) * 0 + EMPTY
    for link in range(first, last):
        neighbor, length = graph.neighbors[link], graph.lengths[link]
        ahead = _guide(space, journey, neighbor, by_sight)
        is_open = (here + length < trail.distances[neighbor]) & (here + length + ahead < limit)
        entry = entry_for(max(2 + (ahead - remaining) / (length + TINY), 0.0), link - first)
        # An insertion into a sorted vector, which unlike a loop has no branch to mispredict.
        best = simd.minimum(best, simd.maximum(simd.shifted(best), entry if is_open else EMPTY))
        count += is_open
    simd.store(desk.shortlist, 0, best)
    for index in range(min(count, room)):
        desk.shortlist[index] = first + node_in(desk.shortlist[index])
    return min(count, room)


@inlined
def _propose(desk: _Desk, count: int, node: int, length: float, cost: float, beam: int, origin: int) -> int:
    candidates, slot = desk.candidates, np.uint32(desk.slots[node])
    if slot >= count or candidates.nodes[slot] != node:
        slot, desk.slots[node], count = np.uint32(count), count, count + 1
        candidates.nodes[slot], candidates.lengths[slot], candidates.costs[slot] = node, np.inf, np.inf
    candidates.costs[slot] = min(candidates.costs[slot], cost)
    if length < candidates.lengths[slot]:
        candidates.lengths[slot], candidates.parents[slot], candidates.origins[slot] = length, beam, origin
    return count


@inlined
def _mean_link(graph: Graph, node: int) -> float:
    total = 0.0
    for link in range(graph.offsets[node], graph.offsets[node + 1]):
        total += graph.lengths[link]
    return total / max(graph.offsets[node + 1] - graph.offsets[node], 1)


@inlined
def _expand(
    space: Space,
    walker: Walker,
    journey: Journey,
    beam: int,
    count: int,
    trail: _Trail,
    limit: float,
    desk: _Desk,
) -> int:
    """Add one beam's steps to the `count` candidates."""
    graph, node, here = space.graph, desk.beams.nodes[beam], desk.beams.lengths[beam]
    outlook = look_out(space, journey, node, _mean_link(graph, node) + space.anchors.unit)
    listed = _shortlist(space, journey, outlook, node, trail, limit, desk)
    for index in range(listed):
        neighbor = graph.neighbors[desk.shortlist[index]]
        simd.prefetch(walker.embedding, WIDTH * signed(neighbor))
        simd.prefetch(space.positions, 3 * signed(neighbor))
        prefetch_links(graph, neighbor, 1)
    descriptor = simd.load(desk.beams.descriptors, beam, WIDTH)
    simd.store(desk.candidates.descriptors, beam, descriptor)
    describe_situation(space, journey, outlook, graph.offsets[node + 1] - graph.offsets[node], desk.features)
    simd.store(desk.features, 1, descriptor)
    situation = weigh_situation(walker.selector, desk.features)
    for start in range(0, listed, GROUP):
        size = min(GROUP, listed - start)
        for row in range(size):
            link = desk.shortlist[start + row]
            neighbor = graph.neighbors[link]
            simd.store(
                desk.features, row, describe_step(space, journey, outlook, neighbor, graph.lengths[link])
            )
            simd.store(desk.embeddings, row, simd.load(walker.embedding, neighbor, WIDTH))
        logits = score_group(walker.selector, situation, desk.features, desk.embeddings)
        simd.store(desk.logits, 0, logits)
        for row in range(size):
            link, logit = desk.shortlist[start + row], desk.logits[row]
            cost = desk.beams.costs[beam] + surprise(logit) * outlook.mean_link
            count = _propose(desk, count, graph.neighbors[link], here + graph.lengths[link], cost, beam, node)
    return count


@inlined
def _choose(
    walker: Walker, count: int, margin: float, trail: _Trail, touched: int, desk: _Desk
) -> tuple[int, int]:
    """Make the cheapest candidates the beams. Returns their number and the trail's new size."""
    beams, candidates, width = desk.beams, desk.candidates, min(count, walker.beam_width)
    for beam in range(width):
        best, cost = 0, np.inf
        for slot in range(count):
            best, cost = (slot, candidates.costs[slot]) if candidates.costs[slot] < cost else (best, cost)
        if beam and cost > beams.costs[0] + margin:
            return beam, touched
        node, candidates.costs[best] = candidates.nodes[best], np.inf
        beams.nodes[beam], beams.lengths[beam], beams.costs[beam] = node, candidates.lengths[best], cost
        trail.touched[touched] = node
        touched += trail.distances[node] == np.inf
        trail.distances[node], trail.origins[node] = candidates.lengths[best], candidates.origins[best]
        before = embedding = simd.load(walker.embedding, node, WIDTH)
        if candidates.parents[best] >= 0:
            before = simd.load(candidates.descriptors, candidates.parents[best], WIDTH)
        simd.store(beams.descriptors, beam, advance_descriptor(walker.selector, before, embedding))
    return width, touched


@routine
def _walk(
    space: Space,
    walker: Walker,
    ports: Ports,
    source: int,
    target: int,
    trails: tuple[_Trail, _Trail],
    meeting: _Meeting,
    desk: _Desk,
) -> tuple[_Meeting, int]:
    """Walk from a source whose ports are on the first trail. Returns the meeting and that trail's size."""
    destination = place(space.positions, ports, target)
    x, y, z = heading = minus(destination, place(space.positions, ports, source))
    scale = 1 / (norm(heading) + TINY)
    journey = Journey(goal_of(space.anchors, ports, target), destination, (x * scale, y * scale, z * scale))
    count, touched = 0, port_count(ports, source)
    for index in range(touched):
        node, length = port(ports, source, index)
        if length + trails[1].distances[node] < meeting.length:
            meeting = _Meeting(length + trails[1].distances[node], node, node)
        ahead = max(_guide(space, journey, node, True), _guide(space, journey, node, False))
        count = _propose(desk, count, node, length, length + ahead, -1, -1)
    margin = np.inf
    for _ in range(len(space.positions)):
        width, touched = _choose(walker, count, margin, trails[0], touched, desk)
        if not walker.both_ways:
            margin = HOPELESS * _mean_link(space.graph, desk.beams.nodes[0])
        count = 0
        for beam in range(width):
            meeting = _meet(space, desk.beams.nodes[beam], desk.beams.lengths[beam], trails[1], meeting)
        for beam in range(width):
            count = _expand(space, walker, journey, beam, count, trails[0], meeting.length, desk)
        if not count:
            break
    return meeting, touched


@inlined
def _seed(ports: Ports, end: int, trail: _Trail) -> int:
    for index in range(port_count(ports, end)):
        node, length = port(ports, end, index)
        trail.distances[node], trail.origins[node], trail.touched[index] = length, -1, node
    return port_count(ports, end)


@inlined
def _longest_walk(space: Space, ports: Ports, ends: Ints) -> float:
    node, length = port(ports, ends[0], 0)
    units = upper_units(row_of(space.anchors, node), goal_of(space.anchors, ports, ends[1]))
    return DETOUR * (
        length + (units + len(space.positions)) * space.anchors.unit
    )  # a link loses under a unit


@inlined
def _join(
    graph: Graph, forward: _Trail, backward: _Trail, meeting: _Meeting, route: Ints
) -> tuple[float, int]:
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


@kernel
def _new_walks(count: int, beam_width: int) -> _Walks:
    parents, origins = np.empty(count, np.int32), np.empty(count, np.int32)
    descriptors = np.empty((beam_width, WIDTH), np.float32)
    return _Walks(np.empty(count, np.uint32), np.empty(count), np.empty(count), parents, origins, descriptors)


@kernel
def walk_routes(space: Space, walker: Walker, ports: Ports, pairs: Ints, scratch: Scratch) -> Routes:
    most = walker.beam_width * LONG_SHORTLIST
    for end in pairs.ravel():
        most = max(most, port_count(ports, signed(end)))
    desk = _Desk(
        _new_walks(walker.beam_width, walker.beam_width),
        _new_walks(most, walker.beam_width),
        np.zeros(LONG_SHORTLIST, np.int64),
        np.zeros((GROUP, WIDTH), np.float32),
        np.zeros((GROUP, WIDTH), np.float32),
        np.empty(GROUP, np.float32),
        scratch.slots,
    )
    forward = _Trail(scratch.distances, scratch.origins, scratch.touched)
    backward = _Trail(scratch.far_distances, scratch.far_origins, scratch.waiting)
    offsets, nodes = np.zeros(len(pairs) + 1, np.int64), np.empty(0, np.int32)
    lengths = np.full(len(pairs), np.inf)
    for row, ends in enumerate(pairs):
        size = 0
        if connected(space, ports, ends):
            _seed(ports, ends[0], forward)
            behind = _seed(ports, ends[1], backward)
            meeting = _Meeting(_longest_walk(space, ports, ends), -1, -1)
            meeting, ahead = _walk(space, walker, ports, ends[0], ends[1], (forward, backward), meeting, desk)
            if walker.both_ways and meeting.length > bound_between(space, ports, ends) * GOOD_ENOUGH:
                meeting = _Meeting(meeting.length, meeting.far, meeting.near)
                meeting, behind = _walk(
                    space, walker, ports, ends[1], ends[0], (backward, forward), meeting, desk
                )
                meeting = _Meeting(meeting.length, meeting.far, meeting.near)
            if meeting.near >= 0:
                lengths[row], size = _join(space.graph, forward, backward, meeting, scratch.route)
            for index in range(ahead):
                forward.distances[forward.touched[index]] = np.inf
            for index in range(behind):
                backward.distances[backward.touched[index]] = np.inf
        offsets[row + 1] = offsets[row] + size
        nodes = grown(nodes, offsets[row + 1])
        for index in range(size):
            nodes[offsets[row] + index] = scratch.route[index]
    return Routes(offsets, nodes[: offsets[-1]], lengths)
