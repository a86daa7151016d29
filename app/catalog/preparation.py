"""Builds a stored shape's tables, and shows the progress in its record."""

import asyncio
import logging
from typing import Any

from ..jobs import costs
from ..jobs.scheduler import Job, Scheduler
from ..problems import INTERNAL, AbandonedError, classify
from .hot import HotShape
from .meshes import Catalog

_REPORT_SECONDS = 0.25
_FAILURE_SECONDS = 600

log = logging.getLogger(__name__)


def progress_of(job: Job) -> dict[str, Any]:
    return {"status": "preparing", "stage": job.stage, "progress": job.progress}


class Preparations:
    """Prepares shapes whose clients do not wait. One that is cut off is finished by its first query."""

    def __init__(self, catalog: Catalog, scheduler: Scheduler) -> None:
        self._catalog = catalog
        self._scheduler = scheduler
        self._running: dict[asyncio.Task[None], Job] = {}

    async def start(self, request_job: Job, shape: HotShape) -> Job:
        """Carry on after a request has ended, in its place in the queue."""
        job = Job(request_job.seconds)
        await asyncio.to_thread(self._catalog.note, shape.record.id, progress_of(job))
        job.move_to(request_job.lane)
        task = asyncio.create_task(self._prepare(job, shape))
        self._running[task] = job
        task.add_done_callback(self._running.pop)
        return job

    async def _prepare(self, job: Job, shape: HotShape) -> None:
        mesh, failure = shape.record, None
        work = costs.preparing(mesh.vertex_count)
        try:
            future = asyncio.wrap_future(
                self._scheduler.start(job, work, lambda: self._catalog.prepare(shape, mesh.metrics[0]))
            )
            while not (await asyncio.wait([future], timeout=_REPORT_SECONDS))[0]:
                await asyncio.to_thread(self._catalog.note, mesh.id, progress_of(job))
            future.result()
        except AbandonedError:
            pass
        except Exception as error:
            log.warning("preparing mesh %s failed: %s", mesh.id, error, exc_info=classify(error) == INTERNAL)
            failure = {"status": "failed", "progress": 0.0, "error": classify(error)[2]}
        finally:
            job.end()
        await asyncio.to_thread(self._catalog.note, mesh.id, failure, _FAILURE_SECONDS)

    async def abandon(self) -> None:
        for job in self._running.values():
            job.end()
        await asyncio.gather(*self._running)
