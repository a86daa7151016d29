"""Scans and elevation grids: their units, their missing points and their poses."""

import io

import laspy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphwalks.errors import InvalidFileError, InvalidInputError, LimitExceededError
from graphwalks.formats import epsg_feet, isolated, metadata_of, read, read_file, read_shape
from tests.formats import samples
from tests.formats.samples import GRID, VERTICES, rows

PROJECTED = VERTICES + np.array([500_000, 5_400_000, 300])
DEGREES = VERTICES * (1e-4, 1e-4, 1) + (10, 50, 300)


def las(points, crs=None, keys=None, step=0.001, point_format=6, after_points=False):
    header = laspy.LasHeader(point_format=3 if keys else point_format)
    header.scales, header.offsets = np.array([step, step, 0.001]), np.round(points[0])
    if crs:
        header.add_crs(pytest.importorskip("pyproj").CRS(crs))
    if keys:
        record = np.array([(1, 1, 0, len(keys)), *((key, 0, 1, keys[key]) for key in keys)], "<u2")
        header.vlrs.append(laspy.VLR("LASF_Projection", 34735, record_data=record.tobytes()))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = points.T
    cloud.classification = np.arange(len(points)) % 3
    if after_points:
        cloud.evlrs = laspy.vlrs.vlrlist.VLRList([header.vlrs.pop()])
    stream = io.BytesIO()
    cloud.write(stream, do_compress=True, laz_backend=laspy.LazBackend.Lazrs)
    return stream.getvalue()


def wkt(crs, version):
    return pytest.importorskip("pyproj").CRS(crs).to_wkt(version)


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        (DEGREES, {"crs": "EPSG:4326", "step": 1e-4}, "longitude"),
        (DEGREES, {"crs": "EPSG:4269+5703", "step": 1e-4, "after_points": True}, "coordinate system says"),
        (DEGREES, {"keys": {2048: 4326}, "step": 1e-4}, "coordinate system says"),
        (DEGREES * (1, 1, 0), {"step": 1e-7}, "longitude"),
        (PROJECTED, {"crs": "EPSG:2263+5703"}, "multiply the heights by 3.28"),
        (PROJECTED, {"crs": "EPSG:32618+6360"}, "multiply the heights by 0.3048"),
        (PROJECTED, {"keys": {1024: 1, 3076: 9001, 4099: 9003}}, "heights in units of 0.3048"),
        (PROJECTED, {"keys": {1024: 1, 3072: 2263, 4096: 5703}}, "heights in units of 1 m"),
        (PROJECTED, {"crs": "EPSG:3857"}, "Web Mercator.* 38% too long"),
    ],
)
def test_las_coordinates_that_are_no_lengths_are_refused(points, options, cause):
    with pytest.raises(InvalidFileError, match=cause):
        read(las(points, **options), "a.laz")


@pytest.mark.parametrize(
    ("points", "options", "crs"),
    [
        (PROJECTED, {"crs": "EPSG:32633+5703"}, "EPSG:32633"),
        (PROJECTED, {"crs": "EPSG:2263+6360"}, "EPSG:2263"),
        (PROJECTED, {"keys": {1024: 1, 2048: 4269, 3072: 2263, 4096: 5703, 4099: 9002}}, "EPSG:2263"),
        (PROJECTED, {"keys": {1024: 2}}, None),
        (VERTICES, {"step": 1e-5}, None),
    ],
)
def test_las_coordinates_in_one_unit_are_read(tmp_path, points, options, crs):
    (tmp_path / "a.laz").write_bytes(las(points, **options))
    assert_allclose(read_file(tmp_path / "a.laz").vertices, points, atol=1e-6, rtol=0)
    assert metadata_of(tmp_path / "a.laz").get("crs") == crs


def test_the_systems_in_feet_are_those_of_proj():
    pyproj = pytest.importorskip("pyproj")
    for kind, ranges in (("PROJECTED_CRS", epsg_feet.PROJECTED), ("VERTICAL_CRS", epsg_feet.VERTICAL)):
        for code in sorted(map(int, pyproj.get_codes("EPSG", kind)))[:4000:23]:
            unit = pyproj.CRS.from_epsg(code).axis_info[0].unit_conversion_factor
            assert epsg_feet.is_among(code, ranges) == (abs(unit - 0.3048) < 1e-4)


@pytest.mark.parametrize("point_format", [3, 6])
def test_points_of_other_classes_keep_their_numbers(point_format):
    data = las(PROJECTED, point_format=point_format)
    shape = read_shape(data, "a.laz", classes=[0, 2])
    assert_array_equal(shape.unused, np.arange(1, len(VERTICES), 3))
    assert len(shape.vertices) == len(VERTICES)
    with pytest.raises(InvalidInputError, match=r"has the classes \[0, 1, 2\]"):
        read_shape(data, "a.laz", classes=9)
    with pytest.raises(InvalidInputError, match="no classes"):
        read_shape(GRID.encode(), "a.asc", classes=[2])


def test_a_table_in_degrees_is_refused_but_not_a_tall_pipe():
    with pytest.raises(InvalidFileError, match="longitude"):
        read(rows("{} {} {}", DEGREES).encode(), "a.xyz")
    assert len(read(rows("{} {} {}", VERTICES * (0.1, 0.1, 200)).encode(), "a.xyz").vertices) == len(VERTICES)


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        "Survey of 2024\n"
        + GRID.replace("corner 1000.5", "center 1001.75").replace("cellsize", "dx 2.5\ndy"),
        GRID.replace(" ", ","),
        GRID.replace(" ", ";").replace(".", ","),
        GRID[: GRID.index("-9999") + 6] + rows("{}", VERTICES[:, 2:]),
        "north: 2015\nsouth: 2000\neast: 1018\nwest: 1000.5\nrows: 6\ncols: 7\n"
        + GRID.partition("-9999\n")[2],
    ],
)
def test_a_grid_has_a_vertex_at_the_centre_of_each_cell(text):
    shape = read_shape(text.encode(), "dem.txt")
    assert shape.terrain
    assert_allclose(shape.vertices[[0, 41], :2], [[1001.75, 2013.75], [1016.75, 2001.25]])
    assert_array_equal(shape.vertices[:, 2], VERTICES[:, 2])
    assert len(shape.faces) == 2 * 5 * 6


@pytest.mark.parametrize(
    ("declared", "written"), [("-9999", "-9999.0"), ("-3.402823466e+38", "-3.40282e+38"), ("nan", "nan")]
)
def test_a_cell_without_data_is_in_no_face(declared, written):
    header = f"ncols 3\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 1\nnodata_value {declared}\n"
    vertices, faces = read(f"{header}1 2 3\n4 {written} 6\n7 8 9".encode(), "a.asc")
    assert sorted(map(sorted, faces.tolist())) == [[0, 1, 3], [1, 2, 5], [3, 6, 7], [5, 7, 8]]
    assert vertices[:, 2].min() == 1


def test_a_grid_in_degrees_is_refused_by_its_slopes_or_its_prj(tmp_path):
    text = GRID.replace("1000.5", "10").replace("2000", "50")
    with pytest.raises(InvalidFileError, match="longitude"):
        read(text.replace("cellsize 2.5", "cellsize 0.0003").encode(), "a.asc")
    (tmp_path / "a.asc").write_text(text)
    (tmp_path / "a.prj").write_text(wkt("EPSG:32633", "WKT1_ESRI"))
    assert len(read_file(tmp_path / "a.asc").faces)
    (tmp_path / "a.prj").write_text(wkt("EPSG:4326", "WKT1_ESRI"))
    with pytest.raises(InvalidFileError, match="longitude"):
        read_file(tmp_path / "a.asc")


@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
def test_pixels_without_depth_are_unused(encoding):
    points = VERTICES.copy()
    points[0], points[9, 2] = np.nan, np.nan
    data = samples.pcd(encoding, points).replace(b"WIDTH 42\nHEIGHT 1", b"WIDTH 7\nHEIGHT 6")
    shape = read_shape(data, "a.pcd")
    assert shape.unused.tolist() == [0, 9]
    assert_array_equal(shape.keywords()["vertices"][[0, 1, 9, 10]], VERTICES[[1, 1, 1, 10]])


def test_a_ptx_scan_is_turned_by_its_matrix_and_keeps_its_empty_beams():
    text = "1\n2\n5 6 7\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n5 6 7 1\n0 0 0 0.5\n1 2 3 0.5\n"
    assert_array_equal(read(text.encode(), "a.ptx").vertices, [[np.nan] * 3, [3, 7, 10]])


def test_e57_scans_are_posed_and_bounded(tmp_path, monkeypatch):
    pye57 = pytest.importorskip("pye57")
    fields = dict(zip(("cartesianX", "cartesianY", "cartesianZ"), VERTICES.T.copy(), strict=True))
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        file.write_scan_raw(fields | {"cartesianInvalidState": 2 * (np.arange(42) == 5).astype(np.int8)})
        file.write_scan_raw(
            fields, rotation=np.array([1, 0, 0, 1]) / 2**0.5, translation=np.array([5.0, 6, 7])
        )
    data = (tmp_path / "a.e57").read_bytes()
    shape = read_shape(data, "a.e57", max_bytes=10**6)
    assert shape.unused.tolist() == [5]
    assert_allclose(shape.vertices[6:42], VERTICES[6:], atol=1e-5)
    assert_allclose(shape.vertices[42:], VERTICES[:, [1, 0, 2]] * (-1, 1, 1) + (5, 6, 7), atol=1e-5)
    with pytest.raises(LimitExceededError, match="84 vertices"):
        read(data, "a.e57", max_vertices=83)
    with pytest.raises(InvalidFileError, match="damaged"):
        read(data[:-1024], "a.e57")
    monkeypatch.setattr(isolated, "find_spec", lambda name: None)
    with pytest.raises(InvalidFileError, match=r"pip install '\.\[formats\]'"):
        read(data, "a.e57")
