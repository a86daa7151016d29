"""Distances along the ground, and points that are no part of it."""

import io

import laspy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import cumulative_trapezoid

from graphwalks import InvalidGeometryError, InvalidQueryError, Point, Surface
from tests.formats.samples import CASES, FACES, VERTICES

ORIGIN = np.array([500_000.0, 5_400_000, 300])
SIDE = 100
# Ridges that run along y unroll into a plane, so distances on them are known.
_X = np.linspace(0, SIDE, 10_001)


def height(x):
    return 6 * np.sin(x / 9) + 2 * np.cos(x / 5)


def unrolled(points):
    arc = cumulative_trapezoid(np.hypot(1, np.gradient(height(_X), _X)), _X, initial=0)
    return np.column_stack([np.interp(points[:, 0], _X, arc), points[:, 1]])


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    """A scan with four points in five in a canopy: its file, its points, and which are on the ground."""
    random = np.random.default_rng(0)
    points = random.uniform(0, SIDE, (40_000, 3))
    is_ground = random.random(len(points)) < 0.2
    points[:, 2] = height(points[:, 0]) + np.where(is_ground, 0, random.uniform(2, 20, len(points)))
    header = laspy.LasHeader(point_format=6)
    header.scales, header.offsets = np.full(3, 0.001), ORIGIN
    scan, stream = laspy.LasData(header), io.BytesIO()
    scan.x, scan.y, scan.z = (points + ORIGIN).T
    scan.classification = np.where(is_ground, 2, 5)
    scan.write(stream)
    file = tmp_path_factory.mktemp("scan") / "forest.las"
    file.write_bytes(stream.getvalue())
    return file, points, is_ground


def test_distances_along_the_ground_under_a_canopy(forest):
    file, points, is_ground = forest
    surface = Surface.load(file, classes=[2], terrain=True)
    assert_allclose(surface.vertices, points + ORIGIN, atol=1e-3, rtol=0)
    flat, ground = unrolled(points), np.flatnonzero(is_ground)
    # The last sources lie on the border, where the convex hull spans the valleys.
    for source in [*ground[:3], *ground[np.argsort(points[ground, 1])[:3]]]:
        field, truth = surface.distances(source), np.linalg.norm(flat - flat[source], axis=1)
        assert np.array_equal(np.isfinite(field), is_ground)
        errors = (field / np.maximum(truth, 1e-9) - 1)[is_ground & (truth > 20)]
        assert np.abs(errors).mean() < 0.003
        assert np.abs(errors).max() < 0.01
    places = np.random.default_rng(1).uniform(5, SIDE - 5, (30, 2, 2))
    lengths = surface.pair_distances(
        [[Point(*end + ORIGIN[:2]) for end in pair] for pair in places], method="search"
    )
    assert_allclose(
        lengths, np.linalg.norm(unrolled(places[:, 0]) - unrolled(places[:, 1]), axis=1), rtol=0.003
    )


def test_classes_alone_keep_a_cloud(forest):
    file, _, is_ground = forest
    surface = Surface.load(file, classes=2)
    assert (surface.summary.kind, surface.summary.unused_vertices) == ("cloud", (~is_ground).sum())
    assert np.array_equal(np.isfinite(surface.distances(is_ground.argmax())), is_ground)


def grid(columns, rows):
    return np.array([(x, y, 0.75 * x) for x in columns for y in range(rows)])


def test_a_gap_is_bridged_unless_it_is_longer_than_max_link():
    points = grid([0, 1, 2, 7, 8], 4)
    assert Surface(points, terrain=True).path(0, 16).length == pytest.approx(10)
    assert Surface(points, terrain=True, max_link=1.5).distances(0)[[8, 16]].tolist() == [2.5, np.inf]


def test_points_with_equal_x_and_y_are_all_reached():
    points = grid(range(5), 5)
    points = np.vstack([points, points[[0, 12, 12]], points, points[7] + (0, 0, 0.01)])
    field = Surface(points, terrain=True).distances(24)
    assert_allclose(field, np.linalg.norm(points - points[24], axis=1), rtol=0.01)


def test_x_and_y_alone_name_a_point_only_on_a_terrain():
    surface = Surface.load(CASES / "dem_slope.asc")
    path = surface.path(Point(1003, 2005), Point(1011, 2005))
    assert (path.length, path.snap_distance) == pytest.approx((10, 0), abs=1e-9)
    assert_allclose(path.points[0], [1003, 2005, 101.25])
    assert surface.variant(avoid=[0]).snap_distances([Point(1020, 2005)]) == pytest.approx(2)
    with pytest.raises(InvalidQueryError, match="terrain"):
        Surface(VERTICES, FACES).path(Point(0, 0), 1)


@pytest.mark.parametrize(
    ("vertices", "faces", "options", "cause"),
    [
        (VERTICES, FACES, {}, "no terrain"),
        (grid([0], 5), None, {}, "one line"),
        (np.zeros((4, 3)), None, {}, "one line"),
        (grid(range(3), 3), None, {"max_link": 0.5}, "leaves no triangle"),
    ],
)
def test_what_is_no_terrain_is_refused(vertices, faces, options, cause):
    with pytest.raises(InvalidGeometryError, match=cause):
        Surface(vertices, faces, terrain=True, **options)


def test_pixels_without_depth_are_not_one_point():
    surface = Surface.load(CASES / "organised_nan_ascii.pcd")
    assert np.isinf(surface.pair_distances([(23, 29), (23, 0)])).all()
    assert 23 not in surface.neighborhood(0, k=30).vertices
