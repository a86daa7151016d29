import json
from pathlib import Path
from typing import get_args

import nibabel
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from graphwalks import results
from graphwalks.app.cli import options
from graphwalks.formats import read_file, save_shape
from tests.cli.sheet import FACES, LONE, SOUP, VERTICES, along_edges, straight
from tests.formats.test_surveys import las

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
    assert [row[1:] for row in words if row[0] == "l"] == [[str(n) for n in range(1, 10)]]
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
        np.where((overlay := nibabel.load("d.shape.gii").agg_data()) == -1, np.inf, overlay),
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


def test_a_wall_comes_from_an_overlay_and_the_answer_keeps_its_hemisphere(run):
    save_shape("lh.sheet.surf.gii", VERTICES, FACES, {})
    save_shape("wall.shape.gii", VERTICES, FACES, {"wall": VERTICES[:, 0] == 4})
    line = f"distances lh.sheet.surf.gii --source 0 --avoid @wall.shape.gii {EXACT} -o d.func.gii -o d.vtp"
    assert run(line).status == 0
    overlay = nibabel.load("d.func.gii")
    assert overlay.meta["AnatomicalStructurePrimary"] == "CortexLeft"
    assert overlay.agg_data()[[2, 8]].tolist() == [2, -1]
    assert_array_equal(read_file("d.vtp").faces, FACES)


def test_a_path_over_the_ground_of_a_scan_goes_to_a_gis(run):
    x, y = VERTICES[:LONE, :2].T
    ground = np.column_stack([x + 500_000, y + 5_400_000, 0.75 * x])
    points = np.stack([ground + 7.5, ground + 9, ground], axis=1).reshape(-1, 3)
    Path("scan.laz").write_bytes(las(points, keys={1024: 1, 3072: 32633}))
    ends = "--source-point 500000,5400002.5 --target-point 500008,5400002.5"
    assert answer(run, f"path scan.laz --classes 2 --terrain {ends} -o a.geojson")["length"] == pytest.approx(
        10
    )
    written = json.loads(Path("a.geojson").read_text())
    assert written["crs"]["properties"]["name"].endswith("32633")
    assert written["features"][0]["geometry"]["coordinates"][-1] == pytest.approx([500_008, 5_400_002.5, 6])


def test_every_metric_and_method_of_the_library_is_offered():
    assert set(get_args(results.Metric)) <= set(options.Metric)
    assert set(get_args(results.Method)) <= set(options.Method)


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
        ("distances sheet.ply --source @notes.txt.doc", "line 3: 'two'"),
        ("distances sheet.ply --source @pairs.csv", "line 1: '1,200' may be"),
        ("distances sheet.ply --source @pairs.csv -o pairs.csv", "is an input"),
        ("distances sheet.ply --source pairs.csv", "@FILE"),
        ("distances sheet.ply --source 0 --classes 2", "LAS"),
        ("distances sheet.ply --source 0 --cost mask.txt", "4 values"),
        ("distances sheet.ply --source @sheet.ply", "UTF-8"),
        ("distances sheet.ply --source 5 --avoid @mask.txt", "mask"),
        ("neighborhood sheet.ply --source 0", "--radius"),
        ("neighborhood sheet.ply --source 0 --radius -1", "radius"),
        ("sample out.obj", "out.ply"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(run, line, cause):
    Path("notes.txt.doc").write_text("vertex\n1\ntwo\n")
    Path("pairs.csv").write_text("1,200\n2,500\n")
    Path("mask.txt").write_text("0\n1\n1\n0\n")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    status, out, err = run(line)
    assert status in (1, 2)
    assert out == ""
    assert err.startswith("error: ")
    assert err.count("\n") == 1
    assert cause in err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before
