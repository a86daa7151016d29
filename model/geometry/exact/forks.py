"""Windows cross irregular edges: into a triangle of the other winding, or into each of many.

Copies that part at one edge can meet again at the next, and would double at each. So an edge of many faces
remembers the windows that crossed it, and lets through only what is shorter than they were.
"""

import numpy as np

from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import modulus, outer, scaled
from .front import Front, added_leg, copied_window, has_room
from .mesh import Mesh
from .windows import LEAST_WIDTH, ROUNDING, Record, is_open, span_of, turned_over, unit

_TIE = 10 * ROUNDING
_BISECTIONS = 16


@inlined
def _enter(mesh: Mesh, window: Record, entry: int) -> None:
    window.entry = entry
    if mesh.sides[entry].node == mesh.sides[window.exit].node:
        window.start, window.along = turned_over(window.start, window.along, mesh.sides[entry].length)
        window.left, window.right = window.right.conjugate(), window.left.conjugate()
        window.mirrored = not window.mirrored


@inlined
def _is_shorter(new: Record, old: Record, place: float) -> bool:
    return new.offset + modulus(new.origin - place) < (old.offset + modulus(old.origin - place)) * (1 - _TIE)


@routine
def _beaten_until(new: Record, old: Record, start: float, stop: float) -> float:
    """How far from `start` toward `stop` a window is no shorter than an earlier one."""
    if _is_shorter(new, old, start):
        return start
    # The difference of two distances turns only where their rays are parallel.
    turning = (new.origin.real * old.origin.imag - old.origin.real * new.origin.imag) / (
        old.origin.imag - new.origin.imag
    )
    if min(start, stop) < turning < max(start, stop) and _is_shorter(new, old, turning):
        stop = turning
    if not _is_shorter(new, old, stop):
        return stop
    for _ in range(_BISECTIONS):
        middle = (start + stop) / 2
        start, stop = (start, middle) if _is_shorter(new, old, middle) else (middle, stop)
    return start


@inlined
def _trim(front: Front, new: Record, slack: float) -> None:
    """Cut from both ends of a crossing what earlier ones cover."""
    width = np.inf
    while 0 < new.high - new.low < width:
        width, row = new.high - new.low, new.earlier
        while row and new.low < new.high:
            old = front.crossings[row]
            if old.low - slack <= new.low < old.high:
                new.low = _beaten_until(new, old, new.low, min(new.high, old.high))
            if old.low < new.high <= old.high + slack:
                new.high = _beaten_until(new, old, new.high, max(new.low, old.low))
            row = old.earlier


@inlined
def _inside(window: Record, direction: complex, otherwise: complex) -> complex:
    is_inside = outer(window.right, direction) >= 0 and outer(direction, window.left) >= 0
    return direction if is_inside else otherwise


@inlined
def _is_news(mesh: Mesh, front: Front, window: Record, edge: int) -> bool:
    """Narrow a window to what no earlier one brought to the edge, and record what is left, if anything is."""
    counts, length = front.counts[0], mesh.sides[edge].length
    new, origin = front.crossings[counts.crossings + 1], -window.start * window.along.conjugate()
    low, high = span_of(window, length)
    is_reversed = mesh.sides[edge].node != mesh.sides[window.exit].node
    if is_reversed:
        low, high, origin = length - high, length - low, length - origin.conjugate()
    new.origin, new.offset, new.low, new.high = origin, window.offset, low, high
    new.edge, new.earlier = edge, front.last_crossing[edge]
    _trim(front, new, LEAST_WIDTH * (window.nearest + length))
    if new.low >= new.high:
        return False
    for place, was, is_left in ((new.low, low, not is_reversed), (new.high, high, is_reversed)):
        end = window.start + scaled(window.along, length - place if is_reversed else place)
        if place != was and is_left:
            window.left = _inside(window, unit(end), window.left)
        elif place != was:
            window.right = _inside(window, unit(end), window.right)
    counts.crossings += 1
    front.last_crossing[edge] = counts.crossings
    return is_open(window.left, window.right)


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
