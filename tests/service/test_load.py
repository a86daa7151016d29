"""Memory and fairness while large requests are under way, on several threads."""

import threading

import numpy as np
import psutil
import pytest

from graphwalks import Surface, work
from graphwalks.app.jobs.memory import Memory
from graphwalks.app.jobs.scheduler import current_job
from tests.servers import Server, wait_for
from tests.service.calls import answer, field, open_request, refusal, send_shape, status_of, upload
from tests.service.shapes import sheet

NPY = "Accept: application/x-npy\r\n"
MIB = 2**20


@pytest.fixture
def resident(monkeypatch):
    """Stands in for the size of the process, which the tests share with the service. It starts at 100 MiB."""
    size = [100 * MIB]
    monkeypatch.setattr(Memory, "_resident", lambda memory: size[0] + memory._shapes.nbytes)
    return size


@pytest.mark.skipif(not psutil.LINUX, reason="reads the process's peak from /proc")
def test_clients_that_do_not_read_leave_the_process_within_its_limit(tmp_path):
    with Server(tmp_path, max_memory_bytes="1GiB", threads=2, device="cpu") as server:
        process, mesh = psutil.Process(server.process.pid), upload(server, sheet(6))
        expected, idle = field(server, mesh), process.memory_info().rss
        square, tall = {"sources": [0, 35] * 3000}, {"sources": [0, 35] * 100_000, "targets": [7] * 100}
        waiting = [
            open_request(server, f"/distances/{mesh}", body, NPY) for body in [square] * 8 + [tall] * 8
        ]
        wait_for(lambda: server.metric("graphwalks_claimed_bytes") > 300 * MIB)
        wait_for(lambda: server.metric("graphwalks_queue_requests") == 16)
        wait_for(lambda: server.metric("graphwalks_running_jobs") == 0)
        assert field(server, mesh) == expected
        for connection in waiting:
            connection.close()
        wait_for(lambda: server.metric("graphwalks_claimed_bytes") == 0)
        wait_for(lambda: process.memory_info().rss < idle + 64 * MIB)
        with open(f"/proc/{process.pid}/status") as status:
            (peak,) = (int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
    assert peak < 1.2 * 2**30


def test_a_request_waits_for_memory_and_small_ones_pass_it(serve, resident):
    server = serve(max_memory_bytes=200 * MIB, threads=2)
    mesh = upload(server, sheet(10))
    route, body = f"/neighborhoods/{mesh}", {"sources": [0] * 12_000, "k": 100}
    with open_request(server, route, body, "Accept: application/x-npz\r\n") as unread:
        assert unread.recv(12) == b"HTTP/1.1 200"
        second = open_request(server, route, body)
        wait_for(lambda: server.metric("graphwalks_queue_requests") == 2)
        for _ in range(5):
            assert field(server, mesh, target=9) == [pytest.approx(9)]
        assert 14e6 < server.metric("graphwalks_claimed_bytes") < 20e6
    assert status_of(second) == 200


def test_shapes_make_room_for_work(serve, resident):
    server = serve(max_memory_bytes=170 * MIB, max_hot_bytes="1GiB", threads=2)
    idle, mesh = upload(server, sheet(70)), upload(server, sheet(10))
    answer(server.client.get(f"/samples/{mesh}?count=1"))
    assert server.service.catalog.hot.size_of(idle)
    body = {"sources": [0] * 10_400, "k": 100}
    assert server.client.post(
        f"/neighborhoods/{mesh}", json=body, headers={"Accept": "application/x-npz"}
    ).is_success
    assert not server.service.catalog.hot.size_of(idle)
    assert field(server, idle, target=69) == [pytest.approx(69)]


def test_what_queries_add_to_a_shape_is_weighed(serve):
    server = serve(threads=2)
    mesh = upload(server, sheet(30))
    sizes = [server.metric("graphwalks_hot_bytes")]
    for query in ("source_point=1,1,0", "source=0&metric=edges", "source_point=1,1,0&metric=edges"):
        answer(server.client.get(f"/distances/{mesh}?{query}"))
        sizes.append(server.metric("graphwalks_hot_bytes"))
    assert (np.diff(sizes) > 900 * 8).all()


def test_work_that_outgrows_its_estimate_is_stopped(serve, resident, monkeypatch):
    server = serve(max_memory_bytes=300 * MIB, threads=2)

    def grow(surface, *arguments):
        resident[0] += 300 * MIB
        try:
            wait_for(current_job().check)
        finally:
            resident[0] -= 300 * MIB

    with monkeypatch.context() as patch:
        patch.setattr(Surface, "prepare", grow)
        assert "MAX_MEMORY" in refusal(send_shape(server, sheet(5)), 413, "limit_exceeded")
    assert send_shape(server, sheet(5)).status_code == 201


def test_a_small_batch_does_not_wait_behind_the_chunks_of_large_ones(serve, monkeypatch):
    server = serve(threads=2)
    mesh, in_pool = upload(server, sheet(30)), work._in_pool
    all_busy, release = threading.Barrier(3), threading.Event()

    def occupy(supervisor, function, chunk):
        if supervisor.check.__self__.queue.name == "large" and not release.is_set():
            all_busy.wait(60)
            release.wait(60)
        return in_pool(supervisor, function, chunk)

    monkeypatch.setattr(work, "_in_pool", occupy)
    route = f"/distances/{mesh}"
    with open_request(server, route, {"sources": list(range(900)), "method": "walk"}):
        try:
            all_busy.wait(60)
            assert server.client.post(route, json={"pairs": [[0, 29]] * 20}, timeout=30).is_success
        finally:
            release.set()


def test_an_oversized_radius_is_refused_from_a_sample(serve, monkeypatch):
    server = serve(threads=2, max_answer_items=10**6)
    vertices, faces = sheet(50)
    # One huge triangle hides from the shape's area how dense the rest is.
    far = [[0, 0, 9], [9000, 0, 9], [0, 9000, 9]]
    mesh = upload(server, (np.vstack([vertices, far]), np.vstack([faces, [2500, 2501, 2502]])))
    asked, compute = [], Surface.neighborhoods

    def counted(surface, sources, *arguments, **keywords):
        asked.append(2503 if sources is None else len(sources))
        return compute(surface, sources, *arguments, **keywords)

    monkeypatch.setattr(Surface, "neighborhoods", counted)
    response = server.client.post(f"/neighborhoods/{mesh}", json={"radius": 30})
    assert "MAX_ANSWER_ITEMS" in refusal(response, 413, "limit_exceeded")
    assert sum(asked) < 50
    assert len(answer(server.client.post(f"/neighborhoods/{mesh}", json={"radius": 2}))["indptr"]) == 2504


def test_an_exact_query_builds_no_table(serve):
    mesh = upload(serve(), sheet(10))
    server = serve(threads=2)
    assert field(server, mesh, method="exact")[99] == pytest.approx(9 * 2**0.5, rel=1e-12)
    assert field(server, mesh, method="exact", target_point="3,4,0") == [pytest.approx(5, rel=1e-12)]
    answer(server.client.post(f"/neighborhoods/{mesh}", json={"radius": 2, "method": "exact"}))
    assert server.metric("graphwalks_table_cache_total") == 0
