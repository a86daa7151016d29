"""Keeps the tables that a `Surface` derives in the store, so that each is built once among all replicas."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from graphwalks.app.metrics import Metrics
from graphwalks.app.problems import DamagedDataError, StoreFullError, StoreUnavailableError
from graphwalks.app.scheduler import current_job
from graphwalks.app.stores import Store
from graphwalks.app.stores.packing import pack, unpack
from graphwalks.arrays import Arrays

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableCache:
    """The `cache` of one mesh's `Surface`."""

    store: Store
    metrics: Metrics
    mesh_id: str

    def __call__(self, name: str, build: Callable[[], Arrays]) -> Arrays:
        job, label = current_job(), f"table {name} of mesh {self.mesh_id}"
        with self.store.lock(self.mesh_id, name, job.check):
            try:
                table = unpack(label, self.store.table(self.mesh_id, name))
            except DamagedDataError:
                log.warning("rebuilding the damaged %s", label)
                self.metrics.table_lookups.labels("damaged").inc()
                table = None
            if table is not None:
                self.metrics.table_lookups.labels("hit").inc()
                return table
            outer_stage, job.stage, job.progress = job.stage, name, 0.0
            table = build()
            self.metrics.table_lookups.labels("miss").inc()
            try:
                self.store.put_table(self.mesh_id, name, pack(label, table))
            except (StoreFullError, StoreUnavailableError) as error:
                log.warning("the %s stays in this process only: %s", label, error)
            job.stage = outer_stage
            return table
