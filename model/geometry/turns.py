"""Whether a path can come off a pin: it can if some way round the node turns through less than pi."""

import numpy as np

from graphwalks.arrays import Array
from graphwalks.compiled import inlined, routine
from graphwalks.geometry.strips import (
    FULL,
    Course,
    append_step,
    coincide,
    corner_position,
    offset_of,
    triangle_of,
)
from graphwalks.geometry.triangles import next_side, previous_side
from graphwalks.geometry.vectors import Vector, angle_between, at, dot, minus, scaled

SPOKE = np.dtype(
    [
        ("angle", "c16"),  # from where the path came, as a number with that argument
        ("exit", "i4"),  # the side by which a triangle is left
        ("rim", "i4"),  # its node that is not at the pin
        ("parent", "i4"),
    ],
    align=True,
)
"""An edge at the pin that a way round it crosses."""

_STRAIGHT = 1 - 1e-8


@inlined
def _normalised(angle: complex) -> complex:
    """Scaled so that the real part falls steadily from 1 to -1 as the angle grows from 0 to pi."""
    return scaled(angle, 1 / (abs(angle.real) + abs(angle.imag)))


@inlined
def _is_below(angle: complex, limit: float) -> bool:
    return angle.imag >= 0 and angle.real > limit


@routine
def _direction(course: Course, steps: Array, count: int, pin: int, way: int, place: Vector) -> Vector:
    """From a pin to the nearest point of the path, before or after it, that is somewhere else."""
    index = pin + way
    while True:
        offset = offset_of(course, steps, count, index, place)
        if dot(offset, offset) > course.tiny or index < 0 or steps[index].code < 0:
            return offset
        index += way


@routine
def _is_shortest_yet(spokes: Array, last: int) -> bool:
    """Whether no earlier way reached this spoke through as small an angle. It keeps ways from circling."""
    for index in range(last):
        if (
            spokes[index].exit == spokes[last].exit
            and spokes[index].angle.real >= spokes[last].angle.real - 1e-12
        ):
            return False
    return True


@routine
def go_round(
    course: Course, steps: Array, count: int, pin: int, spokes: Array, out: Array, used: int
) -> tuple[bool, int]:
    """Whether a pin can be released. If so, the gates that replace it follow the `used` steps of `out`.

    Every way round is tried, since an edge may have more than two triangles. Returns the new `used` too.
    """
    positions, triangles = course.positions, course.triangles
    corners, corner = triangles.corners, ~steps[pin].code
    first, goal = corner // 3, triangle_of(steps[pin + 1].code)
    if first == goal:
        return True, used
    place = corner_position(course, corner)
    back = _direction(course, steps, count, pin, -1, place)
    ahead = _direction(course, steps, count, pin, 1, place)

    size = 0
    for side in range(3 * first, 3 * first + 3):
        start, end = corners[side], corners[next_side(side)]
        starts_here = coincide(course, at(positions, start), place)
        if starts_here != coincide(course, at(positions, end), place):
            spoke = spokes[size]
            spoke.exit, spoke.rim, spoke.parent = side, end if starts_here else start, -1
            spoke.angle = _normalised(angle_between(back, minus(at(positions, spoke.rim), place)))
            size += 1

    best, limit, index = -1, -_STRAIGHT, 0
    while index < size:
        spoke = spokes[index]
        along = minus(at(positions, spoke.rim), place)
        side = triangles.mates[spoke.exit] if _is_below(spoke.angle, limit) else spoke.exit
        branches = triangles.mates[side] != spoke.exit and side != spoke.exit
        while side != spoke.exit:
            if side // 3 == goal:
                angle = _normalised(spoke.angle * angle_between(along, ahead))
                if _is_below(angle, limit):
                    best, limit = index, angle.real
            elif side // 3 != first:
                if size == len(spokes):
                    return False, FULL
                new, apex = spokes[size], corners[previous_side(side)]
                # Across a triangle with two corners at the pin, the way goes on round the other one.
                keeps_rim = coincide(course, at(positions, apex), place)
                rim_first = corners[side] == spoke.rim
                new.exit = previous_side(side) if rim_first == keeps_rim else next_side(side)
                new.rim, new.parent = spoke.rim if keeps_rim else apex, index
                turn = angle_between(along, minus(at(positions, new.rim), place))
                new.angle = _normalised(spoke.angle * turn)
                size += not branches or _is_shortest_yet(spokes, size)
            side = triangles.mates[side]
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
        used = append_step(triangles, out, used, np.int64(spokes[following].exit))
        following = spokes[following].parent
    return True, used
