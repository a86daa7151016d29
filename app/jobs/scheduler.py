"""Admits requests to bounded queues, and runs their work on threads once there is memory for it.

Work goes to one of three queues by its size. Each has its own places, its own threads and its own pool for
chunks, so that large requests can neither hold up small ones nor crowd them out.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from graphwalks.work import supervised

from ..monitoring.metrics import Metrics
from ..problems import AbandonedError, QueueFullError
from ..settings import Limits
from .costs import SMALL_WORK, Cost
from .job import Job, Queue, current_job, job_of_thread
from .memory import POLL_SECONDS, Memory

__all__ = ["Job", "Scheduler", "current_job"]

Result = TypeVar("Result")
HasLeft = Callable[[], Awaitable[bool]] | None

_MEDIUM_WORK = 5e7
_WATCH_SECONDS = 0.05
_NICENESS = 5
"""Gives a small job's thread three times a larger one's share of a busy core."""
# A GPU merges the requests that wait for it at the same time, so it gains from many more threads.
_SMALL_THREADS_ON_GPU = 64


async def _check(job: Job, has_left: HasLeft) -> None:
    if has_left and await has_left():
        raise AbandonedError("the client left")
    job.check_wanted()


async def _watch(future: asyncio.Future[Any], job: Job, has_left: HasLeft) -> None:
    """Wait for `future`, but not past the job's deadline or its client's leaving."""
    while not (await asyncio.wait([future], timeout=_WATCH_SECONDS))[0]:
        await _check(job, has_left)


class Scheduler:
    def __init__(self, limits: Limits, memory: Memory, threads: int, on_gpu: bool, metrics: Metrics) -> None:
        self._limits, self._memory, self._threads = limits, memory, threads
        self._running = metrics.running
        places = limits.max_queue
        self._queues = [
            Queue("small", SMALL_WORK, places, _SMALL_THREADS_ON_GPU if on_gpu else threads + 2),
            Queue("medium", _MEDIUM_WORK, max(places // 4, 1), 4, _NICENESS, spared_memory=1 / 16),
            Queue("large", float("inf"), max(places // 16, 1), 2, _NICENESS, spared_memory=1 / 4),
        ]
        for queue in self._queues:
            metrics.admitted.labels(queue.name).set_function(partial(getattr, queue, "admitted"))

    def _queue_for(self, work: float) -> Queue:
        return next(queue for queue in self._queues if work <= queue.max_work)

    def admit(self, job: Job, work: float) -> None:
        """Give a job a place among those of its size, which it keeps until its answer is sent."""
        queue = self._queue_for(work)
        if queue is not job.queue and queue.admitted >= queue.places:
            raise QueueFullError(f"the queue for {queue.name} requests is full; try again shortly")
        job.move_to(queue)

    def end(self, job: Job) -> None:
        """Free a job's place. Its memory is free once its thread has stopped."""
        job.ended = True
        job.move_to(None)
        if not job.running:
            self._memory.release(job)

    async def run(
        self, job: Job, function: Callable[[], Result], price: Callable[[], Cost], has_left: HasLeft = None
    ) -> Result:
        """Call `function` on a thread. `price` is asked anew while the job waits, as tables come and go."""
        cost = price()
        self._memory.shrink(job, 0)
        self._memory.check(job, cost.bytes_on(1))
        queue = self._queue_for(cost.work)
        if job.queue and job.queue.max_work > queue.max_work:
            queue = job.queue
        await self._take_thread(job, queue, has_left)
        try:
            while True:
                cost = price()
                threads = cost.threads_within(self._memory.most_for(job) / 2, self._threads)
                if self._memory.try_claim(job, queue, cost.bytes_on(threads)):
                    break
                await asyncio.sleep(POLL_SECONDS)
                await _check(job, has_left)
            work = partial(self._supervise, job, queue, cost, threads, function)
            future = asyncio.wrap_future(queue.executor.submit(contextvars.copy_context().run, work))
        except BaseException:
            queue.free_threads.release()
            raise
        job.running = True
        future.add_done_callback(partial(self._finish, job, queue))
        try:
            await _watch(future, job, has_left)
            return future.result()
        finally:
            # An error's traceback holds this frame; the cycle would keep a shape's arrays in memory.
            del future

    async def _take_thread(self, job: Job, queue: Queue, has_left: HasLeft) -> None:
        if not queue.free_threads.locked():
            await queue.free_threads.acquire()
            return
        turn = asyncio.ensure_future(queue.free_threads.acquire())
        try:
            await _watch(turn, job, has_left)
        except BaseException:
            if not turn.cancel():
                queue.free_threads.release()
            raise

    def _supervise(
        self, job: Job, queue: Queue, cost: Cost, threads: int, function: Callable[[], Result]
    ) -> Result:
        def on_size(items: int) -> None:
            self._memory.grow(job, items * cost.per_item + threads * cost.per_thread)

        job_of_thread.set(job)
        job.check()
        supervision = supervised(
            job.check,
            self._limits.max_answer_items,
            job.report,
            on_size=on_size,
            on_bytes=partial(self._memory.grow, job),
            pool=queue.name,
            max_threads=threads,
        )
        with self._running.track_inprogress(), supervision:
            return function()

    def _finish(self, job: Job, queue: Queue, future: asyncio.Future[Any]) -> None:
        job.running, job.refusal = False, None
        queue.free_threads.release()
        if not future.cancelled():
            future.exception()  # Otherwise asyncio would log an abandoned job's error as overlooked.
        if job.ended:
            self._memory.release(job)

    def close(self) -> None:
        for queue in self._queues:
            queue.executor.shutdown(cancel_futures=True)
