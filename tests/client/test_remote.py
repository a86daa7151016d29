"""What only a server brings: stored shapes, keys, limits and turned-away requests."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from graphwalks import InvalidInputError, LimitExceededError
from graphwalks.app.client import (
    Client,
    MeshNotFoundError,
    QueueFullError,
    ServerError,
    ServerUnreachableError,
    UnauthorizedError,
    connection,
)
from graphwalks.app.problems import problem_response
from tests.cli.sheet import FACES, VERTICES
from tests.client.conftest import KEY


class Gate(BaseHTTPRequestHandler):
    """A proxy for the test's server, which first answers with the statuses in `refusals`; 0 hangs up."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.refusals.pop(0) if self.server.refusals else None
        if status == 0:
            return
        if status == 429:
            answer = problem_response(QueueFullError("the queue is full"), "1")
            content, headers = answer.body, {**answer.headers, "retry-after": "3"}
        elif status:
            content, headers = b"<h1>Unavailable</h1>", {"content-type": "text/html"}
        else:
            answer = httpx.post(
                self.server.behind + self.path, content=body, headers=dict(self.headers), timeout=120
            )
            status, content, headers = answer.status_code, answer.content, answer.headers
        self.send_response_only(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(connection, "sleep", pauses.append)
    return pauses


@pytest.fixture
def upload_through(server, pauses):
    with HTTPServer(("127.0.0.1", 0), Gate) as gate:
        gate.behind = server.url
        threading.Thread(target=gate.serve_forever, args=[0.01]).start()

        def upload(*refusals):
            gate.refusals = list(refusals)
            with Client(f"127.0.0.1:{gate.server_port}", api_key=KEY, retries=3) as client:
                return client.surface(VERTICES, FACES)

        yield upload
        gate.shutdown()


def test_a_refused_upload_is_sent_again_whole(upload_through, pauses):
    assert upload_through(429, 503, 503).summary.face_count == len(FACES)
    assert pauses[0] >= 3
    assert pauses[1] < pauses[2]


@pytest.mark.parametrize(
    ("refusals", "error", "retries"),
    [([429] * 4, QueueFullError, 3), ([502], ServerError, 0), ([0], ServerUnreachableError, 0)],
)
def test_retries_end_in_a_typed_error(upload_through, pauses, refusals, error, retries):
    with pytest.raises(error):
        upload_through(*refusals)
    assert len(pauses) == retries


def test_shapes_are_listed_across_pages_fetched_and_deleted(client):
    made = {client.surface(VERTICES + shift, FACES[:1]).id for shift in range(101)}
    assert made <= {surface.id for surface in client.surfaces()}
    surface = client.get(made.pop())
    surface.delete()
    with pytest.raises(MeshNotFoundError, match=f"^no mesh has the id '{surface.id}'"):
        surface.path(0, 1)
    with pytest.raises(MeshNotFoundError):
        client.get("../info")


def test_the_key_comes_from_the_environment_and_stays_out_of_errors(server, monkeypatch):
    monkeypatch.setenv("GRAPHWALKS_API_KEY", f"{KEY}\n")
    with Client(server.url) as client:
        assert client.info()["device"] == "cpu"
    with Client(server.url, api_key="wrong") as client, pytest.raises(UnauthorizedError):
        client.info()
    with pytest.raises(InvalidInputError) as caught:
        Client(server.url, api_key="two\nlines")
    assert "lines" not in str(caught.value)


def test_a_limit_is_the_librarys_error(client):
    with pytest.raises(LimitExceededError, match="matrix"):
        client.surface(VERTICES, FACES).distance_matrix([0], [0] * 10_001)
