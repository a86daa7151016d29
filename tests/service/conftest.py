import socket
import threading
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
import uvicorn

from graphwalks import Engine
from graphwalks.app.http.application import create_app
from graphwalks.app.http.service import Service
from graphwalks.app.jobs.scheduler import current_job
from graphwalks.app.settings import Settings
from tests.servers import Endpoint, RedisServer, wait_for


@cache
def warm_up():
    Engine().warm_up()


@contextmanager
def serving(folder, **settings):
    """The real app under uvicorn on a thread, which starts far sooner than a process of its own."""
    service = Service(Settings(**{"data_dir": folder, "redis_url": None, "api_key": None, **settings}))
    warm_up()
    service.warm = True
    server = uvicorn.Server(uvicorn.Config(create_app(service), log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        endpoint = Endpoint(listener.getsockname()[1], settings.get("api_key"))
        endpoint.service = service
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            wait_for(lambda: server.started)
            yield endpoint
        finally:
            endpoint.client.close()
            server.should_exit = True
            thread.join(60)


@pytest.fixture
def serve(tmp_path):
    """Starts a service with the settings given. Those of one test share a data folder."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(serving(tmp_path / "data", **settings))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("data")) as endpoint:
        yield endpoint


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture(params=["folder", "redis"])
def storing(request):
    """The settings for each kind of store."""
    return {"redis_url": request.getfixturevalue("redis").url} if request.param == "redis" else {}


class Gate:
    """Holds calls of a method until it is opened, so that a test can look at work in progress."""

    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self._opened = threading.Event()

    def hold(self, owner, name):
        method = getattr(owner, name)

        def held(*arguments):
            while not self._opened.wait(0.01):
                current_job().check()
            return method(*arguments)

        self._monkeypatch.setattr(owner, name, held)

    def open(self):
        self._opened.set()


@pytest.fixture
def gate(monkeypatch, serve):
    gate = Gate(monkeypatch)
    yield gate
    gate.open()
