"""Runs propagations on one mesh, a little at a time, so that they can be watched and abandoned."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints, Longs, offsets_of
from ...work import check_size, checkpoint, item_limit, report_progress
from ..faces.fans import Fans
from ..ports import Ports
from ..shape import Shape
from .balls import balls
from .front import Front, Query, new_front, with_more_room
from .mesh import measured_mesh
from .propagation import DONE, NEEDS_ROOM, clear, propagate
from .tracing import line_sizes, trace_lines

_WORK_AT_ONCE = 2**20
"""Windows moved between checkpoints: a few hundredths of a second."""
_NO_GOAL, _NO_TARGETS = np.empty(0), np.empty(0, np.int32)
_ANY_COUNT = 2**62
_WIDEST_GOAL = 0.5
"""Targets are worth heading for if their ball's radius is at most this share of the way to it."""


class Balls(NamedTuple):
    """Each ball's size, then its members end to end, nearest first."""

    sizes: Longs
    nodes: Ints
    distances: Floats
    triangles: Ints
    """If asked for, the triangle through which the way to each member sets out; -1 at distance 0."""
    directions: Floats
    """[members, 3], its unit direction in that triangle."""


class Reached:
    """What a finished propagation knows of its targets. It is valid only while its front is borrowed."""

    def __init__(self, solver: "Solver", query: Query, front: Front, slots: Ints) -> None:
        self._mesh, self._query, self._front, self._slots = solver.mesh, query, front, slots
        self.distances: Floats = front.distances.take(slots)

    def nearest_sources(self) -> Ints:
        return np.where(self.distances < np.inf, self._front.arrivals["source"][self._slots], np.int32(-1))

    def lines(self) -> tuple[Longs, Longs, Floats, Ints]:
        """Where the line to each target starts and stops, the points, and the face after each point."""
        offsets = offsets_of(line_sizes(self._front, self._slots))
        _check_part(int(offsets[-1]))
        points, faces = np.zeros((offsets[-1], 3)), np.zeros(offsets[-1], np.int32)
        stops = trace_lines(self._mesh, self._query, self._front, self._slots, offsets, points, faces)
        return offsets[:-1], stops, points, faces


class Solver:
    """Threads may share it: each borrows a front of its own."""

    def __init__(self, shape: Shape, fans: Fans) -> None:
        self.mesh = measured_mesh(shape.positions, shape.triangles, fans)
        self._idle: list[Front] = []

    @property
    def nbytes(self) -> int:
        fronts = sum(array.nbytes for front in tuple(self._idle) for array in front)
        return self.mesh.sides.nbytes + self.mesh.irregular.nbytes + fronts

    def _take_front(self, ports: Ports) -> Front:
        """Give it back to `_idle` when it is clear, and so never after an error."""
        slot_count = len(self.mesh.positions) + len(ports.points)
        try:
            front = self._idle.pop()
        except IndexError:
            return new_front(slot_count, len(self.mesh.sides))
        return front if len(front.distances) >= slot_count else new_front(slot_count, len(self.mesh.sides))

    def _slots(self, ends: Ints, ports: Ports) -> Ints:
        slots = np.where(ends < 0, len(self.mesh.positions) + ~ends, ends) if len(ports.points) else ends
        return np.array(slots, np.int32)

    def _places(self, ends: Ints, ports: Ports) -> Floats:
        places = self.mesh.positions.take(ends, axis=0, mode="clip")
        places[ends < 0] = ports.points[~ends[ends < 0]]
        return places

    def _goal(self, sources: Ints, targets: Ints, ports: Ports) -> Floats:
        if len(sources) > 1 or len(targets) >= len(self.mesh.positions):
            return _NO_GOAL
        places = self._places(np.concatenate([sources, targets]), ports)
        centre = (places[1:].min(axis=0) + places[1:].max(axis=0)) / 2
        gaps = np.linalg.norm(places - centre, axis=1)
        radius = gaps[1:].max()
        return np.append(centre, radius) if radius <= _WIDEST_GOAL * gaps[0] else _NO_GOAL

    @contextmanager
    def reach(
        self, sources: Ints, targets: Ints, ports: Ports, is_whole_job: bool = False
    ) -> Iterator[Reached]:
        """Propagate from the ends `sources` until the distance of each of at least one target is final.

        A propagation that is the whole job reports its progress, in nodes reached.
        """
        slots, front = self._slots(targets, ports), self._take_front(ports)
        awaited = np.unique(slots) if len(ports.points) else slots
        goal = self._goal(sources, targets, ports)
        query = Query(
            self._slots(sources, ports), awaited, np.inf, _ANY_COUNT, goal, ports.points, ports.triangles
        )
        while (status := propagate(self.mesh, query, front, _WORK_AT_ONCE)) != DONE:
            front = _resumed(front, status)
            if is_whole_job:
                report_progress(int(front.counts["touched"][0]), len(front.distances) + 1)
        if is_whole_job:
            report_progress(len(front.distances) + 1, len(front.distances) + 1)
        yield Reached(self, query, front, slots)
        clear(self.mesh, query, front)
        self._idle.append(front)

    def balls(self, sources: Ints, ports: Ports, radius: float, count: int, with_departures: bool) -> Balls:
        """Around each of at least one source, the nodes within `radius`, and at most `count` of them."""
        front, slots, parts, size = self._take_front(ports), self._slots(sources, ports), [], 0
        while len(slots):
            query = Query(
                slots, _NO_TARGETS, float(radius), int(count), _NO_GOAL, ports.points, ports.triangles
            )
            found = balls(self.mesh, query, front, _WORK_AT_ONCE, with_departures)
            status, part = found[0], found[1:]
            parts.append(part)
            slots, size = slots[len(part[0]) :], size + len(part[1])
            _check_part(size)
            front = _resumed(front, status)
        self._idle.append(front)
        sizes, nodes, distances, triangles, directions = map(np.concatenate, zip(*parts, strict=True))
        return Balls(sizes, nodes, distances, triangles, directions.reshape(-1, 3))


def _resumed(front: Front, status: int) -> Front:
    checkpoint()
    return with_more_room(front) if status == NEEDS_ROOM else front


def _check_part(size: int) -> None:
    """Refuse early a part of an answer that is too large by itself. The caller reports the total."""
    if size > item_limit():
        check_size(size)
