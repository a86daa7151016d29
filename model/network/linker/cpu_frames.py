"""Restates `frames` for one point at a time. Its links are the lanes of a vector."""

from typing import NamedTuple

import numpy as np

from ...geometry.cloud.nearest import NEAREST
from ...kernels import simd
from ...kernels.arrays import Floats, Ints, Singles
from ...kernels.compiled import inlined, routine, unsigned
from ...kernels.vectors import Vector, at, cross, dot, moved
from .architecture import BEND_GAIN, BEND_MEMORY, FLOOR, RIDGE, SATURATION

# The columns of a frame. A projector's are xx, yy, zz, xy, xz and yz.
PROJECTOR, CENTRE, BEND, SHIFT, FRAME = 0, 6, 9, 12, 15
# Below the neighbours' frames, the table `around` holds the steps to them and how their units compare.
STEP, GROWTH, AROUND = 15, 18, 19
ZERO = (0.0, 0.0, 0.0)


class Frames(NamedTuple):
    positions: Floats
    units: Floats
    frames: Singles
    """[points, FRAME]"""


@inlined
def lanes(table: Singles, row: int) -> simd.Vector:
    return simd.load(table, row, NEAREST)


@inlined
def lanes_of_three(table: Singles, row: int) -> simd.Vector:
    return lanes(table, row), lanes(table, row + 1), lanes(table, row + 2)


@inlined
def triple(frame: Singles, column: int) -> Vector:
    return float(frame[column]), float(frame[column + 1]), float(frame[column + 2])


@inlined
def put_triple(frame: Singles, column: int, vector: Vector) -> None:
    frame[column], frame[column + 1], frame[column + 2] = vector


@inlined
def weighted_sum(vectors: simd.Vector, weights: simd.Vector) -> Vector:
    x, y, z = vectors
    return float(simd.total(x * weights)), float(simd.total(y * weights)), float(simd.total(z * weights))


@inlined
def closeness(squares: simd.Vector) -> simd.Vector:
    return (squares * 0 + 1) / (squares * 4 + 1)


@routine
def gather(state: Frames, nearest: Ints, point: int, around: Singles) -> None:
    """Fill `around` [AROUND, NEAREST]. A point stands in for the neighbours that it lacks."""
    own, unit = at(state.positions, point), state.units[point]
    scale = 1 / unit
    for rank in range(NEAREST):
        other = unsigned(nearest[point, rank] if nearest[point, rank] >= 0 else point)
        for column in range(FRAME):
            around[column, rank] = state.frames[other, column]
        for axis in range(3):
            around[STEP + axis, rank] = (state.positions[other, axis] - own[axis]) * scale
        around[GROWTH, rank] = (state.units[other] - unit) / (state.units[other] + unit)


@inlined
def _root(squares: simd.Vector) -> simd.Vector:
    return np.sqrt(simd.maximum(squares, 0) + FLOOR)


@routine
def find_invariants(frame: Singles, around: Singles, invariants: Singles) -> None:
    """Fill `invariants` [INVARIANTS, NEAREST]."""
    x, y, z = steps = lanes_of_three(around, STEP)
    squares = dot(steps, steps)
    lengths = _root(squares)
    own_rise = other_rise = tilt = slip = squares * 0
    for column, product in enumerate((x * x, y * y, z * z, x * y * 2, x * z * 2, y * z * 2)):
        other = lanes(around, PROJECTOR + column)
        own_rise, other_rise = own_rise + product * frame[PROJECTOR + column], other_rise + product * other
        difference = other - frame[PROJECTOR + column]
        tilt = tilt + difference * difference * (1 if column < 3 else 2)
    for column in range(SHIFT, SHIFT + 3):
        difference = lanes(around, column) - frame[column]
        slip = slip + difference * difference
    own_rise, other_rise = _root(own_rise), _root(other_rise)
    values = (
        lengths,
        closeness(squares) * 2,
        own_rise * 3,
        other_rise * 3,
        own_rise * 2 / lengths,
        other_rise * 2 / lengths,
        _root(tilt) * 2,
        dot(steps, triple(frame, CENTRE)) * 2,
        dot(steps, lanes_of_three(around, CENTRE)) * 2,
        dot(steps, triple(frame, BEND)) * 3,
        dot(steps, lanes_of_three(around, BEND)) * 3,
        dot(lanes_of_three(around, BEND), triple(frame, BEND)),
        dot(steps, triple(frame, SHIFT)) * 4,
        dot(steps, lanes_of_three(around, SHIFT)) * 4,
        _root(slip) * 3,
        lanes(around, GROWTH) * 4,
    )
    for row, value in enumerate(values):
        simd.store(invariants, row, simd.minimum(simd.maximum(value, -SATURATION), SATURATION))


@inlined
def projected(frame: Singles, vector: Vector) -> Vector:
    (xx, yy, zz), (xy, xz, yz) = triple(frame, PROJECTOR), triple(frame, PROJECTOR + 3)
    return dot((xx, xy, xz), vector), dot((xy, yy, yz), vector), dot((xz, yz, zz), vector)


@routine
def fit_plane(around: Singles, weights: simd.Vector, frame: Singles, descriptors: Singles) -> None:
    """Set the projector, centre and bend of `frame`, and `descriptors` [DESCRIPTORS]."""
    total = simd.total(weights) + FLOOR
    shares, steps = weights / total, lanes_of_three(around, STEP)
    centre = weighted_sum(steps, shares)
    xx, xy, xz = moved(weighted_sum(steps, shares * steps[0]), centre, -centre[0])
    _, yy, yz = moved(weighted_sum(steps, shares * steps[1]), centre, -centre[1])
    _, _, zz = moved(weighted_sum(steps, shares * steps[2]), centre, -centre[2])
    spread = xx + yy + zz + FLOOR
    first = moved((RIDGE, 0.0, 0.0), (xx, xy, xz), 1 / spread)
    second = moved((0.0, RIDGE, 0.0), (xy, yy, yz), 1 / spread)
    third = moved((0.0, 0.0, RIDGE), (xz, yz, zz), 1 / spread)
    x, y, z = cross(second, third), cross(third, first), cross(first, second)
    diagonal, breadth = (dot(x, x), dot(y, y), dot(z, z)), x[0] + y[1] + z[2]
    scale = 1 / (diagonal[0] + diagonal[1] + diagonal[2])
    put_triple(frame, PROJECTOR, moved(ZERO, diagonal, scale))
    put_triple(frame, PROJECTOR + 3, moved(ZERO, (dot(x, y), dot(x, z), dot(y, z)), scale))
    put_triple(frame, CENTRE, centre)
    remembered = moved(ZERO, weighted_sum(lanes_of_three(around, BEND), shares), BEND_MEMORY)
    bend = projected(frame, moved(remembered, centre, BEND_GAIN))
    put_triple(frame, BEND, moved(ZERO, bend, 1 / np.sqrt(1 + dot(bend, bend))))
    descriptors[0], descriptors[1] = 4 * np.sqrt(dot(first, x) / breadth), 4 * breadth
    descriptors[2], descriptors[3] = np.sqrt(spread), 2 * total / NEAREST
