import json
from pathlib import Path

import nibabel
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from graphwalks.formats import read_file
from tests.cli.sheet import FACES, LONE, SOUP, VERTICES, along_edges, straight

EXACT = "--metric edges --method search"


def answer(run, line):
    status, out, err = run(f"{line} --json")
    assert (status, err) == (0, "")
    return json.loads(out)


def read_csv(name):
    return np.genfromtxt(name, delimiter=",", names=True)


def test_a_path_crosses_faces_by_default(run):
    found = answer(run, "path sheet.ply --source 8 --target 63")
    assert found["metric"] == "surface"
    assert found["length"] == pytest.approx(straight(8)[63])
    assert_allclose([found["points"][0], found["points"][-1]], VERTICES[[8, 63]])


def test_a_path_prints_readably(run):
    lines = run(f"path sheet.ply --source 8 --target 72 {EXACT}").out.splitlines()
    assert [line.split() for line in lines[:3]] == [
        ["length", "16"],
        ["metric", "edges"],
        ["method", "search"],
    ]


def test_points_may_be_negative_and_say_how_far_they_moved(run):
    found = answer(run, "path sheet.ply --source-point -1,0.5,0 --target-point '3, 4.5, 0'")
    assert (found["length"], found["snap_distance"]) == pytest.approx((5, 1))


def test_waypoints_keep_their_order(run):
    found = answer(run, f"path sheet.ply --source 0 --via 8,80 --via 72 --target 0 {EXACT}")
    assert found["length"] == pytest.approx(32)
    assert found["vertices"][::8] == [0, 8, 80, 72, 0]


def test_path_files_hold_the_same_points(run):
    found = answer(run, f"path sheet.ply --source 0 --target 44 {EXACT} -o a.OBJ -o a.csv -o a.npy -o a.json")
    words = [line.split() for line in Path("a.OBJ").read_text().splitlines()]
    table = read_csv("a.csv")
    assert json.loads(Path("a.json").read_text()) == found
    assert_array_equal(np.array([row[1:] for row in words if row[0] == "v"], float), found["points"])
    assert [row[1:] for row in words if row[0] == "l"] == [[str(n), str(n + 1)] for n in range(1, 9)]
    assert_array_equal(np.load("a.npy"), found["points"])
    assert_array_equal(
        np.column_stack([table[axis] for axis in "xyz"]), VERTICES[table["vertex"].astype(int)]
    )


def test_field_files_open_in_other_tools(run):
    assert (
        run(f"distances sheet.ply --source 3 {EXACT} -o d.csv -o d.npy -o d.ply -o d.shape.gii").status == 0
    )
    mesh = trimesh.load("d.ply", process=False)
    scalars = mesh.metadata["_ply_raw"]["vertex"]["data"]["distance"]
    for field in (
        read_csv("d.csv")["distance"],
        np.load("d.npy"),
        scalars,
        nibabel.load("d.shape.gii").agg_data(),
    ):
        assert_allclose(field, along_edges(3), rtol=1e-6)
    assert_array_equal(mesh.vertices, VERTICES)
    assert_array_equal(mesh.faces, FACES)
    lightness = mesh.visual.vertex_colors[:, :3].sum(axis=1)
    assert lightness[3] > lightness[39] > lightness[72]
    assert_array_equal(read_file("d.ply").faces, FACES)


def test_unreachable_is_said_plainly(run):
    assert answer(run, f"distances sheet.ply --source 0 --target 2,{LONE}")["distances"] == [2, None]
    assert run(f"distances sheet.ply --source 0 --target {LONE}").out.split()[-2:] == [
        str(LONE),
        "unreachable",
    ]
    found = answer(run, f"path sheet.ply --source 0 --target {LONE}")
    assert (found["length"], found["arrived"]) == (None, False)


def test_several_sources_give_the_nearest_or_a_matrix(run):
    nearest = answer(run, f"distances sheet.ply --source 0,8 --target 7 --target 2 {EXACT}")
    assert (nearest["distances"], nearest["nearest_source"]) == ([1, 2], [1, 0])
    assert run(f"distances sheet.ply --source 0,8,40 --matrix {EXACT} -o m.csv").status == 0
    expected = [along_edges(source)[[0, 8, 40]] for source in (0, 8, 40)]
    assert_allclose(np.loadtxt("m.csv", delimiter=","), expected, rtol=1e-6)


def test_a_neighbourhood_is_nearest_first(run):
    found = answer(run, f"neighborhood sheet.ply --source 40 --radius 2.2 {EXACT} -o n.npy -o n.csv")
    inside = along_edges(40) <= 2.2
    assert sorted(found["vertices"]) == np.flatnonzero(inside).tolist()
    assert_allclose(found["distances"], np.sort(along_edges(40)[inside]), rtol=1e-6)
    assert_array_equal(np.isfinite(np.load("n.npy")), inside)
    assert_array_equal(read_csv("n.csv")["vertex"], found["vertices"])
    assert "and 10 more" in run("neighborhood sheet.ply --source 40 -k 30").out


@pytest.mark.parametrize("text", ["1\n10\n", "\ufeff1\r\n\r\n10\r\n", "1; 10", "[1, 10]", "1.0e+00\t1.0e+01"])
def test_vertex_lists_are_read_as_people_save_them(run, text):
    Path("wall.txt").write_bytes(text.encode())
    line = f"distances sheet.ply --source 0 --target 2 {EXACT} --avoid"
    assert answer(run, f"{line} @wall.txt")["distances"] == answer(run, f"{line} 1,10")["distances"] != [2]


def test_masks_and_costs_come_from_npy_files(run):
    np.save("wall.npy", VERTICES[:, 0] == 4)
    np.save("cost.npy", np.full(len(VERTICES), 3))
    assert answer(run, "distances sheet.ply --source 0 --target 2,8 --avoid @wall.npy")["distances"] == [
        2,
        None,
    ]
    found = answer(run, "path sheet.ply --source 0 --target 8 --cost cost.npy --method search")
    assert (found["length"], found["cost"]) == pytest.approx((8, 24))


def test_upload_options_reach_the_shape(run):
    trimesh.Trimesh(*SOUP, process=False).export("soup.off")
    line = f"distances soup.off --source 0 --target 7 {EXACT}"
    assert answer(run, line)["distances"] == [2]
    assert answer(run, f"{line} --weld off")["distances"] == [None]
    np.savetxt("cloud.xyz", VERTICES)
    line = f"distances cloud.xyz --source 0 --target 8,{LONE} {EXACT} --threads 1"
    assert answer(run, f"{line} --neighbors 8 --max-link 1.1")["distances"] == [8, None]


def test_the_sample_is_written_once_and_replaces_nothing(run):
    assert run("sample shape.ply").status == run("sample shape.ply").status == 0
    assert trimesh.load("shape.ply").is_watertight
    assert "exists" in run("sample sheet.ply").err
    assert_array_equal(read_file("sheet.ply").vertices, VERTICES)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("path missing.ply --source 0 --target 1", "missing.ply"),
        ("path notes.txt.doc --source 0 --target 1", "extension"),
        ("path sheet.ply --source 0", "--target"),
        ("path sheet.ply --source 0 --target 999", "999"),
        ("path sheet.ply --source 1,2,3 --target 1", "--source-point"),
        ("path sheet.ply --source 0 --target-point 1,2", "three coordinates"),
        ("path sheet.ply --source 0 --target 1 --metrc edges", "--metric"),
        ("path sheet.ply --source 0 --target 1 --weld maybe", "--weld"),
        ("path sheet.ply --source 0 --target 1 --device abacus", "abacus"),
        ("path sheet.ply --source 0 --target 1 --weights none.safetensors", "none.safetensors"),
        ("path sheet.ply --source 0 --target 1 --via 2 --via-point 1,1,0", "not both"),
        (f"path sheet.ply --source 0 --target {LONE} -o out.obj", "unreachable"),
        ("path sheet.ply --source 0 --target 1 -o out.xlsx", ".obj"),
        ("distances sheet.ply --source 0 -o sheet.ply", "is an input"),
        ("distances sheet.ply --source 0 -o nowhere/out.csv", "does not exist"),
        ("distances sheet.ply --source 0 --target 1 -o out.ply", ".csv"),
        ("distances sheet.ply --source 0.5,1,0", "--source-point"),
        ("distances sheet.ply --source 1e30", "vertex"),
        ("distances sheet.ply --source @notes.txt.doc", "'vertex'"),
        ("distances sheet.ply --source @sheet.ply", "UTF-8"),
        ("distances sheet.ply --source 5 --avoid @mask.txt", "mask"),
        ("neighborhood sheet.ply --source 0", "--radius"),
        ("neighborhood sheet.ply --source 0 --radius -1", "radius"),
        ("sample out.obj", "out.ply"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(run, line, cause):
    Path("notes.txt.doc").write_text("vertex\n1\n")
    Path("mask.txt").write_text("0\n1\n1\n0\n")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    status, out, err = run(line)
    assert status in (1, 2)
    assert out == ""
    assert err.startswith("error: ")
    assert err.count("\n") == 1
    assert cause in err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before
