"""The prepared shapes that this process keeps in memory."""

import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from graphwalks import Surface

from ..records import MeshRecord

# What a shape takes beyond its arrays, so that very many tiny ones are bounded too.
_OVERHEAD_BYTES = 32 << 10


@dataclass
class HotShape:
    record: MeshRecord
    surface: Surface
    prepared: set[str] = field(default_factory=set)
    """The metrics, and other groups of tables, that are built."""
    slowness: dict[str, float] = field(default_factory=dict)
    """For a prepared metric, how many times longer its queries take than on a scan of this size."""
    nbytes: int = 0
    used_at: float = field(default_factory=time.monotonic)


class HotShapes:
    """Drops the shapes that were used longest ago. Those in use and the last one stay, however large."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._shapes: OrderedDict[str, HotShape] = OrderedDict()
        self._users: Counter[str] = Counter()
        self._unweighed: set[str] = set()
        self._lock = threading.Lock()
        self.nbytes = 0

    def get(self, mesh_id: str) -> HotShape | None:
        with self._lock:
            if shape := self._shapes.get(mesh_id):
                self._shapes.move_to_end(mesh_id)
                shape.used_at = time.monotonic()
            return shape

    def size_of(self, mesh_id: str | None) -> int:
        shape = self._shapes.get(mesh_id or "")
        return shape.nbytes if shape else 0

    def adopt(self, shape: HotShape) -> HotShape:
        """Keep a shape, or return the one that is already kept under its id."""
        with self._lock:
            shape = self._shapes.setdefault(shape.record.id, shape)
        self.weigh(shape)
        return shape

    @contextmanager
    def using(self, mesh_id: str) -> Iterator[None]:
        """Dropping a shape in use would free nothing. Any query may add to it, so it is weighed again."""
        with self._lock:
            self._users[mesh_id] += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= {mesh_id: 1}
                self._unweighed.add(mesh_id)

    def settle(self) -> None:
        """Weigh the shapes that were used since the last time, which a small query need not wait for."""
        with self._lock:
            shapes = [self._shapes[mesh_id] for mesh_id in self._unweighed if mesh_id in self._shapes]
            self._unweighed.clear()
        for shape in shapes:
            self.weigh(shape)

    def weigh(self, shape: HotShape) -> None:
        """Note a shape's size, and drop others to make room."""
        nbytes = shape.surface.nbytes + _OVERHEAD_BYTES
        with self._lock:
            if self._shapes.get(shape.record.id) is not shape:
                return
            self.nbytes += nbytes - shape.nbytes
            shape.nbytes, last = nbytes, next(reversed(self._shapes))
        self.shrink(self.nbytes - self._max_bytes, last, 0)

    def shrink(self, nbytes: float, keep: str | None, idle_seconds: float) -> int:
        """Drop up to `nbytes` of shapes that have been idle this long, and return how much that freed."""
        freed, latest = 0, time.monotonic() - idle_seconds
        with self._lock:
            for mesh_id in list(self._shapes) if nbytes > 0 else ():
                if freed >= nbytes or self._shapes[mesh_id].used_at > latest:
                    break
                if mesh_id != keep and mesh_id not in self._users:
                    freed += self._forget(mesh_id)
        return freed

    def drop(self, mesh_id: str) -> None:
        with self._lock:
            if mesh_id in self._shapes:
                self._forget(mesh_id)

    def _forget(self, mesh_id: str) -> int:
        nbytes = self._shapes.pop(mesh_id).nbytes
        self.nbytes -= nbytes
        return nbytes
