"""Written files open with their values in the tools that they are meant for."""

import json
import shutil
import subprocess

import nibabel
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from graphwalks.errors import InvalidInputError
from graphwalks.formats import read_file, read_labels, read_values, save_lines, save_path, save_shape
from graphwalks.results import Path
from tests.formats.samples import FACES, VERTICES

FIELD = np.append(np.arange(len(VERTICES) - 1) / 4, np.inf)
CELLS = np.arange(len(VERTICES)) % 3 - 1
SERIES = np.column_stack([FIELD, 2 * FIELD])
POINTS = np.array([[0.0, 0, 0], [3, 4, 0], [3, 4, 2]])
PATH = Path(7.0, POINTS, np.array([5, 2, 9], np.int32), None, "search", True, 0.0)


def in_vtk(file):
    """The points, the cells and the point data."""
    pytest.importorskip("vtkmodules")
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOGeometry import vtkOBJReader
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    reader = vtkOBJReader() if file.suffix == ".obj" else vtkXMLPolyDataReader()
    reader.SetFileName(str(file))
    reader.Update()
    data, cells = reader.GetOutput(), []
    for number in range(data.GetNumberOfCells()):
        cell = data.GetCell(number)
        cells.append([cell.GetPointId(corner) for corner in range(cell.GetNumberOfPoints())])
    arrays = map(data.GetPointData().GetArray, range(data.GetPointData().GetNumberOfArrays()))
    values = {array.GetName(): vtk_to_numpy(array).copy() for array in arrays}
    return vtk_to_numpy(data.GetPoints().GetData()).copy(), cells, values


def workbench(*arguments):
    if not shutil.which("wb_command"):
        pytest.skip("Connectome Workbench is not installed")
    return subprocess.run(
        ["wb_command", *map(str, arguments)], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize("faces", [FACES, FACES[:0]], ids=["mesh", "cloud"])
def test_vtk_opens_a_shape_with_its_values(tmp_path, faces):
    given = {"distance": FIELD, "nearest source": CELLS, "series": SERIES}
    save_shape(tmp_path / "a.vtp", VERTICES, faces, given)
    points, cells, values = in_vtk(tmp_path / "a.vtp")
    assert_array_equal(points, VERTICES)
    assert cells == (faces.tolist() or [[vertex] for vertex in range(len(VERTICES))])
    np.testing.assert_equal(values, given)


@pytest.mark.parametrize("name", ["a.vtp", "a.obj"])
def test_vtk_opens_a_path_as_one_line(tmp_path, name):
    save_path(tmp_path / name, PATH)
    points, cells, values = in_vtk(tmp_path / name)
    assert_array_equal(points, POINTS)
    assert cells == [[0, 1, 2]]
    if name == "a.vtp":
        np.testing.assert_equal(values, {"distance": [0, 5, 7], "vertex": [5, 2, 9]})


def test_several_lines_keep_their_values(tmp_path):
    for name in ("a.vtp", "a.csv", "a.geojson"):
        save_lines(tmp_path / name, [POINTS, POINTS[:1]], {"level": [0.5, 2]})
        save_lines(tmp_path / f"no {name}", [], {"level": []})
    _, cells, values = in_vtk(tmp_path / "a.vtp")
    assert (cells, values["level"].tolist()) == ([[0, 1, 2], [3, 3]], [0.5, 0.5, 0.5, 2])
    assert (tmp_path / "a.csv").read_text().splitlines()[::4] == ["x,y,z,line,level", "0.0,0.0,0.0,1,2.0"]
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert [feature["properties"] for feature in features] == [{"level": 0.5}, {"level": 2}]


def test_geojson_holds_the_line_its_length_and_its_coordinate_system(tmp_path):
    save_path(tmp_path / "a.geojson", PATH, "EPSG:32633")
    document = json.loads((tmp_path / "a.geojson").read_text())
    assert document["crs"]["properties"]["name"] == "urn:ogc:def:crs:EPSG::32633"
    (feature,) = document["features"]
    assert feature["geometry"] == {"type": "LineString", "coordinates": POINTS.tolist()}
    assert feature["properties"] == {"length": 7}


def test_workbench_opens_overlays_on_their_hemisphere(tmp_path):
    left = {"structure": "CortexLeft"}
    for name, values in {
        "a.shape.gii": {"distance": FIELD},
        "a.func.gii": {"series": SERIES},
        "a.label.gii": {"cells": CELLS},
        "a.surf.gii": {},
    }.items():
        save_shape(tmp_path / name, VERTICES, FACES, values, left)
        assert "CortexLeft" in workbench("-file-information", tmp_path / name)
    assert workbench("-metric-stats", tmp_path / "a.func.gii", "-reduce", "MAX").split() == ["10", "20"]
    mean = float(workbench("-metric-stats", tmp_path / "a.shape.gii", "-reduce", "MEAN"))
    assert mean == pytest.approx(np.append(FIELD[:-1], -1).mean())
    workbench(
        "-surface-geodesic-distance", tmp_path / "a.surf.gii", 0, tmp_path / "own.shape.gii", "-limit", 1
    )
    assert nibabel.load(tmp_path / "own.shape.gii").agg_data().min() == -1
    assert_array_equal(read_labels(tmp_path / "a.label.gii", len(VERTICES)), CELLS)


def test_a_name_that_workbench_refuses_is_pointed_out(tmp_path, caplog):
    save_shape(tmp_path / "out.gii", VERTICES, FACES, {"distance": FIELD})
    assert ".shape.gii" in caplog.text
    assert_allclose(nibabel.load(tmp_path / "out.gii").agg_data()[:-1], FIELD[:-1])


def test_ply_holds_every_value_and_colours_by_the_first(tmp_path):
    save_shape(tmp_path / "a.ply", VERTICES, FACES, {"distance": FIELD, "cell id": CELLS, "series": SERIES})
    mesh = trimesh.load(tmp_path / "a.ply", process=False)
    stored = mesh.metadata["_ply_raw"]["vertex"]["data"]
    np.testing.assert_equal(
        [stored[name] for name in ("distance", "cell_id", "series_1")], [FIELD, CELLS, 2 * FIELD]
    )
    assert (np.diff(mesh.visual.vertex_colors[:-1, :3].astype(int).sum(axis=1)[::10]) < 0).all()


@pytest.mark.parametrize("name", ["a.ply", "a.obj", "a.surf.gii", "a.npz", "a.vtp"])
def test_a_saved_shape_reads_back(tmp_path, name):
    save_shape(tmp_path / name, VERTICES, FACES, {})
    np.testing.assert_equal(tuple(read_file(tmp_path / name)), (VERTICES, FACES))


@pytest.mark.parametrize("name", ["a.csv", "a.npy"])
def test_saved_values_read_back(tmp_path, name):
    save_shape(tmp_path / name, VERTICES, FACES, {"series": SERIES})
    assert_array_equal(read_values(tmp_path / name, len(VERTICES)), SERIES)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("a.xlsx", {}, r"use \.ply"),
        ("a.ply", {"distance": FIELD[1:]}, "each of 42 vertices"),
        ("a.ply", {"x": FIELD}, "column 'x' already"),
        ("a.csv", {"=1+1": FIELD}, "letters"),
        ("a.obj", {"distance": FIELD}, "no values"),
        ("a.npy", {"a": FIELD, "b": FIELD}, "one array"),
        ("a.surf.gii", {"distance": FIELD}, r"\.shape\.gii"),
        ("a.label.gii", {"distance": FIELD}, "whole numbers"),
    ],
)
def test_a_mistake_leaves_the_old_file(tmp_path, name, values, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(InvalidInputError, match=cause):
        save_shape(tmp_path / name, VERTICES, FACES, values)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
