"""Where the walks from one end have been: a list of entries, and for each node its place in that list.

A place is trusted only where its entry names the node, so nothing is cleared between walks.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ..layout import INFINITY, Block


class Trail(NamedTuple):
    places: Block
    """Per node, int16. The rest are per entry."""
    nodes: Block
    parents: Block
    """The entry that this one was reached from, or -1."""
    distances: Block
    steps: Block
    """The length of the link from the parent."""


@triton.jit
def trail_at(trails: Trail, number: Block, node_count: Block, room: Block) -> Trail:
    start = number.to(tl.int64) * room
    places = trails.places + number.to(tl.int64) * node_count
    return Trail(
        places, trails.nodes + start, trails.parents + start, trails.distances + start, trails.steps + start
    )


@triton.jit
def look_up(trail: Trail, size: Block, nodes: Block, wanted: Block) -> Block:
    """The nodes' entries and distances; the distance of one that is not on the trail is infinite."""
    entries = tl.load(trail.places + nodes, wanted, -1).to(tl.int32)
    listed = (entries >= 0) & (entries < size)
    found = tl.load(trail.nodes + entries, listed, -1) == nodes
    return entries, tl.where(found, tl.load(trail.distances + entries, listed, 0.0), INFINITY)


@triton.jit
def record(
    trail: Trail, entries: Block, nodes: Block, parents: Block, distances: Block, steps: Block, wanted: Block
) -> None:
    tl.debug_barrier()
    tl.store(trail.places + nodes, entries.to(tl.int16), wanted)
    tl.store(trail.nodes + entries, nodes, wanted)
    tl.store(trail.parents + entries, parents, wanted)
    tl.store(trail.distances + entries, distances, wanted)
    tl.store(trail.steps + entries, steps, wanted)
    tl.debug_barrier()


@triton.jit
def begin(trail: Trail, node: Block) -> None:
    zero = node * 0
    record(trail, zero, node, zero - 1, zero.to(tl.float64), zero.to(tl.float64), zero == 0)


@triton.jit
def measure(trail: Trail, entry: Block) -> Block:
    """The number of nodes from an entry back to the start, and the length of that way."""
    size, length = entry * 0, tl.zeros((), tl.float64)
    while entry >= 0:
        size, length = size + 1, length + tl.load(trail.steps + entry)
        entry = tl.load(trail.parents + entry)
    return size, length


@triton.jit
def copy_way(trail: Trail, entry: Block, route: Block, direction: tl.constexpr) -> None:
    while entry >= 0:
        tl.store(route, tl.load(trail.nodes + entry))
        route, entry = route + direction, tl.load(trail.parents + entry)
