import numpy as np
import pytest

from graphwalks import InvalidQueryError, LimitExceededError, Point, Surface
from graphwalks.work import supervised
from tests.geometry.meshes import bumpy_ball, grid, scattered_square
from tests.library.truth import along_edges


def test_fields(ball):
    np.testing.assert_allclose(ball.surface.distances(3, metric="edges"), ball.edges[3])
    excess = ball.surface.distances(3)[8:] / ball.exact[3, 8:] - 1
    assert excess.min() > -1e-9
    assert excess.mean() < 0.003


def test_a_walked_field_is_near_the_swept_one(ball):
    walked = ball.surface.distances(0, metric="edges", method="walk")
    assert (walked >= ball.edges[0] - 1e-12).all()
    assert np.mean(walked[1:] / ball.edges[0, 1:]) < 1.005


@pytest.mark.parametrize("metric", ["edges", "surface"])
@pytest.mark.parametrize("method", ["auto", "walk", "search"])
def test_named_targets_get_their_paths_lengths(ball, metric, method):
    options, targets = {"metric": metric, "method": method}, range(0, 1500, 50)
    expected = [ball.surface.path(5, target, **options).length for target in targets]
    np.testing.assert_allclose(ball.surface.distances(5, targets, **options), expected)


@pytest.mark.parametrize(("method", "tolerance"), [("auto", 1e-12), ("walk", 0.1)])
def test_nearest_sources(ball, method, tolerance):
    sources, targets = [900, 4, 77, 4], np.arange(0, 1500, 3)
    distances, labels = ball.surface.nearest_sources(sources, targets, metric="edges", method=method)
    rows = ball.edges[sources][:, targets]
    np.testing.assert_allclose(distances, rows.min(axis=0), rtol=tolerance)
    np.testing.assert_allclose(distances, rows[labels, np.arange(len(targets))], rtol=tolerance)
    assert 3 not in labels


@pytest.mark.parametrize(("rows", "columns"), [(1, 9), (3, 700), (100, 200), (200, 40), (0, 5), (5, 0)])
def test_matrices(ball, rng, rows, columns):
    sources, targets = rng.integers(1500, size=rows), rng.integers(1500, size=columns)
    matrix = ball.surface.distance_matrix(sources, targets, metric="edges")
    np.testing.assert_allclose(matrix, ball.edges[np.ix_(sources, targets)])


@pytest.mark.parametrize("method", ["auto", "walk"])
def test_a_matrix_of_a_set_against_itself_is_symmetric(ball, method):
    matrix = ball.surface.distance_matrix(range(45), method=method)
    assert (matrix == matrix.T).all()
    np.testing.assert_allclose(matrix[:8], ball.exact[:, :45], rtol=0.03)


def test_a_matrix_over_several_components(rng):
    pieces = [bumpy_ball(rng, count) for count in (600, 20, 300)]
    vertices = np.concatenate([piece[0] for piece in pieces])
    faces = np.concatenate([piece[1] + first for piece, first in zip(pieces, (0, 600, 620), strict=True)])
    surface = Surface(vertices, faces)
    np.testing.assert_allclose(
        surface.distance_matrix(range(920), metric="edges"), along_edges(vertices, faces)
    )
    assert surface.nearest_sources([0]).nearest_source[600:].tolist() == [-1] * 320


def test_distances_between_points_have_no_detour_over_a_vertex(rng):
    sheet, flat = Surface(*scattered_square(rng, 200)), rng.random((25, 2))
    flat = np.r_[flat, flat * 0.999]
    points, straight = [Point(x, y, 0) for x, y in flat], np.linalg.norm(flat[:, None] - flat, axis=2)
    np.testing.assert_allclose(sheet.distance_matrix(points), straight, rtol=0.02, atol=1e-12)
    distances, labels = sheet.nearest_sources(points[:25], points[25:])
    np.testing.assert_allclose(distances, straight[25:, :25].min(axis=1))
    assert labels.tolist() == list(range(25))
    expected = np.linalg.norm(sheet.vertices[:, :2] - flat[0], axis=1)
    assert 0 <= np.mean(sheet.distances(points[0]) / expected - 1) < 0.004


def test_neighborhoods_by_radius_and_by_count(ball):
    near = ball.surface.neighborhoods(radius=0.3, metric="edges")
    np.testing.assert_allclose(near.to_sparse().toarray(), np.where(ball.edges <= 0.3, ball.edges, 0))
    assert (near.vertices[near.indptr[:-1]] == np.arange(1500)).all()
    nearest = ball.surface.neighborhoods(k=20, metric="edges")
    np.testing.assert_allclose(nearest.distances.reshape(1500, 20), np.sort(ball.edges)[:, :20])
    assert len(ball.surface.neighborhood(0, k=10**12).vertices) == 1500
    assert ball.surface.neighborhood(7, radius=0).vertices.tolist() == [7]


@pytest.mark.parametrize("metric", ["edges", "surface"])
@pytest.mark.parametrize("extent", [{"radius": 0.5}, {"k": 60}])
def test_a_walked_neighborhood_is_near_the_swept_one(ball, metric, extent):
    swept = ball.surface.neighborhood(0, metric=metric, **extent)
    walked = ball.surface.neighborhood(0, metric=metric, method="walk", **extent)
    assert len(set(swept.vertices) ^ set(walked.vertices)) <= 4
    assert (np.diff(walked.distances) >= 0).all()


def test_each_sample_is_furthest_from_those_before(ball):
    samples = ball.surface.samples(300, metric="edges")
    gaps = np.minimum.accumulate(ball.edges[samples])[:-1]
    np.testing.assert_allclose(gaps[np.arange(299), samples[1:]], gaps.max(axis=1))


def test_samples_cover_every_component_and_no_unused_vertex():
    vertices, faces = grid(3, 3)
    surface = Surface(np.r_[[[9, 9, 9]], vertices, vertices + 2], np.r_[faces + 1, faces + 10])
    assert surface.samples(2).tolist() == [1, 10]
    assert sorted(surface.samples(18)) == list(range(1, 19))
    with pytest.raises(InvalidQueryError, match="only 18"):
        surface.samples(19)


def test_supervision_bounds_and_abandons_work(ball):
    with supervised(max_items=1000):
        with pytest.raises(LimitExceededError):
            ball.surface.neighborhoods(radius=10)
        with pytest.raises(LimitExceededError):
            ball.surface.paths([(0, 1)] * 2000)
    seen = []

    def check():
        if len(seen) == 2:
            raise TimeoutError

    with supervised(check, progress=lambda done, total: seen.append(done)), pytest.raises(TimeoutError):
        ball.surface.pair_distances([(0, 1)] * 2000)
    assert seen == [1, 2]
    np.testing.assert_allclose(ball.surface.distances(0, metric="edges"), ball.edges[0])
