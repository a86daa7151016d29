"""Restates `graphwalks.network.features`, which says what each feature means.

Blocks are [beams, 1] for what a beam's steps share and [beams, GROUP] for the steps. Differences of lengths
are taken in float64. Ratios are taken in float32, of lengths in anchor units, which fit it at any scale.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from graphwalks.network import architecture
from graphwalks.walk.gpu.layout import (
    ANCHORS,
    WIDTH,
    Block,
    DeviceSpace,
    Scales,
    anchor_rows,
    dot,
    largest,
    offset_to,
    smallest,
    total,
)

_FLOOR, _CEILING = tl.constexpr(architecture.FEATURE_FLOOR), tl.constexpr(architecture.FEATURE_CEILING)
_NEGLIGIBLE = tl.constexpr(architecture.NEGLIGIBLE_WEIGHT)
TINY = tl.constexpr(1e-20)


class Journey(NamedTuple):
    target: Block
    goal: Block
    """The target's row of anchor distances."""
    heading: Block
    """The unit vector from the source to the target."""


@triton.jit
def sight(space: DeviceSpace, scales: Scales, nodes: Block, target: Block) -> Block:
    """The straight line to the target in units of the bound that it gives: its vector, and its length."""
    x, y, z = offset_to(space.positions, nodes, target)
    scale = scales.stretch * scales.per_unit
    vector = (x * scale, y * scale, z * scale)
    return vector, tl.sqrt(dot(vector, vector))


@triton.jit
def singles(vector: Block) -> Block:
    return vector[0].to(tl.float32), vector[1].to(tl.float32), vector[2].to(tl.float32)


@triton.jit
def _four(first: Block, second: Block, third: Block, fourth: Block) -> Block:
    return tl.join(tl.join(first, third), tl.join(second, fourth))


@triton.jit
def _compressed(columns: Block) -> Block:
    """Sixteen blocks of one shape as the columns of one."""
    features = _four(
        _four(columns[0], columns[4], columns[8], columns[12]),
        _four(columns[1], columns[5], columns[9], columns[13]),
        _four(columns[2], columns[6], columns[10], columns[14]),
        _four(columns[3], columns[7], columns[11], columns[15]),
    )
    features = tl.reshape(features, (columns[0].shape[0], columns[0].shape[1], WIDTH))
    return tl.sqrt(tl.minimum(tl.maximum(features, _FLOOR), _CEILING))


@triton.jit
def _fourth_power(weights: Block) -> Block:
    weights = tl.where(weights > _NEGLIGIBLE, weights, 0.0)
    weights = weights * weights
    return weights * weights


@triton.jit
def describe(
    space: DeviceSpace, scales: Scales, journey: Journey, nodes: Block, degrees: Block, mean_link: Block,
    following: Block, lengths: Block,
) -> Block:  # fmt: skip
    """The features of the steps to `following` [beams, GROUP, WIDTH] and of the beams [beams, 1, WIDTH]."""
    row, next_rows = anchor_rows(space.table, nodes), anchor_rows(space.table, following)
    whole_gaps = row - journey.goal
    beyond, behind = largest(whole_gaps), largest(-whole_gaps)
    lower, upper = tl.maximum(beyond, behind), smallest(row + journey.goal)
    gaps, changes = whole_gaps.to(tl.float32), (next_rows - row).to(tl.float32)
    per_link = 1 / mean_link

    shares = tl.maximum(
        gaps * (1.0 / tl.maximum(beyond, 1))[:, :, None], gaps * (-1.0 / tl.maximum(behind, 1))[:, :, None]
    )
    is_beyond, weights = gaps > 0, shares * shares
    outward, inward = tl.where(is_beyond, changes, 0.0), tl.where(is_beyond, 0.0, -changes)
    # Each is a tuple with a block for every power.
    outward_means: Block = ()
    inward_means: Block = ()
    outward_scales: Block = ()
    inward_scales: Block = ()
    for _ in tl.static_range(4):
        weights = _fourth_power(weights)
        outward_scale = 1 / tl.maximum(total(tl.where(is_beyond, weights, 0.0)), 1.0)
        inward_scale = 1 / tl.maximum(total(tl.where(is_beyond, 0.0, weights)), 1.0)
        outward_means += ((total(weights * outward) * outward_scale + lengths) * per_link,)
        inward_means += ((total(weights * inward) * inward_scale + lengths) * per_link,)
        outward_scales += (outward_scale,)
        inward_scales += (inward_scale,)

    before, straight = sight(space, scales, nodes, journey.target)
    after, next_straight = sight(space, scales, following, journey.target)
    step = singles((before[0] - after[0], before[1] - after[1], before[2] - after[2]))
    chord, gain = tl.sqrt(dot(step, step)), (straight - next_straight).to(tl.float32)
    to_target, left = singles(after), next_straight.to(tl.float32)
    gap_norm, change_norm = tl.sqrt(total(gaps * gaps)), tl.sqrt(total(changes * changes))
    of_steps = (
        (chord - gain) / (chord + TINY) * lengths * per_link,
        (lengths + (largest(tl.abs(next_rows - journey.goal)) - lower)) * per_link,
        (lengths + (smallest(next_rows + journey.goal) - upper)) * per_link,
        lengths * per_link,
        1 - dot(to_target, step) / (left * chord + TINY),
        1 - dot(to_target, journey.heading) / (left + TINY),
        1 + total(changes * gaps) / (change_norm * gap_norm + 1),
        mean_link / (mean_link + left),
    )

    lower = tl.maximum(lower, 1)
    per_bound = 1.0 / lower
    straightness, spread = straight.to(tl.float32) * per_bound, gap_norm * per_bound
    of_beams = (
        (lower - beyond) * per_bound,
        (lower - behind) * per_bound,
        straightness,
        1 - straightness,
        lower / tl.maximum(upper, 1),
        mean_link / (mean_link + lower),
        4.0 / tl.maximum(degrees, 1),
        spread * spread / ANCHORS,
    )
    return _compressed(outward_means + inward_means + of_steps), _compressed(outward_scales + inward_scales + of_beams)
