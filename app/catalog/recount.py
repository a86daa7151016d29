"""Brings the records that an earlier release wrote up to date, one at a time and behind other work."""

import asyncio
import logging
import math
from functools import partial

from ..jobs import costs
from ..jobs.job import Job
from ..jobs.scheduler import Scheduler
from ..problems import (
    INTERNAL,
    AbandonedError,
    QueueFullError,
    StoreFullError,
    StoreUnavailableError,
    classify,
)
from ..records import MeshList, MeshRecord
from .meshes import Catalog

_BUSY_SECONDS = 1

log = logging.getLogger(__name__)


class Recounts:
    """A list never waits for a recount. It hands its outdated records here, and shows them as they are."""

    def __init__(self, catalog: Catalog, scheduler: Scheduler) -> None:
        self._catalog, self._scheduler = catalog, scheduler
        self._waiting: dict[str, MeshRecord] = {}
        self._failed: set[str] = set()
        self._job: Job | None = None
        self._task: asyncio.Task[None] | None = None

    def take(self, page: MeshList) -> None:
        self._waiting |= {
            mesh.id: mesh for mesh in page.meshes if mesh.is_outdated and mesh.id not in self._failed
        }
        if self._waiting and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while self._waiting:
            mesh = self._waiting[next(iter(self._waiting))]
            self._job = job = Job(math.inf)
            try:
                self._scheduler.admit(job, math.inf)
                price = partial(costs.storing, mesh.vertex_count, mesh.face_count)
                await self._scheduler.run(job, partial(self._catalog.recount, mesh.id), price)
            except QueueFullError:
                await asyncio.sleep(_BUSY_SECONDS)
                continue
            except AbandonedError:
                return
            except Exception as error:
                log.warning(
                    "mesh %s keeps its counts: %s", mesh.id, error, exc_info=classify(error) == INTERNAL
                )
                if not isinstance(error, StoreUnavailableError | StoreFullError):
                    self._failed.add(mesh.id)
            finally:
                self._scheduler.end(job)
            self._waiting.pop(mesh.id, None)

    async def abandon(self) -> None:
        self._waiting.clear()
        if self._task and self._job:
            self._scheduler.end(self._job)
            await self._task
