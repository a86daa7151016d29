"""Windows cross one triangle each. Most pass the apex by; those that see it reach it, and split."""

import numpy as np

from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import modulus, outer, scaled
from ..triangles import next_side, previous_side
from .arrivals import accepts, position_of, reaches_corner
from .front import Front, Query, copied_window
from .mesh import Mesh, place_on
from .windows import (
    LEAST_WIDTH,
    MARGIN,
    NEAR_MISS,
    ROUNDING,
    Record,
    either,
    either_point,
    is_open,
    larger,
    miss_of,
    passes_left,
    unfolded,
    unit,
)

_GRAZING_SINE = 1e-4
"""Where a flatter ray meets an edge is too uncertain to cut other windows by."""


@inlined
def _size_of(mesh: Mesh, entry: int) -> float:
    """At least the longest side of a triangle."""
    return mesh.sides[unsigned(entry)].length + mesh.sides[previous_side(entry)].length


@inlined
def _distance_to(window: Record, place: complex, miss: float) -> float:
    """A near miss pays for the way round, so that it loses to a window that truly sees the place."""
    return window.offset + modulus(place) + larger(0.0, miss)


@inlined
def _complete(arrival: Record, window: Record, place: complex) -> None:
    arrival.leg, arrival.steps, arrival.corner = window.leg, window.steps, previous_side(signed(window.entry))
    arrival.place, arrival.left, arrival.right = place, window.left, window.right
    if window.mirrored:
        arrival.place, arrival.left = place.conjugate(), window.right.conjugate()
        arrival.right = window.left.conjugate()


@routine
def offer_to_points(mesh: Mesh, query: Query, front: Front, count: int) -> None:
    """Give their distances to the targets inside the triangles that the ready windows are about to cross."""
    for index in range(count):
        window = front.windows[front.ready[index]]
        entry = signed(window.entry)
        slot = front.first_point[entry // 3]
        while slot:
            place = window.start + window.along * place_on(mesh, entry, position_of(mesh, query, slot))
            miss = miss_of(window, place)
            distance, origin = _distance_to(window, place, miss), unsigned(window.origin)
            is_seen = miss <= NEAR_MISS * (window.nearest + _size_of(mesh, entry))
            if is_seen and accepts(mesh, query, front, unsigned(slot), distance, origin):
                _complete(front.arrivals[slot], window, place)
            slot = front.next_point[slot]


@inlined
def _leave(window: Record, goes_left: bool, apex: complex, left_along: complex, right_along: complex) -> None:
    entry = signed(window.entry)
    window.start = either_point(goes_left, window.start, apex)
    window.along = either_point(goes_left, left_along, right_along)
    window.exit = either(goes_left, previous_side(entry), next_side(entry))
    window.steps += 1


@routine
def cross_unseeing(mesh: Mesh, front: Front, count: int) -> int:
    """Move the ready windows that do not see the apex. List the others as special, and return how many."""
    windows, ready, special, seeing = front.windows, front.ready, front.special, 0
    for position in range(count):
        window = windows[ready[position]]
        apex, left_along, right_along = unfolded(mesh.sides, signed(window.entry), window.start, window.along)
        off_right, off_left = outer(apex, window.right), outer(window.left, apex)
        if larger(off_right, off_left) <= NEAR_MISS * (window.nearest + _size_of(mesh, signed(window.entry))):
            special[unsigned(seeing)] = ready[position]
            seeing += 1
        else:
            _leave(window, off_right > off_left, apex, left_along, right_along)
    return seeing


@inlined
def _cut_by_sighting(
    front: Front, window: Record, toward: complex, distance: float
) -> tuple[complex, complex]:
    """The inner directions of the two parts of a window that sees the apex in the direction `toward`.

    Rays that cross a shorter way to the apex are shortest no more: Chen and Han's rule of one split an angle.
    """
    entry, sine = unsigned(window.entry), outer(window.along, toward)
    best = front.sightings[entry, 0]
    if 0 < best < distance * (1 - MARGIN):
        entered = unit(window.start + scaled(window.along, front.sightings[entry, 1]))
        return (entered, toward) if outer(toward, entered) > 0 else (toward, entered)
    if sine > _GRAZING_SINE:
        front.sightings[entry, 0], front.sightings[entry, 1] = distance, outer(toward, window.start) / sine
    return toward, toward


@routine
def cross_seeing(mesh: Mesh, query: Query, front: Front, count: int) -> None:
    """Move the special windows. The second part of one that splits is added to the front."""
    for position in range(count):
        index = unsigned(front.special[position])
        window = front.windows[index]
        entry = signed(window.entry)
        apex, left_along, right_along = unfolded(mesh.sides, entry, window.start, window.along)
        corner, gap = previous_side(entry), modulus(apex)
        # An apex at the origin has no direction. It is irregular, so its own windows take over.
        at_origin = gap <= LEAST_WIDTH * mesh.sides[unsigned(entry)].length
        miss, toward = 0.0 if at_origin else miss_of(window, apex), scaled(apex, 1 / gap)
        distance, origin = _distance_to(window, apex, miss), unsigned(window.origin)
        spoke, doubt = right_along * toward.conjugate(), ROUNDING * _size_of(mesh, entry) / gap
        if miss < np.inf and reaches_corner(mesh, query, front, corner, distance, origin, spoke, doubt):
            _complete(front.arrivals[mesh.sides[corner].node], window, apex)
        goes_left = passes_left(apex, window.left + window.right, window.along)
        if at_origin:
            window.nearest = np.inf
        elif miss < 0:
            left_inner, right_inner = _cut_by_sighting(front, window, toward, distance)
            goes_left = is_open(window.left, left_inner)
            goes_right = is_open(right_inner, window.right)
            if goes_left and goes_right:
                other = copied_window(front, index)
                other.left = right_inner
                _leave(other, False, apex, left_along, right_along)
            if goes_left:
                window.right = left_inner
            elif goes_right:
                window.left = right_inner
            else:
                window.nearest = np.inf
        _leave(window, goes_left, apex, left_along, right_along)
