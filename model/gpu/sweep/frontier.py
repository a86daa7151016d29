"""Sweeps as Triton kernels: a program spreads one front to its end, with no launch between rounds.

As on the CPU, a round relaxes the waiting nodes within a stride of the nearest, and a node that improves
waits again. The distances therefore settle on the CPU's, to the last bit, in whatever order threads run.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ...geometry import anchors
from ..layout import Block, lower_units

_LINKS = tl.constexpr(8)
"""Links of one node that are relaxed together."""
_FAR = tl.constexpr(anchors.FAR)


class Links(NamedTuple):
    """A `Graph` on the device. Its lengths are float64, or whole units rounded down."""

    offsets: Block
    neighbors: Block
    lengths: Block


class Front(NamedTuple):
    """Per program and node."""

    distances: Block
    rounds: Block
    """The last round that a node was listed for; 0 at first."""
    queues: Block
    """Two lists of nodes: the even rounds' and the odd rounds'."""


@triton.jit
def _own_front(fronts: Front, node_count: Block) -> Front:
    start = tl.program_id(0).to(tl.int64) * node_count
    return Front(fronts.distances + start, fronts.rounds + start, fronts.queues + 2 * start)


@triton.jit
def _enlist(front: Front, node_count: Block, turn: Block, size: Block, nodes: Block, wanted: Block) -> Block:
    """Add nodes to the list of a round, each once, and return its new size."""
    last = tl.atomic_xchg(front.rounds + nodes, tl.zeros_like(nodes) + turn, wanted, sem="relaxed")
    fresh = (wanted & (last != turn)).to(tl.int32)
    tl.store(front.queues + turn % 2 * node_count + size + tl.cumsum(fresh, 0) - 1, nodes, fresh > 0)
    return size + tl.sum(fresh)


@triton.jit
def _spread(
    graph: Links, front: Front, node_count: Block, turn: Block, size: Block, stride: Block, far: Block,
    table: Block, target: Block, cutoff: Block, NODES: tl.constexpr, BOUNDED: tl.constexpr,
) -> Block:  # fmt: skip
    """Go on from the `size` nodes listed for round `turn`, and return the next unused round.

    A `BOUNDED` sweep skips the steps whose bound on a route to `target` reaches `cutoff`, and also returns
    the least such bound.
    """
    places, ports = tl.arange(0, NODES), tl.arange(0, _LINKS)[None, :]
    limit, beyond = stride, far
    while size > 0:
        tl.debug_barrier()
        waiting, nearest = size * 0, far
        for start in range(0, size, NODES):
            listed = start + places < size
            nodes = tl.load(front.queues + turn % 2 * node_count + start + places, listed, 0)
            # Atomics bypass the first-level cache, so distances must not be read through it.
            here = tl.load(front.distances + nodes, volatile=True)
            later = listed & (here > limit)
            waiting = _enlist(front, node_count, turn + 1, waiting, nodes, later)
            nearest = tl.minimum(nearest, tl.min(tl.where(listed, here, far)))
            first = tl.load(graph.offsets + nodes)
            degrees = tl.where(listed & ~later, tl.load(graph.offsets + nodes + 1) - first, 0)
            for port in range(0, tl.max(degrees), _LINKS):
                links, exists = first[:, None] + port + ports, port + ports < degrees[:, None]
                neighbors = tl.load(graph.neighbors + links, exists, 0)
                offers = here[:, None] + tl.load(graph.lengths + links, exists, 0)
                wins = offers < tl.load(front.distances + neighbors, exists, 0, volatile=True)
                if BOUNDED:
                    bounds = tl.minimum(offers, far) + lower_units(
                        table, tl.where(wins, neighbors, 0), target
                    )
                    beyond = tl.minimum(beyond, tl.min(tl.where(wins & (bounds >= cutoff), bounds, far)))
                    wins &= bounds < cutoff
                tl.atomic_min(front.distances + neighbors, offers, wins, sem="relaxed")
                waiting = _enlist(front, node_count, turn + 1, waiting, tl.ravel(neighbors), tl.ravel(wins))
        turn, size = turn + 1, waiting
        limit = tl.minimum(tl.maximum(limit, nearest) + stride, far)
    tl.debug_barrier()
    return turn + 1, beyond


@triton.jit(do_not_specialize=["node_count", "seed_count"])
def sweep_fields(
    graph: Links, fronts: Front, seeds: Block, numbers: Block, node_count: Block, seed_count: Block,
    NODES: tl.constexpr,
) -> None:  # fmt: skip
    """A field per program, from its row of `seeds`. `numbers` holds the stride, and the value for unreached
    nodes, with which the distances come filled."""
    front = _own_front(fronts, node_count)
    turn, size = tl.full((), 1, tl.int32), tl.zeros((), tl.int32)
    for start in range(0, seed_count, NODES):
        places = start + tl.arange(0, NODES)
        nodes = tl.load(seeds + tl.program_id(0).to(tl.int64) * seed_count + places, places < seed_count, 0)
        tl.store(front.distances + nodes, 0, places < seed_count)
        size = _enlist(front, node_count, turn, size, nodes, places < seed_count)
    _spread(
        graph, front, node_count, turn, size, stride=tl.load(numbers), far=tl.load(numbers + 1),
        table=0, target=0, cutoff=0, NODES=NODES, BOUNDED=False,
    )  # fmt: skip


@triton.jit(do_not_specialize=["node_count", "pair_count"])
def bound_pairs(
    graph: Links, fronts: Front, table: Block, pairs: Block, cutoffs: Block, taken: Block, node_count: Block,
    pair_count: Block, NODES: tl.constexpr,
) -> None:  # fmt: skip
    """Replace each cutoff by a lower bound on its pair's distance, in units, that is below the cutoff only if
    some route is. Each program takes pair after pair."""
    front, far = _own_front(fronts, node_count), tl.full((), _FAR, tl.int32)
    turn = tl.full((), 1, tl.int32)
    pair = tl.atomic_add(taken, 1, sem="relaxed")
    while pair < pair_count:
        source, target = tl.load(pairs + 2 * pair), tl.load(pairs + 2 * pair + 1)
        for start in range(0, node_count, 64 * NODES):
            nodes = start + tl.arange(0, 64 * NODES)
            tl.store(front.distances + nodes, tl.where(nodes == source, 0, far), nodes < node_count)
        tl.store(front.queues + turn % 2 * node_count, source)
        # The cutoff keeps the front narrow, so no node is made to wait.
        turn, beyond = _spread(
            graph, front, node_count, turn, size=tl.full((), 1, tl.int32), stride=far, far=far,
            table=table, target=target, cutoff=tl.load(cutoffs + pair), NODES=NODES, BOUNDED=True,
        )  # fmt: skip
        tl.store(cutoffs + pair, tl.minimum(beyond, tl.load(front.distances + target, volatile=True)))
        tl.debug_barrier()
        pair = tl.atomic_add(taken, 1, sem="relaxed")
