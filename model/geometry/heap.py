"""A 4-ary heap of nodes, whose priorities can be lowered.

An entry is one integer: the leading bits of a non-negative float, which sort as it does, then the node.
"""

import numpy as np

from ..kernels.arrays import Ints, Longs
from ..kernels.compiled import inlined, signed, unsigned

NODE_BITS = 27
_NODE_MASK = 2**NODE_BITS - 1
EMPTY = 2**63 - 1


@inlined
def entry_for(priority: float, node: int) -> int:
    return np.float64(priority).view(np.int64) & ~_NODE_MASK | signed(node)


@inlined
def node_in(entry: int) -> int:
    return unsigned(entry & _NODE_MASK)


@inlined
def priority_in(entry: int) -> float:
    """The entry's priority, rounded down."""
    return np.int64(entry & ~_NODE_MASK).view(np.float64)


@inlined
def rise(heap: Longs, slots: Ints, slot: int, entry: int) -> None:
    """Put an entry at `slot`, which is free or held its node, or as far above it as it belongs."""
    while slot > 0:
        parent = (slot - 1) >> 2
        above = heap[unsigned(parent)]
        if above <= entry:
            break
        heap[unsigned(slot)], slots[node_in(above)] = above, slot
        slot = parent
    heap[unsigned(slot)], slots[node_in(entry)] = entry, slot


@inlined
def remove_top(heap: Longs, slots: Ints, size: int) -> None:
    """Remove the first of `size` entries; its node's slot becomes -1."""
    top, last, left, slot = heap[0], heap[size - 1], size - 1, signed(0)
    heap[left] = heap[left + 1] = heap[left + 2] = EMPTY
    while 4 * slot + 1 < left:
        child = 4 * slot + 1
        least = min(
            min(heap[unsigned(child)], heap[unsigned(child + 1)]),
            min(heap[unsigned(child + 2)], heap[unsigned(child + 3)]),
        )
        below = signed(slots[node_in(least)])
        heap[unsigned(slot)], slots[node_in(least)] = least, slot
        slot = below
    if left:
        rise(heap, slots, slot, last)
    slots[node_in(top)] = -1
