"""Restates `graphwalks.network.features`, which says what each feature means.

Blocks are [beams, 1] for what a beam's steps share and [beams, GROUP] for the steps. Differences of lengths
are taken in float64. Ratios are taken in float32, of lengths in anchor units, which fit it at any scale.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ...network import architecture
from ..layout import (
    ANCHORS,
    BEAMS_PER_WARP,
    GROUP,
    WIDTH,
    Block,
    DeviceSpace,
    Scales,
    anchor_rows,
    beam_rows,
    block_norm,
    dot,
    halves,
    largest,
    offset_to,
    smallest,
    spread,
    total,
)

_FLOOR, _CEILING = tl.constexpr(architecture.FEATURE_FLOOR), tl.constexpr(architecture.FEATURE_CEILING)
_NEGLIGIBLE = tl.constexpr(architecture.NEGLIGIBLE_WEIGHT)
TINY = tl.constexpr(1e-20)


class Journey(NamedTuple):
    target: Block
    heading: Block
    """The unit vector from the source to the target."""


@triton.jit
def sight(space: DeviceSpace, scales: Scales, nodes: Block, target: Block) -> Block:
    """The vectors to the target, scaled so that their lengths are the bound that they give, in units."""
    x, y, z = offset_to(space.positions, nodes, target)
    scale = scales.stretch * scales.per_unit
    return x * scale, y * scale, z * scale


@triton.jit
def singles(vector: Block) -> Block:
    return vector[0].to(tl.float32), vector[1].to(tl.float32), vector[2].to(tl.float32)


@triton.jit
def _fourth_power(weights: Block) -> Block:
    weights = tl.where(weights > _NEGLIGIBLE, weights, 0.0)
    weights = weights * weights
    return weights * weights


@triton.jit
def _anchor_weights(gaps: Block) -> Block:
    """[beams, 8, ANCHORS] from `gaps` as in `beam_rows`, negative for the anchors behind the walker."""
    gaps = gaps.to(tl.float32)
    beyond, behind = tl.max(tl.max(gaps, 0), 1)[:, None], tl.max(tl.max(-gaps, 0), 1)[:, None]
    shares = tl.maximum(gaps * (1.0 / tl.maximum(beyond, 1)), gaps * (-1.0 / tl.maximum(behind, 1)))
    first = _fourth_power(shares * shares)
    second = _fourth_power(first)
    third = _fourth_power(second)
    powers = tl.join(tl.join(first, third), tl.join(second, _fourth_power(third))).to(tl.float16)
    is_beyond = (gaps > 0).to(tl.float16)[:, :, :, None, None]
    sides = tl.join(powers * is_beyond, powers * (is_beyond - 1))
    return tl.reshape(tl.permute(sides, 1, 5, 3, 4, 0, 2), (gaps.shape[1], 8, ANCHORS))


@triton.jit
def _own_part(products: Block) -> Block:
    """[beams, GROUP, 8] from the products of all of a warp's steps with all of its beams' weights."""
    products = tl.reshape(products, (products.shape[0], BEAMS_PER_WARP, GROUP, BEAMS_PER_WARP, 8))
    beams = tl.arange(0, BEAMS_PER_WARP)
    own = beams[None, :, None, None, None] == beams[None, None, None, :, None]
    return tl.reshape(tl.sum(tl.where(own, products, 0.0), 3), (products.shape[0] * BEAMS_PER_WARP, GROUP, 8))


@triton.jit
def _weighted_means(changes: Block, weights: Block) -> Block:
    """The means of `changes` as in `anchor_rows`, and 1 over the weights' totals: both [beams, GROUP, 8]."""
    warps: tl.constexpr = weights.shape[0] // BEAMS_PER_WARP
    coarse, fine = halves(
        tl.reshape(tl.permute(changes, 1, 2, 0, 3), (warps, BEAMS_PER_WARP * GROUP, ANCHORS))
    )
    columns = tl.permute(tl.reshape(weights, (warps, BEAMS_PER_WARP * 8, ANCHORS)), 0, 2, 1)
    totals = _own_part(tl.dot(tl.full(coarse.shape, 1, tl.float16), columns))
    inverse_totals = 1 / tl.maximum(tl.abs(totals), 1.0)
    return _own_part(tl.dot(coarse, columns, tl.dot(fine, columns))) * inverse_totals, inverse_totals


@triton.jit
def _write(buffer: Block, first_half: Block, columns: Block) -> None:
    """Sixteen features: [beams, GROUP, 8], and eight blocks. Memory is the cheapest way to stack them."""
    beams: tl.constexpr = first_half.shape[0]
    cells = buffer + tl.arange(0, beams)[:, None] * GROUP + tl.arange(0, GROUP)[None, :]
    tl.store(cells[:, :, None] + tl.arange(0, 8) * (beams * GROUP), first_half)
    for column in tl.static_range(8):
        tl.store(cells + (8 + column) * (beams * GROUP), columns[column])


@triton.jit
def _read(buffer: Block, steps: tl.constexpr) -> Block:
    features = tl.load(buffer + tl.arange(0, steps)[:, None] + tl.arange(0, WIDTH)[None, :] * steps)
    return tl.sqrt(tl.clamp(features, _FLOOR, _CEILING))


@triton.jit
def describe(
    space: DeviceSpace, scales: Scales, journey: Journey, nodes: Block, degrees: Block, mean_link: Block,
    following: Block, lengths: Block, buffer: Block,
) -> Block:  # fmt: skip
    """The features of the steps to `following`, and of their beams: both [beams * GROUP, WIDTH]."""
    weights = _anchor_weights(
        beam_rows(space.table, nodes) - beam_rows(space.table, spread(journey.target, nodes))
    )
    nodes = tl.broadcast_to(nodes, following.shape)  # repeating a beam's sums is cheaper than sharing them
    row, next_rows = anchor_rows(space.table, nodes), anchor_rows(space.table, following)
    goal, per_link = anchor_rows(space.table, spread(journey.target, nodes)), 1 / mean_link
    beyond, behind, upper = largest(row - goal), -smallest(row - goal), smallest(row + goal)
    lower, gaps = tl.maximum(beyond, behind), (row - goal).to(tl.float32)
    gap_norm = tl.sqrt(total(gaps * gaps))
    # Measured in sums of all the node's links, no change is too large for float16.
    ring = mean_link * tl.maximum(degrees, 1)
    changes = (next_rows - row).to(tl.float32) * (1 / ring)[:, :, None]
    means, inverse_totals = _weighted_means(changes, weights)
    means = (means * ring[:, :, None] + lengths[:, :, None]) * per_link[:, :, None]
    alignment = total(changes * gaps)

    before = sight(space, scales, nodes, journey.target)
    after = sight(space, scales, following, journey.target)
    step = singles((before[0] - after[0], before[1] - after[1], before[2] - after[2]))
    from_here, to_target = singles(before), singles(after)
    chord, straight, left = block_norm(step), block_norm(from_here), block_norm(to_target)
    gain = (dot(step, from_here) + dot(step, to_target)) / (straight + left + TINY)  # `straight - left`
    of_steps = (
        (chord - gain) / (chord + TINY) * lengths * per_link,
        (lengths + (largest(tl.abs(next_rows - goal)) - lower)) * per_link,
        (lengths + (smallest(next_rows + goal) - upper)) * per_link,
        lengths * per_link,
        1 - dot(to_target, step) / (left * chord + TINY),
        1 - dot(to_target, journey.heading) / (left + TINY),
        1 + alignment / (tl.sqrt(total(changes * changes)) * gap_norm + 1 / ring),
        mean_link / (mean_link + left),
    )

    lower = tl.maximum(lower, 1)
    per_bound = 1.0 / lower
    straightness, breadth = straight * per_bound, gap_norm * per_bound
    of_beams = (
        (lower - beyond) * per_bound,
        (lower - behind) * per_bound,
        straightness,
        1 - straightness,
        lower / tl.maximum(upper, 1),
        mean_link / (mean_link + lower),
        4.0 / tl.maximum(degrees, 1),
        breadth * breadth / ANCHORS,
    )
    steps: tl.constexpr = nodes.shape[0] * GROUP
    tl.debug_barrier()
    _write(buffer, means, of_steps)
    _write(buffer + steps * WIDTH, inverse_totals, of_beams)
    tl.debug_barrier()
    return _read(buffer, steps), _read(buffer + steps * WIDTH, steps)
