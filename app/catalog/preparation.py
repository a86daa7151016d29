"""Builds a stored shape's tables, and shows the progress in its record."""

import asyncio
import logging
from functools import partial
from typing import Any

from ..jobs.job import Job
from ..jobs.scheduler import Scheduler
from ..problems import INTERNAL, AbandonedError, classify
from ..records import MeshRecord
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

    async def start(self, request_job: Job, mesh: MeshRecord) -> Job:
        """Carry on after a request has ended, in its place in the queue."""
        job = Job(request_job.seconds, mesh_id=mesh.id)
        await asyncio.to_thread(self._catalog.note, mesh.id, progress_of(job))
        job.move_to(request_job.queue)
        task = asyncio.create_task(self._prepare(job, mesh))
        self._running[task] = job
        task.add_done_callback(self._running.pop)
        return job

    async def _prepare(self, job: Job, mesh: MeshRecord) -> None:
        failure = None
        prepare = partial(self._catalog.prepare_default, mesh)
        price = partial(self._catalog.set_up_cost, mesh, mesh.metrics[:1])
        try:
            work = asyncio.ensure_future(self._scheduler.run(job, prepare, price))
            while not (await asyncio.wait([work], timeout=_REPORT_SECONDS))[0]:
                await asyncio.to_thread(self._catalog.note, mesh.id, progress_of(job))
            work.result()
        except AbandonedError:
            pass
        except Exception as error:
            log.warning("preparing mesh %s failed: %s", mesh.id, error, exc_info=classify(error) == INTERNAL)
            failure = {"status": "failed", "progress": 0.0, "error": classify(error)[2]}
        finally:
            self._scheduler.end(job)
        await asyncio.to_thread(self._catalog.note, mesh.id, failure, _FAILURE_SECONDS)

    async def abandon(self) -> None:
        for job in self._running.values():
            self._scheduler.end(job)
        await asyncio.gather(*self._running)
