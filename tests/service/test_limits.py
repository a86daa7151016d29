"""Limits, the queue, deadlines and clients that leave."""

import gc
import weakref

import pytest

from tests.servers import wait_for
from tests.service.calls import answer, field, open_request, refusal, send_shape, status_of, upload
from tests.service.shapes import sheet

# On a sheet of 10,000 vertices, this keeps every core busy for minutes.
LONG_WORK = {"sources": list(range(3000)), "targets": list(range(7000, 10_000)), "method": "walk"}


def test_info_shows_the_limits(serve):
    info = answer(serve(max_request_bytes="2MiB").client.get("/info"))
    expected = {"max_upload_bytes": 2**30, "max_vertices": 5 * 10**6, "max_pairs": 10**6, "max_queue": 512}
    assert info["limits"].items() >= {**expected, "max_request_bytes": 2**21}.items()
    assert info["store"] == "folder"


@pytest.mark.parametrize(
    ("limit", "value"),
    [("max_upload_bytes", 1000), ("max_vertices", 99), ("max_faces", 100), ("max_memory_bytes", 100_000)],
)
def test_shapes_past_a_limit(serve, limit, value):
    server, (vertices, faces) = serve(**{limit: value}), sheet(10)
    refusal(send_shape(server, (vertices, faces)), 413, "limit_exceeded")
    response = server.client.post("/meshes", json={"vertices": vertices.tolist(), "faces": faces.tolist()})
    assert limit.upper() in refusal(response, 413, "limit_exceeded")
    assert send_shape(server, sheet(3)).status_code == 201


@pytest.mark.parametrize(
    ("limit", "value", "route", "body"),
    [
        ("max_pairs", 2, "distances", {"pairs": [[0, 1]] * 3}),
        ("max_pairs", 20_000, "distances", {"pairs": [[0, 1]] * 50_000}),
        ("max_request_bytes", 50, "distances", {"pairs": [[0, 1]] * 50}),
        ("max_matrix_cells", 8, "distances", {"sources": [0, 1, 2]}),
        ("max_memory_bytes", 10**6, "neighborhoods", {"sources": [0] * 1000, "k": 100}),
        ("max_beam_width", 4, "distances", {"pairs": [[0, 1]], "beam_width": 5}),
        ("max_work", 1000, "distances", {"sources": list(range(50))}),
        ("max_answer_items", 500, "neighborhoods", {"k": 6}),
    ],
)
def test_queries_past_a_limit_are_refused_before_any_work(serve, limit, value, route, body):
    server = serve(**{limit: value})
    mesh = upload(server, sheet(10))
    lookups = server.metric("graphwalks_shape_cache_total")
    response = server.client.post(f"/{route}/{mesh}", json=body)
    assert limit.upper() in refusal(response, 413, "limit_exceeded")
    assert server.metric("graphwalks_shape_cache_total") == lookups


def test_answers_of_unknown_size_stop_at_the_limit(serve):
    server = serve(max_answer_items=500)
    mesh = upload(server, sheet(10))
    refusal(server.client.post(f"/neighborhoods/{mesh}", json={"radius": 5}), 413, "limit_exceeded")
    refusal(
        server.client.post("/paths", json={"mesh_id": mesh, "pairs": [[9, 90]] * 200}), 413, "limit_exceeded"
    )


def test_bodies_are_bounded_whether_or_not_they_declare_a_size(serve):
    server = serve(max_upload_bytes=10**5, max_request_bytes=10**5)
    assert status_of(open_request(server, "/meshes", b"", "Content-Length: 5000000000\r\n")) == 413
    refusal(server.client.post("/paths", content=iter([b" " * 60_000] * 2)), 413, "limit_exceeded")


def test_large_bodies_are_bounded_together(serve, gate):
    server = serve(max_upload_bytes=10**5, max_request_bytes=10**5)
    body = {"mesh_id": upload(server, sheet(3)), "pairs": [[0, 1]] * 15_000}
    gate.hold(server.service.catalog, "open")
    waiting = [open_request(server, "/paths", body) for _ in range(2)]
    wait_for(lambda: server.metric("graphwalks_queue_requests") == 2)
    refusal(server.client.post("/paths", content=b" " * 70_000), 429, "queue_full")
    refusal(server.client.post("/paths", content=b"{}"), 422, "invalid_request")
    for connection in waiting:
        connection.close()
    wait_for(lambda: server.client.post("/paths", content=b" " * 70_000).status_code == 422)


def test_a_client_that_stalls_loses_its_place(serve):
    server = serve(idle_seconds=0.5)
    assert status_of(open_request(server, "/paths", b"{", "Content-Length: 100\r\n")) == 408
    route = f"/distances/{upload(server, sheet(3))}"
    with open_request(server, route, {"sources": [0, 8] * 1000}, "Accept: application/x-npy\r\n"):
        wait_for(lambda: server.metric("graphwalks_request_seconds_count", route="/distances/{id}") == 1)
        assert server.metric("graphwalks_queue_requests") == 0


def test_hot_shapes_stay_within_their_memory(serve):
    first = serve()
    upload(first, sheet(20))
    limit = int(3.5 * first.metric("graphwalks_hot_bytes"))
    server = serve(max_hot_bytes=limit)
    fields = {mesh: field(server, mesh) for mesh in (upload(server, sheet(20, seed)) for seed in range(6))}
    built = server.metric("graphwalks_table_cache_total", result="miss")
    assert {mesh: field(server, mesh) for mesh in fields} == fields
    assert 0 < server.metric("graphwalks_hot_bytes") <= limit
    assert server.metric("graphwalks_shape_cache_total", result="miss") > 0
    assert server.metric("graphwalks_table_cache_total", result="miss") == built


def test_the_queue_admits_its_number_of_small_requests(serve, gate):
    server = serve(max_queue=64)
    body = {"mesh_id": upload(server, sheet(6)), "source": 0, "target": 35}
    gate.hold(server.service.store, "contains")
    waiting = [open_request(server, "/paths", body) for _ in range(64)]
    wait_for(lambda: server.metric("graphwalks_queue_requests") == 64)
    response = server.client.post("/paths", json=body)
    refusal(response, 429, "queue_full")
    assert response.headers["retry-after"] == "1"
    assert server.client.get("/healthz").status_code == server.client.get("/readyz").status_code == 200
    gate.open()
    assert {status_of(connection) for connection in waiting} == {200}
    wait_for(lambda: server.metric("graphwalks_queue_requests") == 0)


def test_long_work_leaves_room_for_small_and_ends_with_its_client(serve):
    server = serve(max_queue=32, threads=1)
    mesh = upload(server, sheet(100))
    route = f"/distances/{mesh}"
    with open_request(server, route, LONG_WORK), open_request(server, route, LONG_WORK):
        wait_for(lambda: server.metric("graphwalks_running_jobs") == 2)
        refusal(server.client.post(route, json=LONG_WORK), 429, "queue_full")
        assert field(server, mesh, target=99) == [pytest.approx(99)]
        assert send_shape(server, sheet(5)).status_code == 201
        assert server.metric("graphwalks_queue_requests", lane="large") == 2
    wait_for(lambda: server.metric("graphwalks_running_jobs") == 0)
    assert server.metric("graphwalks_request_seconds_count", status="499") == 2


def test_long_work_ends_at_its_deadline(serve):
    mesh = upload(serve(), sheet(100))
    server = serve(deadline_seconds=0.5)
    refusal(server.client.post(f"/distances/{mesh}", json=LONG_WORK), 504, "deadline_exceeded")
    wait_for(lambda: server.metric("graphwalks_running_jobs") == 0)


def test_a_deleted_shape_leaves_memory(serve):
    server = serve()
    mesh = upload(server, sheet(140))
    tables = weakref.ref(server.service.catalog.hot.get(mesh).surface.tables)
    gc.collect()  # Into the oldest generation, as in a server that has run for a while.
    server.client.delete(f"/meshes/{mesh}")
    assert tables() is None
