"""Queries over HTTP, against SciPy and against straight lines on a flat sheet."""

import io

import numpy as np
import pytest
from scipy.sparse import load_npz

from tests.service.calls import answer, field, refusal, upload
from tests.service.shapes import edge_distances, sheet

VERTICES, FACES = sheet(12)
TRUTH = edge_distances(VERTICES, FACES, np.arange(144))
EXACT = {"metric": "edges", "method": "search"}
NPY = {"Accept": "application/x-npy"}


@pytest.fixture(scope="module")
def mesh(server):
    return upload(server, (VERTICES, FACES))


def paths(server, mesh, **body):
    return answer(server.client.post("/paths", json={"mesh_id": mesh, **body}))["paths"]


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_the_default_path_is_straight(server, mesh):
    (path,) = paths(server, mesh, source=11, target=132)
    close(path["length"], 11 * np.sqrt(2))
    close(np.linalg.norm(np.diff(path["points"], axis=0), axis=1).sum(), path["length"])
    assert len(path["faces"]) == len(path["points"]) - 1
    assert path["arrived"]
    assert 0 <= path["route_bound"] <= 0.01


def test_an_edge_path_names_its_vertices(server, mesh):
    (path,) = paths(server, mesh, source=11, target=132, **EXACT)
    close(path["length"], TRUTH[11, 132])
    assert path["points"] == VERTICES[path["vertices"]].tolist()
    assert path["method"] == "search"


def test_points_snap_and_waypoints_close_a_loop(server, mesh):
    (path,) = paths(server, mesh, source=[1, 1, 0.5], via=[[4, 1, 0], [4, 5, 0]], target=[1, 1, 0])
    close([path["length"], path["snap_distance"]], [12, 0.5])


@pytest.mark.parametrize("metric", ["surface", "edges"])
@pytest.mark.parametrize("method", ["auto", "walk", "search"])
def test_a_batch_equals_its_single_requests(server, mesh, metric, method):
    pairs = [*np.random.default_rng(1).integers(144, size=(10, 2)).tolist(), [3, [7.5, 8.25, 0]]]
    options = {"metric": metric, "method": method}
    singles = [paths(server, mesh, source=source, target=target, **options)[0] for source, target in pairs]
    assert paths(server, mesh, pairs=pairs, **options) == singles


def test_long_lists_and_long_answers_keep_their_order(server, mesh):
    pairs = np.random.default_rng(2).integers(144, size=(20_000, 2))
    asked = [*pairs[:-1].tolist(), [int(pairs[-1, 0]), VERTICES[pairs[-1, 1]].tolist()]]
    close([path["length"] for path in paths(server, mesh, pairs=asked, **EXACT)], TRUTH[*pairs.T])
    sources = pairs[:1000, 0].tolist()
    matrix = answer(server.client.post(f"/distances/{mesh}", json={"sources": sources, **EXACT}))
    close(matrix["distances"], TRUTH[sources][:, sources])


def test_fields_in_json_and_npy(server, mesh):
    close(field(server, mesh, 5, metric="edges"), TRUTH[5])
    close(field(server, mesh, 5, target=[9, 100], **EXACT), TRUTH[5, [9, 100]])
    response = server.client.get(f"/distances/{mesh}?source_point=5,0,1", headers=NPY)
    np.testing.assert_allclose(np.load(io.BytesIO(response.content)), field(server, mesh, 5), rtol=0.01)
    assert (response.headers["x-metric"], response.headers["x-snap-distance"]) == ("surface", "1.0")


def test_nearest_sources_count_in_request_order(server, mesh):
    found = answer(
        server.client.get(f"/distances/{mesh}?source=0&source_point=11,0,0&source=140&metric=edges")
    )
    rows = TRUTH[[0, 11, 140]]
    close(found["distances"], rows.min(axis=0))
    assert found["nearest_source"] == rows.argmin(axis=0).tolist()
    body = {"sources": [0, [11, 0, 0], 140], "nearest": True, "metric": "edges"}
    assert answer(server.client.post(f"/distances/{mesh}", json=body)) == found


def test_pairs_and_matrices(server, mesh):
    found = answer(server.client.post(f"/distances/{mesh}", json={"pairs": [[0, 50], [7, 7]], **EXACT}))
    close(found["distances"], [TRUTH[0, 50], 0])
    body = {"sources": [3, 1, 99] * 2000, "targets": list(range(144)), "metric": "edges"}
    response = server.client.post(f"/distances/{mesh}", json=body, headers=NPY)
    close(np.load(io.BytesIO(response.content)), TRUTH[body["sources"]])


def test_unreachable_is_null(server):
    mesh = upload(server, (np.vstack([VERTICES, VERTICES + 50]), np.vstack([FACES, FACES + 144])))
    found = answer(server.client.get(f"/distances/{mesh}?source=0&source=1&target=1&target=200"))
    assert (found["distances"], found["nearest_source"]) == ([0, None], [1, None])
    (path,) = paths(server, mesh, source=0, target=200)
    assert (path["length"], path["arrived"], path["points"]) == (None, False, [])


def test_neighborhoods(server, mesh):
    order = np.argsort(TRUTH[65])
    found = answer(server.client.get(f"/neighborhoods/{mesh}?source=65&k=9&metric=edges"))
    assert found["vertices"] == order[:9].tolist()
    close(found["distances"], TRUTH[65, order[:9]])
    body = {"radius": 2.5, "metric": "edges"}
    rows = answer(server.client.post(f"/neighborhoods/{mesh}", json={"sources": [65, 0], **body}))
    assert np.diff(rows["indptr"]).tolist() == (TRUTH[[65, 0]] <= 2.5).sum(axis=1).tolist()
    response = server.client.post(
        f"/neighborhoods/{mesh}", json=body, headers={"Accept": "application/x-npz"}
    )
    close(load_npz(io.BytesIO(response.content)).toarray(), np.where(TRUTH <= 2.5, TRUTH, 0))


def test_each_sample_is_the_furthest(server, mesh):
    samples = answer(server.client.get(f"/samples/{mesh}?count=6&metric=edges"))["vertices"]
    assert len(samples) == 6
    for count in range(1, 6):
        nearest = TRUTH[samples[:count]].min(axis=0)
        close(nearest[samples[count]], nearest.max())


def test_variants(server, mesh):
    wall = list(range(60, 70))
    walled = answer(server.client.post(f"/meshes/{mesh}/variants", json={"avoid": wall}))
    assert walled["parent"] == mesh
    expected = edge_distances(VERTICES, FACES[~np.isin(FACES, wall).any(axis=1)], 0)
    close(field(server, walled["id"], target=132, **EXACT), expected[132])
    cost = 1 + VERTICES[:, 0]
    weighed = answer(server.client.post(f"/meshes/{mesh}/variants", json={"cost": cost.tolist()}))
    (path,) = paths(server, weighed["id"], source=11, target=143, method="search")
    close(path["cost"], edge_distances(VERTICES, FACES, 11, cost)[143])
    assert (weighed["has_costs"], walled["has_costs"]) == (True, False)


@pytest.mark.parametrize(
    ("query", "code", "cause"),
    [
        ("distances/{}", "invalid_request", "source"),
        ("distances/{}?source=144", "invalid_query", "144"),
        ("distances/{}?source=-1", "invalid_request", "source"),
        ("distances/{}?source=0&metrik=edges", "invalid_request", "metrik: unknown"),
        ("distances/{}?source=0&metric=edges&metric=surface", "invalid_request", "twice"),
        ("distances/{}?source_point=1,2,3,4", "invalid_request", "three numbers"),
        ("distances/{}?source_point=1,2,nan", "invalid_request", "finite"),
        ("distances/{}?source_point=1,2,900", "invalid_query", ""),
        ("neighborhoods/{}?source=0", "invalid_request", "radius"),
        ("neighborhoods/{}?source=0&radius=inf", "invalid_request", "radius"),
        ("samples/{}?count=0", "invalid_request", "count"),
        ("meshes/{}?full=1", "invalid_request", "full"),
    ],
)
def test_bad_parameters_name_their_cause(server, mesh, query, code, cause):
    assert cause in refusal(server.client.get(query.format(mesh)), 422, code)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('"source": 0', "target"),
        ('"source": true, "target": 1', "source: a location"),
        ('"source": [0, NaN, 0], "target": 1', "finite"),
        ('"source": 0, "target": 1, "pairs": []', "without"),
        ('"source": 0, "target": 1, "beam": 2', "beam: unknown"),
        ('"pairs": [[0, 1]', "JSON"),
        ('"pairs": [MANY [0, 1.5]]', "pairs[30000][1]"),
        ('"pairs": [MANY [0, 1]], "pairs": [[0, 1]]', "twice"),
        ('"pairs": [MANY [0, "1"]]', "only numbers"),
        ('"pairs": [MANY ]', "JSON"),
        ('"source": [MANY [0, 1]], "target": 1', "source"),
    ],
)
def test_bad_bodies_name_their_cause(server, mesh, fields, cause):
    body = f'{{"mesh_id": "{mesh}", {fields.replace("MANY", "[0, 1], " * 30_000)}}}'
    assert cause in refusal(server.client.post("/paths", content=body), 422, "invalid_request")


def test_routes_are_counted(server, mesh):
    before = server.metric("graphwalks_routes_total", asked="search", finished_by="search")
    paths(server, mesh, pairs=[[0, 9], [4, 77]], method="search")
    assert server.metric("graphwalks_routes_total", asked="search", finished_by="search") == before + 2
    assert server.metric("graphwalks_request_seconds_count", route="/paths", status="200") > 0
