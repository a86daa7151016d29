"""Which links of each beam the selector scores, and where a beam touches the other trail."""

from typing import NamedTuple

import triton
import triton.language as tl

from ..layout import (
    GROUP,
    INFINITY,
    LISTED,
    Block,
    DeviceSpace,
    Scales,
    beam_rows,
    block_norm,
    lower_units,
    spread,
)
from .features import TINY, Journey, sight
from .trail import Trail, look_up

_LEVELS = tl.constexpr(LISTED.value.bit_length() - 1)
_CLOSED = tl.constexpr(0x7F800000)
"""The bits of an infinite rank."""


class Meeting(NamedTuple):
    """The shortest way found: the walker's own trail to the entry `near`, a link, the other from `far`."""

    length: Block
    near: Block
    far: Block
    link: Block


@triton.jit
def _merge(keys: Block, levels: tl.constexpr, rising: Block) -> Block:
    """Sort the bitonic runs of `2 ** levels` keys."""
    places = tl.broadcast_to(tl.arange(0, LISTED)[None, :], keys.shape)
    for level in tl.static_range(levels - 1, -1, -1):
        partners = tl.gather(keys, places ^ (1 << level), 1)
        keys = tl.where((keys < partners) == ((places >> level & 1) != rising), keys, partners)
    return keys


@triton.jit
def _least(kept: Block, offered: Block) -> Block:
    """The lower half, in rising order, of two blocks [beams, LISTED], the first of which is in that order."""
    places = tl.arange(0, LISTED)[None, :]
    for levels in tl.static_range(1, _LEVELS + 1):
        offered = _merge(offered, levels, places >> levels & 1)
    return _merge(tl.minimum(kept, offered), _LEVELS, 1)


@triton.jit
def shortlist(
    space: DeviceSpace, scales: Scales, journey: Journey, nodes: Block, entries: Block, here: Block,
    alive: Block, own: Trail, own_size: Block, other: Trail, other_size: Block, meeting: Meeting,
) -> Block:  # fmt: skip
    """The open links [beams, LISTED] that waste least of their length, best first and then -1; the beams'
    degrees and mean links in units; and the meeting. The beams' blocks are [beams, 1]."""
    first = tl.load(space.offsets + nodes)
    degrees = tl.where(alive, tl.load(space.offsets + nodes + 1) - first, 0)
    straight = block_norm(sight(space, scales, nodes, journey.target))
    gaps = beam_rows(space.table, nodes) - beam_rows(space.table, spread(journey.target, nodes))
    lower = tl.max(tl.max(tl.abs(gaps), 0), 1)[:, None]
    by_sight, remaining = straight > lower, tl.maximum(straight, lower)

    places = tl.arange(0, LISTED)[None, :]
    totals = tl.zeros((nodes.shape[0], LISTED), tl.float64)
    keys = tl.full(totals.shape, _CLOSED, tl.int64) << 32  # a key is a rank above a link's number
    for start in range(0, tl.max(degrees), LISTED):
        links, exists = first + start + places, start + places < degrees
        neighbors = tl.load(space.neighbors + links, exists, 0)
        lengths = tl.load(space.lengths + links, exists, 0.0)
        totals += lengths
        far, beyond = look_up(other, other_size, neighbors, exists)
        known = look_up(own, own_size, neighbors, exists)[1]
        seen = block_norm(sight(space, scales, neighbors, journey.target))
        ahead = tl.where(by_sight, seen, lower_units(space.table, neighbors, journey.target))

        ways = here + lengths + beyond
        shortest = tl.min(ways)
        if shortest < meeting.length:
            link = tl.max(tl.where(ways == shortest, links, -1))
            near_entry = tl.max(tl.where((links == link) & exists, entries, -1))
            meeting = Meeting(shortest, near_entry, tl.max(tl.where((links == link) & exists, far, -1)), link)

        is_open = exists & (here + lengths < known) & (here + lengths + ahead * scales.unit < meeting.length)
        ranks = (ahead - remaining).to(tl.float32) / ((lengths * scales.per_unit).to(tl.float32) + TINY)
        bits = tl.where(is_open, ranks, INFINITY).to(tl.int32, bitcast=True)
        bits = tl.where(bits < 0, bits ^ 0x7FFFFFFF, bits)  # now they sort as the floats do
        keys = _least(keys, (bits.to(tl.int64) << 32) + links)

    listed = ((keys >> 32) < _CLOSED) & ((places < GROUP) | (degrees > LISTED))
    mean_links = (tl.sum(totals, 1)[:, None] * scales.per_unit).to(tl.float32) / tl.maximum(degrees, 1) + 1
    return tl.where(listed, keys.to(tl.int32), -1), degrees, mean_links, meeting
