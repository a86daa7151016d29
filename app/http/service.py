"""What the routes share."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from graphwalks import Engine

from ..catalog.meshes import Catalog
from ..catalog.preparation import Preparations
from ..catalog.recount import Recounts
from ..catalog.stores import open_store
from ..jobs import allocator
from ..jobs.memory import Memory
from ..jobs.scheduler import Scheduler
from ..monitoring.metrics import Metrics
from ..settings import Settings

_TIDY_SECONDS = 0.25

log = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = Metrics()
        self.store = open_store(settings)
        self.engine = Engine(settings.device, settings.threads, settings.weights, settings.device_memory)
        self.on_gpu = self.engine.device != "cpu"
        self.catalog = Catalog(self.store, self.engine, settings.max_hot_bytes, self.metrics)
        self.memory = Memory(settings.max_memory_bytes, self.catalog.hot)
        self.metrics.claimed_bytes.set_function(lambda: self.memory.claimed)
        self.scheduler = Scheduler(settings, self.memory, self.engine.threads, self.on_gpu, self.metrics)
        self.preparations = Preparations(self.catalog, self.scheduler)
        self.recounts = Recounts(self.catalog, self.scheduler)
        self.warm = False

    async def _keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(_TIDY_SECONDS)
            try:
                await asyncio.to_thread(self.memory.tidy)
            except Exception:
                log.exception("measuring the memory failed")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        allocator.return_large_blocks_at_once()
        tidying = asyncio.create_task(self._keep_tidy())
        yield
        tidying.cancel()
        await self.recounts.abandon()
        await self.preparations.abandon()
        self.scheduler.close()
        self.store.close()
