"""Walks from the device, handed chunk by chunk to the threads that finish them."""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np

from ..geometry.ports import Ports
from ..geometry.routes import Routes
from ..geometry.scratch import Scratch
from ..geometry.search import Effort, finish_routes
from ..geometry.space import Space
from ..kernels.arrays import Flags, Floats, Ints

PAIRS_PER_LAUNCH = 2**15


class Proposal(NamedTuple):
    routes: Routes
    bounds: Floats
    """Lower bounds on the pairs' distances."""
    unfinished: Flags

    def at(self, start: int, stop: int) -> "Proposal":
        offsets, nodes, lengths = self.routes
        routes = Routes(
            offsets[start : stop + 1] - offsets[start],
            nodes[offsets[start] : offsets[stop]],
            lengths[start:stop],
        )
        return Proposal(routes, self.bounds[start:stop], self.unfinished[start:stop])

    def finish(
        self, space: Space, ports: Ports, pairs: Ints, proposed: Routes, effort: Effort, scratch: Scratch
    ) -> tuple[Routes, Floats, Flags]:
        """As `finish_routes`, with no search for the routes that the device's bounds prove."""
        proven = (self.bounds > 0) & (proposed.lengths <= self.bounds * (1 + effort.tolerance))
        lengths = proposed.lengths[proven]
        # A route of no length is left as it is.
        masked = proposed._replace(lengths=np.where(proven, 0.0, proposed.lengths))
        routes, excess, searched = finish_routes(space, ports, pairs, masked, effort, scratch)
        routes.lengths[proven] = lengths
        excess[proven] = np.clip(lengths / self.bounds[proven] - 1, 0, effort.tolerance)
        return routes, excess, searched


class _Launch:
    """Made by the first thread that needs it."""

    def __init__(self, pairs: Ints, propose: Callable[[Ints], Proposal | None]) -> None:
        self._pairs, self._propose, self._lock = pairs, propose, Lock()
        self._made: list[Proposal | None] = []

    def result(self) -> Proposal | None:
        with self._lock:
            if not self._made:
                self._made.append(self._propose(self._pairs))
        return self._made[0]


class Proposals:
    """The walks of one request. The device works on the next launch while threads finish the last."""

    def __init__(self, pairs: Ints, chunks: list[slice], propose: Callable[[Ints], Proposal | None]) -> None:
        self.chunks, size = chunks, PAIRS_PER_LAUNCH // chunks[0].stop * chunks[0].stop
        launches = [_Launch(pairs[start : start + size], propose) for start in range(0, len(pairs), size)]
        self._waiting = {rows.start: (launches[rows.start // size], rows.start % size) for rows in chunks}
        launches[0].result()  # in the caller's thread, where any number of requests can wait and merge

    def take(self, rows: slice) -> Proposal | None:
        """One of the chunks, once. `None` leaves it to the CPU."""
        launch, start = self._waiting.pop(rows.start)
        whole = launch.result()
        part = whole.at(start, start + rows.stop - rows.start) if whole else None
        return None if part is None or part.unfinished.any() else part
