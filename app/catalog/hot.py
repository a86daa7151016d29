"""The prepared shapes that this process keeps in memory."""

import ctypes
import threading
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field

from graphwalks import Surface
from graphwalks.results import Metric

from ..records import MeshRecord

# What a shape takes beyond its arrays, so that very many tiny ones are bounded too.
_OVERHEAD_BYTES = 32 << 10
_GARBAGE_BYTES = 16 << 20


def _give_memory_back() -> None:
    # glibc keeps what each thread has freed. Other C libraries have no such call.
    with suppress(AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


@dataclass
class HotShape:
    record: MeshRecord
    surface: Surface
    prepared: set[Metric] = field(default_factory=set)
    nbytes: int = 0


class HotShapes:
    """Drops the shapes that were used longest ago. The last one used stays, however large it is."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._shapes: OrderedDict[str, HotShape] = OrderedDict()
        self._lock = threading.Lock()
        self._garbage_bytes = 0
        self.nbytes = 0

    def get(self, mesh_id: str) -> HotShape | None:
        with self._lock:
            if mesh_id in self._shapes:
                self._shapes.move_to_end(mesh_id)
            return self._shapes.get(mesh_id)

    def adopt(self, shape: HotShape) -> HotShape:
        """Keep a shape, or return the one that is already kept under its id."""
        with self._lock:
            shape = self._shapes.setdefault(shape.record.id, shape)
        self.weigh(shape)
        return shape

    def weigh(self, shape: HotShape, growth: int = 0) -> None:
        """Note a shape's size, with what it is about to grow by, and drop others to make room."""
        nbytes = shape.surface.nbytes + growth + _OVERHEAD_BYTES
        with self._lock:
            if self._shapes.get(shape.record.id) is not shape:
                return
            self._shapes.move_to_end(shape.record.id)
            self.nbytes += nbytes - shape.nbytes
            shape.nbytes = nbytes
            self._garbage_bytes += 0 if growth else nbytes  # What building it left behind.
            while self.nbytes > self._max_bytes and len(self._shapes) > 1:
                self._forget(next(iter(self._shapes)))
        self._collect()

    def drop(self, mesh_id: str) -> None:
        with self._lock:
            if mesh_id in self._shapes:
                self._forget(mesh_id)
        self._collect()

    def _forget(self, mesh_id: str) -> None:
        nbytes = self._shapes.pop(mesh_id).nbytes
        self.nbytes -= nbytes
        self._garbage_bytes += nbytes

    def _collect(self) -> None:
        if self._garbage_bytes > _GARBAGE_BYTES:
            self._garbage_bytes = 0
            _give_memory_back()
