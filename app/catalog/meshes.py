"""The meshes that the service holds: records and definitions in the store, hot shapes in the process.

Every method blocks. The store alone says which meshes exist, so replicas share nothing else.
"""

import heapq
import logging
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from weakref import WeakValueDictionary

import orjson

from graphwalks import Engine, Surface
from graphwalks.errors import InvalidGeometryError
from graphwalks.kernels.arrays import Arrays
from graphwalks.results import Method, Metric

from ..jobs import costs
from ..jobs.costs import Cost
from ..jobs.job import current_job
from ..monitoring.metrics import Metrics
from ..problems import DamagedDataError, MeshNotFoundError, StoreFullError, StoreUnavailableError
from ..records import REVISION, MeshList, MeshRecord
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


def table_groups(metric: Metric, method: Method) -> dict[str, Method]:
    """The names of the groups of tables that a query needs, each with the method to prepare for it."""
    if method == "exact":
        return {"exact": method}
    return {metric: "auto", f"{metric}-estimate": method} if method == "estimate" else {metric: "auto"}


def _counted(surface: Surface, **origin: object) -> MeshRecord:
    found = asdict(surface.summary) | {"has_costs": "cost" in surface.definition}
    found["terrain"] = "terrain" in surface.definition
    return MeshRecord.model_validate(origin | found | {"revision": REVISION})


def _packed(record: MeshRecord) -> bytes:
    fields = record.model_dump(mode="json") | {"revision": record.revision}
    return pack_bytes(f"record of mesh {record.id}", orjson.dumps(fields))


class Catalog:
    def __init__(self, store: Store, engine: Engine, max_hot_bytes: int, metrics: Metrics) -> None:
        self._store = store
        self._engine = engine
        self._metrics = metrics
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._loading_guard = threading.Lock()
        self.hot = HotShapes(max_hot_bytes)
        metrics.hot_bytes.set_function(self._hot_bytes)

    def _hot_bytes(self) -> int:
        self.hot.settle()
        return self.hot.nbytes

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

    def _records(self, ids: Iterable[str]) -> list[MeshRecord]:
        records = []
        for mesh_id in ids:
            try:
                records.append(self.record(mesh_id))
            except (MeshNotFoundError, DamagedDataError) as error:
                log.warning("left out of the list: %s", error)
        return records

    def page(self, after: str, limit: int) -> MeshList:
        ids, total = self._store.ids(after, limit + 1)
        last = ids[limit - 1] if len(ids) > limit else None
        return MeshList(meshes=self._records(ids[:limit]), total=total, next=last)

    def newest(self, after: str, limit: int) -> MeshList:
        """A mesh's place in this order is its time in 16 hex digits, then its id."""
        times = self._store.times()
        for record in self._records([mesh_id for mesh_id, time in times.items() if time is None]):
            times[record.id] = self._index(record)
        places = (f"{time:016x}{mesh_id}" for mesh_id, time in times.items() if time is not None)
        page = heapq.nlargest(limit + 1, (place for place in places if not after or place < after))
        records = self._records(place[16:] for place in page[:limit])
        return MeshList(meshes=records, total=len(times), next=page[limit - 1] if len(page) > limit else None)

    def _index(self, record: MeshRecord) -> int:
        """Note a mesh's time in the store. One that is missing there is taken from its record again."""
        time = (record.created_at - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
        with suppress(StoreFullError):
            self._store.set_time(record.id, time)
        return time

    def recount(self, mesh_id: str) -> MeshRecord:
        """A mesh's record, brought up to date if an earlier release wrote it."""
        with self._store.lock(_checked(mesh_id), "upload", current_job().check):
            record = self.record(mesh_id)
            if not record.is_outdated:
                return record
            try:
                return self._recounted(record, self._stored_surface(mesh_id))
            except InvalidGeometryError as error:  # An earlier release took it, and this one would not.
                return record.model_copy(update={"status": "failed", "progress": 0.0, "error": str(error)})

    def _recounted(self, old: MeshRecord, surface: Surface) -> MeshRecord:
        record = _counted(surface, id=old.id, name=old.name, parent=old.parent, created_at=old.created_at)
        with suppress(StoreFullError):
            self._store.replace_record(record.id, _packed(record))
        if shape := self.hot.get(record.id):
            shape.record = record
        return record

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
            if record.is_outdated:
                record = self._recounted(record, surface)
        shape = self.hot.adopt(HotShape(record, surface))
        shape.record = record
        return shape, created

    def _add_new(
        self, surface: Surface, cache: TableCache, name: str | None, parent: str | None
    ) -> tuple[MeshRecord, bool]:
        # The summary may need a table, such as a cloud's graph, which can only be stored after its mesh.
        mesh_id, tables = surface.id, dict[str, Arrays]()
        surface.cache = lambda table, build: tables.setdefault(table, build())
        record = _counted(surface, id=mesh_id, name=name, parent=parent, created_at=datetime.now(UTC))
        current_job().check()
        definition = pack(f"definition of mesh {mesh_id}", surface.definition)
        if created := self._store.add(mesh_id, _packed(record), definition):
            self._index(record)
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
            return self.hot.adopt(HotShape(self.record(mesh_id), self._stored_surface(mesh_id)))

    def _stored_surface(self, mesh_id: str) -> Surface:
        cache = TableCache(self._store, self._metrics, mesh_id)
        return Surface.from_definition(self._definition(mesh_id), engine=self._engine, cache=cache)

    def set_up_cost(self, mesh: MeshRecord, groups: Iterable[str]) -> Cost:
        """What it takes to have a shape in memory with these groups of tables. This does not block."""
        shape = self.hot.get(mesh.id)
        cost = costs.FREE if shape else costs.indexing(mesh)
        for group in groups:
            if not (shape and group in shape.prepared):
                cost = costs.building(mesh, group).after(cost)
        return cost

    def prepare(self, shape: HotShape, metric: Metric, method: Method = "auto") -> None:
        for group, way in table_groups(metric, method).items():
            if group not in shape.prepared:
                try:
                    shape.surface.prepare(metric, way)
                    if group == metric:
                        shape.slowness[metric] = costs.slowness(shape.surface.tables_of(metric))
                    shape.prepared.add(group)
                finally:
                    self.hot.weigh(shape)

    def prepare_default(self, mesh: MeshRecord) -> None:
        """A mesh that was deleted since its upload needs nothing."""
        with self.hot.using(mesh.id), suppress(MeshNotFoundError):
            self.prepare(self.open(mesh.id), mesh.metrics[0])

    def note(self, mesh_id: str, fields: dict[str, object] | None, seconds: float = LEASE_SECONDS) -> None:
        """Lay `fields` over a mesh's record for some time, on every replica, or take them off."""
        progress = pack_bytes("progress", orjson.dumps(fields)) if fields else None
        with suppress(StoreFullError, StoreUnavailableError):
            self._store.set_progress(mesh_id, progress, seconds)

    def delete(self, mesh_id: str) -> bool:
        removed = self._store.delete(_checked(mesh_id))
        self.hot.drop(mesh_id)
        return removed
