"""The exact method on meshes that other exact solvers crash on, or never finish."""

import numpy as np
import pytest

from graphwalks import Point, Surface
from graphwalks.work import supervised
from tests.exact.checks import EXACT, PRECISION, check_paths, close, points_on, through_edge_points
from tests.exact.dirty import KINDS, double_sheet
from tests.geometry.meshes import (
    bumpy_ball,
    disc_fan,
    grid,
    loose,
    shifted,
    straight_distances,
    together,
    tube,
)
from tests.library.truth import across_faces


def little_work(checkpoints):
    """Fails a query that has to pause so often, which it does once in a million windows."""
    left = iter(range(checkpoints, -1, -1))

    def check():
        assert next(left), "too much work"

    return supervised(check)


def check_mesh(rng, vertices, faces, known):
    """Real lines bound the answers from below, and other real paths bound them from above."""
    surface, count = Surface(vertices, faces, weld=None), len(vertices)
    points = [point for point in points_on(rng, surface, 6) if surface.snap_distances([point])[0] < 1e-12]
    ends = [0, 1, 2, 3, *rng.integers(count, size=8).tolist(), *points]
    with little_work(500):
        fields = np.array([surface.distances(end, **EXACT) for end in ends[:4]])
        matrix = np.array([surface.distances(end, ends, **EXACT) for end in ends])
        pairs = rng.integers(len(ends), size=(12, 2))
        close(
            check_paths(surface, [(ends[first], ends[second]) for first, second in pairs]),
            matrix[*pairs.T],
            100,
        )
        targets = range(0, count, count // 25 + 1)
        close(check_paths(surface, [(0, target) for target in targets]), fields[0, targets], 100)
        close(surface.distances(ends[:4], **EXACT), fields.min(axis=0), 100)
        near = surface.neighborhood(1, k=9, **EXACT).distances
    close(near, np.sort(fields[1][fields[1] < np.inf])[:9], 100)
    close(matrix, matrix.T, 100)
    if known is not None:
        close(fields[:, : known.shape[1]], known)
        return
    detours = (matrix[:4, :4, None] + fields).min(axis=1)
    for longer in (detours, through_edge_points(vertices, faces, ends[:4], 3)):
        assert (fields <= longer * (1 + PRECISION) + 1e-12).all()
        assert np.array_equal(np.isinf(fields), np.isinf(longer))


@pytest.mark.parametrize("kind", KINDS)
def test_dirty_meshes(kind):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        check_mesh(rng, *kind(rng))


@pytest.mark.parametrize("noise", [0, 1e-13, 1e-11, 1e-9, 1e-7, 1e-6, 1e-5])
def test_copies_do_not_double_at_each_crowded_edge(noise):
    rng = np.random.default_rng(0)
    vertices = grid(30, 30)[0] + rng.normal(size=(900, 3)) * [0, 0, noise]
    with little_work(30):
        field = Surface(vertices, double_sheet(rng, 30)[1]).distances(0, **EXACT)
    np.testing.assert_allclose(field, straight_distances(vertices, [0])[0], rtol=1e-9 + 1e4 * noise**2)


def test_shallow_saddles_in_rows_leave_no_gaps():
    """Along rows of the grid, ways in nearly the same direction tie to the last digit."""
    rng, height = np.random.default_rng(0), 1e-4
    vertices, faces = grid(80, 80, 79, 79)
    vertices[:, 2] = rng.normal(size=len(vertices)) * height
    sources = rng.choice(len(vertices), 12)
    found = Surface(vertices, faces).distance_matrix(sources, range(len(vertices)), **EXACT)
    np.testing.assert_allclose(found, straight_distances(vertices, sources), rtol=20 * height**2)


def test_the_pages_of_a_book():
    pages, heights = 7, np.random.default_rng(0).random(7)
    angles, reaches = np.arange(pages) * 0.8, 1 + np.arange(pages)
    tips = np.c_[reaches * np.cos(angles), reaches * np.sin(angles), heights]
    surface = Surface(
        np.r_[tips, [[0, 0, 0], [0, 0, 1]]], [(page, pages, pages + 1) for page in range(pages)]
    )
    close(surface.distances(0, range(1, pages), **EXACT), np.hypot(1 + reaches, heights - heights[0])[1:])


def test_paths_pass_through_a_pinch_and_not_across_a_gap():
    tetrahedron = np.array([[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]])
    vertices = np.r_[[[0, 0, 0]], np.eye(3) + 1, -np.eye(3) - 1]
    pinched = vertices, np.r_[tetrahedron, np.where(tetrahedron, tetrahedron + 3, 0)]
    surface = Surface(*together(pinched, shifted(grid(2, 2), 5)))
    close(check_paths(surface, [(1, 5), (1, 8)]), [2 * np.sqrt(6), np.inf])
    assert surface.nearest_sources([1], [8], **EXACT).nearest_source == -1


def test_welded_seams():
    vertices, faces = bumpy_ball(np.random.default_rng(0), 200)
    truth = across_faces(vertices, faces, [faces[0, 0]])[0]
    close(Surface(*loose(vertices, faces)).distances(0, **EXACT), truth[faces.ravel()])


def test_t_junctions():
    vertices, faces = together(grid(4, 4), shifted(grid(3, 8), [1, 0, 0]))
    surface = Surface(vertices, faces)
    close(check_paths(surface, [(0, target) for target in range(40)]), np.linalg.norm(vertices, axis=1))


def test_long_slivers_round_a_cylinder():
    sides = 720
    vertices, faces = tube(sides, 1, 100)
    steps = np.minimum(np.arange(sides), sides - np.arange(sides)) * 2 * np.sin(np.pi / sides)
    close(Surface(vertices, faces).distances(0, **EXACT), np.r_[steps, np.hypot(steps, 100)])


def test_flat_vertices_of_mixed_winding_and_on_boundaries_send_no_windows():
    vertices, faces = grid(120, 120)
    with little_work(25):
        field = Surface(vertices, np.random.default_rng(0).permuted(faces, axis=1)).distances(5, **EXACT)
        Surface(*tube(10_000, 1, 10)).distances(5, **EXACT)
    close(field, straight_distances(vertices, [5])[0])


def test_a_fan_with_more_triangles_than_a_front_has_room_for():
    vertices, faces = disc_fan(5000)
    surface = Surface(vertices, faces)
    for source in (5000, 0):
        close(surface.distances(source, **EXACT), straight_distances(vertices, [source])[0])


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 4e6)])
def test_any_unit_and_origin(scale, offset):
    vertices, faces = bumpy_ball(np.random.default_rng(0), 200)
    vertices = (vertices + offset) - offset
    surface, truth = Surface(vertices * scale + offset, faces), across_faces(vertices, faces, [0])[0]
    close(check_paths(surface, [(0, target) for target in range(200)]) / scale, truth)
    point = Point(*(vertices[7] * scale + offset))
    close(surface.distances(point, [0], **EXACT) / scale, truth[7])


def test_a_vertex_of_no_face():
    vertices, faces = grid(3, 3)
    surface = Surface(np.r_[vertices, [[5, 5, 5]]], faces)
    assert surface.distances(9, **EXACT).tolist() == [np.inf] * 9 + [0]
    assert surface.neighborhood(9, k=4, **EXACT).vertices.tolist() == [9]
    assert check_paths(surface, [(9, 9), (0, 9)]).tolist() == [0, np.inf]
