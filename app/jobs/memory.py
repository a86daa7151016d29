"""Keeps the whole process within `max_memory_bytes`.

What the idle process does not need is the room. Hot shapes, request bodies and claims share it. A job claims
its estimated memory before its work starts, and keeps as much as its answer holds until that is sent. A claim
that does not fit waits for others to end. One with none to wait for is granted, so some job can always run.
Where an estimate was far too low, as for a mesh of slivers, the work is stopped once the limit is passed.
"""

import logging
import threading
import time
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import psutil

from graphwalks.errors import LimitExceededError

from ..problems import QueueFullError
from . import allocator
from .job import Job, Queue

POLL_SECONDS = 0.02
_LEAST_ROOM_BYTES = 64 << 20
_RESERVE_SHARE = 1 / 16
"""Of the room. It is kept for small jobs, which therefore never wait for a large one's memory."""
_BODIES_SHARE = 1 / 4
_RECENT_SECONDS = 10
"""A job rather waits for other jobs than drops a shape that was used this lately."""
_GARBAGE_BYTES = 16 << 20
_OVERDRAFT = 1.05
_TAKEN = "the server's memory is taken by other requests; try again shortly"

log = logging.getLogger(__name__)


class Shapes(Protocol):
    """The shapes in memory."""

    nbytes: int

    def size_of(self, mesh_id: str | None) -> int: ...

    def settle(self) -> None: ...

    def shrink(self, nbytes: float, keep: str | None, idle_seconds: float) -> int: ...


@dataclass
class _Claim:
    queue: Queue
    nbytes: int = 0
    is_blocked: bool = False

    @property
    def is_small(self) -> bool:
        return not self.queue.spared_memory


class Memory:
    """Every method is thread-safe."""

    def __init__(self, limit: int, shapes: Shapes) -> None:
        self._limit, self._shapes = limit, shapes
        self._process = psutil.Process()
        self._lock = threading.Lock()
        self._claims: dict[Job, _Claim] = {}
        self._bodies: dict[Job, int] = {}
        self._has_warned = False
        self._idle_bytes = self._lowest_bytes = self._resident()

    def _resident(self) -> int:
        return self._process.memory_info().rss

    @property
    def room(self) -> int:
        """A limit that the idle process has all but used up leaves a little, so that small work goes on."""
        return max(self._limit - self._idle_bytes, min(self._limit, _LEAST_ROOM_BYTES))

    @property
    def claimed(self) -> int:
        with self._lock:
            return sum(claim.nbytes for claim in self._claims.values()) + sum(self._bodies.values())

    def most_for(self, job: Job) -> int:
        """What a job can claim if it runs alone."""
        return int(self.room * (1 - _RESERVE_SHARE)) - self._shapes.size_of(job.mesh_id)

    def _refuse_past(self, most: float, nbytes: float, what: str) -> None:
        if nbytes > most:
            raise LimitExceededError(
                f"{what} needs about {nbytes:,.0f} bytes of memory, and the server can spare "
                f"{max(most, 0):,.0f}; ask for less, or raise GRAPHWALKS_MAX_MEMORY_BYTES"
            )

    def check(self, job: Job, nbytes: float) -> None:
        """Refuse a claim that could never be met."""
        self._refuse_past(self.most_for(job), nbytes, "this request")

    def hold_body(self, job: Job, nbytes: int) -> None:
        """Count what a request has brought with it. That cannot wait, so it is refused if it does not fit."""
        most = self.room * _BODIES_SHARE
        self._refuse_past(most, nbytes, "this request's body")
        with self._lock:
            if sum(self._bodies.values()) - self._bodies.get(job, 0) + nbytes > most:
                raise QueueFullError("too many large requests are coming in; try again shortly")
            self._bodies[job] = nbytes

    def try_claim(self, job: Job, queue: Queue, nbytes: float) -> bool:
        """Raise a job's claim to `nbytes`, dropping shapes if need be. False means that it has to wait."""
        with self._lock:
            claim = self._claims.get(job) or _Claim(queue)
            others = [other for other in self._claims.values() if other is not claim]
            room = self.room
            excess = nbytes + sum(other.nbytes for other in others) - room
            excess += self._shapes.nbytes + sum(self._bodies.values())
            if not claim.is_small:
                reserve_left = room * _RESERVE_SHARE - sum(other.nbytes for other in others if other.is_small)
                if reserve_left > 0:
                    excess, others = excess + reserve_left, [other for other in others if not other.is_small]
            excess += room * queue.spared_memory if others else 0
            if excess > 0:
                excess -= self._shapes.shrink(excess, job.mesh_id, _RECENT_SECONDS if others else 0)
            if others and (excess > 0 or not (claim.is_small or self._is_free(nbytes - claim.nbytes))):
                if claim.nbytes and all(other.is_blocked for other in others):
                    raise QueueFullError(_TAKEN)
                claim.is_blocked = True
                return False
            claim.nbytes, claim.is_blocked = int(nbytes), False
            self._claims[job] = claim
            return True

    def _is_free(self, nbytes: float) -> bool:
        """Estimates can be too low, so the system's own count has a say too."""
        return self._resident() + nbytes <= self._idle_bytes + self.room

    def grow(self, job: Job, nbytes: float) -> None:
        """On a job's thread, once it knows its size: wait until its claim is at least `nbytes`."""
        claim = self._claims[job]
        if nbytes > claim.nbytes:
            self.check(job, nbytes)
            while not self.try_claim(job, claim.queue, nbytes):
                job.check()
                time.sleep(POLL_SECONDS)

    def shrink(self, job: Job, nbytes: float) -> None:
        with self._lock:
            if not nbytes:
                self._claims.pop(job, None)
            elif claim := self._claims.get(job):
                claim.nbytes = int(min(claim.nbytes, nbytes))

    def release(self, job: Job) -> None:
        with self._lock:
            self._claims.pop(job, None)
            self._bodies.pop(job, None)

    def tidy(self) -> None:
        """Weigh the shapes, return what is free to the system, and learn what the idle process needs."""
        self._shapes.settle()
        was_idle = not (self._claims or self._bodies)
        spare = self._resident() - self._shapes.nbytes
        if spare > self._lowest_bytes + _GARBAGE_BYTES:
            allocator.trim()
            spare = self._lowest_bytes = self._resident() - self._shapes.nbytes
        self._lowest_bytes = min(self._lowest_bytes, spare)
        if was_idle and not (self._claims or self._bodies):
            self._idle_bytes = spare
            if spare + self.room > self._limit and not self._has_warned:
                self._has_warned = True
                log.warning(
                    "the idle process takes %d bytes, too many to keep GRAPHWALKS_MAX_MEMORY_BYTES", spare
                )
        ceiling = max(self._limit * _OVERDRAFT, self._idle_bytes + 2 * _LEAST_ROOM_BYTES)
        if (excess := self._resident() - ceiling) > 0:
            self._shapes.shrink(excess, None, 0)
            allocator.trim()
            if self._resident() > ceiling:
                self._stop_largest()

    def _stop_largest(self) -> None:
        with self._lock:
            running = {job: claim for job, claim in self._claims.items() if job.running}
        if not running or any(job.refusal for job in running):
            return
        largest = max(running, key=lambda job: running[job].nbytes)
        if any(not claim.is_small for job, claim in running.items() if job is not largest):
            largest.refusal = partial(QueueFullError, _TAKEN)
        else:
            largest.refusal = partial(
                LimitExceededError,
                "this request took more memory than the server has; "
                "ask for less, or raise GRAPHWALKS_MAX_MEMORY_BYTES",
            )
