import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from graphwalks import Engine, Point, Surface
from graphwalks.geometry.routes import Routes
from graphwalks.network.weights import Weights
from graphwalks.shapes.generated import sample_shape
from graphwalks.training.evaluation import connected_pairs, evaluate, shortest_paths
from tests.geometry.meshes import cube, disc_fan, grid, scattered_square, soup, turned
from tests.library.truth import along_edges, edge_matrix, polyline_length

METHODS = ["auto", "walk", "search"]


@pytest.fixture(scope="module")
def hand():
    return Surface(*sample_shape())


def check_edge_path(path, source, target, shortest, links):
    assert (path.vertices[0], path.vertices[-1]) == (source, target)
    assert all(
        (min(step), max(step)) in links for step in zip(path.vertices, path.vertices[1:], strict=False)
    )
    assert path.length == pytest.approx(polyline_length(path.points))
    assert shortest * (1 - 1e-12) <= path.length <= shortest * (1 + path.route_bound + 1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_edge_paths_are_real_and_within_their_bound(ball, rng, method):
    pairs = rng.integers(1500, size=(300, 2))
    links = set(edge_matrix(ball.surface.vertices, ball.surface.faces).todok().keys())
    paths = ball.surface.paths(pairs, metric="edges", method=method)
    for (source, target), path in zip(pairs, paths, strict=True):
        check_edge_path(path, source, target, ball.edges[source, target], links)
        assert path.route_bound <= {"auto": 0.01, "walk": 1, "search": 0}[method]
        assert method in ("auto", path.method)


@pytest.mark.parametrize("tolerance", [0, 0.001, 0.01, 0.2])
def test_auto_keeps_its_tolerance_even_with_useless_weights(ball, rng, tolerance):
    shipped = Weights.load()
    noise = {name: rng.normal(size=t.shape).astype(np.float32) for name, t in shipped.tensors.items()}
    engine = Engine(weights=Weights(shipped.architecture, noise))
    pairs = rng.integers(1500, size=(200, 2))
    paths = Surface(ball.surface.vertices, ball.surface.faces, engine=engine).paths(
        pairs, metric="edges", tolerance=tolerance
    )
    assert {path.method for path in paths} == {"walk", "search"}
    for path, shortest in zip(paths, ball.edges[tuple(pairs.T)], strict=True):
        assert path.length <= shortest * (1 + path.route_bound + 1e-11)
        assert path.route_bound <= tolerance


@pytest.mark.parametrize("seed", range(25))
def test_dirty_meshes_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    vertices, faces = soup(rng, 40, rng.integers(3, 60))
    surface, truth = Surface(vertices, faces, weld=None), along_edges(vertices.astype(float), faces)
    pairs = rng.integers(40, size=(60, 2))
    shortest = truth[tuple(pairs.T)]
    np.testing.assert_allclose(surface.pair_distances(pairs, metric="edges", method="search"), shortest)
    np.testing.assert_allclose(surface.distance_matrix(range(40), metric="edges"), truth)
    straight = np.linalg.norm(vertices[pairs[:, 0]] - vertices[pairs[:, 1]], axis=1)
    for metric in ("edges", "surface"):
        for method in METHODS:
            paths = surface.paths(pairs, metric=metric, method=method)
            for path, most, least in zip(paths, shortest, straight, strict=True):
                assert path.arrived == (most < np.inf) or (method == "walk" and not path.arrived)
                if path.arrived:
                    assert least - 1e-9 <= path.length <= most * (1 + path.route_bound) + 1e-9
                    assert np.isfinite(path.route_bound)
                else:
                    assert (path.length, path.route_bound, len(path.points)) == (np.inf, None, 0)


@pytest.mark.parametrize("method", METHODS)
def test_surface_paths_approach_the_exact_geodesic_from_above(ball, rng, method):
    pairs = np.c_[rng.integers(8, size=300), rng.integers(8, 1500, size=300)]
    paths = list(ball.surface.paths(pairs, method=method))
    excess = np.array([path.length for path in paths]) / ball.exact[tuple(pairs.T)] - 1
    assert excess.min() > -1e-9
    assert excess.mean() < 0.001
    for (source, target), path in zip(pairs, paths, strict=True):
        assert path.length == pytest.approx(polyline_length(path.points))
        assert len(path.faces) == len(path.points) - 1
        np.testing.assert_array_equal(path.points[[0, -1]], ball.surface.vertices[[source, target]])


@pytest.mark.parametrize("method", METHODS)
def test_points_on_a_flat_sheet_are_joined_by_straight_lines(rng, method):
    sheet = Surface(*scattered_square(rng, 300))
    for start, end in rng.random((30, 2, 2)):
        path = sheet.path(Point(*start, 0.25), Point(*end, 0), method=method)
        assert path.length == pytest.approx(np.linalg.norm(start - end), rel=1e-6)
        assert path.snap_distance == pytest.approx(0.25)


@pytest.mark.parametrize("method", METHODS)
def test_points_on_a_cube_that_see_a_corner_by_several_ways(rng, method):
    box = Surface(*cube())
    for x, y in rng.random((30, 2)):
        shortest = min(np.hypot(2 - x, 1 - y), np.hypot(1 - x, 2 - y))
        assert box.path(Point(x, y, 0), 7, method=method).length == pytest.approx(shortest, rel=1e-6)
        assert box.distances(Point(x, y, 0))[7] <= shortest * 1.01


def test_a_long_path_that_grazes_a_row_of_vertices():
    strip = Surface(*grid(3, 9000, 1, 3000))
    assert strip.path(0, 3 * 9000 - 1).length == pytest.approx(np.hypot(1, 3000), rel=1e-6)


def test_a_cube_and_a_fan():
    assert Surface(*cube()).path(0, 7).length == pytest.approx(5**0.5)
    fan = Surface(*disc_fan(2000))
    assert fan.path(0, 1000, metric="edges").length == pytest.approx(2)
    assert fan.path(0, 500).length == pytest.approx(2**0.5)


def test_a_point_goes_to_the_nearest_used_vertex_under_edges():
    vertices, faces = grid(3, 3)
    path = Surface(np.r_[vertices, [[0.1, 0.1, 0]]], faces).path(Point(0.1, 0.1, 0), 8, metric="edges")
    assert path.vertices[0] == 0
    assert path.snap_distance == pytest.approx(0.02**0.5)


@pytest.mark.parametrize("metric", ["edges", "surface"])
def test_waypoints_make_a_loop(metric):
    loop = Surface(*grid(5, 5)).path(0, 0, via=[4, 24, 20], metric=metric)
    assert loop.length == pytest.approx(4) == polyline_length(loop.points)
    assert len(loop.points) == (len(loop.vertices) if metric == "edges" else len(loop.faces) + 1)
    assert loop.route_bound <= 0.01


def test_a_waypoint_out_of_reach_fails_the_path():
    vertices, faces = grid(3, 3)
    path = Surface(np.r_[vertices, [[5, 5, 5]]], faces).path(0, 8, via=[9])
    assert (path.arrived, path.length) == (False, np.inf)


@pytest.mark.parametrize("metric", ["edges", "surface"])
@pytest.mark.parametrize("method", METHODS)
def test_answers_do_not_depend_on_the_batch_the_threads_or_earlier_queries(rng, metric, method):
    mesh, pairs, options = grid(20, 20), rng.integers(400, size=(40, 2)), {"metric": metric, "method": method}
    surface = Surface(*mesh, engine=Engine(threads=3))
    with ThreadPoolExecutor(4) as pool:
        singles = list(pool.map(lambda pair: surface.path(*pair, **options), pairs))
    firsts = [Surface(*mesh).path(*pair, **options) for pair in pairs[:8]]
    for others in (singles, firsts):
        for batched, other in zip(surface.paths(pairs, **options), others, strict=False):
            np.testing.assert_array_equal(batched.points, other.points)


def test_a_first_search_builds_little_and_answers_as_later_ones_do(ball, rng):
    vertices, faces = ball.surface.vertices, ball.surface.faces
    ball.surface.prepare()
    points = [
        [Point(*place) for place in pair] for pair in vertices[faces[:20]].mean(axis=1).reshape(10, 2, 3)
    ]
    for pair in [*rng.integers(1500, size=(30, 2)).tolist(), *points]:
        fresh = Surface(vertices, faces)
        first = fresh.path(*pair, method="search")
        np.testing.assert_array_equal(first.points, ball.surface.path(*pair, method="search").points)
        assert fresh.nbytes < ball.surface.nbytes / 2


def test_paths_are_a_sequence(ball):
    paths = ball.surface.paths([(0, target) for target in range(50)])
    assert [path.length for path in paths[-2:]] == [paths[48].length, paths[-1].length]
    assert len(ball.surface.paths([])) == 0
    with pytest.raises(IndexError):
        paths[50]


def test_the_shipped_model_walks_well_on_a_shape_it_has_not_seen(hand, rng):
    pairs = connected_pairs(hand, 200, rng)
    result = evaluate(hand, pairs, shortest_paths(hand, pairs))
    assert result.walk.convergence >= 0.98
    assert result.walk.gde <= 0.005
    assert result.model_share >= 2 / 3
    assert result.worst_excess <= 0.01
    assert result.broken_bounds == 0


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_quality_ignores_scale_position_rotation_and_order(hand, rng, scale):
    order, pairs = rng.permutation(len(hand.vertices)), connected_pairs(hand, 200, rng)
    numbers = np.argsort(order)
    moved = Surface((turned(rng, hand.vertices[order]) + 1e6) * scale, numbers[hand.faces])
    shortest = hand.pair_distances(pairs, metric="edges", method="search")
    walked = moved.pair_distances(numbers[pairs], metric="edges", method="walk") / scale
    assert np.abs(walked / shortest - 1).mean() <= 0.005


@pytest.mark.parametrize("metric", ["surface", "edges"])
def test_paths_neither_keep_nor_need_the_tables_that_their_kernels_borrow(metric):
    surface = Surface(*sample_shape())
    first = surface.path(0, 500, metric=metric)
    watched = [surface.tables_of(metric).graph.lengths, surface.tables.embedding, Routes]
    gc.collect()
    before = list(map(sys.getrefcount, watched))
    for target in range(200):
        surface.path(0, target, metric=metric)
    assert list(map(sys.getrefcount, watched)) == before
    kept, points = weakref.ref(watched[0]), first.points.copy()
    del surface, watched
    gc.collect()
    assert kept() is None
    np.testing.assert_array_equal(first.points, points)
