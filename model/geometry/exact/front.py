"""The state of one propagation. It is reused, so that a query costs what it touches.

A *slot* is a node's number, or the number of nodes plus a point's row.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Array, Flags, Floats, Indices, Ints
from ...kernels.compiled import inlined, unsigned
from .windows import LEG, WINDOW, Record

ARRIVAL = np.dtype(
    [
        ("place", np.complex128),  # in the plane of the window that arrived, before any mirroring
        ("left", np.complex128),
        ("right", np.complex128),
        ("spoke", np.complex128),  # the direction of the corner's second edge, if the way ahead is 1
        ("doubt", np.float64),  # the angle by which that may be wrong
        ("corner", np.int32),  # where it arrived, in the last triangle
        ("origin", np.int32),  # the slot that the last straight stretch left, or -1 at a source
        ("source", np.int32),  # the position in the request
        ("leg", np.int32),  # -1 if that stretch lies in one triangle
        ("steps", np.int32),
    ],
    align=True,
)
"""The shortest way to a slot so far."""

CROSSING = np.dtype(
    [
        ("origin", np.complex128),  # in the plane where the edge runs from 0 along the real axis
        ("left", np.complex128),
        ("right", np.complex128),
        ("offset", np.float64),
        ("low", np.float64),  # the part of the edge that the wedge covers
        ("high", np.float64),
        ("edge", np.int32),
        ("earlier", np.int32),
    ],
    align=True,
)
"""A window that crossed an edge of many faces. Row 0 is never used."""

COUNTS = np.dtype(
    [
        (name, np.int64)
        for name in (
            "windows",
            "legs",
            "crossings",
            "pending",
            "queued",
            "touched",
            "answered",
            "room",
            "work",
        )
    ]
    + [("limit", np.float64), ("node_limit", np.float64)]
)


class Query(NamedTuple):
    """When a propagation may stop: at its targets if it has any, at a radius, or at a count of nodes."""

    sources: Ints
    targets: Ints
    radius: float
    enough: int
    goal: Floats
    """The centre and radius of a ball that holds the targets, or nothing to spread evenly."""
    points: Floats
    point_triangles: Ints


class Front(NamedTuple):
    counts: Array
    """One row, of how much of each array is in use."""
    sample: Floats
    # An entry per slot. Between queries `distances` is `inf`, and `is_queued` false.
    distances: Floats
    remaining: Floats
    """A lower bound on the way that is left to the goal."""
    arrivals: Array
    is_queued: Flags
    queue: Indices
    """The slots that have yet to pass on their distance."""
    emitting: Indices
    touched: Indices
    next_point: Ints
    # An entry per triangle or side; all are 0 between queries.
    first_point: Ints
    """With `next_point`, a list of the targets in each triangle."""
    sightings: Floats
    """[sides, 2]: the least distance at which a window through a side saw the apex, and where it entered."""
    last_crossing: Ints
    # These grow with the work.
    windows: Array
    keys: Floats
    """The order in which windows advance; `inf` for one that is dropped."""
    ready: Indices
    special: Indices
    legs: Array
    crossings: Array


SAMPLES = 16
_FIRST_ROOM = 4096


def new_front(slot_count: int, side_count: int) -> Front:
    return Front(
        counts=np.zeros(1, COUNTS),
        sample=np.empty(SAMPLES + 1),
        distances=np.full(slot_count, np.inf),
        remaining=np.empty(slot_count),
        arrivals=np.empty(slot_count, ARRIVAL),
        is_queued=np.zeros(slot_count, bool),
        queue=np.empty(slot_count + 1, np.uint32),
        emitting=np.empty(slot_count + 1, np.uint32),
        touched=np.empty(slot_count, np.uint32),
        next_point=np.empty(slot_count, np.int32),
        first_point=np.zeros(side_count // 3, np.int32),
        sightings=np.zeros((side_count, 2)),
        last_crossing=np.zeros(side_count, np.int32),
        windows=np.empty(_FIRST_ROOM, WINDOW),
        keys=np.empty(_FIRST_ROOM),
        ready=np.empty(_FIRST_ROOM, np.uint32),
        special=np.empty(_FIRST_ROOM, np.uint32),
        legs=np.empty(_FIRST_ROOM, LEG),
        crossings=np.empty(_FIRST_ROOM, CROSSING),
    )


def with_more_room(front: Front) -> Front:
    """The same state, with the room that `has_room` found wanting."""
    counts, longer = front.counts[0], {}
    for used, names in (
        ("windows", ("windows", "keys", "ready", "special")),
        ("legs", ("legs",)),
        ("crossings", ("crossings",)),
    ):
        size = int(counts[used] + (0 if used == "crossings" else counts["room"])) + 2
        for name in names:
            if len(array := getattr(front, name)) < size:
                longer[name] = np.empty(2 * size, array.dtype)
                longer[name].view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return front._replace(**longer)


@inlined
def has_room(front: Front, more: int) -> bool:
    """Whether there is room for so many more windows and legs, and for one crossing."""
    counts = front.counts[0]
    counts.room = more
    return (
        counts.windows + more + 2 <= len(front.windows)
        and counts.legs + more + 2 <= len(front.legs)
        and counts.crossings + 2 <= len(front.crossings)
    )


@inlined
def added_window(front: Front) -> Record:
    counts = front.counts[0]
    counts.windows += 1
    return front.windows[unsigned(counts.windows - 1)]


@inlined
def copied_window(front: Front, index: int) -> Record:
    front.windows[unsigned(front.counts[0].windows)] = front.windows[index]
    return added_window(front)


@inlined
def added_leg(front: Front, window: Record, side: int, parent: int) -> int:
    counts = front.counts[0]
    leg = front.legs[unsigned(counts.legs)]
    leg.start, leg.along, leg.side, leg.parent = window.start, window.along, side, parent
    counts.legs += 1
    return counts.legs - 1
