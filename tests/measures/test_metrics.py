"""Costs across faces, and hops."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.sparse.csgraph import shortest_path

from graphwalks import Point, Surface
from tests.geometry.meshes import gaps_to_triangles, grid, scattered_square, soup
from tests.library.truth import edge_matrix, polyline_length
from tests.measures.shapes import as_points

ACROSS = {"metric": "surface"}


def test_a_uniform_cost_only_scales_the_distances(ball):
    costly = ball.surface.variant(cost=np.full(1500, 3))
    assert costly.summary.metrics[0] == "edges"
    for source in (4, Point(1, 0.2, 0.1)):
        np.testing.assert_allclose(costly.distances(source, **ACROSS), 3 * ball.surface.distances(source))
        plain, path = (
            ball.surface.path(source, 900, method="search"),
            costly.path(source, 900, method="search", **ACROSS),
        )
        assert (path.length, path.cost) == pytest.approx((plain.length, 3 * plain.length))


@pytest.mark.parametrize("method", ["auto", "search"])
def test_a_ray_is_refracted_between_two_costs(method):
    vertices, faces = grid(61, 61)
    sheet = Surface(vertices, faces, cost=2 + np.sign(np.round(vertices[:, 1] - 0.5, 9)))
    for start, end in ((0.1, 0.9), (0.8, 0.3), (0.0, 1.0)):
        snell = minimize_scalar(lambda x, a=start, b=end: np.hypot(x - a, 0.4) + 3 * np.hypot(b - x, 0.4))
        path = sheet.path(Point(start, 0.1, 0), Point(end, 0.9, 0), method=method, **ACROSS)
        assert path.cost == pytest.approx(snell.fun, rel=0.01 if method == "search" else 0.02)
        assert path.length == pytest.approx(polyline_length(path.points))
        assert np.interp(0.5, path.points[:, 1], path.points[:, 0]) == pytest.approx(snell.x, abs=0.06)


def test_a_linear_cost_is_integrated_exactly_and_close_points_take_no_detour(rng):
    vertices, faces = scattered_square(rng, 100)
    sheet, flat = (
        Surface(vertices, faces, cost=1 + vertices[:, 0]),
        np.c_[0.5 + 0.05 * rng.random((30, 2)), np.zeros(30)],
    )
    points = as_points(flat)
    straight = np.linalg.norm(flat[:, None] - flat, axis=2) * (1 + (flat[:, None, 0] + flat[:, 0]) / 2)
    np.testing.assert_allclose(sheet.distance_matrix(points, **ACROSS), straight, rtol=1e-3, atol=1e-12)
    np.testing.assert_allclose(
        sheet.distances(points[0], points, **ACROSS), straight[0], rtol=1e-3, atol=1e-12
    )
    np.testing.assert_allclose(
        sheet.distances(points[:9], points, **ACROSS), straight[:9].min(axis=0), rtol=1e-3, atol=1e-12
    )
    for path in sheet.paths(rng.integers(104, size=(40, 2)), **ACROSS):
        steps, middles = np.diff(path.points, axis=0), (path.points[1:] + path.points[:-1]) / 2
        assert path.cost == pytest.approx(np.linalg.norm(steps, axis=1) @ (1 + middles[:, 0]))
        assert (gaps_to_triangles(middles, vertices[faces[path.faces]]) < 1e-9).all()


def test_no_path_costs_more_than_the_field(ball, rng):
    costly = ball.surface.variant(cost=np.exp(2 * np.sin(5 * ball.surface.vertices).sum(axis=1)), avoid=[9])
    field, pairs = costly.distances(0, **ACROSS), [(0, target) for target in range(300)]
    assert (costly.pair_distances(pairs, method="search", **ACROSS) <= field[:300] * (1 + 1e-9)).all()
    assert (field <= costly.distances(0) * (1 + 1e-12)).all()
    for _ in range(20):
        dirty = Surface(*soup(rng, 14, 24), cost=1 + rng.random(14))
        lengths = dirty.pair_distances([(0, target) for target in range(14)], method="search", **ACROSS)
        assert np.array_equal(lengths < np.inf, dirty.distances(0, **ACROSS) < np.inf)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_hops_count_edges(ball, rng, scale):
    vertices, faces = ball.surface.vertices * scale, ball.surface.faces
    surface, pairs = Surface(vertices, faces, cost=1 + rng.random(1500)), rng.integers(50, size=(100, 2))
    hops = shortest_path(edge_matrix(vertices, faces), directed=False, unweighted=True, indices=range(50))
    path = surface.path(0, 900, metric="hops")
    assert (path.length, path.cost) == (hops[0, 900], None)
    assert len(path.vertices) == path.length + 1
    assert np.array_equal(surface.pair_distances(pairs, metric="hops"), hops[tuple(pairs.T)])
    assert np.array_equal(surface.distance_matrix(range(50), range(1500), metric="hops"), hops)
    assert set(surface.neighborhood(7, radius=2, metric="hops").vertices) == set(np.flatnonzero(hops[7] <= 2))
    assert np.array_equal(surface.distances(Point(*vertices[3]), metric="hops"), hops[3])
    assert set(Surface(vertices).neighborhood(0, radius=1, metric="hops").distances) == {0, 1}
