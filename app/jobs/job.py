"""One request's work, as the scheduler and its threads see it."""

import asyncio
import contextvars
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from ..problems import AbandonedError, DeadlineExceededError


def _lower_priority(niceness: int) -> None:
    """On Linux each thread has a priority of its own, which the threads that it starts inherit."""
    if niceness and sys.platform == "linux":
        with suppress(OSError):
            thread = threading.get_native_id()
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + niceness)


@dataclass(eq=False)
class Queue:
    """The places and the threads for jobs of one size."""

    name: str
    max_work: float
    """In vertices visited."""
    places: int
    threads: int
    niceness: int = 0
    spared_memory: float = 0
    """The share of all memory that its jobs leave to smaller ones, unless they run alone."""
    admitted: int = 0

    def __post_init__(self) -> None:
        self.free_threads = asyncio.Semaphore(self.threads)
        self.executor = ThreadPoolExecutor(
            self.threads, f"{self.name}-queue", _lower_priority, (self.niceness,)
        )


@dataclass(eq=False)
class Job:
    """A request's place in a queue, and what its threads need in order to know when to stop."""

    seconds: float
    started: float = field(default_factory=time.monotonic)
    queue: Queue | None = None
    mesh_id: str | None = None
    running: bool = False
    ended: bool = False
    refusal: Callable[[], Exception] | None = None
    """Set by another thread, to stop the work with this error."""
    stage: str = "queued"
    progress: float = 0.0

    def check(self) -> None:
        """On the job's thread, which has to clean up after a refusal before its client hears of it."""
        if self.refusal:
            raise self.refusal()
        self.check_wanted()

    def check_wanted(self) -> None:
        if self.ended:
            raise AbandonedError("nobody waits for this work any more")
        if time.monotonic() - self.started > self.seconds:
            raise DeadlineExceededError(
                f"the request passed its deadline of {self.seconds:g} s; "
                "split it, or raise GRAPHWALKS_DEADLINE_SECONDS"
            )

    def report(self, done: float, total: float) -> None:
        self.progress = min(done / total, 1.0) if total else 0.0

    def move_to(self, queue: Queue | None) -> None:
        """Like all that counts places, this runs on the event loop."""
        if self.queue:
            self.queue.admitted -= 1
        if queue:
            queue.admitted += 1
        self.queue = queue


job_of_thread: contextvars.ContextVar[Job] = contextvars.ContextVar("job")


def current_job() -> Job:
    """The job that this thread works on; outside the scheduler, one that never ends."""
    return job_of_thread.get(None) or Job(float("inf"))
