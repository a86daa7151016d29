"""Welding and T-junctions: what joins, and what must stay apart."""

import numpy as np
import pytest

from graphwalks import Surface
from graphwalks.geometry.shape import build_shape
from graphwalks.geometry.triangles import areas, count_non_manifold_edges
from tests.geometry import meshes
from tests.geometry.meshes import grid, loose, shifted, straight_distances, together, tube


def shape_of(vertices, faces, weld=1e-4):
    return build_shape(np.array(vertices, float), np.array(faces, np.int32), weld)


def length(mesh, source, target, **keywords):
    return Surface(*mesh).path(source, target, method="search", **keywords).length


def patches(left_rows=11, right_rows=14):
    return together(grid(11, left_rows), shifted(grid(11, right_rows), [1, 0, 0]))


@pytest.mark.parametrize(
    ("sides", "radius", "long"), [(64, 1, 2000), (256, 5, 3000), (360, 1, 1e7), (3, 1, 1e6)]
)
def test_a_long_pipe_keeps_its_rims(sides, radius, long):
    rng, pipe = np.random.default_rng(0), tube(sides, radius, long)
    soup = loose(*pipe)
    for vertices, faces in (pipe, soup, (soup[0] + rng.normal(scale=1e-7, size=soup[0].shape), soup[1])):
        shape = shape_of(vertices, faces)
        assert (len(shape.positions), shape.boundary_edges, shape.t_junctions) == (2 * sides, 2 * sides, 0)
    assert length(pipe, 0, sides // 2) == pytest.approx(sides // 2 * 2 * radius * np.sin(np.pi / sides))
    assert length(pipe, 0, sides) == pytest.approx(long)


def test_long_pipes_join_end_to_end():
    shape = shape_of(*together(tube(64, 1, 2000), shifted(tube(64, 1, 2000), [1e-5, 0, 2000.0001])))
    assert (len(shape.positions), shape.boundary_edges) == (192, 128)


@pytest.mark.parametrize("width", [1, 0.1, 0.01])
@pytest.mark.parametrize("rows", [3, 4])
def test_a_slit_between_long_thin_cells_stays_open(width, rows):
    mesh = together(grid(5, 3, 4, 1e5), shifted(grid(5, rows, 4, 1e5), [4 + width, 0, 0]))
    assert length((mesh[0] / [1, 10, 1], mesh[1]), 0, 15) == np.inf


@pytest.mark.parametrize("cells", [1, 3])
def test_a_hairline_slit_with_an_end_stays_open(cells):
    vertices, faces = grid(11 + cells, 11, 10 + cells, 10)
    columns, rows = vertices[faces].mean(axis=1).T[:2]
    vertices[:, 0] = np.interp(vertices[:, 0], [0, 5, 5 + cells, 10 + cells], [0, 5, 5.00002, 10])
    mesh = vertices, faces[(columns < 5) | (columns > 5 + cells) | (rows > 8)]
    assert length(mesh, 0, len(vertices) - 11) == pytest.approx(2 * np.hypot(5, 8), rel=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_noisy_loose_triangles_close_though_some_edges_are_only_noise(seed):
    rng = np.random.default_rng(seed)
    vertices, faces = grid(8, 8)
    vertices[rng.choice([18, 27, 43], 2, replace=False) + 1] -= [0, 1 / 7, 0]
    vertices, faces = loose(vertices, faces)
    shape = shape_of(vertices + rng.normal(scale=10.0 ** -(6 + seed), size=vertices.shape), faces)
    assert (len(shape.positions), shape.boundary_edges) == (62, 28)


def test_a_wide_weld_never_chains_across_an_edge():
    rng, (vertices, faces) = np.random.default_rng(0), loose(*grid(9, 9))
    vertices = vertices + rng.normal(scale=0.002, size=vertices.shape)
    shape = shape_of(vertices, faces, weld=0.9)
    assert (len(shape.positions), len(shape.triangles.faces)) == (81, 128)


def test_a_piece_that_touches_itself_at_a_point_stays_apart():
    vertices, faces = tube(8, 1, 1)
    vertices, faces = np.r_[vertices, vertices[[0, 8]]], faces.copy()
    faces[[7, 15]] = np.select([faces[[7, 15]] == 0, faces[[7, 15]] == 8], [16, 17], faces[[7, 15]])
    assert length((vertices, faces), 0, 16) == 0
    vertices[17, 2] = 0.9
    vertices[17, 1] -= 0.1
    assert length((vertices, faces), 0, 16) > 6


def test_separate_pieces_that_touch_at_a_point_join():
    mesh = together(grid(3, 3), shifted(grid(3, 3), [1, 1, 0]))
    assert length(mesh, 0, 17) == pytest.approx(2 * 2**0.5)


@pytest.mark.parametrize("rows", [(11, 14), (2, 40), (11, 21)])
@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_patches_with_t_junctions_are_one_plane(rows, precision):
    rng, (flat, faces) = np.random.default_rng(1), patches(*rows)
    vertices = meshes.turned(rng, flat).astype(precision).astype(float)
    surface, shape = Surface(vertices, faces), shape_of(vertices, faces)
    shared = np.gcd(rows[0] - 1, rows[1] - 1) + 1
    assert shape.t_junctions == sum(rows) - 2 * shared
    assert shape.boundary_edges == 40 + sum(rows) - 2
    assert shape.count_degenerate(faces, None) == count_non_manifold_edges(shape.triangles) == 0
    pairs = rng.integers(0, len(flat), (60, 2))
    for path, (source, target) in zip(surface.paths(pairs, method="search"), pairs, strict=True):
        assert path.length == pytest.approx(np.linalg.norm(flat[source] - flat[target]), abs=1e-5)
        for ends in (path.points[:-1], path.points[1:]):
            assert (meshes.gaps_to_triangles(ends, vertices[faces[path.faces]]) < 1e-6).all()
    assert (surface.distances(5) <= 1.02 * straight_distances(flat, [5])[0] + 1e-6).all()
    first = 11 * rows[0]
    assert surface.path(first - 1, first + rows[1] - 2, metric="edges").length == pytest.approx(
        1 / (rows[1] - 1), rel=1e-4
    )


def test_a_triangle_with_junctions_on_every_side():
    corners = np.array([[0, 0, 0], [3, 0, 0], [0, 3, 0.0]])
    parts = [(corners, np.array([[0, 1, 2]]))]
    for start, end, opposite in (np.roll(corners, turn, axis=0) for turn in range(3)):
        side = np.linspace(start, end, 4)
        parts.append((np.r_[side, [start + end - opposite]], np.array([[0, 1, 4], [1, 2, 4], [2, 3, 4]])))
    vertices, faces = together(*parts)
    shape = shape_of(vertices, faces)
    assert (shape.t_junctions, shape.boundary_edges) == (6, 6)
    assert areas(shape.positions, shape.triangles).sum() == pytest.approx(18)
    assert np.count_nonzero(shape.triangles.faces == 0) == 7

    avoided = np.array([4])
    less = shape.without(shape.nodes_among(avoided))
    assert sorted(less.triangles.faces) == [3, 4, 5, 6, 7, 8, 9]
    assert less.count_degenerate(faces, avoided) == 0


def test_junctions_need_welding_and_reach():
    vertices, faces = patches()
    assert shape_of(vertices, faces, None).t_junctions == 0
    for gap, count in ((4e-6, 21), (4e-5, 0)):
        moved = vertices + np.outer(np.arange(len(vertices)) >= 121, [gap, 0, 0])
        assert shape_of(moved, faces).t_junctions == count


def test_a_wider_weld_closes_a_curved_border():
    mesh = together(tube(40, 1, 1, rings=6), shifted(tube(64, 1, 1, rings=9), [0, 0, 1]))
    assert [shape_of(*mesh, weld).boundary_edges for weld in (1e-4, 0.05)] == [208, 104]


def test_a_thin_ribbon_is_not_joined_to_its_own_far_side():
    vertices, faces = grid(12, 3, 11, 2e-5)
    vertices[:, 0] += vertices[:, 1] * 3e4
    shape = shape_of(vertices, faces)
    assert (len(shape.positions), shape.t_junctions) == (36, 0)
