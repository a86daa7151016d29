import numpy as np
import pytest
import torch

from graphwalks import InvalidGeometryError, InvalidQueryError, Point, Surface
from graphwalks.gradients import path_lengths
from tests.geometry import meshes

BALL = meshes.bumpy_ball(np.random.default_rng(0), 150)
PAIRS = np.random.default_rng(1).integers(0, 150, (20, 2))
METRICS = ["surface", "edges"]


def leaf(array, **options):
    return torch.tensor(array, requires_grad=True, **options)


def deformed(vertices):
    return vertices * [2, 1, 0.6] + 0.2 * np.sin(2 * vertices[:, ::-1]) + 5


def assert_matches_finite_differences(function, value):
    """Along random directions, for each length on its own."""
    tensor = leaf(value)
    jacobian = torch.autograd.functional.jacobian(function, tensor).flatten(1)
    assert jacobian.abs().max() > 0.01
    for direction in torch.tensor(np.random.default_rng(2).normal(size=(3, *value.shape))):
        with torch.no_grad():
            slopes = (function(tensor + 1e-7 * direction) - function(tensor - 1e-7 * direction)) / 2e-7
        torch.testing.assert_close(jacobian @ direction.flatten(), slopes, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", ["search", "auto"])
def test_lengths_are_those_of_the_shape_as_it_now_is(metric, method):
    (vertices, faces), pairs = BALL, np.random.default_rng(3).integers(0, 150, (300, 2))
    surface = Surface(vertices, faces)
    np.testing.assert_allclose(
        path_lengths(surface, pairs, metric=metric, method=method),
        surface.pair_distances(pairs, metric=metric, method=method),
    )
    np.testing.assert_allclose(
        path_lengths(surface, pairs, vertices=torch.tensor(deformed(vertices)), metric=metric, method=method),
        Surface(deformed(vertices), faces).pair_distances(pairs, metric=metric, method="search"),
        rtol=1e-7 if method == "search" else 0.02,
    )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("move", [np.copy, deformed])
def test_gradient_with_respect_to_vertices(metric, move):
    surface = Surface(*BALL)
    pairs = [*PAIRS.tolist(), (Point(1, 0.2, 0.1), 7), (Point(0, -1, 0.3), Point(-0.5, 0.5, 0.6))]
    assert_matches_finite_differences(
        lambda vertices: path_lengths(surface, pairs, vertices=vertices, metric=metric), move(BALL[0])
    )


def test_gradient_with_respect_to_costs_and_to_vertices_under_costs():
    surface, cost = Surface(*BALL), np.random.default_rng(4).uniform(0.2, 3, 150)
    variant = surface.variant(cost=cost)
    truth = variant.pair_distances(PAIRS, method="search")
    np.testing.assert_allclose(path_lengths(surface, PAIRS, cost=torch.tensor(cost)), truth)
    np.testing.assert_allclose(path_lengths(variant, PAIRS), truth)
    np.testing.assert_allclose(path_lengths(variant, PAIRS, cost=torch.tensor(2 * cost)), 2 * truth)
    assert_matches_finite_differences(lambda cost: path_lengths(surface, PAIRS, cost=cost), cost)
    assert_matches_finite_differences(lambda moved: path_lengths(variant, PAIRS, vertices=moved), BALL[0])


def test_costs_across_faces():
    surface, cost = Surface(*BALL), 2 + np.sin(2 * BALL[0][:, 0])
    pairs = [*PAIRS.tolist(), (Point(1, 0.2, 0.1), 7)]
    lengths = path_lengths(surface, pairs, cost=(given := leaf(cost)), metric="surface")
    truth = surface.variant(cost=cost).pair_distances(pairs, metric="surface", method="search")
    np.testing.assert_allclose(lengths.detach(), truth)
    lengths.sum().backward()
    assert given.grad.numpy() @ cost == pytest.approx(truth.sum())


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("keep_routes", [False, True])
def test_a_batch_is_its_shapes_one_by_one(metric, keep_routes):
    surface, options = Surface(*BALL), {"metric": metric, "keep_routes": keep_routes}
    pairs = [*PAIRS.tolist(), (3, 3), (Point(1, 0.2, 0.1), 7), (Point(0, -1, 0.3), Point(0, -1, 0.31))]
    batch = leaf(np.stack([deformed(BALL[0]), BALL[0], 3 * BALL[0]]))
    together = path_lengths(surface, pairs, vertices=batch, **options)
    apart = torch.stack([path_lengths(surface, pairs, vertices=one, **options) for one in batch])
    torch.testing.assert_close(together, apart)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.square().sum(), batch) for each in (together, apart))
    )
    np.testing.assert_allclose(
        together[2].detach(), 3 * surface.pair_distances(pairs, metric=metric, method="search"), rtol=1e-3
    )
    costs = torch.tensor([[1.0], [2.0]], dtype=torch.float64).expand(2, 150)
    by_cost = path_lengths(surface, pairs, cost=costs, **options)
    torch.testing.assert_close(by_cost, together[1] * costs[:, :1])


def test_kept_routes_are_pulled_taut_on_the_moved_vertices(monkeypatch):
    vertices, faces = meshes.grid(12, 12)
    surface, pairs = Surface(vertices, faces), np.random.default_rng(7).integers(0, 144, (100, 2))
    surface.prepare()
    monkeypatch.setattr("graphwalks.tables.metric.shortcut_graph", None)
    slid = vertices + 0.12 * np.sin(np.pi * vertices) * np.sin(5 * vertices[:, [1, 0, 2]])
    lengths = path_lengths(surface, pairs, vertices=torch.tensor(slid), keep_routes=True)
    np.testing.assert_allclose(
        lengths, np.linalg.norm(slid[pairs[:, 0]] - slid[pairs[:, 1]], axis=1), atol=1e-9
    )


def test_kept_routes_have_true_gradients_and_stay_near_the_shortest():
    surface, moved = Surface(*BALL), BALL[0] + 0.05 * np.sin(2 * BALL[0][:, ::-1])
    kept, anew = (
        path_lengths(surface, PAIRS, vertices=torch.tensor(moved), keep_routes=keep) for keep in (True, False)
    )
    torch.testing.assert_close(kept, anew, rtol=0.03, atol=0)
    assert_matches_finite_differences(
        lambda given: path_lengths(surface, PAIRS, vertices=given, keep_routes=True), moved
    )


@pytest.mark.parametrize("keep_routes", [False, True])
def test_paths_cross_t_junctions(keep_routes):
    (left, left_faces), (right, right_faces) = meshes.grid(3, 4), meshes.grid(3, 6)
    vertices = np.r_[left, right + np.array([1, 0, 0])]
    surface, pairs = Surface(vertices, np.r_[left_faces, right_faces + 12]), [(1, 28), (3, 25), (0, 29)]
    for scale in ([1, 1, 1], [2, 3, 1]):
        moved = vertices * scale
        lengths = path_lengths(surface, pairs, vertices=torch.tensor(moved), keep_routes=keep_routes)
        np.testing.assert_allclose(lengths, np.linalg.norm(np.diff(moved[pairs], axis=1)[:, 0], axis=1))


def test_gradient_on_a_cloud():
    points = np.random.default_rng(5).random((150, 3)) * [1, 1, 0.02]
    cloud = Surface(points)
    np.testing.assert_allclose(path_lengths(cloud, PAIRS), cloud.pair_distances(PAIRS, method="search"))
    assert_matches_finite_differences(lambda moved: path_lengths(cloud, PAIRS, vertices=moved), points)


def test_on_a_plane_only_the_ends_matter():
    vertices, faces = meshes.grid(5, 5)
    moved = leaf(vertices)
    path_lengths(Surface(vertices, faces), [(0, 22)], vertices=moved).sum().backward()
    expected = np.zeros_like(vertices)
    expected[22] = vertices[22] / np.linalg.norm(vertices[22])
    expected[0] = -expected[22]
    np.testing.assert_allclose(moved.grad, expected, atol=1e-12)


def test_a_point_moves_with_the_surface():
    vertices, faces = meshes.grid(5, 5)
    pair = (Point(0.1, 0.2, 0.3), Point(0.9, 0.7, 0))
    length = path_lengths(Surface(vertices, faces), [pair], vertices=torch.tensor(vertices * [3, 1, 1] + 100))
    assert length.item() == pytest.approx(np.hypot(3 * 0.8, 0.5))


@pytest.mark.parametrize("metric", METRICS)
def test_welded_vertices_stay_welded_and_move_together(metric):
    vertices, faces = BALL
    loose = vertices[faces].reshape(-1, 3)
    surface, moved = Surface(loose, np.arange(len(loose)).reshape(-1, 3)), leaf(loose)
    path_lengths(surface, PAIRS, vertices=moved, metric=metric).sum().backward()
    for vertex in range(len(vertices)):
        assert np.ptp(moved.grad[faces.ravel() == vertex].numpy(), axis=0).max() == 0
    torn = loose + np.random.default_rng(6).normal(size=loose.shape) * 0.01
    assert_matches_finite_differences(
        lambda torn: path_lengths(surface, PAIRS, vertices=torn, metric=metric), torn
    )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("keep_routes", [False, True])
def test_unreachable_equal_and_no_pairs_leave_gradients_finite(metric, keep_routes):
    vertices, faces = meshes.grid(5, 5)
    surface, moved = Surface(vertices, faces, avoid=range(10, 15)), leaf(2 * vertices)
    lengths = path_lengths(
        surface,
        [(0, 24), (3, 3), (0, 4), (12, 0), (12, 12)],
        vertices=moved,
        metric=metric,
        keep_routes=keep_routes,
    )
    assert lengths.tolist() == [np.inf, 0, 2, np.inf, 0]
    lengths.sum().backward()
    assert moved.grad.abs().sum() == pytest.approx(2)
    assert path_lengths(surface, [], vertices=moved, metric=metric).shape == (0,)


@pytest.mark.parametrize(
    "device",
    ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))],
)
@pytest.mark.parametrize("metric", METRICS)
def test_single_precision_on_each_device(device, metric):
    surface, single, double = Surface(*BALL), leaf(BALL[0], dtype=torch.float32, device=device), leaf(BALL[0])
    lengths = path_lengths(surface, PAIRS, vertices=single, metric=metric)
    assert (lengths.dtype, lengths.device) == (single.dtype, single.device)
    lengths.sum().backward()
    path_lengths(surface, PAIRS, vertices=double, metric=metric).sum().backward()
    torch.testing.assert_close(single.grad.cpu().double(), double.grad, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"vertices": torch.zeros(149, 3)}, InvalidGeometryError, r"shape \(150, 3\)"),
        ({"vertices": BALL[0]}, InvalidGeometryError, "torch tensor"),
        ({"vertices": torch.full((150, 3), torch.nan)}, InvalidGeometryError, "finite"),
        ({"cost": torch.zeros(150)}, InvalidGeometryError, "positive"),
        ({"metric": "hops"}, InvalidQueryError, "no gradient"),
        ({"keep_routes": True, "method": "walk"}, InvalidQueryError, "Leave `method` out"),
        (
            {"vertices": torch.full((2, 150, 3), torch.nan), "keep_routes": True},
            InvalidGeometryError,
            "finite",
        ),
        (
            {"vertices": torch.ones(2, 150, 3), "cost": torch.ones(3, 150)},
            InvalidGeometryError,
            "different sizes",
        ),
        (
            {"cost": torch.ones(150, device="meta"), "vertices": torch.ones(150, 3)},
            InvalidGeometryError,
            "Move",
        ),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        path_lengths(Surface(*BALL), PAIRS, **arguments)
