"""Restates `graphwalks.network.features`, which says what each feature means."""

from typing import NamedTuple

import numpy as np

from graphwalks import simd
from graphwalks.arrays import Singles
from graphwalks.compiled import inlined
from graphwalks.geometry.anchors import ANCHORS, Goal, lower_units, row_of, upper_units
from graphwalks.geometry.space import Space, norm
from graphwalks.geometry.vectors import Vector as Triple
from graphwalks.geometry.vectors import at, dot, minus
from graphwalks.network.architecture import FEATURE_CEILING, FEATURE_FLOOR, NEGLIGIBLE_WEIGHT, TINY
from graphwalks.simd import Vector


class Journey(NamedTuple):
    goal: Goal
    target: Triple
    heading: Triple
    """The unit vector from the source to the target."""


class Outlook(NamedTuple):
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


@inlined
def _fourth_power(weights: Vector) -> Vector:
    weights = simd.where_above(weights, weights, NEGLIGIBLE_WEIGHT)
    weights = weights * weights
    return weights * weights


@inlined
def _weighted_totals(weights: tuple[Vector, ...], gaps: Vector, beyond: Vector, behind: Vector) -> Vector:
    beyond, behind = simd.where_above(beyond, gaps, 0), simd.where_above(behind, gaps * -1, 0)
    first, second, third, fourth = weights
    return simd.totals(
        (first * beyond, second * beyond, third * beyond, fourth * beyond)  # noqa: RUF005
        + (first * behind, second * behind, third * behind, fourth * behind)
    )


@inlined
def _compress(features: Vector) -> Vector:
    return simd.sqrt(simd.minimum(simd.maximum(features, FEATURE_FLOOR), FEATURE_CEILING))


@inlined
def look_out(space: Space, journey: Journey, node: int, mean_link: float) -> Outlook:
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
    return Outlook(
        row,
        gaps,
        np.sqrt(np.float64(simd.total(gaps * gaps))),
        weights,
        simd.pack((1, 1, 1, 1, 1, 1, 1, 1)) / totals,
        lower_units(row, goal),
        upper_units(row, goal),
        to_target,
        norm(to_target),
        mean_link,
    )


@inlined
def describe_situation(space: Space, journey: Journey, outlook: Outlook, degree: int, out: Singles) -> None:
    """Write the features that all steps share into the first row of `out`."""
    lower, at_most = max(outlook.lower, 1), journey.goal.at_most
    straightness = outlook.straight * space.stretch / (lower * space.anchors.unit)
    scalars = (
        1 - simd.largest(outlook.row - at_most) / lower,
        1 - simd.largest(at_most - outlook.row) / lower,
        straightness,
        1 - straightness,
        lower / max(outlook.upper, 1),
        outlook.mean_link / (outlook.mean_link + lower * space.anchors.unit),
        4 / degree,
        (outlook.gap_norm / lower) ** 2 / ANCHORS,
    )
    simd.store(out, 0, _compress(simd.join(outlook.inverse_totals, simd.pack(scalars))))


@inlined
def describe_step(space: Space, journey: Journey, outlook: Outlook, node: int, length: float) -> Vector:
    """The features of the link of this length to `node`."""
    row, unit, per_link = row_of(space.anchors, node), space.anchors.unit, 1 / outlook.mean_link
    changes = simd.to_float(row - outlook.row)
    means = _weighted_totals(outlook.weights, outlook.gaps, changes, changes * -1) * outlook.inverse_totals
    to_target = minus(journey.target, at(space.positions, node))
    step = minus(outlook.to_target, to_target)
    straight, chord = norm(to_target), norm(step)
    change_norm = np.sqrt(np.float64(simd.total(changes * changes)))
    scalars = (
        (chord + straight - outlook.straight) / (chord + TINY) * length * per_link,
        (length + (lower_units(row, journey.goal) - outlook.lower) * unit) * per_link,
        (length + (upper_units(row, journey.goal) - outlook.upper) * unit) * per_link,
        length * per_link,
        1 - dot(to_target, step) / (straight * chord + TINY),
        1 - dot(to_target, journey.heading) / (straight + TINY),
        1 + simd.total(changes * outlook.gaps) / (change_norm * outlook.gap_norm + 1),
        outlook.mean_link / (outlook.mean_link + straight * space.stretch),
    )
    return _compress(simd.join(means * (unit * per_link) + length * per_link, simd.pack(scalars)))
