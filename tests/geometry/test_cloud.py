from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.transform import Rotation

from graphwalks.geometry.cloud.linking import link_cloud
from graphwalks.geometry.graph import label_components, tails_of
from graphwalks.network.linker.cpu import judge_cloud
from graphwalks.network.weights import shipped_part
from graphwalks.work import Workers

from .clouds import grid, scattered, sphere

SOURCES = [0, 7, 100]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def linked(points, neighbors=None, max_link=None, avoided=None):
    judge = partial(judge_cloud, shipped_part("linker").tensors, Workers(1))
    return link_cloud(np.ascontiguousarray(points, float), judge, neighbors, max_link, avoided)


def graph_of(points, *arguments, **options):
    return linked(points, *arguments, **options).graph


def distances(graph, sources=SOURCES):
    offsets, heads, lengths = graph
    matrix = csr_array((lengths, heads.astype(np.int32), offsets.astype(np.int32)), (len(offsets) - 1,) * 2)
    return dijkstra(matrix, indices=sources)


def mean_error(points, exact):
    return np.abs(distances(graph_of(points))[exact > 0] / exact[exact > 0] - 1).mean()


def straight(points):
    return np.linalg.norm(points[SOURCES, None] - points, axis=2)


def piece_count(points, **options):
    return label_components(graph_of(points, **options)).max() + 1


def links(graph, names=None):
    ends = np.array([tails_of(graph), graph.neighbors])
    return set(zip(*(ends if names is None else names[ends]).tolist(), strict=True))


def scan_lines(random, ratio, noise):
    points = grid(16 * ratio, 16) * [1, ratio, 0]
    points[:, 0] += np.tile(random.random(16), 16 * ratio)
    return points + random.normal(size=points.shape) * noise


def clumps(random, largest):
    points = np.repeat(scattered(random, 400), random.integers(1, largest, 400), axis=0)
    return points + random.normal(size=points.shape) * 1e-3


FLAT_CLOUDS = {
    "scattered": lambda random: scattered(random, 3000),
    "grid": lambda random: grid(40, 40),
    "noisy": lambda random: scattered(random, 3000) + random.normal(size=(3000, 3)) * 0.2,
    "graded": lambda random: scattered(random, 4000) ** 2,
    "dense patch": lambda random: np.vstack(
        [scattered(random, 900), scattered(random, 3600) / 20 + [12, 12, 0]]
    ),
    "scan lines": lambda random: scan_lines(random, 8, 0.1),
    "far scan lines": lambda random: scan_lines(random, 60, 1.0),
    "near-duplicates": lambda random: clumps(random, 8),
    "populous clumps": lambda random: clumps(random, 90),
}


@pytest.mark.parametrize("name", FLAT_CLOUDS)
def test_distances_on_a_plane_at_any_density(name, random):
    points = FLAT_CLOUDS[name](random)
    assert mean_error(points, straight(points)) < 0.025


def test_distances_on_a_sphere(random):
    points = sphere(random, 3000)
    assert mean_error(points, 2 * np.arcsin(straight(points) / 2)) < 0.01


@pytest.mark.parametrize("shift", [0, 0.5])
def test_distances_over_a_crease(shift):
    flat = grid(21, 20) - [10 + shift, 0, 0]
    folded = np.column_stack([np.minimum(flat[:, 0], 0), flat[:, 1], np.maximum(flat[:, 0], 0)])
    assert mean_error(folded, straight(flat)) < 0.02


@pytest.mark.parametrize("per_ring", [8, 16, 40])
def test_distances_along_a_limb_of_rings(per_ring, random):
    heights = np.repeat(np.cumsum(random.uniform(1, 5, 30)), per_ring)
    around = np.tile(np.arange(per_ring), 30) + random.normal(size=len(heights)) * 0.05
    ring = np.exp(2j * np.pi * around / per_ring) * per_ring / (2 * np.pi)
    apart = np.abs(around[SOURCES, None] - around)
    exact = np.hypot(np.minimum(apart, per_ring - apart), heights[SOURCES, None] - heights)
    assert mean_error(np.column_stack([ring.real, ring.imag, heights]), exact) < 0.025


def test_distances_along_a_curve():
    angles = np.linspace(0, 1.5 * np.pi, 1000)
    points = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(1000)])
    assert mean_error(points, np.abs(angles[SOURCES, None] - angles)) < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_sheets_two_spacings_apart_stay_apart(seed):
    random = np.random.default_rng(seed)
    points = np.vstack([scattered(random, 1500), scattered(random, 1500) + np.array([0, 0, 2.2])])
    np.testing.assert_array_equal(label_components(graph_of(points)), np.repeat([0, 1], 1500))


def test_the_way_to_the_next_finger_leads_down_and_up_again(random):
    """A tube bent like a hairpin, whose arms are under two spacings apart."""
    radius, bend, length = 3.0, 3.9, 30
    around, along = (grid(19, 72) + random.uniform(-0.3, 0.3, (19 * 72, 3)))[:, :2].T
    around *= 2 * np.pi / 19
    turn = np.clip((along - length) / bend, 0, np.pi)
    beyond = np.minimum(along - length, 0) - np.maximum(along - length - np.pi * bend, 0)
    flat = (bend + radius * np.cos(around)) * np.exp(1j * turn) + 1j * beyond
    points = np.column_stack([flat.real, flat.imag, radius * np.sin(around)])
    tips = along < 3, along > 68
    found = distances(graph_of(points), np.flatnonzero(tips[0]))[:, tips[1]]
    assert 45 < found.min() <= found.max() < 80


def test_a_slit_is_walked_around():
    points = grid(30, 30)
    points = points[(np.abs(points[:, 0] - 15) > 1) | (points[:, 1] > 20)]
    (left,), (right,) = (np.flatnonzero((points == [x, 0, 0]).all(axis=1)) for x in (13, 17))
    assert distances(graph_of(points), left)[right] > 40


def test_fragments_are_tied_on_but_far_objects_are_not(random):
    ground = scattered(random, 2500)
    roof, stray = scattered(random, 100) + np.array([20, 20, 8]), [[25, 25, -300]]
    assert piece_count(np.vstack([ground, roof, stray])) == 1
    assert piece_count(np.vstack([ground, roof + np.array([0, 0, 100])])) == 2
    assert piece_count(np.vstack([sphere(random, 1000), sphere(random, 1000) + np.array([2.5, 0, 0])])) == 2


def test_a_stray_point_is_no_bridge():
    points = np.vstack([grid(30, 30), grid(30, 30) + np.array([0, 0, 4]), [[15.2, 15.3, 1.9]]])
    assert piece_count(points) == 2


def test_a_point_that_is_equally_far_from_all_others_is_linked(random):
    assert piece_count(np.vstack([[0, 0, 0], sphere(random, 200)])) == 1


def test_points_too_close_to_measure_overflow_nothing(random):
    positions, graph = linked(np.vstack([random.random((50, 3)) * 1e-200, scattered(random, 100)]))
    assert np.isfinite(positions).all()
    assert distances(graph, 0)[:50].max() < 1e-100


def test_a_solid_is_one_piece(random):
    assert piece_count(random.random((3000, 3))) == 1


@pytest.mark.parametrize("name", ["scattered", "grid", "noisy", "scan lines", "near-duplicates"])
def test_scale_pose_and_order_change_no_link(name, random):
    points = FLAT_CLOUDS[name](random)
    order = random.permutation(len(points))
    expected = links(graph_of(points))
    for scale in (1e-6, 1e5):
        moved = (Rotation.from_quat(random.normal(size=4)).apply(points[order]) + 100) * scale
        assert links(graph_of(moved), order) == expected


@pytest.mark.parametrize("count", [1, 2, 3, 4, 9, 33, 34, 35, 130])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_few_points_are_one_piece(count, dimensions, random):
    points = np.zeros((count, 3))
    points[:, :dimensions] = random.random((count, dimensions))
    assert piece_count(points) == 1


@pytest.mark.parametrize("copies", [2, 50])
def test_unwelded_duplicates_are_no_distance_apart(copies, random):
    points = np.tile(scattered(random, 200), (copies, 1))
    found = distances(graph_of(points), 0)
    assert np.isfinite(found).all()
    assert not found[::200].any()


def test_links_are_straight_and_go_both_ways(random):
    points, graph = linked(scan_lines(random, 8, 0.1))
    np.testing.assert_allclose(
        graph.lengths, np.linalg.norm(points[tails_of(graph)] - points[graph.neighbors], axis=1)
    )
    assert links(graph) == {(head, tail) for tail, head in links(graph)}


def test_more_neighbors_straighten_paths(random):
    points = scattered(random, 2000)
    totals = [distances(graph_of(points, neighbors)).sum() for neighbors in (1, 8, None, 128)]
    assert np.inf > totals[0] > totals[1] > totals[2] > totals[3] > straight(points).sum()


def test_max_link_bounds_every_link(random):
    points = np.vstack([clumps(random, 8), [[0, 0, 50]]])
    assert graph_of(points).lengths.max() > 1.5 >= graph_of(points, max_link=1.5).lengths.max()
    assert piece_count(grid(9, 9), max_link=1) == 1
    assert piece_count(grid(9, 9), max_link=0.9) == 81
