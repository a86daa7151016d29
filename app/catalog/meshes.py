"""The meshes that the service holds: records and definitions in the store, hot shapes in the process.

Every method blocks. The store alone says which meshes exist, so replicas share nothing else.
"""

import logging
import re
import threading
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from weakref import WeakValueDictionary

import orjson

from graphwalks import Engine, Surface
from graphwalks.kernels.arrays import Arrays
from graphwalks.results import Metric

from ..jobs import costs
from ..jobs.scheduler import current_job
from ..monitoring.metrics import Metrics
from ..problems import DamagedDataError, MeshNotFoundError, StoreFullError, StoreUnavailableError
from ..records import MeshList, MeshRecord
from .heartbeat import LEASE_SECONDS
from .hot import HotShape, HotShapes
from .stores import Store
from .stores.packing import pack, pack_bytes, unpack, unpack_bytes
from .table_cache import TableCache

_ID = re.compile("[0-9a-f]{32}")

log = logging.getLogger(__name__)


def _checked(mesh_id: str) -> str:
    """Ids become keys and file names, so nothing else reaches the store."""
    if not _ID.fullmatch(mesh_id):
        raise MeshNotFoundError(mesh_id)
    return mesh_id


class Catalog:
    def __init__(self, store: Store, engine: Engine, max_hot_bytes: int, metrics: Metrics) -> None:
        self._store = store
        self._engine = engine
        self._metrics = metrics
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._loading_guard = threading.Lock()
        self.hot = HotShapes(max_hot_bytes)
        metrics.hot_bytes.set_function(lambda: self.hot.nbytes)

    def _gone(self, mesh_id: str) -> MeshNotFoundError:
        self.hot.drop(mesh_id)
        return MeshNotFoundError(mesh_id)

    def record(self, mesh_id: str) -> MeshRecord:
        entry = self._store.entry(_checked(mesh_id))
        if entry is None:
            raise self._gone(mesh_id)
        fields = orjson.loads(unpack_bytes(f"record of mesh {mesh_id}", entry.record))
        if entry.progress:
            with suppress(DamagedDataError):
                fields |= orjson.loads(unpack_bytes("progress", entry.progress))
        return MeshRecord.model_validate(fields)

    def page(self, after: str, limit: int) -> MeshList:
        ids, total = self._store.ids(after, limit + 1)
        records = []
        for mesh_id in ids[:limit]:
            try:
                records.append(self.record(mesh_id))
            except (MeshNotFoundError, DamagedDataError) as error:
                log.warning("left out of the list: %s", error)
        return MeshList(meshes=records, total=total, next=ids[limit - 1] if len(ids) > limit else None)

    def _definition(self, mesh_id: str) -> Arrays:
        label = f"definition of mesh {mesh_id}"
        # A deletion, and perhaps another upload, may come between two pieces; damage is there both times.
        with suppress(DamagedDataError):
            if definition := unpack(label, self._store.definition(mesh_id)):
                return definition
        try:
            if definition := unpack(label, self._store.definition(mesh_id)):
                return definition
            raise DamagedDataError(f"the stored {label} is missing; upload the mesh again")
        except DamagedDataError:
            if self._store.contains(mesh_id):
                raise
            raise self._gone(mesh_id) from None

    def _intact_record(self, mesh_id: str) -> MeshRecord | None:
        """The record of a mesh that is held whole. A damaged one is removed, to make way for its upload."""
        try:
            record = self.record(mesh_id)
            self._definition(mesh_id)
        except MeshNotFoundError:
            return None
        except DamagedDataError as error:
            log.warning("replacing a damaged mesh: %s", error)
            self.delete(mesh_id)
            return None
        return record

    def add(self, surface: Surface, name: str | None, parent: str | None = None) -> tuple[HotShape, bool]:
        """Store a shape unless it is held already. Also returns whether it is new."""
        cache = TableCache(self._store, self._metrics, surface.id)
        # One upload of a shape at a time, so that the others find it stored and do not examine it again.
        with self._store.lock(surface.id, "upload", current_job().check):
            record, created = self._intact_record(surface.id), False
            if record is None:
                record, created = self._add_new(surface, cache, name, parent)
        surface.cache = cache
        shape = self.hot.adopt(HotShape(record, surface))
        shape.record = record
        return shape, created

    def _add_new(
        self, surface: Surface, cache: TableCache, name: str | None, parent: str | None
    ) -> tuple[MeshRecord, bool]:
        # The summary may need a table, such as a cloud's graph, which can only be stored after its mesh.
        mesh_id, tables = surface.id, dict[str, Arrays]()
        surface.cache = lambda table, build: tables.setdefault(table, build())
        now = datetime.now(UTC).replace(microsecond=0)
        record = MeshRecord(id=mesh_id, name=name, parent=parent, created_at=now, **asdict(surface.summary))
        current_job().check()
        created = self._store.add(
            mesh_id,
            pack_bytes(f"record of mesh {mesh_id}", record.model_dump_json().encode()),
            pack(f"definition of mesh {mesh_id}", surface.definition),
        )
        for table, arrays in tables.items():
            cache.keep(table, arrays)
        return record, created

    def open(self, mesh_id: str) -> HotShape:
        if not self._store.contains(_checked(mesh_id)):
            raise self._gone(mesh_id)
        shape = self.hot.get(mesh_id)
        self._metrics.shape_lookups.labels("hit" if shape else "miss").inc()
        return shape or self._load(mesh_id)

    def _load(self, mesh_id: str) -> HotShape:
        with self._loading_guard:
            lock = self._loading.setdefault(mesh_id, threading.Lock())
        with lock:
            if shape := self.hot.get(mesh_id):
                return shape
            record = self.record(mesh_id)
            cache = TableCache(self._store, self._metrics, mesh_id)
            surface = Surface.from_definition(self._definition(mesh_id), engine=self._engine, cache=cache)
            return self.hot.adopt(HotShape(record, surface))

    def prepare(self, shape: HotShape, metric: Metric) -> None:
        if metric not in shape.prepared:
            self.hot.weigh(shape, costs.prepared_bytes(shape.record.vertex_count))
            try:
                shape.surface.prepare(metric)
                shape.prepared.add(metric)
            finally:
                self.hot.weigh(shape)

    def note(self, mesh_id: str, fields: dict[str, object] | None, seconds: float = LEASE_SECONDS) -> None:
        """Lay `fields` over a mesh's record for some time, on every replica, or take them off."""
        progress = pack_bytes("progress", orjson.dumps(fields)) if fields else None
        with suppress(StoreFullError, StoreUnavailableError):
            self._store.set_progress(mesh_id, progress, seconds)

    def delete(self, mesh_id: str) -> bool:
        removed = self._store.delete(_checked(mesh_id))
        self.hot.drop(mesh_id)
        return removed
