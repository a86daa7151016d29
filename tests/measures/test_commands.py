import json
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest

from graphwalks import Surface
from graphwalks.formats import write_ply
from tests.cli.conftest import run  # noqa: F401
from tests.cli.sheet import FACES, LONE, VERTICES, straight
from tests.measures.shapes import perimeter, tube
from tests.servers import program

# ruff: noqa: F811

SHEET = Surface(VERTICES, FACES)


def answer(run, line):
    status, out, err = run(f"{line} --json")
    assert status == 0, err
    return json.loads(out)


def test_smooth_dilate_and_regions(run, rng):
    values = np.where(rng.random((LONE + 1, 2)) < 0.3, np.nan, rng.random((LONE + 1, 2)))
    np.save("values.npy", values)
    assert run("smooth sheet.ply --values values.npy --fwhm 2 -o smooth.npy -o smooth.func.gii").status == 0
    np.testing.assert_equal(np.load("smooth.npy"), SHEET.smooth(values, fwhm=2))
    np.testing.assert_allclose(
        np.column_stack(nibabel.load("smooth.func.gii").agg_data()), np.load("smooth.npy"), rtol=1e-6
    )
    filled = answer(run, "dilate sheet.ply --values values.npy --radius 1")["values"]
    np.testing.assert_equal(np.array(filled, float), SHEET.dilate(values, 1))
    np.save("labels.npy", 10 * (VERTICES[:, 0] // 3).astype(int))
    regions = answer(run, "regions sheet.ply --labels labels.npy -o regions.csv")
    assert regions["labels"] == [0, 10, 20]
    np.testing.assert_allclose(regions["distances"], [[0, 1, 4], [1, 0, 1], [4, 1, 0]])


def test_lines_are_written_and_serve_as_sources(run):
    Path("pipe.ply").write_bytes(write_ply(*tube([2, 1, 2], [0, 1, 2], 12)))
    assert answer(run, "loop pipe.ply --via 0,16,32 -o loop.json -o loop.obj")["length"] == pytest.approx(
        perimeter(1, 12)
    )
    assert answer(run, "distances pipe.ply --source-line loop.json --target 15")[
        "distances"
    ] == pytest.approx([0])
    np.save("x.npy", VERTICES[:, 0])
    lines = answer(run, "isolines sheet.ply --values x.npy --levels 1.5,6.5 -o lines.json -o lines.vtp")[
        "lines"
    ]
    assert [(line["level"], line["closed"], line["length"]) for line in lines] == [
        (1.5, False, 8),
        (6.5, False, 8),
    ]
    field = answer(run, "distances sheet.ply --source-line lines.json")
    assert field["distances"][:9] == pytest.approx([1.5, 0.5, 0.5, 1.5, 2.5, 1.5, 0.5, 0.5, 1.5])
    assert "True" in run("isolines sheet.ply --source 40 --levels 2.5").out
    assert run("isolines sheet.ply --source 40 --levels 99 -o none.csv").status == 0
    assert run("boundary sheet.ply -o rim.txt").status == 0
    assert answer(run, "distances sheet.ply --source @rim.txt --target 40")["distances"] == [4]


def test_polar_coordinates(run):
    near = answer(run, "neighborhood sheet.ply --source 40 --radius 2 --polar -o near.csv -o near.ply")
    x, y, _ = (VERTICES[near["vertices"]] - VERTICES[40]).T
    np.testing.assert_allclose(
        near["distances"] * np.exp(1j * np.array(near["angles"])), x + 1j * y, atol=1e-9
    )
    assert Path("near.csv").read_text().startswith("vertex,distance,angle\n")


def test_matrices_on_disk(run):
    assert run("matrix sheet.ply -o all.npy").status == 0
    matrix = np.load("all.npy")
    assert matrix.dtype == np.float32
    np.testing.assert_allclose(matrix[:LONE], [straight(row) for row in range(LONE)], rtol=0.01)
    assert run("matrix sheet.ply --avoid 40 --structure CortexRight -o all.dconn.nii").status == 0
    dense, kept = nibabel.load("all.dconn.nii"), np.delete(np.arange(LONE), 40)
    axis = dense.header.get_axis(0)
    assert (axis.vertex.tolist(), axis.nvertices) == (
        kept.tolist(),
        {"CIFTI_STRUCTURE_CORTEX_RIGHT": LONE + 1},
    )
    np.testing.assert_equal(dense.get_fdata(), SHEET.variant(avoid=[40]).distance_matrix(kept, dtype="f4"))


def test_workbench_reads_a_dense_file(run):
    assert run(f"matrix sheet.ply --source 8,0 --target 0,1,{LONE} -o some.dconn.nii").status == 0
    subprocess.run(
        [program("wb_command"), "-cifti-convert", "-to-text", "some.dconn.nii", "some.txt"], check=True
    )
    assert np.loadtxt("some.txt").tolist() == [[8, 7, -1], [0, 1, -1]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("matrix sheet.ply -o all.nii", ".dconn.nii"),
        ("matrix sheet.ply -o all.dconn.nii --source 1,1", "only once"),
        ("matrix sheet.ply -o all.dconn.nii --source 99", "vertex 99"),
        ("matrix sheet.ply -o all.dconn.nii --structure Hand", "no structure"),
        ("matrix sheet.ply -o all.npy --method exact --metric edges", "exact"),
        ("smooth sheet.ply --values v.npy -o out.npy", "--sigma or --fwhm"),
        ("dilate sheet.ply --values v.npy --radius 1", "--output"),
        ("loop sheet.ply --via 0,8,80", "shrinks to nothing"),
        ("isolines sheet.ply --levels 1", "--values"),
        ("distances sheet.ply --source-line sheet.ply", "holds no line"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(run, line, cause):
    status, _, err = run(line)
    assert (status, cause in err) == (1, True)
    assert [file.name for file in Path().iterdir()] == ["sheet.ply"]
