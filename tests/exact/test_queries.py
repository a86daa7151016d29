"""Every kind of query under `method="exact"`, against pygeodesic and closed forms."""

from itertools import pairwise

import numpy as np
import pytest

from graphwalks import Engine, InvalidQueryError, LimitExceededError, Point, Surface
from graphwalks.lazy import is_built
from graphwalks.queries.exact import exact_balls
from graphwalks.queries.locations import locate
from graphwalks.work import supervised
from tests.exact.checks import EXACT, check_paths, close, place_of, points_on
from tests.geometry.meshes import bumpy_ball, cube, grid, scattered_square, turned
from tests.library.truth import across_faces

SOURCES = 6


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def ball():
    mesh = bumpy_ball(np.random.default_rng(1), 1200)
    return Surface(*mesh), across_faces(*mesh, range(SOURCES))


def test_fields_targets_and_matrices(ball):
    surface, truth = ball
    close([surface.distances(source, **EXACT) for source in range(SOURCES)], truth)
    close(surface.distances(2, [700, 2, 9, 700], **EXACT), truth[2, [700, 2, 9, 700]])
    close(surface.distance_matrix(range(SOURCES), range(1200), **EXACT), truth)
    close(surface.distance_matrix(range(1200), range(SOURCES), **EXACT), truth.T)


def test_several_sources_and_their_cells(ball):
    surface, truth = ball
    found = surface.nearest_sources([*range(SOURCES), 0], **EXACT)
    close(found.distances, truth.min(axis=0))
    assert np.array_equal(found.nearest_source, truth.argmin(axis=0))


def test_the_first_source_wins_a_tie():
    surface = Surface(*grid(9, 9, 8, 8))
    for sources in ([2, 6], [6, 2]):
        assert not surface.nearest_sources(sources, **EXACT).nearest_source[4::9].any()


def test_pairs_and_paths(ball, rng):
    surface, truth = ball
    pairs = np.c_[rng.integers(SOURCES, size=60), rng.integers(1200, size=60)]
    pairs[0] = 3, 3
    expected = truth[*pairs.T]
    for asked in (pairs, pairs[:, ::-1]):
        close(surface.pair_distances(asked, **EXACT), expected)
        close(check_paths(surface, asked), expected)
        close([check_paths(surface, [pair])[0] for pair in asked], expected)
    through = surface.path(0, 2, via=[1], **EXACT)
    close(through.length, truth[0, 1] + truth[1, 2])
    assert (through.method, through.route_bound) == ("exact", 0)
    assert len(surface.paths([], **EXACT)) == len(surface.pair_distances([], **EXACT)) == 0


@pytest.mark.parametrize("method", ["auto", "walk", "search"])
def test_no_other_method_is_shorter(ball, rng, method):
    surface, _ = ball
    ends = [*points_on(rng, surface, 30), *rng.integers(1200, size=30).tolist()]
    pairs = [(ends[first], ends[second]) for first, second in rng.integers(60, size=(80, 2))]
    exact = check_paths(surface, pairs)
    assert (exact <= surface.pair_distances(pairs, method=method) * (1 + 1e-9)).all()


def test_neighborhoods(ball):
    surface, truth = ball
    for limit in ({"radius": 0.5}, {"radius": 0}, {"radius": 99}, {"k": 1}, {"k": 40}, {"k": 5000}):
        found = surface.neighborhoods(range(SOURCES), **limit, **EXACT)
        for row, field in enumerate(truth):
            expected = np.argsort(field)[: limit.get("k") or np.count_nonzero(field <= limit["radius"])]
            members = slice(*found.indptr[row : row + 2])
            assert np.array_equal(found.vertices[members], expected)
            close(found.distances[members], field[expected])


def test_points_are_as_vertices_put_in_their_place(rng):
    vertices, faces = bumpy_ball(rng, 300)
    places = np.einsum("pk,pkx->px", rng.dirichlet([2, 2, 2], 12), vertices[faces[:12]])
    split = [(face[k], face[k - 2], 300 + row) for row, face in enumerate(faces[:12]) for k in range(3)]
    truth = across_faces(np.r_[vertices, places], np.r_[faces[12:], split], range(300, 312))
    surface, points = Surface(vertices, faces), [Point(*place) for place in places]
    close(surface.distance_matrix(points, [*range(300), *points], **EXACT), truth)
    close(surface.distances(5, points * 2, **EXACT), np.tile(truth[:, 5], 2))
    close(check_paths(surface, list(zip(points, points[::-1], strict=True))), truth[:, :299:-1].diagonal())
    assert np.array_equal(
        surface.nearest_sources(points, **EXACT).nearest_source, truth[:, :300].argmin(axis=0)
    )
    close(surface.neighborhood(points[0], k=9, **EXACT).distances, np.sort(truth[0, :300])[:9])


def test_points_on_edges_and_corners_of_a_plane(rng):
    vertices, faces = grid(7, 6)
    surface = Surface(turned(rng, vertices), faces)
    ends = [*points_on(rng, surface, 60), *range(42)]
    places = np.array([place_of(surface, end) for end in ends])
    straight = np.linalg.norm(places[:, None] - places, axis=2)
    close([surface.distances(end, ends, **EXACT) for end in ends], straight)
    close(check_paths(surface, list(pairwise(ends))), straight.diagonal(1))


def test_a_cube():
    close(Surface(*cube()).distances(0, **EXACT), np.sqrt([0, 1, 1, 2, 1, 2, 2, 5]))


def test_a_variant_goes_round_what_it_avoids(rng):
    vertices, faces = grid(21, 21, 20, 20)
    wall = np.flatnonzero((vertices[:, 0] == 10) & (vertices[:, 1] <= 15))
    surface = Surface(vertices, faces).variant(avoid=wall)
    kept = faces[~np.isin(faces, wall).any(axis=1)]
    used, renumbered = np.unique(kept, return_inverse=True)
    field = surface.distances(0, **EXACT)
    close(field[used], across_faces(vertices[used], renumbered.reshape(-1, 3), [0])[0])
    assert np.isinf(field[wall]).all()
    assert check_paths(surface, [(0, 420), (0, int(wall[3]))]).tolist() == pytest.approx([field[420], np.inf])


def test_departures_point_along_the_straight_line(rng):
    vertices, faces = scattered_square(rng, 200)
    surface = Surface(turned(rng, vertices), rng.permuted(faces, axis=1))
    ends, tables = [7, 0, *points_on(rng, surface, 9)], surface.tables_of("surface")
    found = exact_balls(tables, locate(tables, np.array(ends, object), "sources"), np.inf, 50, True)
    starts = np.repeat([place_of(surface, end) for end in ends], found.sizes, axis=0)
    reached = starts + found.directions * found.distances[:, None]
    np.testing.assert_allclose(reached, surface.tables.shape.positions[found.nodes], atol=1e-9)


def test_only_adjacency_is_built(rng):
    surface = Surface(*bumpy_ball(rng, 200))
    surface.path(0, Point(1, 0, 0), **EXACT)
    surface.distance_matrix([0, 1], **EXACT)
    surface.neighborhood(0, k=5, **EXACT)
    assert not any(is_built(surface.tables_of("surface"), table) for table in ("graph", "space"))
    assert not is_built(surface.tables, "embedding")


def test_threads_give_the_same_answers(ball, rng):
    mesh, pairs = (ball[0].vertices, ball[0].faces), rng.integers(1200, size=(40, 2))
    one, three = (Surface(*mesh, engine=Engine("cpu", threads=threads)) for threads in (1, 3))
    assert np.array_equal(one.pair_distances(pairs, **EXACT), three.pair_distances(pairs, **EXACT))
    assert np.array_equal(
        one.distance_matrix(pairs[:, 0], **EXACT), three.distance_matrix(pairs[:, 0], **EXACT)
    )
    assert np.array_equal(
        one.neighborhoods(k=5, **EXACT).vertices, three.neighborhoods(k=5, **EXACT).vertices
    )


def test_one_field_can_be_abandoned_and_shows_progress():
    vertices, faces = grid(150, 150)
    surface, shares = Surface(vertices, faces), []

    def give_up():
        if len(shares) == 2:
            raise TimeoutError

    with (
        supervised(give_up, progress=lambda done, total: shares.append(done / total)),
        pytest.raises(TimeoutError),
    ):
        surface.distances(0, **EXACT)
    assert 0 < shares[0] < shares[1] < 1
    close(surface.distances(0, **EXACT), np.linalg.norm(vertices, axis=1))


def test_large_answers_are_refused(ball):
    with supervised(max_items=100):
        for ask in (
            lambda: ball[0].neighborhoods(k=99, **EXACT),
            lambda: ball[0].paths([(0, 9)] * 99, **EXACT),
        ):
            with pytest.raises(LimitExceededError):
                ask()


def test_refusals_name_the_method_to_use():
    vertices, faces = grid(4, 4)
    mesh = Surface(vertices, faces)
    for surface, metric, cause in (
        (Surface(vertices), None, "cloud"),
        (mesh, "edges", "edges"),
        (mesh.variant(cost=np.ones(16)), None, "costs"),
    ):
        with pytest.raises(InvalidQueryError, match=f"{cause}.*`search`"):
            surface.distances(0, metric=metric, **EXACT)
