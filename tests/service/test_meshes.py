"""Uploading, listing and deleting."""

import gc
import gzip
import io
import json

import laspy
import numpy as np
import pytest

from graphwalks import formats
from tests.servers import wait_for
from tests.service.calls import answer, field, listed, open_request, refusal, send_shape, status_of, upload
from tests.service.shapes import edge_distances, sheet

SEAM = {"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]}
SEAM["faces"] = [[0, 1, 2], [3, 5, 4]]


def test_a_mesh_from_upload_to_deletion(serve, storing):
    server, shape = serve(**storing), sheet(6)
    created = send_shape(server, shape, "C:\\scans\\<b>Hand.PLY")
    record, url = created.json(), created.headers["location"]
    assert created.status_code == 201
    expected = {
        "name": "<b>Hand.PLY",
        "kind": "mesh",
        "vertex_count": 36,
        "face_count": 50,
        "status": "ready",
    }
    assert record.items() >= expected.items()
    assert record["area"] == pytest.approx(25)
    again = server.client.post("/meshes", json={"vertices": shape[0].tolist(), "faces": shape[1].tolist()})
    assert (again.status_code, again.json()) == (200, record)
    assert answer(server.client.get(url)) == record
    assert answer(server.client.get("/meshes")) == {"meshes": [record], "total": 1, "next": None}
    for found, given in zip(
        formats.read(server.client.get(f"{url}/geometry").content, ".ply"), shape, strict=True
    ):
        np.testing.assert_array_equal(found, given)
    assert server.client.delete(url).status_code == 204
    for response in (server.client.get(url), server.client.delete(url), server.client.get(f"{url}/geometry")):
        refusal(response, 404, "mesh_not_found")
    assert listed(server) == []
    assert server.metric("graphwalks_hot_bytes") == 0


def test_pages_follow_one_another(serve):
    server = serve()
    ids = sorted(upload(server, sheet(4, seed)) for seed in range(3))
    first = answer(server.client.get("/meshes?limit=2"))
    last = answer(server.client.get("/meshes", params={"limit": 2, "after": first["next"]}))
    assert [mesh["id"] for mesh in first["meshes"] + last["meshes"]] == ids
    assert last["next"] is None


def test_a_large_json_upload_equals_its_file(server):
    vertices, faces = sheet(70)
    body = json.dumps(
        {"faces": faces.tolist(), "name": '"vertices": [', "vertices": vertices.tolist()}, indent=1
    )
    headers = {"Content-Type": "application/json; charset=utf-8"}
    record = answer(server.client.post("/meshes", content=body.encode("utf-8-sig"), headers=headers))
    assert record["id"] == upload(server, (vertices, faces))


def test_options_count_wherever_they_are_given(server):
    welded = answer(server.client.post("/meshes", json=SEAM))
    file = {"file": ("seam.ply", formats.write_ply(np.array(SEAM["vertices"]), np.array(SEAM["faces"])))}
    apart = [
        answer(server.client.post("/meshes", json={**SEAM, "weld": None})),
        answer(server.client.post("/meshes?weld=off", json=SEAM)),
        answer(server.client.post("/meshes", files=file, data={"weld": "OFF"})),
    ]
    assert (welded["component_count"], apart[0]["component_count"]) == (1, 2)
    assert len({record["id"] for record in apart}) == 1
    assert "twice" in refusal(
        server.client.post("/meshes?weld=0.1", json={**SEAM, "weld": 0.2}), 422, "invalid_request"
    )
    assert "wield" in refusal(
        server.client.post("/meshes", files=file, data={"wield": "1"}), 422, "invalid_request"
    )


def test_a_cloud_has_no_surface(server):
    record = answer(server.client.post("/meshes", json={"vertices": sheet(12)[0].tolist(), "neighbors": 12}))
    assert (record["kind"], record["metrics"]) == ("cloud", ["edges", "hops"])
    assert field(server, record["id"])[143] == pytest.approx(11 * np.sqrt(2), rel=0.05)


def test_bad_uploads_store_nothing(serve):
    server = serve(max_upload_bytes=100_000)
    post = server.client.post
    refusal(post("/meshes", content=b"v 0 0 0"), 415, "unsupported_media_type")
    refusal(post("/meshes", files={"file": ("notes.docx", b"text")}), 415, "unsupported_format")
    refusal(post("/meshes", files={"mesh": ("a.obj", b"v 0 0 0")}), 422, "invalid_request")
    refusal(post("/meshes", files={"file": ("a.obj.gz", gzip.compress(b" " * 10**6))}), 413, "limit_exceeded")
    refusal(post("/meshes", json={**SEAM, "faces": [[0, 1, 6]]}), 422, "invalid_geometry")
    refusal(post("/meshes", json={"vertices": []}), 422, "invalid_geometry")
    assert listed(server) == []


# Starlette leaves the part that it has begun to the garbage collector.
@pytest.mark.filterwarnings("ignore:Unclosed file:ResourceWarning")
def test_a_form_that_is_cut_short_is_refused(server):
    form = {"Content-Type": "multipart/form-data; boundary=B"}
    cut = '--B\r\nContent-Disposition: form-data; name="file"; filename="a.xyz"\r\n\r\n' + "1 2 3\n" * 9
    assert "cut short" in refusal(
        server.client.post("/meshes", content=cut, headers=form), 422, "invalid_request"
    )
    refusal(server.client.post("/meshes", content="no parts", headers=form), 400, "malformed_body")
    gc.collect()


def test_unknown_routes_and_ids_are_problems(server):
    refusal(server.client.get("/mesh"), 404, "route_not_found")
    refusal(server.client.get("/paths"), 405, "method_not_allowed")
    refusal(server.client.post("/paths", json={"mesh_id": "..", "pairs": [[0, 1]]}), 404, "mesh_not_found")


def test_without_waiting_the_record_shows_progress(serve, storing, gate):
    first, second, shape = serve(**storing), serve(**storing), sheet(8)
    gate.hold(first.service.store, "put_table")
    response = send_shape(first, shape, wait="false")
    assert (response.status_code, response.json()["status"]) == (202, "preparing")
    url = response.headers["location"]
    wait_for(lambda: answer(second.client.get(url))["stage"] != "queued")
    assert answer(second.client.get(url))["status"] == "preparing"
    gate.open()
    wait_for(lambda: answer(second.client.get(url))["status"] == "ready")
    np.testing.assert_allclose(
        field(second, response.json()["id"], metric="edges"), edge_distances(*shape, 0), 1e-5
    )


def test_a_failed_preparation_shows_in_the_record(serve, gate):
    server = serve(deadline_seconds=2)
    gate.hold(server.service.catalog, "prepare")
    url = send_shape(server, sheet(8), wait="false").headers["location"]
    wait_for(lambda: answer(server.client.get(url))["status"] == "failed")
    assert "deadline" in answer(server.client.get(url))["error"]
    gate.open()
    upload(server, sheet(8))
    assert answer(server.client.get(url))["status"] == "ready"


@pytest.mark.parametrize("name", ['a:b "c".ply', "scan 10:30:00.ply", "50% ü;x=y.ply"])
def test_an_upload_answers_with_the_name_sent(server, name):
    first = answer(send_shape(server, sheet(3), "first.ply"))
    again = send_shape(server, sheet(3), name)
    assert (again.headers["x-created"], again.json()) == ("false", first | {"name": name})
    assert answer(send_shape(server, sheet(3, seed=len(name)), name))["name"] == name


def test_the_list_can_be_had_newest_first(serve, storing):
    server = serve(**storing)
    ids = [upload(server, sheet(4, seed)) for seed in range(5)]
    server.client.delete(f"/meshes/{ids[0]}")
    ids.append(upload(server, sheet(4, 0)))
    found, parameters = [], {"order": "newest", "limit": 2, "after": ""}
    while parameters["after"] is not None:
        page = answer(server.client.get("/meshes", params=parameters))
        found += [mesh["id"] for mesh in page["meshes"]]
        parameters["after"] = page["next"]
    assert (found, page["total"]) == (ids[:0:-1], 5)
    refusal(server.client.get(f"/meshes?order=newest&after={ids[0]}"), 422, "invalid_request")


def test_a_terrain_takes_points_without_a_height(server):
    record = answer(send_shape(server, (sheet(6)[0], np.empty((0, 3), int)), terrain="true"))
    assert (record["kind"], record["terrain"]) == ("mesh", True)
    body = {"mesh_id": record["id"], "source": [1, 1], "target": [4, 5]}
    assert answer(server.client.post("/paths", json=body))["paths"][0]["length"] == pytest.approx(5)
    assert field(server, record["id"], target_point="3,4") == [pytest.approx(5)]


def test_classes_leave_out_the_other_points(server):
    cloud = laspy.create(point_format=0)
    cloud.x, cloud.y, cloud.z = sheet(8)[0].T
    cloud.classification = np.where(np.arange(64) == 20, 5, 2)
    cloud.write(file := io.BytesIO())
    sent = {"file": ("ground.las", file.getvalue())}
    mesh = answer(server.client.post("/meshes", files=sent, data={"classes": "2, 9"}))["id"]
    assert [vertex for vertex, far in enumerate(field(server, mesh)) if far is None] == [20]
    geometry = server.client.get(f"/meshes/{mesh}/geometry?unused=nan").content
    assert np.float64(np.nan).tobytes() * 3 in geometry
    refusal(server.client.post("/meshes?classes=ground", files=sent), 422, "invalid_request")


def test_a_file_may_unpack_to_far_more_than_is_usual(server):
    text = b"0 0 0\n1 0 0\n0 1 0\n" + b"\n" * 10**6
    record = answer(server.client.post("/meshes", files={"file": ("a.xyz.gz", gzip.compress(text))}))
    assert record["vertex_count"] == 3


def test_an_upload_that_is_deleted_at_once_has_still_succeeded(serve, gate):
    server = serve()
    gate.hold(server.service.catalog, "prepare_default")
    with open_request(server, "/meshes", SEAM) as connection:
        server.client.delete(f"/meshes/{wait_for(lambda: listed(server))[0]}")
        gate.open()
        assert status_of(connection) == 201
