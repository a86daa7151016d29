"""What the HTTP benchmarks share: a service in a scratch folder, and a client that adds little time."""

import http.client
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.servers import RedisServer, Server

STORES = ("folder", "redis")


@contextmanager
def fresh_service(store: str, **settings: object) -> Iterator[Server]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if store == "redis":
            settings["redis_url"] = stack.enter_context(RedisServer(folder / "redis", maxmemory="4gb")).url
        yield stack.enter_context(Server(folder, **settings))


class Connection(http.client.HTTPConnection):
    def __init__(self, server: Server) -> None:
        super().__init__("127.0.0.1", server.port, timeout=600)

    def call(self, method: str, url: str, body: bytes | None = None, **headers: str) -> tuple[int, bytes]:
        self.request(method, url, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = self.getresponse()
        return response.status, response.read()
