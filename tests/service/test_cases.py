"""Every file in tests/cases gives its expected answer over HTTP."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from tests.formats.samples import FILES
from tests.formats.test_mutations import mutate
from tests.service.calls import answer, listed, refusal

FOLDER = Path(__file__).parents[1] / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text())


def each(outcome):
    chosen = [case for case in CASES if case["outcome"].startswith(outcome) and not case.get("local")]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["file"])


def send(server, case):
    return server.client.post("/meshes", files={"file": (case["file"], (FOLDER / case["file"]).read_bytes())})


@each("ok")
def test_good_files_answer(server, case):
    record = answer(send(server, case))
    assert record["kind"] == case["kind"]
    assert case["vertex_count"] in (None, record["vertex_count"])
    for check in case["checks"]:
        for key, metric in (("edge_length", "edges"), ("surface_length", record["metrics"][0])):
            if key not in check:
                continue
            ends = {"source": check["source"], "target": check["target"]}
            body = {"mesh_id": record["id"], "metric": metric, "method": "search", **ends}
            (path,) = answer(server.client.post("/paths", json=body))["paths"]
            if check[key] is None:
                assert (path["length"], path["arrived"]) == (None, False)
                continue
            assert path["length"] == pytest.approx(check[key], rel=case["tolerance"])
            if "source_xyz" in check:
                expected = [check["source_xyz"], check["target_xyz"]]
                np.testing.assert_allclose(np.array(path["points"])[[0, -1]], expected, rtol=0, atol=1e-6)


@each("refused")
def test_bad_files_are_refused_and_not_stored(server, case):
    before = listed(server)
    response = send(server, case)
    assert refusal(
        response, *((413, "limit_exceeded") if response.status_code == 413 else (422, "invalid_file"))
    )
    assert listed(server) == before


@pytest.mark.parametrize(
    "name", ["text.vtk", "binary.vtk", "packed.vtp", "scans.ptx", "grid.asc", "counted.txt"]
)
def test_damaged_uploads_are_the_senders_fault(server, name):
    chance = random.Random(name)
    for _ in range(5):
        damaged = mutate(FILES[name][: len(FILES[name]) * 2 // 3], chance)
        assert server.client.post("/meshes", files={"file": (name, damaged)}).status_code < 500


def test_an_upload_opens_no_other_file_and_unpacks_within_the_limit(server):
    assert "another file" in refusal(send(server, {"file": "separate_sheet.gltf"}), 422, "invalid_file")
    huge = FILES["packed.vtp"].replace(b'NumberOfPolys="80"', b'NumberOfPolys="2000000000"')
    response = server.client.post("/meshes", files={"file": ("a.vtp", huge)})
    assert "unpacks" in refusal(response, 413, "limit_exceeded")
