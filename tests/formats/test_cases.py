import json

import numpy as np
import pytest

from graphwalks import Point, Surface
from graphwalks.errors import InvalidFileError
from graphwalks.formats import read_file
from tests.formats.samples import CASES

EXPECTED = json.loads((CASES / "expected.json").read_text())
CAUSES = {
    "bad_empty.obj": "empty",
    "bad_not_a_mesh.obj": "no line starts with 'v'",
    "bad_truncated_ascii.ply": "truncated.* 70 'face' lines .* 50",
    "bad_truncated.stl": "truncated",
    "bad_nan.obj": "line 18: .*NaN",
    "bad_index.obj": "line 119: vertex index '49'",
    "bad_index_negative.ply": "face 70: vertex index -1",
    "bad_two_billion.ply": "declares 2,000,000,000",
    "bad_draco.glb": "draco",
    "degrees_geokeys.las": "longitude and latitude.* project",
}


def area(geometry):
    a, b, c = geometry.vertices[geometry.faces].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


@pytest.mark.parametrize("case", [c for c in EXPECTED if c["outcome"] != "refused"], ids=lambda c: c["file"])
def test_every_case_gives_its_answer(case):
    surface = Surface.load(CASES / case["file"])
    assert surface.summary.kind == case["kind"]
    assert case["vertex_count"] in (None, len(surface.vertices))
    for check in case["checks"]:
        ends = [
            check[end] if isinstance(check[end], int) else Point(*check[end]) for end in ("source", "target")
        ]
        if "source_xyz" in check:
            assert surface.vertices[ends].tolist() == [check["source_xyz"], check["target_xyz"]]
        for key, metric in (("edge_length", "edges"), ("surface_length", None)):
            if key in check:
                length = surface.path(*ends, metric=metric, method="search").length
                assert length == pytest.approx(
                    np.inf if check[key] is None else check[key], rel=case["tolerance"]
                )


@pytest.mark.parametrize("name", [case["file"] for case in EXPECTED if case["outcome"] == "refused"])
def test_bad_files_name_their_cause(name):
    with pytest.raises(InvalidFileError, match=CAUSES[name]):
        read_file(CASES / name)


@pytest.mark.parametrize(
    "name", sorted(p.name for p in CASES.iterdir() if p.name[:3] in ("off", "ply", "stl"))
)
def test_faces_cover_the_folded_sheet_once(name):
    assert area(read_file(CASES / name)) == pytest.approx(4 * 5 + 3 * 5)
