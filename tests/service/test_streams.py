"""Large answers, which are computed as they are read; and arrays in both directions."""

import io

import httpx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphwalks import Point, Surface
from graphwalks.app.http import call
from tests.servers import wait_for
from tests.service.calls import answer, open_request, refusal, upload
from tests.service.shapes import edge_distances, sheet

SHAPE = sheet(12, bumps=1)
TRUTH = edge_distances(*SHAPE, np.arange(144))
EDGES = {"metric": "edges", "method": "search"}
NPY, NPZ = {"Accept": "application/x-npy"}, {"Accept": "application/x-npz"}
SQUARE = {"sources": list(range(144)), "targets": list(range(144))}
PAIRS = np.random.default_rng(0).integers(144, size=(300, 2))


@pytest.fixture
def server(serve, monkeypatch):
    """On two threads, with blocks so small that every batch here has several."""
    monkeypatch.setattr(call, "_BLOCK_BYTES_PER_THREAD", 4000)
    return serve(threads=2)


@pytest.fixture
def mesh(server):
    return upload(server, SHAPE)


def blocks(server):
    return server.metric("graphwalks_shape_cache_total")


def load(response):
    assert response.is_success, response.text
    return np.load(io.BytesIO(response.content))


def saved(array, **options):
    np.save(file := io.BytesIO(), array, **options)
    return file.getvalue()


def test_a_matrix_in_blocks_is_the_librarys(server, mesh):
    route, before = f"/distances/{mesh}", blocks(server)
    matrix = load(server.client.post(route, json=SQUARE, headers=NPY))
    assert blocks(server) > before + 5
    whole = Surface(*SHAPE).distance_matrix(range(144))
    assert_allclose(matrix, whole, rtol=1e-14)
    assert_array_equal(
        load(server.client.post(route, json={"sources": SQUARE["sources"]}, headers=NPY)), whole
    )
    body = {"sources": [[3, 3, 2], *range(60)], "targets": list(range(144)), **EDGES}
    found = answer(server.client.post(route, json=body))
    assert_allclose(found["distances"][1:], TRUTH[:60], rtol=1e-6)
    assert found["snap_distance"] > 1
    narrow = load(server.client.post(route, json=body | {"dtype": "float32"}, headers=NPY))
    assert_array_equal(narrow, np.float32(found["distances"]), strict=True)


def test_pairs_and_paths_in_blocks_keep_their_order(server, mesh):
    body, before = {"pairs": PAIRS.tolist(), **EDGES}, blocks(server)
    assert_allclose(
        answer(server.client.post(f"/distances/{mesh}", json=body))["distances"], TRUTH[*PAIRS.T], 1e-6
    )
    assert blocks(server) > before + 1
    paths = answer(server.client.post("/paths", json={"mesh_id": mesh, **body}))["paths"]
    assert [[path["vertices"][0], path["vertices"][-1]] for path in paths] == PAIRS.tolist()


@pytest.mark.parametrize("last", [144, [0, 0, 900]])
def test_a_bad_location_in_the_last_block_is_refused_before_the_first(server, mesh, last):
    pairs = [*PAIRS.tolist(), [0, last]]
    for route, body in (
        (f"/distances/{mesh}", {"pairs": pairs}),
        ("/paths", {"mesh_id": mesh, "pairs": pairs}),
        (f"/distances/{mesh}", {"sources": [*[0] * 300, last], "targets": [1] * 400}),
    ):
        detail = refusal(server.client.post(route, json=body), 422, "invalid_query")
        assert ("[300]" if last == 144 else "900") in detail


def test_nothing_is_computed_far_ahead_of_the_reader(serve):
    server = serve(threads=2, idle_seconds=0.5)
    route, body = f"/distances/{upload(server, SHAPE)}", {"sources": [0, 9] * 15_000}
    before = blocks(server)
    with open_request(server, route, body, "Accept: application/x-npy\r\n") as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        wait_for(lambda: server.metric("graphwalks_request_seconds_count", status="408") == 1)
    assert blocks(server) == before + 1
    assert server.metric("graphwalks_claimed_bytes") == 0


@pytest.mark.parametrize("headers", [NPY, {}], ids=["npy", "json"])
def test_a_stream_that_fails_midway_is_seen_to_fail(server, mesh, monkeypatch, headers, caplog):
    compute = Surface.distance_matrix

    def delete_after(surface, *arguments, **keywords):
        server.service.catalog.delete(mesh)
        return compute(surface, *arguments, **keywords)

    monkeypatch.setattr(Surface, "distance_matrix", delete_after)
    with pytest.raises(httpx.RemoteProtocolError):
        server.client.post(f"/distances/{mesh}", json=SQUARE, headers=headers)
    assert server.metric("graphwalks_request_seconds_count", route="/distances/{id}", status="404") == 1
    assert not [line for line in caplog.records if line.levelname == "ERROR"]


@pytest.mark.parametrize("pairs", [PAIRS, np.asfortranarray(PAIRS), PAIRS.astype(">u2"), PAIRS[:0]])
def test_pairs_come_as_any_array_of_integers(server, mesh, pairs):
    response = server.client.post(f"/distances/{mesh}/pairs", content=saved(pairs), params=EDGES, headers=NPY)
    assert_allclose(load(response), TRUTH[*pairs.T], rtol=1e-6)


def test_an_array_that_is_no_pairs_is_refused(server, mesh):
    whole = saved(PAIRS)
    for content, cause in (
        (b"", ".npy"),
        (b"[[0, 1]]", ".npy"),
        (whole[:-8], "size"),
        (whole.replace(b"}", b"("), ".npy"),
        (saved(np.array([[0, None]]), allow_pickle=True), "object"),
        (saved(PAIRS * 1.0), "integers"),
        (saved(PAIRS.T), "[2, 300]"),
    ):
        response = server.client.post(f"/distances/{mesh}/pairs", content=content)
        assert cause in refusal(response, 422, "invalid_request")
    response = server.client.post(f"/distances/{mesh}/pairs", content=saved([[0, 1], [2**32, 1]]))
    assert "pairs[1]" in refusal(response, 422, "invalid_query")


def test_paths_and_labels_as_npz(server):
    vertices = np.vstack([SHAPE[0], [50, 50, 0]])
    mesh, local = upload(server, (vertices, SHAPE[1])), Surface(vertices, SHAPE[1])
    body = {"mesh_id": mesh, "pairs": [[0, 143], [0, 144], [5, 5], [[2.5, 2.5, 0], 100]]}
    found = load(server.client.post("/paths", json=body, headers=NPZ))
    assert found["arrived"].tolist() == [True, False, True, True]
    path, (start, stop) = local.path(Point(2.5, 2.5, 0), 100), found["indptr"][3:]
    assert_array_equal(found["points"][start:stop], path.points)
    assert_array_equal(found["faces"][start:stop], [*path.faces, -1])
    assert found["length"][[1, 3]].tolist() == [np.inf, path.length]
    labels = load(server.client.get(f"/distances/{mesh}?source=0&source=143&dtype=float32", headers=NPZ))
    assert labels["nearest_source"][[1, 142, 144]].tolist() == [0, 1, -1]
    assert labels["distances"].dtype == np.float32
