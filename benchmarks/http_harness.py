"""What the HTTP benchmarks share: a service in a scratch folder, and a client that adds little time."""

import http.client
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import psutil

from tests.servers import RedisServer, Server
from tests.service.shapes import sheet

STORES = ("folder", "redis")
CORTEX_SIDE = 179
"""A sheet of this side has as many vertices as the usual 32k mesh of a hemisphere."""


@contextmanager
def fresh_service(store: str, **settings: object) -> Iterator[Server]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if store == "redis":
            settings["redis_url"] = stack.enter_context(RedisServer(folder / "redis", maxmemory="4gb")).url
        yield stack.enter_context(Server(folder, **settings))


class Connection(http.client.HTTPConnection):
    def __init__(self, port: int) -> None:
        super().__init__("127.0.0.1", port, timeout=600)

    def call(self, method: str, url: str, body: bytes | None = None, **headers: str) -> tuple[int, bytes]:
        self.request(method, url, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = self.getresponse()
        return response.status, response.read()


class FoldedSheet:
    """A sheet folded along its columns, so that its geodesics are the straight lines of the flat one."""

    def __init__(self, side: int, seed: int = 0) -> None:
        self.vertices, self.faces = sheet(side, seed)
        columns, heights = np.arange(side * side) % side, 8 * np.sin(np.arange(side) / 6)
        self.vertices[:, 0], self.vertices[:, 2] = columns, heights[columns]
        along = np.cumsum([0, *np.hypot(1, np.diff(heights))])
        self._flat = along[columns] + 1j * self.vertices[:, 1]

    def truth(self, sources: Any, targets: Any) -> Any:
        return np.abs(self._flat[sources] - self._flat[targets])


class MemoryWatch:
    """A service's resident memory before a block, and its peak within it. The peak is Linux's own count."""

    def __init__(self, server: Server) -> None:
        self._process = psutil.Process(server.process.pid)
        self._folder = Path(f"/proc/{server.process.pid}")

    def now(self) -> int:
        return self._process.memory_info().rss

    def __enter__(self) -> Self:
        (self._folder / "clear_refs").write_text("5")  # Resets the peak; see proc(5).
        self.before = self.now()
        return self

    def __exit__(self, *error: object) -> None:
        lines = (self._folder / "status").read_text().splitlines()
        (self.peak,) = (int(line.split()[1]) << 10 for line in lines if line.startswith("VmHWM"))
