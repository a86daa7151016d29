"""Whether a path can come off a pin: it can if some way round the pin turns through less than pi."""

import numpy as np

from ...kernels.arrays import Array
from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import Vector, angle_between, at, cross, dot, minus, scaled
from ..triangles import next_side, previous_side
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
_NOT_PLAIN, _NO_ROOM = -2, -3


@inlined
def _is_flat(query: PathQuery, first: Vector, second: Vector) -> bool:
    """Whether the pin may touch the far side of the triangle that has these two spokes."""
    normal = cross(first, second)
    return dot(normal, normal) <= 2 * query.tiny * (dot(first, first) + dot(second, second))


@inlined
def _turned(angle: complex, more: complex) -> complex:
    """The sum of two angles. The real part falls from 1 to -1 as it grows from 0 to pi."""
    total = angle * more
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


@routine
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
            angle = _turned(before, angle_between(along, outward))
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
def _round_anything(
    query: PathQuery, place: Vector, first: int, goal: int, back: Vector, ahead: Vector, spokes: Array
) -> int:
    """The last spoke of the best way round `place` from the triangle `first` to `goal`, or -1.

    Every way is tried, since an edge may have more than two triangles, and a triangle no area.
    """
    mates = query.triangles.mates
    size = _cross_triangle(query, place, first, signed(-1), back, signed(-1), spokes, signed(0))
    best, limit, index = -1, -_STRAIGHT, signed(0)
    while index < size:
        spoke = spokes[index]
        along = minus(corner_position(query, spoke.rim), place)
        side = signed(mates[spoke.exit])
        while side != spoke.exit and _is_below(spoke.angle, limit):
            if side // 3 == goal:
                angle = _turned(spoke.angle, angle_between(along, ahead))
                if _is_below(angle, limit):
                    best, limit = index, angle.real
            elif side // 3 != first:
                size = _cross_triangle(query, place, side // 3, side, along, index, spokes, size)
                if size == FULL:
                    return _NO_ROOM
            side = signed(mates[side])
        index += 1
    return _NO_ROOM if size == FULL else best


@inlined
def _round_plain_fan(
    query: PathQuery, node: int, first: int, goal: int, back: Vector, ahead: Vector, spokes: Array
) -> int:
    """The same, sooner, where there are only two ways. It gives up at anything else."""
    corners, mates = query.triangles.corners, query.triangles.mates
    hub = 3 * first + (corners[3 * first + 1] == node) + 2 * (corners[3 * first + 2] == node)
    if corners[hub] != node:
        return _NOT_PLAIN
    place, best, limit, size = at(query.positions, node), -1, -_STRAIGHT, 0
    for way in range(2):
        side, parent = previous_side(hub) if way else hub, -1
        rim = side if way else next_side(side)
        along = minus(corner_position(query, rim), place)
        other = minus(corner_position(query, previous_side(side)), place)
        angle = _turned(1 + 0j, angle_between(back, along))
        while True:
            if _is_flat(query, along, other) or size == len(spokes):
                return _NOT_PLAIN
            entry = signed(mates[unsigned(side)])
            if not _is_below(angle, limit) or entry == side:
                break
            if mates[unsigned(entry)] != side or entry // 3 == first:
                return _NOT_PLAIN
            spokes[size].exit, spokes[size].parent, parent, size = side, parent, size, size + 1
            if entry // 3 == goal:
                angle = _turned(angle, angle_between(along, ahead))
                if _is_below(angle, limit):
                    best, limit = parent, angle.real
                break
            rim = previous_side(entry)
            side = rim if corners[unsigned(entry)] == node else next_side(entry)
            other, along = along, minus(corner_position(query, rim), place)
            angle = _turned(angle, angle_between(other, along))
    return best


@routine
def go_round(
    query: PathQuery, steps: Array, count: int, pin: int, spokes: Array, out: Array, used: int
) -> tuple[bool, int]:
    """Whether a pin can be released. If so, the gates that replace it follow the `used` steps of `out`.

    Returns the new `used` too.
    """
    first, goal = triangle_of(steps[pin].code), triangle_of(steps[pin + 1].code)
    if first == goal:
        return True, used
    place = at(query.positions, steps[pin].node)
    back, ahead = (
        offset_of(query, steps, count, pin - 1, place),
        offset_of(query, steps, count, pin + 1, place),
    )
    best = _round_plain_fan(query, signed(steps[pin].node), first, goal, back, ahead, spokes)
    if best == _NOT_PLAIN:
        best = _round_anything(query, place, first, goal, back, ahead, spokes)
    if best == _NO_ROOM:
        return False, FULL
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
