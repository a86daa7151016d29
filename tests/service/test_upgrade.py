"""Stores that version 0.1.0 wrote. `released/` holds its records and definitions, byte for byte."""

import shutil
from pathlib import Path

import pytest

from graphwalks.app.client import Client
from tests.servers import wait_for
from tests.service.calls import answer, field, refusal, upload
from tests.service.shapes import sheet

RELEASED = Path(__file__).with_name("released")
# A square beside two half squares, whose common corner 4 lies on its edge. Then, a second apart, its variant
# with costs, and the same at a scale of 1e-90.
VERTICES = [[0, 0, 0], [1, 0, 0], [1, 2, 0], [0, 2, 0], [1, 1, 0], [2, 0, 0], [2, 2, 0]]
FACES = [[0, 1, 2], [0, 2, 3], [1, 5, 4], [4, 5, 6], [4, 6, 2]]
JUNCTION = "423cc13423e4bc469bc6f008ac184837"
COSTED = "9c0fcbcb751c9d71ca055a5265fb70eb"
TINY = "8ed5224db4bb03aab27a64d3ad146d35"
OLD_TABLES = [f"embedding-{'1' * 32}-{'2' * 16}", f"surface-graph-{'3' * 16}", f"surface-anchors-{'3' * 16}"]
COUNTS = {"t_junctions": 1, "boundary_edges": 6, "has_costs": False}


@pytest.fixture
def upgraded(request, serve, storing, tmp_path):
    """Starts a service on the old store."""
    if not storing:
        shutil.copytree(RELEASED, tmp_path / "data/v1/meshes")
        for table in OLD_TABLES:
            (tmp_path / f"data/v1/meshes/{JUNCTION}/{table}.table").write_bytes(b"old")
        return serve
    client = request.getfixturevalue("redis").client
    for mesh in RELEASED.iterdir():
        shard = f"graphwalks:v1:{{{mesh.name[:2]}}}"
        client.zadd(f"{shard}:index", {mesh.name: 0})
        client.set(f"{shard}:{mesh.name}:record", (mesh / "record").read_bytes())
        client.rpush(f"{shard}:{mesh.name}:definition", (mesh / "definition").read_bytes())
    prefix = f"graphwalks:v1:{{{JUNCTION[:2]}}}:{JUNCTION}"
    for table in OLD_TABLES:
        client.rpush(f"{prefix}:table:{table}", b"old")
        client.sadd(f"{prefix}:tables", f"{prefix}:table:{table}")
    return lambda: serve(**storing)


def listing(server, **parameters):
    return {mesh["id"]: mesh for mesh in answer(server.client.get("/meshes", params=parameters))["meshes"]}


def test_a_record_is_counted_again_once_and_keeps_its_origin(upgraded, monkeypatch):
    record = answer(upgraded().client.get(f"/meshes/{JUNCTION}"))
    origin = {"id": JUNCTION, "name": "junction.obj", "created_at": "2027-01-04T16:06:53Z"}
    assert record.items() >= (COUNTS | origin).items()
    later = upgraded()
    monkeypatch.setattr(later.service.catalog, "recount", pytest.fail)
    assert answer(later.client.get(f"/meshes/{JUNCTION}")) == record


def test_a_query_gets_the_corrected_answer_and_drops_the_old_tables(upgraded):
    server = upgraded()
    assert all(list(server.service.store.table(JUNCTION, table)) for table in OLD_TABLES)
    assert field(server, JUNCTION, target=4) == [pytest.approx(2**0.5)]
    assert not any(list(server.service.store.table(JUNCTION, table)) for table in OLD_TABLES)
    assert field(server, COSTED, target=3, metric="hops") == [1]


def test_the_list_does_not_wait_for_the_counts_that_it_sets_going(upgraded, gate):
    server = upgraded()
    gate.hold(server.service.catalog, "recount")
    assert [mesh["t_junctions"] for mesh in listing(server).values()] == [None] * 3
    with Client(server.url) as client:
        listed = next(client.surfaces())
        gate.open()
        assert listed.summary.t_junctions == 1
    wait_for(lambda: listing(server)[COSTED]["has_costs"])
    assert listing(server)[COSTED]["parent"] == JUNCTION


def test_an_upload_finds_its_old_record(upgraded):
    response = upgraded().client.post("/meshes", json={"vertices": VERTICES, "faces": FACES})
    assert response.status_code == 200
    assert response.json().items() >= (COUNTS | {"id": JUNCTION}).items()


def test_old_meshes_have_their_place_among_the_newest(upgraded):
    server = upgraded()
    new = upload(server, sheet(3))
    found = listing(server, order="newest")
    assert [mesh for mesh in found if mesh != new] == [TINY, COSTED, JUNCTION]
    assert None not in server.service.store.times().values()


def test_a_shape_that_is_now_refused_says_why_and_can_be_deleted(upgraded):
    server = upgraded()
    record = answer(server.client.get(f"/meshes/{TINY}"))
    assert record["status"] == "failed"
    assert record["error"] == refusal(
        server.client.get(f"/distances/{TINY}?source=0"), 422, "invalid_geometry"
    )
    assert server.client.delete(f"/meshes/{TINY}").status_code == 204
