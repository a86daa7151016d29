"""The beam search of `graphwalks.walk.rules`. Each program takes pair after pair until none is left."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...walk import rules
from ..layout import ANCHORS, GROUP, INFINITY, LISTED, WIDTH, Block, DeviceSpace, Scales, block_norm, rows_of
from .features import TINY, Journey, describe, sight, singles
from .selector import DeviceSelector, advance_descriptors, surprises
from .shortlist import Meeting, shortlist
from .trail import Trail, begin, copy_way, look_up, measure, record, trail_at

_DETOUR = tl.constexpr(rules.DETOUR)
_TAKEN = tl.constexpr(2**63 - 1)
"""The key of a candidate that cannot be chosen."""


class Findings(NamedTuple):
    """Per pair, and the routes' nodes in the order in which they were finished."""

    lengths: Block
    bounds: Block
    starts: Block
    sizes: Block
    """0 for no route, and -1 where a trail ran out of room."""
    nodes: Block
    counters: Block
    """The pairs taken and the nodes claimed so far."""


@triton.jit
def _step_costs(
    space: DeviceSpace, selector: DeviceSelector, scales: Scales, journey: Journey, nodes: Block,
    descriptors: Block, degrees: Block, mean_links: Block, links: Block, buffer: Block,
) -> Block:  # fmt: skip
    """[beams, LISTED]. Most steps list only one group."""
    places = tl.broadcast_to(tl.arange(0, LISTED)[None, :], links.shape)
    members = tl.broadcast_to(tl.arange(0, GROUP)[None, :], (links.shape[0], GROUP))
    costs = tl.zeros(links.shape, tl.float32)
    for start in range(0, tl.max(tl.where(links >= 0, places + 1, 0)), GROUP):
        group = tl.gather(links, start + members, 1)
        following = tl.where(group >= 0, tl.load(space.neighbors + group, group >= 0, 0), nodes)
        lengths = (tl.load(space.lengths + group, group >= 0, 0.0) * scales.per_unit).to(tl.float32)
        features, situation = describe(
            space, scales, journey, nodes, degrees, mean_links, following, lengths, buffer
        )
        scored = surprises(
            selector, features, rows_of(space.embedding, following, WIDTH), situation, descriptors
        )
        repeated = tl.broadcast_to(scored[:, None, :], (links.shape[0], LISTED // GROUP, GROUP))
        costs = tl.where(places >= start, tl.reshape(repeated, links.shape), costs)
    return costs * mean_links


@triton.jit
def _choose(nodes: Block, lengths: Block, costs: Block, listed: Block, beam_width: Block) -> Block:
    """The cheapest nodes among the candidates [beams * LISTED]: the shortest candidate of each, or -1, and
    its cost above the cheapest one's, which keeps float32 precise on long walks."""
    candidates, beams = tl.arange(0, nodes.shape[0]), tl.arange(0, nodes.shape[0] // LISTED)
    keys = tl.where(listed, (costs.to(tl.int32, bitcast=True).to(tl.int64) << 32) + nodes, _TAKEN)
    picks, chosen_costs = tl.full(beams.shape, -1, tl.int32), tl.full(beams.shape, 3e38, tl.float32)
    for beam in range(beam_width):
        key = tl.min(keys)
        same = (nodes == key.to(tl.int32)) & listed
        offers = tl.where(same, lengths, INFINITY)
        shortest = same & (offers == tl.min(offers))
        picks = tl.where(beams == beam, tl.max(tl.where(shortest, candidates, -1)), picks)
        cost = (key >> 32).to(tl.int32).to(tl.float32, bitcast=True)
        chosen_costs = tl.where((beams == beam) & (key != _TAKEN), cost, chosen_costs)
        keys = tl.where(same, _TAKEN, keys)
    return picks, tl.where(picks >= 0, chosen_costs - tl.min(chosen_costs), 0.0)


@triton.jit
def _walk(
    space: DeviceSpace, selector: DeviceSelector, scales: Scales, source: Block, target: Block, own: Trail,
    other: Trail, other_size: Block, meeting: Meeting, node_count: Block, room: Block, beam_width: Block,
    buffer: Block, BEAMS: tl.constexpr,
) -> Block:  # fmt: skip
    """Returns the meeting and the size of the walker's own trail, which is above `room` if it ran out."""
    line = sight(space, scales, source, target)
    scale = 1 / (block_norm(line) + TINY)
    heading = singles((line[0] * scale, line[1] * scale, line[2] * scale))
    journey = Journey(target, heading)

    alive, entries = tl.arange(0, BEAMS) == 0, tl.zeros((BEAMS,), tl.int32)
    nodes, here, costs = entries + source, tl.zeros((BEAMS,), tl.float64), tl.zeros((BEAMS,), tl.float32)
    descriptors = rows_of(space.embedding, nodes, WIDTH)
    size, steps_left = tl.full((), 1, tl.int32), node_count
    while steps_left > 0:
        links, degrees, mean_links, meeting = shortlist(
            space, scales, journey, nodes[:, None], entries[:, None], here[:, None], alive[:, None],
            own, size, other, other_size, meeting,
        )  # fmt: skip
        step_costs = _step_costs(
            space, selector, scales, journey, nodes[:, None], descriptors, degrees, mean_links, links, buffer
        )
        steps = tl.load(space.lengths + links, links >= 0, 0.0)
        following = tl.ravel(tl.load(space.neighbors + links, links >= 0, 0))
        lengths = tl.ravel(here[:, None] + steps)
        picks, costs = _choose(
            following, lengths, tl.ravel(costs[:, None] + step_costs), tl.ravel(links >= 0), beam_width
        )

        alive, picks = picks >= 0, tl.maximum(picks, 0)
        nodes, here = tl.gather(following, picks, 0), tl.gather(lengths, picks, 0)
        parents = tl.gather(entries, picks // LISTED, 0)
        inherited = tl.gather(descriptors, tl.broadcast_to(picks[:, None] // LISTED, descriptors.shape), 0)
        descriptors = advance_descriptors(selector, inherited, rows_of(space.embedding, nodes, WIDTH))

        entries, known = look_up(own, size, nodes, alive)
        fresh = (alive & (known == INFINITY)).to(tl.int32)
        entries = tl.where(fresh > 0, size + tl.cumsum(fresh, 0) - 1, entries)
        size += tl.sum(fresh)
        record(
            own, entries, nodes, parents, here, tl.gather(tl.ravel(steps), picks, 0), alive & (entries < room)
        )
        steps_left = tl.where((tl.max(alive.to(tl.int32)) > 0) & (size <= room), steps_left - 1, 0)
    return meeting, size


@triton.jit
def _report(
    space: DeviceSpace, findings: Findings, pair: Block, forward: Trail, backward: Trail, meeting: Meeting,
    node_room: Block,
) -> None:  # fmt: skip
    """Write the route and measure it anew, since later steps may have shortened the trails behind it."""
    ahead, first_part = measure(forward, meeting.near)
    behind, last_part = measure(backward, meeting.far)
    start = tl.atomic_add(findings.counters + 1, (ahead + behind).to(tl.int64), sem="relaxed")
    if start + ahead + behind <= node_room:
        copy_way(forward, meeting.near, findings.nodes + start + ahead - 1, -1)
        copy_way(backward, meeting.far, findings.nodes + start + ahead, 1)
    bridge = tl.load(space.lengths + meeting.link, meeting.link >= 0, 0.0)
    tl.store(findings.lengths + pair, first_part + bridge + last_part)
    tl.store(findings.starts + pair, start)
    tl.store(findings.sizes + pair, ahead + behind)


@triton.jit(do_not_specialize=["pair_count", "node_count", "room", "node_room", "beam_width"])
def walk_pairs(
    space: DeviceSpace, selector: DeviceSelector, numbers: Block, pairs: Block, trails: Trail, buffers: Block,
    findings: Findings, pair_count: Block, node_count: Block, room: Block, node_room: Block,
    beam_width: Block, BEAMS: tl.constexpr,
) -> None:  # fmt: skip
    """`numbers` holds the unit, the stretch, and the factor over its bound beyond which a walk is tried again
    from the other end. They come in memory since Triton would round arguments to float32."""
    scales = Scales(tl.load(numbers), 1 / tl.load(numbers), tl.load(numbers + 1))
    first_trail, buffer = 2 * tl.program_id(0), buffers + tl.program_id(0) * (BEAMS * GROUP * 2 * WIDTH)
    forward = trail_at(trails, first_trail, node_count, room)
    backward = trail_at(trails, first_trail + 1, node_count, room)
    pair = tl.atomic_add(findings.counters, 1, sem="relaxed")
    while pair < pair_count:
        source, target = tl.load(pairs + 2 * pair), tl.load(pairs + 2 * pair + 1)
        if tl.load(space.components + source) == tl.load(space.components + target):
            begin(forward, source)
            begin(backward, target)
            row, goal = rows_of(space.table, source, ANCHORS), rows_of(space.table, target, ANCHORS)
            straight = block_norm(sight(space, scales, source, target))
            bound = tl.maximum(straight, tl.max(tl.abs(row - goal))) * scales.unit
            longest = (tl.min(row + goal).to(tl.float64) + node_count) * scales.unit * _DETOUR
            none, arrived = tl.full((), -1, tl.int32), source == target
            meeting = Meeting(tl.where(arrived, 0.0, longest), tl.where(arrived, 0, none), none, none)

            size, enough = tl.full((), 1, tl.int32), tl.zeros((), tl.float64)
            for side in range(2):
                if (meeting.length > enough) & (size <= room):
                    meeting, size = _walk(
                        space, selector, scales, source, target,
                        trail_at(trails, first_trail + side, node_count, room),
                        trail_at(trails, first_trail + 1 - side, node_count, room),
                        size, meeting, node_count, room, beam_width, buffer, BEAMS,
                    )  # fmt: skip
                meeting = Meeting(meeting.length, meeting.far, meeting.near, meeting.link)
                source, target, enough = target, source, bound * tl.load(numbers + 2)

            tl.store(findings.bounds + pair, bound)
            if size > room:
                tl.store(findings.sizes + pair, -1)
            elif meeting.near >= 0:
                _report(space, findings, pair, forward, backward, meeting, node_room)
        pair = tl.atomic_add(findings.counters, 1, sem="relaxed")
