"""What the kernels are given, and the sizes that they are compiled for."""

from typing import NamedTuple, TypeAlias

import triton
import triton.language as tl

from ..geometry import anchors
from ..network import architecture

Block: TypeAlias = tl.tensor
"""A tensor, a pointer or a tuple of them. On the host, a torch tensor."""

ANCHORS = tl.constexpr(anchors.ANCHORS)
WIDTH = tl.constexpr(architecture.WIDTH)
GROUP = tl.constexpr(architecture.SHORTLIST)
"""Steps of one beam that are scored together."""
LISTED = tl.constexpr(architecture.LONG_SHORTLIST)
BEAMS_PER_WARP = tl.constexpr(4)
"""Their groups of steps fill the 16 rows of one tensor core instruction."""
INFINITY = tl.constexpr(float("inf"))
_SECTOR = tl.constexpr(8)


class DeviceSpace(NamedTuple):
    """A `Space` on the device, with its nodes' embedding."""

    offsets: Block
    neighbors: Block
    lengths: Block
    table: Block
    components: Block
    positions: Block
    embedding: Block


class Scales(NamedTuple):
    unit: Block
    per_unit: Block
    stretch: Block


@triton.jit
def rows_of(table: Block, nodes: Block, width: tl.constexpr) -> Block:
    """[*nodes.shape, width]"""
    return tl.load(table + tl.expand_dims(nodes.to(tl.int64) * width, -1) + tl.arange(0, width))


@triton.jit
def spread(node: Block, nodes: Block) -> Block:
    """`node` in the shape of `nodes`. Rows loaded for both then lie alike among the threads, whereas Triton
    may rearrange a large block to suit a single row."""
    return tl.zeros_like(nodes) + node


@triton.jit
def anchor_rows(table: Block, nodes: Block) -> Block:
    """[sectors, *nodes.shape, _SECTOR] for a two-dimensional block of them.

    Triton spreads threads over the last axis first. Were a row all on it, 16 threads would share each node,
    and repeat all that is computed from its sums. This way 2 do, and each load still fills a memory sector.
    """
    columns = tl.arange(0, ANCHORS // _SECTOR)[:, None, None, None] * _SECTOR + tl.arange(0, _SECTOR)
    return tl.load(table + tl.expand_dims(nodes.to(tl.int64) * ANCHORS, -1) + columns)


@triton.jit
def beam_rows(table: Block, nodes: Block) -> Block:
    """[2, beams, ANCHORS / 2] for a block [beams, 1], which gives each beam 8 threads of its own."""
    columns = tl.arange(0, 2)[:, None, None] * (ANCHORS // 2) + tl.arange(0, ANCHORS // 2)
    return tl.load(table + nodes.to(tl.int64) * ANCHORS + columns)


@triton.jit
def total(rows: Block) -> Block:
    return tl.sum(tl.sum(rows, 0), 2)


@triton.jit
def largest(rows: Block) -> Block:
    return tl.max(tl.max(rows, 0), 2)


@triton.jit
def smallest(rows: Block) -> Block:
    return tl.min(tl.min(rows, 0), 2)


@triton.jit
def lower_units(table: Block, nodes: Block, target: Block) -> Block:
    return largest(tl.abs(anchor_rows(table, nodes) - anchor_rows(table, spread(target, nodes))))


@triton.jit
def halves(block: Block) -> Block:
    """Two float16 blocks, which tensor cores multiply, whose sum has nearly the precision of float32."""
    coarse = block.to(tl.float16)
    return coarse, (block - coarse.to(tl.float32)).to(tl.float16)


@triton.jit
def offset_to(positions: Block, nodes: Block, target: Block) -> Block:
    """The vectors from the nodes to the target node, as three blocks."""
    here, there = positions + nodes.to(tl.int64) * 3, positions + target.to(tl.int64) * 3
    return (
        tl.load(there) - tl.load(here),
        tl.load(there + 1) - tl.load(here + 1),
        tl.load(there + 2) - tl.load(here + 2),
    )


@triton.jit
def dot(first: Block, second: Block) -> Block:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@triton.jit
def block_norm(vector: Block) -> Block:
    return tl.sqrt(dot(vector, vector))
