"""Restates `graphwalks.network.features`, which says what each feature means."""

from typing import NamedTuple

import numpy as np

from ...geometry.anchors import ANCHORS, Goal, lower_units, row_of, upper_units
from ...geometry.space import Space
from ...kernels import simd
from ...kernels.arrays import Singles
from ...kernels.compiled import loosely_rounded
from ...kernels.simd import Vector
from ...kernels.vectors import Vector as Triple
from ...kernels.vectors import at, dot, magnitude, minus
from ...network.architecture import FEATURE_CEILING, FEATURE_FLOOR, NEGLIGIBLE_WEIGHT, TINY


class Journey(NamedTuple):
    goal: Goal
    target: Triple
    heading: Triple
    """The unit vector from the source to the target."""


class NodeContext(NamedTuple):
    """What all steps from one node share."""

    row: Vector
    gaps: Vector
    gap_norm: float
    weights: tuple[Vector, Vector, Vector, Vector]
    inverse_totals: Vector
    lower: int
    upper: int
    to_target: Triple
    straight: float
    mean_link: float


@loosely_rounded
def _fourth_power(weights: Vector) -> Vector:
    weights = simd.where(weights > NEGLIGIBLE_WEIGHT, weights, 0)
    weights = weights * weights
    return weights * weights


@loosely_rounded
def _weighted_totals(weights: tuple[Vector, ...], gaps: Vector, beyond: Vector, behind: Vector) -> Vector:
    beyond, behind = simd.where(gaps > 0, beyond, 0), simd.where(gaps < 0, behind, 0)
    first, second, third, fourth = weights
    return simd.totals(
        (first * beyond, second * beyond, third * beyond, fourth * beyond)  # noqa: RUF005
        + (first * behind, second * behind, third * behind, fourth * behind)
    )


@loosely_rounded
def _compress(features: Vector) -> Vector:
    return np.sqrt(simd.minimum(simd.maximum(features, FEATURE_FLOOR), FEATURE_CEILING))


@loosely_rounded
def look_out(space: Space, journey: Journey, node: int, mean_link: float) -> NodeContext:
    row, goal = row_of(space.anchors, node), journey.goal
    beyond, behind = max(simd.largest(row - goal.at_most), 1), max(simd.largest(goal.at_most - row), 1)
    gaps = simd.to_float(row - goal.at_most)
    shares = simd.maximum(gaps * (1 / beyond), gaps * (-1 / behind))
    first = _fourth_power(shares * shares)
    second = _fourth_power(first)
    third = _fourth_power(second)
    weights = (first, second, third, _fourth_power(third))
    ones = gaps * 0 + 1
    totals = simd.maximum(_weighted_totals(weights, gaps, ones, ones), 1)
    to_target = minus(journey.target, at(space.positions, node))
    return NodeContext(
        row,
        gaps,
        np.sqrt(np.float64(simd.total(gaps * gaps))),
        weights,
        simd.pack((1, 1, 1, 1, 1, 1, 1, 1)) / totals,
        lower_units(row, goal),
        upper_units(row, goal),
        to_target,
        magnitude(to_target),
        mean_link,
    )


@loosely_rounded
def describe_situation(
    space: Space, journey: Journey, context: NodeContext, degree: int, out: Singles
) -> None:
    """Write the features that all steps share into the first row of `out`."""
    lower, at_most = max(context.lower, 1), journey.goal.at_most
    straightness = context.straight * space.stretch / (lower * space.anchors.unit)
    scalars = (
        1 - simd.largest(context.row - at_most) / lower,
        1 - simd.largest(at_most - context.row) / lower,
        straightness,
        1 - straightness,
        lower / max(context.upper, 1),
        context.mean_link / (context.mean_link + lower * space.anchors.unit),
        4 / degree,
        (context.gap_norm / lower) ** 2 / ANCHORS,
    )
    simd.store(out, 0, _compress(simd.join(context.inverse_totals, simd.pack(scalars))))


@loosely_rounded
def describe_step(space: Space, journey: Journey, context: NodeContext, node: int, length: float) -> Vector:
    """The features of the link of this length to `node`."""
    row, unit, per_link = row_of(space.anchors, node), space.anchors.unit, 1 / context.mean_link
    changes = simd.to_float(row - context.row)
    means = _weighted_totals(context.weights, context.gaps, changes, changes * -1) * context.inverse_totals
    to_target = minus(journey.target, at(space.positions, node))
    step = minus(context.to_target, to_target)
    straight, chord = magnitude(to_target), magnitude(step)
    change_norm = np.sqrt(np.float64(simd.total(changes * changes)))
    scalars = (
        (chord + straight - context.straight) / (chord + TINY) * length * per_link,
        (length + (lower_units(row, journey.goal) - context.lower) * unit) * per_link,
        (length + (upper_units(row, journey.goal) - context.upper) * unit) * per_link,
        length * per_link,
        1 - dot(to_target, step) / (straight * chord + TINY),
        1 - dot(to_target, journey.heading) / (straight + TINY),
        1 + simd.total(changes * context.gaps) / (change_norm * context.gap_norm + 1),
        context.mean_link / (context.mean_link + straight * space.stretch),
    )
    return _compress(simd.join(means * (unit * per_link) + length * per_link, simd.pack(scalars)))
