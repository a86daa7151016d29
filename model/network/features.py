"""What the point selector sees of a step: lengths and angles, never coordinates.

Most features are *reduced costs*, `(length + h(next) - h(here)) / mean link`, for some estimate `h` of the
distance left. With the true distance as `h` that is the step's regret. Anchor distances are constants here,
so gradients reach the vertices through link lengths and straight lines.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from .architecture import FEATURE_CEILING, FEATURE_FLOOR, NEGLIGIBLE_WEIGHT, TINY, WIDTH, Architecture


class Steps(NamedTuple):
    """`B` walkers with `K` steps each to choose from. Rows are int32, lengths and positions float64."""

    row: Tensor  # [B, anchors]
    next_rows: Tensor  # [B, K, anchors]
    goal_at_most: Tensor  # [B, anchors]
    goal_at_least: Tensor  # [B, anchors]
    position: Tensor  # [B, 3]
    next_positions: Tensor  # [B, K, 3]
    source: Tensor  # [B, 3]
    target: Tensor  # [B, 3]
    lengths: Tensor  # [B, K]
    mean_link: Tensor  # [B]
    degree: Tensor  # [B]
    box: Tensor  # [2, 3], the shape's least and greatest coordinates
    unit: float
    stretch: float


def lengths_of(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1)


def box_of(positions: Tensor) -> Tensor:
    return torch.stack([positions.amin(0), positions.amax(0)])


def in_unit_box(positions: Tensor, box: Tensor) -> Tensor:
    return (positions - box.mean(0)) / ((box[1] - box[0]).max() + TINY)


def cosine(first: Tensor, second: Tensor) -> Tensor:
    product = lengths_of(first) * lengths_of(second)
    return (first * second).sum(-1) / torch.where(product > 0, product, 1)


def lower_units(rows: Tensor, at_most: Tensor, at_least: Tensor) -> Tensor:
    return torch.maximum(at_most - rows, rows - at_least).amax(-1).clamp(min=0).double()


def _anchor_weights(gaps: Tensor, beyond: Tensor, behind: Tensor) -> Tensor:
    """[B, 8, anchors]: the 8th, 32nd, 128th and 512th power of each anchor's share of the best bound, first
    for the anchors beyond the target, then for those behind the walker."""
    weights = torch.maximum(gaps / beyond[:, None], -gaps / behind[:, None]).float().square()
    powers = []
    for _ in range(4):
        weights = torch.where(weights > NEGLIGIBLE_WEIGHT, weights, 0).square().square()
        powers.append(weights)
    stacked = torch.stack(powers, 1)
    return torch.cat([stacked * (gaps > 0)[:, None], stacked * (gaps < 0)[:, None]], 1)


def _compress(features: Tensor) -> Tensor:
    return features.clamp(FEATURE_FLOOR, FEATURE_CEILING).sqrt().float()


_STEP_SEES_ANCHORS = [*range(8), 9, 10, 14]
_SITUATION_SEES_ANCHORS = [*range(14), 15]


def _invariant_features(steps: Steps) -> tuple[Tensor, Tensor]:
    at_most, at_least, unit = steps.goal_at_most, steps.goal_at_least, steps.unit
    gaps = (steps.row - at_most).float()
    beyond, behind = gaps.amax(1).double(), (-gaps).amax(1).double()
    weights = _anchor_weights(gaps, beyond.clamp(min=1), behind.clamp(min=1))
    inverse_totals = 1 / weights.sum(2).clamp(min=1)
    lower, upper = lower_units(steps.row, at_most, at_least), (steps.row + at_most).amin(1).double()
    next_lower = lower_units(steps.next_rows, at_most[:, None], at_least[:, None])
    next_upper = (steps.next_rows + at_most[:, None]).amin(2).double()
    changes = (steps.next_rows - steps.row[:, None]).float()
    means = changes @ (weights * gaps.sign()[:, None] * inverse_totals[..., None]).mT
    gap_norm = lengths_of(gaps).double()

    lengths, mean_link = steps.lengths, steps.mean_link[:, None]
    to_target = steps.target[:, None] - steps.next_positions
    step = steps.next_positions - steps.position[:, None]
    straight, next_straight, chord = (
        lengths_of(steps.target - steps.position),
        lengths_of(to_target),
        lengths_of(step),
    )
    of_step = [
        (chord + next_straight - straight[:, None]) / torch.where(chord > 0, chord, 1) * lengths / mean_link,
        (lengths + (next_lower - lower[:, None]) * unit) / mean_link,
        (lengths + (next_upper - upper[:, None]) * unit) / mean_link,
        lengths / mean_link,
        # The two cosines and the distance of equation 5, and the first cosine again in anchor space.
        1 - cosine(to_target, step),
        1 - cosine(to_target, (steps.target - steps.source)[:, None]),
        1 + (changes * gaps[:, None]).sum(2) / (lengths_of(changes) * gap_norm[:, None] + 1),
        mean_link / (mean_link + next_straight * steps.stretch),
    ]
    weighted = (lengths[..., None] + means.double() * unit) / mean_link[..., None]

    # How far each estimate can be trusted, and how near the target is.
    lower = lower.clamp(min=1)
    straightness = straight * steps.stretch / (lower * unit)
    of_situation = [
        1 - beyond / lower,
        1 - behind / lower,
        straightness,
        1 - straightness,
        lower / upper.clamp(min=1),
        steps.mean_link / (steps.mean_link + lower * unit),
        4 / steps.degree,
        (gap_norm / lower).square() / gaps.shape[1],
    ]
    return (
        _compress(torch.cat([weighted, torch.stack(of_step, 2)], 2)),
        _compress(torch.cat([inverse_totals, torch.stack(of_situation, 1)], 1)),
    )


def _literal_features(steps: Steps, absolute: bool) -> tuple[Tensor, Tensor]:
    source, target, position, following = (
        in_unit_box(places, steps.box)
        for places in (
            steps.source[:, None],
            steps.target[:, None],
            steps.position[:, None],
            steps.next_positions,
        )
    )
    to_target = target - following
    if absolute:
        parts = [following, target.expand_as(to_target), position.expand_as(to_target)]
    else:
        cosines = [cosine(to_target, following - position), cosine(to_target, target - source)]
        parts = [(target - position).expand_as(to_target), torch.stack([*cosines, lengths_of(to_target)], 2)]
    features = torch.cat(parts, 2).float()
    return pad(features, (0, WIDTH - features.shape[2])), features.new_zeros(len(features), WIDTH)


def selector_features(steps: Steps, architecture: Architecture) -> tuple[Tensor, Tensor]:
    """Those of each step [B, K, WIDTH], and of each walker's situation [B, WIDTH]."""
    if architecture.is_literal:
        return _literal_features(steps, architecture.features == "absolute")
    of_steps, of_situation = _invariant_features(steps)
    if architecture.features == "invariant":
        of_steps = of_steps.index_fill(2, of_steps.new_tensor(_STEP_SEES_ANCHORS).long(), 0)
        of_situation = of_situation.index_fill(1, of_steps.new_tensor(_SITUATION_SEES_ANCHORS).long(), 0)
    return of_steps, of_situation
