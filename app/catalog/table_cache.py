"""Keeps the tables that a `Surface` derives in the store, so that each is built once among all replicas."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from graphwalks.kernels.arrays import Arrays

from ..jobs.job import current_job
from ..monitoring.metrics import Metrics
from ..problems import DamagedDataError, StoreFullError, StoreUnavailableError
from .stores import Store
from .stores.base import kind_of
from .stores.packing import pack, unpack

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableCache:
    """The `cache` of one mesh's `Surface`."""

    store: Store
    metrics: Metrics
    mesh_id: str

    def _label(self, name: str) -> str:
        return f"table {name} of mesh {self.mesh_id}"

    def keep(self, name: str, table: Arrays) -> None:
        """Store a table that was just built, if there is room."""
        self.metrics.table_lookups.labels("miss").inc()
        try:
            self.store.put_table(self.mesh_id, name, pack(self._label(name), table))
        except (StoreFullError, StoreUnavailableError) as error:
            log.warning("the %s stays in this process only: %s", self._label(name), error)

    def __call__(self, name: str, build: Callable[[], Arrays]) -> Arrays:
        job, label = current_job(), self._label(name)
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
            outer_stage, job.stage, job.progress = job.stage, kind_of(name), 0.0
            table = build()
            self.keep(name, table)
            job.stage = outer_stage
            return table
