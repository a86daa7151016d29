"""Windows cross irregular edges: into a triangle of the other winding, or into each of many.

Copies that part at one edge can meet again at the next, and would double at each. So an edge of many faces
remembers the windows that crossed it, and lets through only what is shorter than they were.
"""

import numpy as np

from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import inner, modulus, outer
from .front import Front, added_leg, copied_window, has_room
from .mesh import Mesh
from .windows import LEAST_WIDTH, ROUNDING, Record, is_open, larger, span_between, turned_over, unit

_SAME_ORIGIN = 10 * LEAST_WIDTH
_NEAR_ORIGIN = 1e-6
"""Windows whose rays agree to this angle are copies that took different sheets. The earlier wins a tie."""
_ALONG = complex(1, 0)
_WORTH_ANOTHER_LOOK = 0.999
"""A wedge that was cut to this share of its width may now be within reach of windows already tried."""
_BISECTIONS = 16


@inlined
def _enter(mesh: Mesh, window: Record, entry: int) -> None:
    window.entry = entry
    if mesh.sides[entry].node == mesh.sides[window.exit].node:
        window.start, window.along = turned_over(window.start, window.along, mesh.sides[entry].length)
        window.left, window.right = window.right.conjugate(), window.left.conjugate()
        window.mirrored = not window.mirrored


@inlined
def _is_beaten(new: Record, old: Record, place: float, slack: float) -> bool:
    return new.offset + modulus(new.origin - place) > old.offset + modulus(old.origin - place) + slack


@routine
def _beaten_until(new: Record, old: Record, start: float, stop: float, slack: float) -> float:
    """How far along the edge, from `start` toward `stop`, an earlier window is clearly shorter."""
    if not _is_beaten(new, old, start, slack):
        return start
    # The difference of two distances turns only where their rays are parallel.
    turning = outer(new.origin, old.origin) / (old.origin.imag - new.origin.imag)
    if min(start, stop) < turning < max(start, stop) and not _is_beaten(new, old, turning, slack):
        stop = turning
    if _is_beaten(new, old, stop, slack):
        return stop
    for _ in range(_BISECTIONS):
        middle = (start + stop) / 2
        start, stop = (middle, stop) if _is_beaten(new, old, middle, slack) else (start, middle)
    return start


@inlined
def _holds(crossing: Record, direction: complex) -> bool:
    beside = larger(outer(direction, crossing.right), outer(crossing.left, direction))
    return beside <= 2 * LEAST_WIDTH and inner(direction, crossing.left + crossing.right) > 0


@routine
def _trim(new: Record, old: Record, length: float, scale: float) -> None:
    """Cut from both sides of a wedge what an earlier one repeats or beats, which may close it."""
    left, right, slack = new.left, new.right, ROUNDING * scale
    if modulus(new.origin - old.origin) + abs(new.offset - old.offset) <= _SAME_ORIGIN * scale:
        left, right = old.right if _holds(old, left) else left, old.left if _holds(old, right) else right
    else:
        if modulus(new.origin - old.origin) <= _NEAR_ORIGIN * abs(old.origin.imag):
            slack = -slack
        low, high, gap = new.low, new.high, 2 * LEAST_WIDTH * abs(old.origin.imag)
        if old.low - gap <= low < old.high:
            low = _beaten_until(new, old, low, min(high, old.high), slack)
        if old.low < high <= old.high + gap:
            high = _beaten_until(new, old, high, max(low, old.low), slack)
        if new.low < high <= low or high <= low < new.high:
            left = right
        else:
            left = unit(low - new.origin) if low > new.low else left
            right = unit(high - new.origin) if high < new.high else right
    new.left = left if outer(left, new.left) > 0 else new.left
    new.right = right if outer(new.right, right) > 0 else new.right
    new.low, new.high = span_between(-new.origin, _ALONG, new.left, new.right, length, scale)


@inlined
def _is_news(mesh: Mesh, front: Front, window: Record, edge: int) -> bool:
    """Narrow a window to what no earlier one brought to the edge, and record what is left, if anything is."""
    counts, length = front.counts[0], mesh.sides[edge].length
    new, scale, back = (
        front.crossings[counts.crossings + 1],
        window.nearest + length,
        window.along.conjugate(),
    )
    origin, left, right = -window.start * back, window.left * back, window.right * back
    is_reversed = mesh.sides[edge].node != mesh.sides[window.exit].node
    if is_reversed:
        origin, left, right = length - origin.conjugate(), -right.conjugate(), -left.conjugate()
    new.origin, new.offset, new.left, new.right = origin, window.offset, left, right
    new.low, new.high = span_between(-origin, _ALONG, left, right, length, scale)
    new.edge, new.earlier, width = edge, front.last_crossing[edge], np.inf
    while outer(new.right, new.left) < width * _WORTH_ANOTHER_LOOK:
        width, row = outer(new.right, new.left), new.earlier
        while row:
            old = front.crossings[row]
            if old.low <= new.high and new.low <= old.high:
                _trim(new, old, length, scale)
                if not is_open(new.left, new.right):
                    return False
            row = old.earlier
    if new.left != left or new.right != right:
        left, right = (
            (-new.right.conjugate(), -new.left.conjugate()) if is_reversed else (new.left, new.right)
        )
        window.left, window.right = left * window.along, right * window.along
    counts.crossings += 1
    front.last_crossing[edge] = counts.crossings
    return True


@routine
def cross_irregular(mesh: Mesh, front: Front) -> bool:
    """Lead the pending windows over their edges. Returns false if it has to wait for more room."""
    counts, mates = front.counts[0], mesh.triangles.mates
    while counts.pending:
        index = unsigned(front.special[counts.pending - 1])
        window = front.windows[index]
        exit, edge, others = signed(window.exit), signed(window.exit), 0
        entry = signed(mates[exit])
        while entry != exit:
            edge, entry, others = min(edge, entry), signed(mates[entry]), others + 1
        if not has_room(front, others):
            return False
        counts.pending -= 1
        entry = signed(mates[exit])
        if others == 1:
            _enter(mesh, window, entry)
            continue
        if _is_news(mesh, front, window, edge):
            while entry != exit:
                front.keys[counts.windows] = front.keys[index]
                copy = copied_window(front, index)
                copy.leg = added_leg(front, window, entry, signed(window.leg))
                _enter(mesh, copy, entry)
                entry = signed(mates[entry])
        front.keys[index] = np.inf
    return True
