"""Admits requests to a bounded queue and runs their work on threads.

Work goes to one of three lanes by its size. Each lane has its own threads and its own places in the
queue, so that large requests can neither hold up small ones nor crowd them out.
"""

import asyncio
import contextvars
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from graphwalks.work import supervised

from ..monitoring.metrics import Metrics
from ..problems import AbandonedError, DeadlineExceededError, QueueFullError
from ..settings import Limits

Result = TypeVar("Result")

_WATCH_SECONDS = 0.05


@dataclass
class Lane:
    name: str
    max_work: float
    """In vertices visited."""
    places: int
    threads: int
    admitted: int = 0
    executor: ThreadPoolExecutor = field(init=False)

    def __post_init__(self) -> None:
        self.executor = ThreadPoolExecutor(self.threads, f"{self.name}-lane")


@dataclass
class Job:
    """One request's place in the queue, and what its threads need in order to know when to stop."""

    seconds: float
    started: float = field(default_factory=time.monotonic)
    lane: Lane | None = None
    ended: bool = False
    stage: str = "queued"
    progress: float = 0.0

    def check(self) -> None:
        if self.ended:
            raise AbandonedError("nobody waits for this work any more")
        if time.monotonic() - self.started > self.seconds:
            raise DeadlineExceededError(
                f"the request passed its deadline of {self.seconds:g} s; "
                "split it, or raise GRAPHWALKS_DEADLINE_SECONDS"
            )

    def report(self, done: float, total: float) -> None:
        self.progress = min(done / total, 1.0) if total else 0.0

    def move_to(self, lane: Lane | None) -> None:
        """Like all that counts places, this runs on the event loop."""
        if self.lane:
            self.lane.admitted -= 1
        if lane:
            lane.admitted += 1
        self.lane = lane

    def end(self) -> None:
        self.ended = True
        self.move_to(None)


_current_job: contextvars.ContextVar[Job] = contextvars.ContextVar("job")


def current_job() -> Job:
    """The job that this thread works on; outside the scheduler, one that never ends."""
    return _current_job.get(None) or Job(float("inf"))


class Scheduler:
    def __init__(self, limits: Limits, small_threads: int, metrics: Metrics) -> None:
        self._limits = limits
        self._running = metrics.running
        self._lanes = [
            Lane("small", 1e6, limits.max_queue, small_threads),
            Lane("medium", 5e7, max(limits.max_queue // 4, 1), 4),
            Lane("large", float("inf"), max(limits.max_queue // 16, 1), 2),
        ]
        for lane in self._lanes:
            metrics.admitted.labels(lane.name).set_function(partial(getattr, lane, "admitted"))

    def _lane_for(self, work: float) -> Lane:
        return next(lane for lane in self._lanes if work <= lane.max_work)

    def admit(self, job: Job, work: float) -> None:
        """Give a job a place among those of its size, which it keeps until its answer is sent."""
        lane = self._lane_for(work)
        if lane is not job.lane and lane.admitted >= lane.places:
            raise QueueFullError(f"the queue for {lane.name} requests is full; try again shortly")
        job.move_to(lane)

    def start(self, job: Job, work: float, function: Callable[[], Result]) -> Future[Result]:
        def supervise() -> Result:
            _current_job.set(job)
            job.check()
            with (
                self._running.track_inprogress(),
                supervised(job.check, max_items=self._limits.max_answer_items, progress=job.report),
            ):
                return function()

        return self._lane_for(work).executor.submit(contextvars.copy_context().run, supervise)

    async def run(
        self, job: Job, work: float, function: Callable[[], Result], has_left: Callable[[], Awaitable[bool]]
    ) -> Result:
        """Wait for `function`, but not past the job's deadline or its client's leaving."""
        future = asyncio.wrap_future(self.start(job, work, function))
        try:
            while not (await asyncio.wait([future], timeout=_WATCH_SECONDS))[0]:
                if await has_left():
                    raise AbandonedError("the client left")
                job.check()
            return future.result()
        finally:
            future.cancel()
            # An error's traceback holds this frame; the cycle would keep a shape's arrays in memory.
            del future

    def close(self) -> None:
        for lane in self._lanes:
            lane.executor.shutdown(cancel_futures=True)
