"""Where a field that is linear in each triangle crosses a level, as chains of triangle sides.

A node that is exactly at the level counts as above it, so each triangle is crossed once or not at all.
"""

import numpy as np

from ...kernels.arrays import Flags, Floats, Ints, Longs
from ...kernels.compiled import inlined, kernel, routine, signed
from ..triangles import Triangles, next_side, previous_side


@inlined
def _is_crossed(triangles: Triangles, above: Flags, side: int) -> bool:
    return above[triangles.corners[side]] != above[triangles.corners[next_side(side)]]


@routine
def _follow(triangles: Triangles, above: Flags, waiting: Flags, exit: int, exits: Ints, used: int) -> int:
    """Append the sides by which a line leaves the waiting triangles that it meets after `exit`."""
    while True:
        entry = signed(triangles.mates[exit])
        while entry != exit and not waiting[entry // 3]:
            entry = signed(triangles.mates[entry])
        if entry == exit:
            return used
        exit = next_side(entry) if _is_crossed(triangles, above, next_side(entry)) else previous_side(entry)
        waiting[entry // 3], exits[used], used = False, exit, used + 1


@kernel
def trace_level(triangles: Triangles, values: Floats, level: float) -> tuple[Longs, Ints, Ints]:
    """The lines' offsets, the side on which each point lies, and the triangle of the segment that it ends.

    A line has the higher values on its left, seen from outside its first triangle. Triangles with a value
    that is not finite are left out. On an edge with many triangles a line enters the first that is free.
    """
    corners, above = triangles.corners, np.empty(len(values), np.bool_)
    for node in range(len(values)):
        above[node] = values[node] >= level
    waiting, count = np.zeros(len(corners) // 3, np.bool_), 0
    for triangle in range(len(waiting)):
        first, second, third = corners[3 * triangle], corners[3 * triangle + 1], corners[3 * triangle + 2]
        if above[first] != above[second] or above[first] != above[third]:
            waiting[triangle] = np.isfinite(values[first] + values[second] + values[third])
            count += 1
    offsets, lines, used = np.zeros(count + 1, np.int64), 0, signed(0)
    sides, crossed, exits = (
        np.empty(2 * count, np.int32),
        np.empty(2 * count, np.int32),
        np.empty(count + 1, np.int32),
    )
    for triangle in range(len(waiting)):
        if not waiting[triangle]:
            continue
        waiting[triangle], falling, rising = False, signed(0), signed(0)
        for side in range(3 * triangle, 3 * triangle + 3):
            if _is_crossed(triangles, above, side):
                falling, rising = (side, rising) if above[corners[side]] else (falling, side)
        exits[0] = falling
        behind = _follow(triangles, above, waiting, falling, exits, signed(1))
        for index in range(behind):
            sides[used + index] = exits[behind - 1 - index]
            crossed[used + index + 1] = exits[behind - 1 - index] // 3
        crossed[used], sides[used + behind] = -1, rising
        start = used + behind + 1
        used = _follow(triangles, above, waiting, rising, sides, start)
        for index in range(start, used):
            crossed[index] = sides[index] // 3
        lines += 1
        offsets[lines] = used
    return offsets[: lines + 1], sides[:used], crossed[:used]
