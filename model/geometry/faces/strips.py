"""Strips: paths on a mesh, written as the triangles that they cross.

Each *step* crosses one triangle. Its code is the side by which the path leaves, its *gate*, or else
`~triangle` if it ends at a node there, a *pin*. Between pins the path is straight. The last step is a pin
that stands for the target.

Triangles of no area put nodes on top of each other and in the middle of edges, so what touches a pin is
decided by position and not by number.
"""

from typing import NamedTuple

import numpy as np

from graphwalks.arrays import Array, Floats
from graphwalks.compiled import inlined
from graphwalks.geometry.triangles import Triangles, next_side
from graphwalks.geometry.vectors import Vector, at, cross, dot, minus, moved, squared_gap

STEP = np.dtype(
    [
        (
            "share",
            "f8",
        ),  # of a gate, how far along the side it is crossed; of a pin, the length since the last
        ("code", "i4"),
        ("node", "i4"),  # of a pin
        ("loose", "?"),  # of a pin, whether the path may still come off it
    ],
    align=True,
)

FULL = -1
"""Returned for a count when the working arrays are too short."""


class Course(NamedTuple):
    """What stays fixed while one path is straightened."""

    positions: Floats
    triangles: Triangles
    source: Vector
    target: Vector
    tiny: float
    """Places within this squared distance are one place, as the ends of an edge of no length are."""


@inlined
def triangle_of(code: int) -> int:
    return code // 3 if code >= 0 else ~code


@inlined
def corner_position(course: Course, corner: int) -> Vector:
    return at(course.positions, course.triangles.corners[np.uint64(corner)])


@inlined
def coincide(course: Course, first: Vector, second: Vector) -> bool:
    return squared_gap(first, second) <= course.tiny


@inlined
def touches(course: Course, gate: int, place: Vector) -> bool:
    """Whether `place` is on a gate."""
    start = minus(corner_position(course, gate), place)
    end = minus(corner_position(course, next_side(gate)), place)
    if dot(start, start) <= course.tiny or dot(end, end) <= course.tiny:
        return True
    normal = cross(start, end)
    return dot(start, end) < 0 and dot(normal, normal) <= course.tiny * squared_gap(start, end)


@inlined
def offset_of(course: Course, steps: Array, count: int, index: int, origin: Vector) -> Vector:
    """Where a step ends, or for -1 where the path starts, relative to `origin`."""
    if index < 0 or index == count - 1:
        return minus(course.source if index < 0 else course.target, origin)
    code = steps[index].code
    if code < 0:
        return minus(at(course.positions, steps[index].node), origin)
    start, end = corner_position(course, code), corner_position(course, next_side(code))
    return moved(minus(start, origin), minus(end, start), steps[index].share)


@inlined
def append_step(triangles: Triangles, steps: Array, count: int, code: int) -> int:
    """Add a step and return the new count. Going through a gate and straight back cancels out."""
    while count and steps[count - 1].code >= 0 and steps[count - 1].code // 3 == triangle_of(code):
        count -= 1
    if count and code >= 0 and steps[count - 1].code >= 0:
        corners, last = triangles.corners, steps[count - 1].code
        start, end = corners[code], corners[next_side(code)]
        if start ^ end == corners[last] ^ corners[next_side(last)] and corners[last] in (start, end):
            return count
    steps[count].code = code
    return count + 1
