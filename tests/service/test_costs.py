"""Each kind of query's estimated work and memory, against what it takes.

Work is compared with the CPU time of the job's thread, in units of a field on the same shape. Other processes
and a slower machine change neither, and the best of several tries counts.
"""

import io
import time
import tracemalloc
from typing import NamedTuple

import numpy as np
import pytest

from graphwalks.app.jobs.scheduler import Scheduler
from tests.service.calls import upload
from tests.service.conftest import serving
from tests.service.shapes import sheet

TRIES = 5
SHAPE = sheet(100, bumps=2)
UNCLAIMED_BYTES = 9 << 20
"""The objects that any request has, and the straightener's buffer, of which a path touches little."""


def queries(vertices):
    """The method, the route and the body of each kind."""
    random, size = np.random.default_rng(0), np.linalg.norm(np.ptp(vertices, axis=0))

    def some(*shape):
        return random.integers(len(vertices), size=shape).tolist()

    def points(count, among=None):
        places = vertices[some(count) if among is None else random.choice(among, count)]
        return (places + random.normal(0, size / 500, places.shape)).tolist()

    patch = np.argsort(np.linalg.norm(vertices - vertices[0], axis=1))[:100]
    count = len(vertices)
    labels = np.linalg.norm(vertices[:, None] - vertices[some(60)], axis=2).argmin(axis=1).tolist()
    array = io.BytesIO()
    np.save(array, some(100, 2))
    distances = {
        "field": {"source": 0},
        "few targets": {"source": 0, "targets": some(60)},
        "many targets": {"source": 0, "targets": some(20_000)},
        "searched targets": {"source": 0, "targets": some(100), "method": "search"},
        "pairs": {"pairs": some(100, 2)},
        "wide beam": {"pairs": some(20, 2), "method": "walk", "beam_width": 32},
        "pairs of points": {"pairs": list(zip(points(50), points(50), strict=True))},
        "nearest": {"sources": some(5000), "nearest": True},
        "nearest points": {"sources": points(1000), "targets": points(1000), "nearest": True},
        "nearest in a patch": {"sources": points(500, patch), "targets": points(500, patch), "nearest": True},
        "nearest walked": {"sources": some(8), "targets": some(8), "nearest": True, "method": "walk"},
        "narrow matrix": {"sources": some(10), "targets": some(10)},
        "wide matrix": {"sources": some(100), "targets": some(30_000)},
        "tall matrix": {"sources": some(20_000), "targets": some(32)},
        "matrix in a patch": {"sources": points(300, patch)},
        "walked matrix": {"sources": some(8), "method": "walk"},
        "exact field": {"source": 0, "method": "exact"},
        "exact pairs": {"pairs": some(6, 2), "method": "exact"},
        "exact targets": {"source": 0, "targets": some(500), "method": "exact"},
        "exact matrix": {"sources": some(3), "method": "exact"},
        "exact nearest": {"sources": some(50), "nearest": True, "method": "exact"},
        "estimated pairs": {"pairs": some(20_000, 2), "method": "estimate"},
        "estimated near pairs": {"pairs": random.choice(patch, (3000, 2)).tolist(), "method": "estimate"},
        "estimated points": {"pairs": list(zip(points(500), points(500), strict=True)), "method": "estimate"},
        "estimated matrix": {"sources": some(200), "method": "estimate"},
        "hops": {"pairs": some(100, 2), "metric": "hops"},
    }
    neighborhoods = {
        "few neighbours": {"sources": some(5000), "k": 2},
        "many neighbours": {"sources": some(250), "k": 2000},
        "radius": {"sources": some(1000), "radius": size / 30},
        "walked neighbours": {"sources": some(20), "k": 20, "method": "walk"},
        "exact neighbours": {"sources": some(100), "k": 100, "method": "exact"},
        "polar": {"sources": some(500), "k": 30, "polar": True},
    }
    return {
        **{name: ("POST", "/distances/{}", body) for name, body in distances.items()},
        **{name: ("POST", "/neighborhoods/{}", body) for name, body in neighborhoods.items()},
        "paths": ("POST", "/paths", {"pairs": some(200, 2)}),
        "waypoints": ("POST", "/paths", {"source": 0, "target": 0, "via": some(100)}),
        "array of pairs": ("POST", "/distances/{}/pairs", array.getvalue()),
        "smoothing": ("POST", "/smooth/{}", {"values": [0] * count, "sigma": size / 70}),
        "dilation": ("POST", "/dilate/{}", {"values": [0] + [None] * (count - 1), "radius": size / 5}),
        **{
            f"regions {reduce}": ("POST", "/regions/{}", {"labels": labels, "reduce": reduce})
            for reduce in ("min", "mean", "center")
        },
        "isolines": ("POST", "/isolines/{}", {"source": 0, "levels": np.linspace(0, size, 20).tolist()}),
        "lines": ("POST", "/distances/{}/lines", {"lines": patch.tolist()}),
        "boundary": ("GET", "/boundary/{}", None),
        "few samples": ("GET", "/samples/{}?count=10", None),
        "many samples": ("GET", "/samples/{}?count=5000", None),
        "geometry": ("GET", "/meshes/{}/geometry", None),
    }


QUERIES = queries(SHAPE[0])


class Step(NamedTuple):
    work: float
    seconds: float
    claimed: float
    allocated: int


def steps_of(server, mesh, method, route, body):
    """What each of a request's turns on a thread was priced at, and what it took."""
    steps, supervise = [], Scheduler._supervise

    def measured(scheduler, job, queue, cost, threads, function):
        tracemalloc.reset_peak()
        before, start = tracemalloc.get_traced_memory()[0], time.thread_time()
        result = supervise(scheduler, job, queue, cost, threads, function)
        seconds, allocated = time.thread_time() - start, tracemalloc.get_traced_memory()[1] - before
        steps.append(Step(cost.work, seconds, server.service.memory.claimed, allocated))
        return result

    if isinstance(body, dict) and "{}" not in route:
        body = body | {"mesh_id": mesh}
    content = {"content" if isinstance(body, bytes) else "json": body}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Scheduler, "_supervise", measured)
        accept = {"Accept": "application/x-npy, application/x-npz"}
        response = server.client.request(method, route.format(mesh), headers=accept, **content)
    assert response.is_success, response.text
    return steps


def seconds_per_vertex(surface):
    def timed(source):
        start = time.thread_time()
        surface.distances(source)
        return time.thread_time() - start

    return np.median([timed(source * 997) for source in range(9)]) / len(surface.vertices)


def underpricing(server, mesh, query):
    surface = server.service.catalog.hot.get(mesh).surface
    steps = steps_of(server, mesh, *query)
    return (
        sum(step.seconds for step in steps) / seconds_per_vertex(surface) / sum(step.work for step in steps)
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # With one thread a job's chunks stay on its own thread, whose time is measured.
    with serving(tmp_path_factory.mktemp("data"), threads=1, device="cpu") as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def mesh(server):
    return upload(server, SHAPE)


@pytest.mark.parametrize("kind", QUERIES)
def test_no_query_takes_far_more_than_its_price(server, mesh, kind):
    steps_of(server, mesh, *QUERIES[kind])  # The first builds tables and loads kernels, at a higher price.
    assert any(underpricing(server, mesh, QUERIES[kind]) < 10 for _ in range(TRIES))
    tracemalloc.start()
    try:
        steps = steps_of(server, mesh, *QUERIES[kind])
    finally:
        tracemalloc.stop()
    for step in steps:
        assert step.allocated <= step.claimed + UNCLAIMED_BYTES


def test_a_loop_takes_no_more_than_its_price(server):
    vertices, faces = SHAPE
    middle = np.linalg.norm(vertices - vertices.mean(axis=0), axis=1) < 25
    mesh = upload(server, (vertices, faces[~middle[faces].any(axis=1)]))
    query = "POST", "/loops", {"locations": [1010, 1090, 9090, 9010]}
    steps_of(server, mesh, *query)
    assert any(underpricing(server, mesh, query) < 10 for _ in range(TRIES))
