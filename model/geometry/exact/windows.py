"""A window is a wedge of straight rays from one origin, on its way through a strip of triangles.

The strip is unfolded into a plane with the origin at 0, so the wedge's two directions never change, and no
step divides by a length or an area that may be zero. No wedge is wider than a right angle.

Rounding is met by one rule: a window is dropped only for a way that is clearly shorter, and a node that a
window misses by a hair is reached all the same.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.extending import intrinsic

from ...kernels.arrays import Array
from ...kernels.compiled import inlined, unsigned
from ...kernels.vectors import inner, modulus, outer, scaled
from ..triangles import next_side, previous_side

Record = Any
"""A row of a structured array, which kernels hold by reference."""

WINDOW = np.dtype(
    [
        ("start", np.complex128),  # the left end of the edge that the window is on, as the origin sees it
        ("along", np.complex128),  # that edge's direction
        ("left", np.complex128),  # the wedge's directions, of length 1
        ("right", np.complex128),
        ("offset", np.float64),  # the origin's own distance
        ("nearest", np.float64),  # a lower bound on the distance of the window's points
        ("exit", np.uint32),  # the side through which the window left a triangle
        ("entry", np.int32),  # the side through which it enters the next
        ("origin", np.uint32),
        ("leg", np.int32),
        ("steps", np.int32),  # how many triangles it has crossed
        ("marker", np.uint32),  # an earlier exit, to which it must not come back
        ("mirrored", np.bool_),  # whether its plane has been turned over since the origin
    ],
    align=True,
)

LEG = np.dtype(
    [
        ("start", np.complex128),
        ("along", np.complex128),
        ("side", np.int32),  # the first exit or, after a fork, the entry that was chosen
        ("parent", np.int32),  # the leg before the fork, or -1
    ],
    align=True,
)
"""Where a window began, or which way it took at an edge of many faces. The rest can be replayed."""

# Shares of the distance, or angles. Each is well above the errors that the one before it lets through.
ROUNDING = 1e-14
LEAST_WIDTH = 1e-12
NEAR_MISS = 1e-10
MARGIN = 2e-10


@intrinsic
def _select(_: Any, condition: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return first(condition, first, first), emit


either = cast(Callable[[bool, Any, Any], Any], _select)
"""`first if condition else second` for plain numbers, without a branch that would be mispredicted."""


@inlined
def either_point(condition: bool, first: complex, second: complex) -> complex:
    return complex(either(condition, first.real, second.real), either(condition, first.imag, second.imag))


@inlined
def larger(first: float, second: float) -> float:
    """`max` in one instruction; it ignores a `second` that is NaN."""
    return second if second > first else first


@inlined
def smaller(first: float, second: float) -> float:
    return second if second < first else first


@inlined
def unit(vector: complex) -> complex:
    return scaled(vector, 1 / modulus(vector))


@inlined
def is_open(left: complex, right: complex) -> bool:
    """Whether a wedge of at most a right angle is wide enough to follow."""
    return outer(right, left) > LEAST_WIDTH


@inlined
def unfolded(sides: Array, entry: int, start: complex, along: complex) -> tuple[complex, complex, complex]:
    """The apex of the triangle beyond an edge, and the directions of its left and right sides."""
    left_along = along * sides[unsigned(entry)].turn
    right_along = along * sides[next_side(entry)].turn.conjugate()
    return start + scaled(left_along, sides[previous_side(entry)].length), left_along, right_along


@inlined
def passes_left(apex: complex, ray: complex, along: complex) -> bool:
    """Whether a ray leaves by the triangle's left side. In one of no area the apex can be right behind it."""
    return (outer(apex, ray) if inner(apex, ray) > 0 else inner(apex, along)) > 0


@inlined
def turned_over(start: complex, along: complex, length: float) -> tuple[complex, complex]:
    """An edge in the mirror image of its plane, for a triangle that is wound the other way."""
    return (start + scaled(along, length)).conjugate(), -along.conjugate()


@inlined
def span_between(
    start: complex, along: complex, left: complex, right: complex, length: float, scale: float
) -> tuple[float, float]:
    """The part of an edge that a wedge covers, from the left end; rounded outward where rays graze it."""
    low = (outer(left, start) - ROUNDING * scale) / abs(outer(along, left))
    high = (outer(right, start) + ROUNDING * scale) / abs(outer(along, right))
    return smaller(length, larger(0.0, low)), larger(0.0, smaller(length, high))


@inlined
def miss_of(window: Record, place: complex) -> float:
    """How far a place lies beside the wedge: negative inside it, and `inf` if the rays do not lead there."""
    slack = NEAR_MISS * window.nearest
    # In a triangle of no area a place can be in line with the rays, yet behind the edge that they cross.
    ahead = inner(place, window.left + window.right) >= -slack
    if not ahead or window.offset + modulus(place) < window.nearest - slack:
        return np.inf
    return larger(outer(place, window.right), outer(window.left, place))
