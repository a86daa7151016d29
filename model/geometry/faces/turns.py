"""Whether a path can come off a pin: it can if some way round the pin turns through less than pi."""

import numpy as np

from ...kernels.arrays import Array
from ...kernels.compiled import inlined, routine, signed
from ...kernels.vectors import Vector, angle_between, at, dot, minus, scaled
from ..triangles import next_side
from .strips import FULL, PathQuery, append_step, corner_position, offset_of, touches, triangle_of

SPOKE = np.dtype(
    [
        ("angle", "c16"),  # from where the path came, as a number with that argument
        ("exit", "i4"),  # the side by which a triangle is left
        ("rim", "i4"),  # the corner of that side towards which the spoke points
        ("parent", "i4"),
    ],
    align=True,
)
"""An edge at the pin that a way round it crosses."""

_STRAIGHT = 1 - 1e-8
_ROUNDING = 1e-9


@inlined
def _turned(angle: complex, start: Vector, end: Vector) -> complex:
    """`angle` plus that between two vectors. The real part falls from 1 to -1 as it grows from 0 to pi."""
    total = angle * angle_between(start, end)
    return scaled(total, 1 / (abs(total.real) + abs(total.imag)))


@inlined
def _is_below(angle: complex, limit: float) -> bool:
    return angle.imag >= 0 and angle.real > limit


@routine
def _is_new(spokes: Array, size: int, corner: int, side: int, angle: complex) -> bool:
    """Whether no earlier way reached a spoke through as small an angle. It keeps ways from circling."""
    for index in range(size):
        known = spokes[index]
        if known.exit == side and known.rim == corner and known.angle.real >= angle.real - _ROUNDING:
            return False
    return True


@inlined
def _cross_triangle(
    query: PathQuery,
    place: Vector,
    triangle: int,
    entry: int,
    along: Vector,
    parent: int,
    spokes: Array,
    size: int,
) -> int:
    """Add the spokes by which a way that comes in `along` one can leave a triangle; return the new size."""
    before = spokes[parent].angle if parent >= 0 else 1 + 0j
    for side in range(3 * triangle, 3 * triangle + 3):
        if side == entry or not touches(query, side, place):
            continue
        for corner in (side, next_side(side)):
            outward = minus(corner_position(query, corner), place)
            if dot(outward, outward) <= query.tiny:
                continue
            angle = _turned(before, along, outward)
            # Round a plain fan a way meets no other; it is only there that there can be thousands of spokes.
            is_plain = angle.real < before.real - _ROUNDING and size - parent <= 2
            if _is_below(angle, -_STRAIGHT) and (is_plain or _is_new(spokes, size, corner, side, angle)):
                if size == len(spokes):
                    return FULL
                spoke = spokes[size]
                spoke.angle, spoke.exit, spoke.rim, spoke.parent = angle, side, corner, parent
                size += 1
    return size


@routine
def go_round(
    query: PathQuery, steps: Array, count: int, pin: int, spokes: Array, out: Array, used: int
) -> tuple[bool, int]:
    """Whether a pin can be released. If so, the gates that replace it follow the `used` steps of `out`.

    Every way round is tried, since an edge may have more than two triangles. Returns the new `used` too.
    """
    mates = query.triangles.mates
    first, goal = triangle_of(steps[pin].code), triangle_of(steps[pin + 1].code)
    if first == goal:
        return True, used
    place = at(query.positions, steps[pin].node)
    back, ahead = (
        offset_of(query, steps, count, pin - 1, place),
        offset_of(query, steps, count, pin + 1, place),
    )
    size = _cross_triangle(query, place, first, signed(-1), back, signed(-1), spokes, signed(0))
    best, limit, index = -1, -_STRAIGHT, signed(0)
    while index < size:
        spoke = spokes[index]
        along = minus(corner_position(query, spoke.rim), place)
        side = signed(mates[spoke.exit])
        while side != spoke.exit and _is_below(spoke.angle, limit):
            if side // 3 == goal:
                angle = _turned(spoke.angle, along, ahead)
                if _is_below(angle, limit):
                    best, limit = index, angle.real
            elif side // 3 != first:
                size = _cross_triangle(query, place, side // 3, side, along, index, spokes, size)
                if size == FULL:
                    return False, FULL
            side = signed(mates[side])
        index += 1
    if best < 0:
        return False, used

    following = -1
    while best >= 0:
        earlier = spokes[best].parent
        spokes[best].parent = following
        following, best = best, earlier
    while following >= 0:
        if used == len(out):
            return False, FULL
        used = append_step(query.triangles, out, used, signed(spokes[following].exit))
        following = spokes[following].parent
    return True, used
