"""One step of the beam search: shortlist each beam's links, score them, and keep the cheapest."""

from typing import NamedTuple

import numpy as np

from ...geometry.anchors import is_sparse, lower_bound, prefetch_rows_around
from ...geometry.graph import Graph, prefetch_links, usual_degree
from ...geometry.heap import EMPTY, entry_for, node_in
from ...geometry.space import Space
from ...kernels import simd
from ...kernels.arrays import Floats, Indices, Ints, Longs, Singles
from ...kernels.compiled import inlined, kernel, loosely_rounded, signed
from ...kernels.vectors import at, magnitude, minus
from ...network.architecture import LONG_SHORTLIST, SHORTLIST, TINY, WIDTH
from ..rules import CONVINCING
from .features import Journey, NodeContext, describe_situation, describe_step, look_out
from .selector import GROUP, Selector, advance_descriptor, score_group, surprise, weigh_situation


class BeamSettings(NamedTuple):
    selector: Selector
    embedding: Singles
    beam_width: int
    both_ways: bool


class Trail(NamedTuple):
    """Where the walks from one end have been."""

    distances: Floats
    origins: Ints
    touched: Indices


class _Walks(NamedTuple):
    """The beams, or the candidates for the next ones."""

    nodes: Indices
    lengths: Floats
    costs: Floats
    parents: Ints
    """Of a candidate, the beam that it continues."""
    origins: Ints
    descriptors: Singles


class StepBuffers(NamedTuple):
    beams: _Walks
    candidates: _Walks
    shortlist: Longs
    features: Singles
    embeddings: Singles
    logits: Singles
    slots: Ints
    """Per node, its place among the candidates; trusted only where that candidate names the node."""


@inlined
def guide(space: Space, journey: Journey, node: int, by_sight: bool) -> float:
    if by_sight:
        return magnitude(minus(journey.target, at(space.positions, node))) * space.stretch
    return lower_bound(space.anchors, node, journey.goal)


@inlined
def _shortlist(
    space: Space,
    journey: Journey,
    context: NodeContext,
    node: int,
    trail: Trail,
    limit: float,
    buffers: StepBuffers,
) -> int:
    """List the open links that waste least of their length, by the better of the two bounds."""
    graph, here, count = space.graph, trail.distances[node], 0
    first, last = graph.offsets[node], graph.offsets[node + 1]
    room = SHORTLIST if last - first <= LONG_SHORTLIST else LONG_SHORTLIST
    by_sight = context.straight * space.stretch > context.lower * space.anchors.unit
    remaining = max(context.straight * space.stretch, context.lower * space.anchors.unit)
    best = simd.load(buffers.shortlist, 0, LONG_SHORTLIST) * 0 + EMPTY
    for link in range(first, last):
        neighbor, length = graph.neighbors[link], graph.lengths[link]
        ahead = guide(space, journey, neighbor, by_sight)
        is_open = (here + length < trail.distances[neighbor]) & (here + length + ahead < limit)
        entry = entry_for(max(2 + (ahead - remaining) / (length + TINY), 0.0), link - first)
        # An insertion into a sorted vector, which unlike a loop has no branch to mispredict.
        best = simd.minimum(best, simd.maximum(simd.shifted(best), entry if is_open else EMPTY))
        count += is_open
    simd.store(buffers.shortlist, 0, best)
    for index in range(min(count, room)):
        buffers.shortlist[index] = first + node_in(buffers.shortlist[index])
    return min(count, room)


@inlined
def propose(
    buffers: StepBuffers, count: int, node: int, length: float, cost: float, beam: int, origin: int
) -> int:
    candidates, slot = buffers.candidates, np.uint32(buffers.slots[node])
    if slot >= count or candidates.nodes[slot] != node:
        slot, buffers.slots[node], count = np.uint32(count), count, count + 1
        candidates.nodes[slot], candidates.lengths[slot], candidates.costs[slot] = node, np.inf, np.inf
    candidates.costs[slot] = min(candidates.costs[slot], cost)
    if length < candidates.lengths[slot]:
        candidates.lengths[slot], candidates.parents[slot], candidates.origins[slot] = length, beam, origin
    return count


@loosely_rounded
def mean_link_at(graph: Graph, node: int) -> float:
    total = 0.0
    for link in range(graph.offsets[node], graph.offsets[node + 1]):
        total += graph.lengths[link]
    return total / max(graph.offsets[node + 1] - graph.offsets[node], 1)


@inlined
def expand(
    space: Space,
    settings: BeamSettings,
    journey: Journey,
    beam: int,
    count: int,
    trail: Trail,
    limit: float,
    buffers: StepBuffers,
) -> int:
    """Add one beam's steps to the `count` candidates."""
    graph, node, here = space.graph, buffers.beams.nodes[beam], buffers.beams.lengths[beam]
    context = look_out(space, journey, node, mean_link_at(graph, node) + space.anchors.unit)
    listed = _shortlist(space, journey, context, node, trail, limit, buffers)
    for index in range(listed):
        neighbor = graph.neighbors[buffers.shortlist[index]]
        simd.prefetch(settings.embedding, WIDTH * signed(neighbor))
        simd.prefetch(space.positions, 3 * signed(neighbor))
        prefetch_links(graph, neighbor, usual_degree(graph))
    descriptor = simd.load(buffers.beams.descriptors, beam, WIDTH)
    simd.store(buffers.candidates.descriptors, beam, descriptor)
    describe_situation(
        space, journey, context, graph.offsets[node + 1] - graph.offsets[node], buffers.features
    )
    simd.store(buffers.features, 1, descriptor)
    situation = weigh_situation(settings.selector, buffers.features)
    for start in range(0, listed, GROUP):
        size = min(GROUP, listed - start)
        for row in range(size):
            link = buffers.shortlist[start + row]
            neighbor = graph.neighbors[link]
            simd.store(
                buffers.features, row, describe_step(space, journey, context, neighbor, graph.lengths[link])
            )
            if is_sparse(graph):
                prefetch_rows_around(space.anchors, graph, neighbor)
            simd.store(buffers.embeddings, row, simd.load(settings.embedding, neighbor, WIDTH))
        logits = score_group(settings.selector, situation, buffers.features, buffers.embeddings)
        simd.store(buffers.logits, 0, logits)
        is_convinced = False
        for row in range(size):
            link, logit = buffers.shortlist[start + row], buffers.logits[row]
            is_convinced |= logit > CONVINCING
            cost = buffers.beams.costs[beam] + surprise(logit) * context.mean_link
            count = propose(
                buffers, count, graph.neighbors[link], here + graph.lengths[link], cost, beam, node
            )
        if is_convinced and settings.beam_width == 1 and not settings.both_ways:
            break
    return count


@inlined
def choose(
    settings: BeamSettings, count: int, margin: float, trail: Trail, touched: int, buffers: StepBuffers
) -> tuple[int, int]:
    """Make the cheapest candidates the beams. Returns their number and the trail's new size."""
    beams, candidates, width = buffers.beams, buffers.candidates, min(count, settings.beam_width)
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
        before = embedding = simd.load(settings.embedding, node, WIDTH)
        if candidates.parents[best] >= 0:
            before = simd.load(candidates.descriptors, candidates.parents[best], WIDTH)
        simd.store(beams.descriptors, beam, advance_descriptor(settings.selector, before, embedding))
    return width, touched


@kernel
def _new_walks(count: int, beam_width: int) -> _Walks:
    parents, origins = np.empty(count, np.int32), np.empty(count, np.int32)
    descriptors = np.empty((beam_width, WIDTH), np.float32)
    return _Walks(np.empty(count, np.uint32), np.empty(count), np.empty(count), parents, origins, descriptors)


@kernel
def new_buffers(beam_width: int, most: int, slots: Ints) -> StepBuffers:
    """With room for the `most` candidates of any step."""
    return StepBuffers(
        _new_walks(beam_width, beam_width),
        _new_walks(most, beam_width),
        np.zeros(LONG_SHORTLIST, np.int64),
        np.zeros((GROUP, WIDTH), np.float32),
        np.zeros((GROUP, WIDTH), np.float32),
        np.empty(GROUP, np.float32),
        slots,
    )
