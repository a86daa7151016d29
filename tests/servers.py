"""Real processes for tests and benchmarks: `redis-server` and `graphwalks serve`, on loopback.

with RedisServer(tmp_path / "redis") as redis, Server(tmp_path, redis_url=redis.url) as server:
    server.client.get("/info")
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

# Long enough for a first start, which compiles every kernel, on a busy machine.
START_SECONDS = 900


def program(name):
    """The path of a program. Without it the test is skipped, but fails in CI, which must have it."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")
    if path is None:
        stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        stop(f"{name} is not installed")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


class Process:
    """A child that runs inside a `with` block, and can be killed and started again."""

    def __init__(self, folder, command, environment=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.command = [str(part) for part in command]
        self.environment = environment
        self.process = None

    def is_up(self):
        raise NotImplementedError

    @property
    def output(self):
        """What it has written since it was last started."""
        return (self.folder / "output.log").read_text()

    def launch(self):
        if self.process is None or self.process.poll() is not None:
            with (self.folder / "output.log").open("w") as log:
                self.process = subprocess.Popen(
                    self.command, stdout=log, stderr=log, cwd=self.folder, env=self.environment
                )
        return self

    def start(self):
        """Launch it unless it runs, and wait until it serves."""
        self.launch()
        try:
            wait_for(lambda: self.process.poll() is not None or self.is_up(), START_SECONDS)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(60)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()


class RedisServer(Process):
    """Redis as Compose configures it. Keywords change that: `maxmemory="8mb"`."""

    def __init__(self, folder, **options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        options = {"port": self.port, "bind": "127.0.0.1", "dir": Path(folder).absolute(), **options}
        flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]
        configuration = Path(__file__).parents[1] / "docker" / "redis.conf"
        super().__init__(folder, [program("redis-server"), configuration, *flags])
        self.client = redis.Redis.from_url(self.url, password=options.get("requirepass"), protocol=2)

    def is_up(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()

    def __exit__(self, *error):
        self.client.close()
        self.kill()


@contextmanager
def redis_cluster(folder):
    """Three primaries that share the slots."""
    with ExitStack() as stack:
        options = {"cluster_enabled": "yes"}
        buses = [free_port() for _ in range(3)]
        nodes = [
            stack.enter_context(RedisServer(folder / str(bus), cluster_port=bus, **options)) for bus in buses
        ]
        for node, first, last in zip(nodes, (0, 5461, 10922), (5460, 10921, 16383), strict=True):
            node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", first, last)
            for other, bus in zip(nodes, buses, strict=True):
                node.client.execute_command("CLUSTER", "MEET", "127.0.0.1", other.port, bus)
        wait_for(lambda: all(node.client.cluster("info")["cluster_state"] == "ok" for node in nodes))
        yield nodes


class Endpoint:
    """A service as its clients see it."""

    def __init__(self, port, api_key=None, host="127.0.0.1"):
        self.port = port
        self.url = f"http://{host}:{port}"
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=600, trust_env=False)

    def is_up(self):
        with suppress(httpx.TransportError):
            return self.client.get("/readyz").status_code == 200

    def metric(self, name, **labels):
        """The sum of the samples of `/metrics` that have this name and these labels."""
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


class Server(Endpoint, Process):
    """`graphwalks serve`. Keywords are its settings; it stores under `folder` unless given a `redis_url`."""

    def __init__(self, folder, **settings):
        settings = {"port": free_port(), "data_dir": Path(folder).absolute() / "data", **settings}
        environment = {key: value for key, value in os.environ.items() if not key.startswith("GRAPHWALKS_")}
        environment |= {f"GRAPHWALKS_{name.upper()}": str(value) for name, value in settings.items()}
        command = [sys.executable, "-c", "from graphwalks.app.cli import main; main()", "serve"]
        Process.__init__(self, folder, command, environment)
        Endpoint.__init__(self, settings["port"], settings.get("api_key"), settings.get("host", "127.0.0.1"))

    @property
    def log(self):
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]

    def __exit__(self, *error):
        self.client.close()
        self.kill()
