"""Queries whose cost once grew faster than their answers."""

import tracemalloc

import numpy as np
import pytest

from graphwalks import Point, Surface
from graphwalks.queries.distances import MAX_ROUTED_TARGETS
from tests.geometry.meshes import cube, grid, scattered_square, turned
from tests.measures.shapes import as_points


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_many_named_targets_are_read_from_the_field(ball):
    field, targets = ball.surface.distances(7), np.arange(MAX_ROUTED_TARGETS + 1) * 20
    assert np.array_equal(ball.surface.distances(7, targets), field[targets])
    assert (ball.surface.distances(7, targets[1:]) < field[targets[1:]] * (1 - 1e-6)).any()


@pytest.mark.parametrize("count", [0, 30, 400])
def test_points_in_a_patch_are_measured_straight_without_a_search(rng, monkeypatch, count):
    vertices, faces = scattered_square(rng, count)
    flat = np.c_[0.45 + 0.1 * rng.random((300, 2)), np.zeros(300)]
    vertices, flat = np.split(turned(rng, np.r_[vertices, flat]), [len(vertices)])
    sheet, points = Surface(vertices, faces), as_points(flat)
    straight = np.linalg.norm(flat[:, None] - flat, axis=2)
    monkeypatch.setattr("graphwalks.queries.routing.solve", None)
    np.testing.assert_allclose(sheet.distance_matrix(points), straight, atol=1e-12)
    np.testing.assert_allclose(sheet.distances(points[0], points), straight[0], atol=1e-12)
    np.testing.assert_allclose(
        sheet.distance_matrix([0, *points], points[:9])[1:], straight[:, :9], atol=1e-12
    )
    for split in (100, 200):
        distances, nearest = sheet.nearest_sources([1, *points[:split], points[0]], points[split:])
        np.testing.assert_allclose(distances, straight[:split, split:].min(axis=0))
        assert np.array_equal(nearest - 1, straight[:split, split:].argmin(axis=0))


def test_close_points_see_each_other_round_edges_but_not_through_a_wall(rng):
    box, places = Surface(*cube()), rng.random((40, 3))
    places[np.arange(40), rng.integers(3, size=40)] = rng.integers(2, size=40)
    points = as_points(places)
    paths = box.pair_distances([(first, second) for first in points for second in points], method="search")
    matrix = box.distance_matrix(points)
    assert (matrix <= paths.reshape(40, 40) + 1e-9).all()
    assert (matrix >= np.linalg.norm(places[:, None] - places, axis=2) - 1e-12).all()
    top, side = Point(0.9, 0.5, 1), Point(1, 0.2, 0.7)
    assert box.distance_matrix([top, side])[0, 1] == pytest.approx(0.5)

    vertices, faces = grid(11, 11)
    walled = Surface(vertices, faces, avoid=(vertices[:, 0] == 0.5) & (vertices[:, 1] < 0.85))
    assert walled.distance_matrix([Point(0.39, 0.72, 0), Point(0.61, 0.72, 0)])[0, 1] > 0.5


def test_nearest_points_need_no_matrix(rng):
    sheet = Surface(*grid(3, 3))
    sources, targets = (as_points(np.c_[rng.random((5000, 2)), np.zeros(5000)]) for _ in range(2))
    sheet.nearest_sources(sources[:2], targets[:2])
    _, peak = peak_bytes(lambda: sheet.nearest_sources(sources, targets))
    assert peak < 20e6


def test_the_nearest_of_many_equal_points_cost_what_they_return(rng):
    cloud = Surface(np.r_[np.zeros((4000, 3)), 1 + rng.random((100, 3))])
    cloud.neighborhood(0, k=2)
    near, peak = peak_bytes(lambda: cloud.neighborhoods(k=10))
    assert peak < 20 * (near.vertices.nbytes + near.distances.nbytes)
    members = near.vertices.reshape(-1, 10)
    assert np.array_equal(members[:, 0], np.arange(4100))
    assert (members[:4000] < 4000).all()
    assert (np.diff(np.sort(members), axis=1) > 0).all()
    assert not near.distances[:40000].any()
