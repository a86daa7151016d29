"""Strips: paths on a mesh, written as the triangles that they cross.

Each *step* crosses one triangle. Its code is the side by which the path leaves, its *gate*, or else
`~triangle` if it ends at a node there, a *pin*. Between pins the path is straight. The last step is a pin
that stands for the target.

Triangles of no area put nodes on top of each other and in the middle of edges, so what touches a pin is
decided by position and not by number.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.compiled import inlined
from ...kernels.vectors import Vector, at, cross, dot, minus, moved, squared_gap
from ..triangles import Triangles, next_side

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


class PathQuery(NamedTuple):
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
def corner_position(query: PathQuery, corner: int) -> Vector:
    return at(query.positions, query.triangles.corners[np.uint64(corner)])


@inlined
def coincide(query: PathQuery, first: Vector, second: Vector) -> bool:
    return squared_gap(first, second) <= query.tiny


@inlined
def touches(query: PathQuery, gate: int, place: Vector) -> bool:
    """Whether `place` is on a gate."""
    start = minus(corner_position(query, gate), place)
    end = minus(corner_position(query, next_side(gate)), place)
    if dot(start, start) <= query.tiny or dot(end, end) <= query.tiny:
        return True
    normal = cross(start, end)
    return dot(start, end) < 0 and dot(normal, normal) <= query.tiny * squared_gap(start, end)


@inlined
def offset_of(query: PathQuery, steps: Array, count: int, index: int, origin: Vector) -> Vector:
    """Where a step ends, or for -1 where the path starts, relative to `origin`."""
    if index < 0 or index == count - 1:
        return minus(query.source if index < 0 else query.target, origin)
    code = steps[index].code
    if code < 0:
        return minus(at(query.positions, steps[index].node), origin)
    start, end = corner_position(query, code), corner_position(query, next_side(code))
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
