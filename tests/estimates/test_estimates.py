import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from graphwalks import Engine, InvalidQueryError, Point, Surface
from graphwalks.geometry.portals.lookup import look_up
from graphwalks.network.weights import Part, Weights
from graphwalks.queries.estimates import traits_of
from graphwalks.training.evaluation import link_matrix
from tests.geometry.meshes import bumpy_ball, grid, scattered_square, shifted, soup, together, tube
from tests.library.truth import across_faces, along_edges


def estimate(surface, pairs, **keywords):
    return surface.pair_distances(pairs, method="estimate", **keywords)


def errors_from(surface, sources, truth, **keywords):
    found = surface.distance_matrix(sources, range(len(surface.vertices)), method="estimate", **keywords)
    assert (found[truth == 0] == 0).all()
    return np.abs(found[truth > 0] / truth[truth > 0] - 1)


def evidence_on(surface, pairs, metric=None):
    tables = surface.tables_of(metric)
    return look_up(tables.space, tables.portals, traits_of(tables), surface.tables.shape.node_of[pairs])


def test_the_decoder_is_near_the_exact_distance_and_beats_its_own_input(hand, rng):
    sources = rng.choice(len(hand.vertices), 8)
    truth = across_faces(hand.vertices, hand.faces, sources)
    errors = errors_from(hand, sources, truth)
    assert errors.mean() < 0.001
    assert np.quantile(errors, 0.999) < 0.015
    assert errors.max() < 0.06
    assert errors[truth[truth > 0] < 0.05 * truth.max()].mean() < 0.002
    assert (errors > 1e-6).mean() > 0.9  # so few were searched
    rows, columns = np.nonzero(truth > 0)
    evidence = evidence_on(hand, np.c_[sources[rows], columns])
    known = evidence.upper < np.inf
    assert errors[known].mean() < 0.6 * np.abs(evidence.route / truth[truth > 0] - 1)[known].mean()


@pytest.mark.parametrize("kind", ["edges", "costs", "avoided", "cloud"])
def test_other_graphs_against_dijkstra(hand, rng, kind):
    height = hand.vertices[:, 1]
    surface = {
        "edges": lambda: hand,
        "costs": lambda: hand.variant(cost=np.where(np.sin(height) > 0.5, 8.0, 1.0)),
        "avoided": lambda: hand.variant(avoid=(np.abs(height - 3) < 0.5) & (hand.vertices[:, 2] > 0)),
        "cloud": lambda: Surface(hand.vertices),
    }[kind]()
    sources, node_of = rng.choice(len(height), 6), surface.tables.shape.node_of
    truth = dijkstra(link_matrix(surface), indices=node_of[sources])[:, node_of]
    found = surface.distance_matrix(sources, range(len(height)), method="estimate", metric="edges")
    apart = (truth > 0) & (truth < np.inf)
    np.testing.assert_array_equal(found[~apart], truth[~apart])
    errors = np.abs(found[apart] / truth[apart] - 1)
    assert errors.mean() < 0.0015
    assert errors.max() < 0.06


@pytest.mark.parametrize("mesh", [grid(60, 60, 1, 40), tube(200, 1, 30, rings=4)], ids=["stretched", "pipe"])
def test_slivers(mesh, rng):
    sources = rng.choice(len(mesh[0]), 4)
    errors = errors_from(Surface(*mesh), sources, across_faces(*mesh, sources))
    assert errors.mean() < 0.004
    assert errors.max() < 0.06


def test_the_bounds_hold_whatever_the_weights_say(rng):
    mesh = bumpy_ball(rng, 1500)
    wild = {name: np.zeros_like(tensor) for name, tensor in Weights.load().part("decoder").tensors.items()}
    pairs = np.c_[np.arange(10).repeat(1500), np.tile(np.arange(1500), 10)]
    truth, found = along_edges(*mesh, range(10)).ravel(), []
    for offset in (-1e4, 1e4):
        bias = np.float32([offset, 0, 0, -20])
        engine = Engine("cpu", 1, Weights.of({"decoder": Part(wild | {"output.bias": bias})}))
        found.append(estimate(Surface(*mesh, engine=engine), pairs, metric="edges"))
    straight = np.linalg.norm(np.subtract(*mesh[0][pairs.T]), axis=1)
    assert (straight <= found[0] * (1 + 1e-12)).all()
    assert (found[0] <= truth * (1 + 1e-6)).all()
    assert (truth <= found[1] * (1 + 1e-6)).all()
    assert 1.001 < found[1].sum() / found[0].sum() < 1.1


def test_an_estimate_depends_on_its_two_ends_alone(hand, rng):
    pairs = rng.integers(len(hand.vertices), size=(9001, 2))
    pairs[:300, 1] = np.minimum(pairs[:300, 0] + rng.integers(0, 4, 300), len(hand.vertices) - 1)
    found, order = estimate(hand, pairs), rng.permutation(len(pairs))
    assert np.array_equal(found == 0, pairs[:, 0] == pairs[:, 1])
    assert np.array_equal(estimate(hand, pairs[:, ::-1]), found)
    assert np.array_equal(estimate(hand, pairs[order]), found[order])
    assert [estimate(hand, [pair])[0] for pair in pairs[280:320]] == found[280:320].tolist()
    threaded = Surface(hand.vertices, hand.faces, engine=Engine("cpu", 3))
    assert np.array_equal(estimate(threaded, pairs), found)
    matrix = hand.distance_matrix(pairs[:90, 0], pairs[:70, 1], method="estimate")
    assert np.array_equal(matrix.diagonal(), found[:70])
    assert np.array_equal(hand.distances(pairs[0, 0], pairs[:70, 1], method="estimate"), matrix[0])
    assert estimate(hand, []).shape == (0,)


def test_pieces_and_unused_vertices_are_infinitely_far(rng):
    ball = bumpy_ball(rng, 400)
    vertices, faces = together(ball, shifted(ball, 5), shifted(grid(3, 3), -5))
    surface, pieces = (
        Surface(np.r_[vertices, [[0, 0, 9]]], faces),
        np.arange(810) // 400 + (np.arange(810) > 808),
    )
    matrix = surface.distance_matrix(range(810), method="estimate")
    assert np.array_equal(matrix == np.inf, pieces[:, None] != pieces)
    assert not matrix.diagonal().any()
    assert matrix[800, 808] == pytest.approx(2**0.5)


@pytest.mark.parametrize("seed", range(4))
def test_triangle_soups_agree_with_search(seed):
    rng = np.random.default_rng(seed)
    vertices, faces = soup(rng, 400, 500)
    surface, pairs = (
        Surface(vertices + (seed % 2) * rng.random((400, 3)), faces),
        rng.integers(400, size=(500, 2)),
    )
    found, truth = (
        estimate(surface, pairs, metric="edges"),
        surface.pair_distances(pairs, metric="edges", method="search"),
    )
    np.testing.assert_allclose(found, truth, rtol=0.06)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e25, 0), (1, 5e6)])
def test_units_and_origin_do_not_matter(rng, scale, offset):
    (vertices, faces), pairs = scattered_square(rng, 3000), rng.integers(3000, size=(2000, 2))
    found = estimate(Surface(vertices * scale + offset, faces), pairs) / scale
    truth = np.linalg.norm(np.subtract(*vertices[pairs.T]), axis=1)
    np.testing.assert_allclose(found, truth, rtol=0.04)
    assert found.sum() == pytest.approx(truth.sum(), rel=0.001)


def test_a_detail_far_finer_than_the_shape(rng):
    vertices, faces = grid(70, 70)
    vertices[:, :2] = np.sinh(30 * (vertices[:, :2] - 0.5))
    pairs = rng.integers(len(vertices), size=(3000, 2))
    truth = np.linalg.norm(np.subtract(*vertices[pairs.T]), axis=1)
    np.testing.assert_allclose(estimate(Surface(vertices, faces), pairs), truth, rtol=0.03)


def test_points_inside_faces(rng):
    surface = Surface(*scattered_square(rng, 8000))
    places = rng.uniform(0.05, 0.95, (600, 2, 2))
    places[:100, 1] = places[:100, 0] + rng.normal(size=(100, 2)) * 0.003
    pairs = [[Point(x, y, 0) for x, y in pair] for pair in places]
    pairs[100][1], places[100, 1], pairs[0][1], places[0, 1] = 0, 0, pairs[0][0], places[0, 0]
    found, truth = estimate(surface, pairs), np.linalg.norm(places[:, 0] - places[:, 1], axis=1)
    np.testing.assert_allclose(found, truth, rtol=0.01)
    assert found.sum() == pytest.approx(truth.sum(), rel=0.001)
    assert (np.abs(found - truth) > 1e-6).mean() > 0.3  # these were not searched
    assert np.array_equal(estimate(surface, [pair[::-1] for pair in pairs[::7]]), found[::7])
    assert estimate(surface, [(3, 77), pairs[5]])[0] == estimate(surface, [(3, 77)])[0]


def test_fields_and_neighborhoods_are_swept_and_paths_refused(hand):
    assert np.array_equal(hand.distances(5, method="estimate"), hand.distances(5))
    assert np.array_equal(hand.neighborhood(5, k=40, method="estimate"), hand.neighborhood(5, k=40))
    for ask in (lambda: hand.path(0, 9, method="estimate"), lambda: hand.paths([], method="estimate")):
        with pytest.raises(InvalidQueryError, match=r"auto, walk.* search"):
            ask()


def test_the_table_is_built_when_needed_cached_and_counted(hand):
    kept = {}

    def cache(name, build):
        return kept[name] if name in kept else kept.setdefault(name, build())

    surface = Surface(hand.vertices, hand.faces, cache=cache)
    surface.prepare()
    surface.path(0, 900)
    before, names = surface.nbytes, set(kept)
    found = estimate(surface, [(0, 900)])
    (name,) = set(kept) - names
    assert 500 < (surface.nbytes - before) / len(hand.vertices) < 1300
    again = Surface(hand.vertices, hand.faces, cache=cache)
    assert estimate(again, [(0, 900)]) == found
    assert again.tables_of(None).portals.codes is kept[name]["codes"]


def test_an_estimate_imports_no_torch():
    script = (
        "import sys, graphwalks; from graphwalks.shapes.hills import hills;"
        "graphwalks.Surface(*hills(900)).pair_distances([(0, 800)], method='estimate');"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
