"""What VTK itself writes, in each of its layouts."""

import itertools

import numpy as np
import pytest

from graphwalks.errors import InvalidFileError
from graphwalks.formats import read_file
from tests.formats.samples import FACES, VERTICES

pytest.importorskip("vtkmodules")

from vtkmodules import vtkCommonCore, vtkCommonDataModel, vtkFiltersCore, vtkIOLegacy, vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy


def polygon_data():
    """Triangles, with the points, lines and values that stand around them in a file."""
    data, points = vtkCommonDataModel.vtkPolyData(), vtkCommonCore.vtkPoints()
    points.SetData(numpy_to_vtk(VERTICES, deep=True))
    points.GetData().GetRange(-1)  # which makes VTK write metadata
    data.SetPoints(points)
    for setter, rows in (
        (data.SetVerts, [[3]]),
        (data.SetLines, [[0, 1, 2]]),
        (data.SetPolys, FACES.tolist()),
    ):
        cells = vtkCommonDataModel.vtkCellArray()
        for row in rows:
            cells.InsertNextCell(len(row), row)
        setter(cells)
    time, note = numpy_to_vtk(np.array([0.5]), deep=True), vtkCommonCore.vtkStringArray()
    for array, name in ((time, "TimeValue"), (note, "a note")):
        array.SetName(name)
        data.GetFieldData().AddArray(array)
    note.InsertNextValue("POINTS of interest " * 5)
    data.GetPointData().SetScalars(numpy_to_vtk(VERTICES[:, 0].copy(), deep=True))
    return data


def filtered(step, data):
    step.SetInputData(data)
    step.Update()
    return step.GetOutput()


def written(writer, data, file):
    writer.SetInputData(data)
    writer.SetFileName(str(file))
    assert writer.Write()
    return read_file(file)


@pytest.mark.parametrize(
    ("is_grid", "version", "kind"), list(itertools.product((False, True), (42, 51), (1, 2)))
)
def test_legacy_files(tmp_path, is_grid, version, kind):
    writer = vtkIOLegacy.vtkDataSetWriter()
    writer.SetFileVersion(version)
    writer.SetFileType(kind)
    data = filtered(vtkFiltersCore.vtkAppendFilter(), polygon_data()) if is_grid else polygon_data()
    np.testing.assert_equal(tuple(written(writer, data, tmp_path / "a.vtk")), (VERTICES, FACES))


@pytest.mark.parametrize("mode", ["Ascii", "Binary", "Appended", "Raw"])
@pytest.mark.parametrize("compressor", ["None", "ZLib", "LZMA"])
@pytest.mark.parametrize("is_grid", [False, True])
def test_xml_files(tmp_path, mode, compressor, is_grid):
    writer = vtkIOXML.vtkXMLUnstructuredGridWriter() if is_grid else vtkIOXML.vtkXMLPolyDataWriter()
    getattr(writer, f"SetDataModeTo{mode.replace('Raw', 'Appended')}")()
    getattr(writer, f"SetCompressorTypeTo{compressor}")()
    writer.SetEncodeAppendedData(mode != "Raw")
    writer.SetBlockSize(256)
    if is_grid:
        writer.SetByteOrderToBigEndian()
        writer.SetHeaderTypeToUInt64()
    data = filtered(vtkFiltersCore.vtkAppendFilter(), polygon_data()) if is_grid else polygon_data()
    geometry = written(writer, data, tmp_path / ("a.vtu" if is_grid else "a.vtp"))
    np.testing.assert_equal(tuple(geometry), (VERTICES, FACES))


@pytest.mark.parametrize("name", ["a.vtk", "a.vtp"])
def test_strips_give_the_triangles_that_vtk_makes_of_them(tmp_path, name):
    strips = filtered(vtkFiltersCore.vtkStripper(), polygon_data())
    writer = vtkIOLegacy.vtkPolyDataWriter() if name == "a.vtk" else vtkIOXML.vtkXMLPolyDataWriter()
    expected = filtered(vtkFiltersCore.vtkTriangleFilter(), strips).GetPolys().GetConnectivityArray()
    np.testing.assert_array_equal(
        written(writer, strips, tmp_path / name).faces.ravel(), vtk_to_numpy(expected)
    )


def test_volumes_are_refused_with_the_remedy(tmp_path):
    volume = filtered(vtkFiltersCore.vtkDelaunay3D(), polygon_data())
    with pytest.raises(InvalidFileError, match="Extract Surface"):
        written(vtkIOLegacy.vtkDataSetWriter(), volume, tmp_path / "a.vtk")
