"""What only a server brings: stored shapes, keys, limits and turned-away requests."""

import inspect
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import numpy as np
import pytest
from numpy.testing import assert_allclose

from graphwalks import InvalidInputError, LimitExceededError, Point
from graphwalks.app.client import (
    Client,
    MeshNotFoundError,
    QueueFullError,
    RemoteSurface,
    ServerError,
    ServerUnreachableError,
    UnauthorizedError,
    connection,
)
from graphwalks.app.client.requests import in_pieces
from graphwalks.app.problems import problem_response
from tests.cli.sheet import FACES, VERTICES, along_edges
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


def test_what_exceeds_the_limits_is_sent_in_pieces(server, client, tmp_path):
    surface, random = client.surface(VERTICES, FACES), np.random.default_rng(0)
    truth, exact = (
        np.array([along_edges(source) for source in range(81)]),
        {"metric": "edges", "method": "search"},
    )
    pairs = random.integers(81, size=(2500, 2))
    before = server.metric("graphwalks_request_seconds_count", route="/distances/{id}/pairs", status="200")
    assert_allclose(surface.pair_distances(pairs, **exact), truth[*pairs.T], rtol=1e-6)
    assert server.metric("graphwalks_request_seconds_count", route="/distances/{id}/pairs") == before + 3
    mixed = [*pairs[:-1].tolist(), (pairs[-1, 0], Point(*VERTICES[pairs[-1, 1]]))]
    assert_allclose(surface.pair_distances(mixed, **exact), truth[*pairs.T], rtol=1e-6)
    assert_allclose([path.length for path in surface.paths(pairs, **exact)], truth[*pairs.T], rtol=1e-6)
    rows = pairs[:300, 0]
    out = np.lib.format.open_memmap(tmp_path / "matrix.npy", "w+", np.float32, (300, 300))
    assert surface.distance_matrix(rows, out=out, **exact) is out
    assert_allclose(np.load(tmp_path / "matrix.npy"), truth[rows][:, rows], rtol=1e-6)
    pairs[2400, 1] = 999
    with pytest.raises(InvalidInputError, match=r"pairs\[2400\]"):
        surface.pair_distances(pairs)


def test_a_piece_that_is_refused_is_halved():
    def ask(rows):
        if rows.stop - rows.start > 30:
            raise LimitExceededError
        return list(range(100))[rows]

    assert [row for piece in in_pieces(100, 90, ask) for row in piece] == list(range(100))


def test_a_file_keeps_its_name(client, tmp_path):
    client.surface(VERTICES, FACES).save(tmp_path / 'a:"b" 100%22.ply')
    assert client.load(tmp_path / 'a:"b" 100%22.ply').name == 'a:"b" 100%22.ply'


def test_every_public_method_is_explained():
    for kind in (Client, RemoteSurface):
        for name, method in inspect.getmembers_static(kind, inspect.isfunction):
            assert name.startswith("_") or ">>>" in method.__doc__, name
