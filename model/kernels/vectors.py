"""Vectors for kernels: tuples in space, and complex numbers in the plane that triangles unfold into."""

import numpy as np

from .arrays import Floats
from .compiled import inlined

Vector = tuple[float, float, float]


@inlined
def at(positions: Floats, row: int) -> Vector:
    index = np.uint64(row)
    return positions[index, 0], positions[index, 1], positions[index, 2]


@inlined
def put(positions: Floats, row: int, vector: Vector) -> None:
    positions[row, 0], positions[row, 1], positions[row, 2] = vector


@inlined
def minus(first: Vector, second: Vector) -> Vector:
    return first[0] - second[0], first[1] - second[1], first[2] - second[2]


@inlined
def moved(start: Vector, step: Vector, times: float) -> Vector:
    return start[0] + step[0] * times, start[1] + step[1] * times, start[2] + step[2] * times


@inlined
def dot(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@inlined
def magnitude(vector: Vector) -> float:
    return np.sqrt(dot(vector, vector))


@inlined
def cross(first: Vector, second: Vector) -> Vector:
    return (
        first[1] * second[2] - first[2] * second[1],
        first[2] * second[0] - first[0] * second[2],
        first[0] * second[1] - first[1] * second[0],
    )


@inlined
def squared_gap(first: Vector, second: Vector) -> float:
    step = minus(first, second)
    return dot(step, step)


@inlined
def angle_between(first: Vector, second: Vector) -> complex:
    """A number whose argument is the angle, from 0 to pi, and whose modulus is the product of the lengths."""
    normal = cross(first, second)
    return complex(dot(first, second), np.sqrt(dot(normal, normal)))


@inlined
def scaled(point: complex, factor: float) -> complex:
    return complex(point.real * factor, point.imag * factor)


@inlined
def inner(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@inlined
def outer(first: complex, second: complex) -> float:
    """Positive if `second` points to the left of `first`."""
    return first.real * second.imag - first.imag * second.real


@inlined
def modulus(point: complex) -> float:
    """`abs`, without its slow guard against overflow."""
    return np.sqrt(inner(point, point))


@inlined
def beyond(left: Vector, right: Vector, point: Vector) -> complex:
    """Where `point` lands when it is turned into the plane about an edge that lies from 0 to 1."""
    edge = minus(right, left)
    return scaled(angle_between(edge, minus(point, left)), 1 / dot(edge, edge))


@inlined
def unfold(left: Vector, right: Vector, point: Vector, flat_left: complex, flat_right: complex) -> complex:
    """Where `point` lands when it is turned about an edge into the plane, on the edge's far side."""
    return flat_left + beyond(left, right, point) * (flat_right - flat_left)


@inlined
def lay_out(origin: Vector, left: Vector, right: Vector) -> tuple[complex, complex]:
    """An edge's ends in the plane, as seen from `origin` at 0. An edge of no length gives NaN."""
    edge = minus(right, left)
    length = np.sqrt(dot(edge, edge))
    flat_left = scaled(angle_between(edge, minus(left, origin)), 1 / length)
    return flat_left, flat_left + length
