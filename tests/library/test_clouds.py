"""Noise, strays and avoided points, as a user of a cloud meets them."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from graphwalks import Point, Surface

from ..geometry.clouds import folded, grid, noisy_sphere, scattered, sphere

SOURCES = [0, 1, 2]


def fields(cloud, sources=SOURCES):
    return np.array([cloud.distances(source) for source in sources])


@pytest.mark.parametrize(("noise", "allowed"), [(0.3, 0.005), (0.7, 0.007), (1.2, 0.012)])
def test_noise_is_taken_out_of_distances(noise, allowed, rng):
    clean, points = noisy_sphere(rng, 5000, noise)
    arcs = 2 * np.arcsin(cdist(clean[SOURCES], clean[3:]) / 2)
    assert np.abs(fields(Surface(points))[:, 3:] / arcs - 1).mean() < allowed


def test_a_path_names_the_files_points_and_lies_on_the_surface(rng):
    _, points = noisy_sphere(rng, 3000, 0.7)
    cloud, pairs = Surface(points), rng.integers(3000, size=(40, 2))
    paths, shortest = cloud.paths(pairs), cloud.pair_distances(pairs, method="search")
    for path, pair, least in zip(paths, pairs, shortest, strict=True):
        assert path.vertices[[0, -1]].tolist() == pair.tolist()
        assert path.length == pytest.approx(np.linalg.norm(np.diff(path.points, axis=0), axis=1).sum())
        assert path.length <= least * (1 + path.route_bound + 1e-9) <= least * 1.0101
    moved, given = np.vstack([path.points for path in paths]), points[np.hstack([p.vertices for p in paths])]
    assert np.linalg.norm(moved - given, axis=1).max() < 0.2
    assert np.linalg.norm(moved, axis=1).std() < 0.5 * np.linalg.norm(given, axis=1).std()


def test_a_point_of_the_file_names_its_own_vertex(rng):
    _, points = noisy_sphere(rng, 1000, 1.0)
    cloud = Surface(points)
    for vertex in range(1, 30):
        path = cloud.path(Point(*points[vertex]), 0)
        assert (path.vertices[0], path.snap_distance) == (vertex, 0)


@pytest.mark.parametrize("shape", ["grid", "plane", "line", "sphere"])
def test_clean_points_stay_where_they_are(shape, rng):
    points = {
        "grid": grid(20, 20),
        "plane": scattered(rng, 500),
        "line": scattered(rng, 100) * [1, 0, 0],
        "sphere": sphere(rng, 3000),
    }[shape]
    points = Rotation.from_rotvec([1, 2, 3]).apply(points)
    for path in Surface(points).paths(rng.integers(len(points), size=(30, 2))):
        np.testing.assert_array_equal(path.points, points[path.vertices])


@pytest.mark.parametrize("seed", range(3))
def test_strays_are_no_bridge_across_a_fold(seed):
    rng = np.random.default_rng(seed)
    flat = scattered(rng, 6400) * [2, 0.5, 0]
    sheet = folded(flat, gap=10)
    strays = rng.uniform(sheet.min(axis=0) - 2, sheet.max(axis=0) + 2, (64, 3))
    found = fields(Surface(np.vstack([sheet, strays])), range(20))
    assert np.isfinite(found).all()
    assert (found[:, :6400] >= 0.95 * cdist(flat[:20], flat)).all()


@pytest.mark.parametrize("lowest", [0.5, 3])
def test_an_avoided_canopy_leaves_the_ground_as_if_it_were_alone(lowest, rng):
    ground = scattered(rng, 1000) + rng.normal(size=(1000, 3)) * 0.05
    canopy = rng.uniform([0, 0, lowest], [32, 32, lowest + 2], (12_000, 3))
    cloud = Surface(np.vstack([canopy, ground]), avoid=np.arange(12_000))
    found = fields(cloud, np.add(SOURCES, 12_000))
    assert np.isinf(found[:, :12_000]).all()
    np.testing.assert_allclose(found[:, 12_000:], fields(Surface(ground)), rtol=0.02)


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_avoided_points_among_the_others_block_nothing(share, rng):
    points, first = scattered(rng, 5000), int(5000 * (1 - share))
    found = fields(Surface(points, avoid=np.arange(first, 5000)))[:, 3:first]
    assert (found / cdist(points[SOURCES], points[3:first])).mean() < 1.02


@pytest.mark.parametrize("side", [20, 4], ids=["halves", "fragment"])
@pytest.mark.parametrize(("kind", "width"), [("grid", 2), ("scattered", 4), ("noisy", 5), ("creased", 4)])
def test_an_avoided_band_blocks_paths(kind, width, side, rng):
    flat = grid(40, 40) if kind == "grid" else scattered(rng, 1600)
    across, points = flat[:, 0] - side, flat.copy()
    if kind == "noisy":
        points[:, 2] = rng.normal(size=1600) * 0.5
    if kind == "creased":
        points[:, 0], points[:, 2] = np.minimum(across, width / 2), np.maximum(across - width / 2, 0)
    cloud = Surface(points, avoid=np.flatnonzero((across >= 0) & (across < width)))
    np.testing.assert_array_equal(np.isfinite(cloud.distances(across.argmin())), across < 0)


@pytest.mark.parametrize(("radius", "noise"), [(1, 0), (2, 0), (4, 0), (4, 0.3), (8, 1)])
def test_an_avoided_ring_cuts_off_the_end_of_a_limb(radius, noise, rng):
    count = int(2 * np.pi * radius * 60)
    heights, around = rng.uniform(0, 60, count), np.exp(2j * np.pi * rng.random(count))
    around *= radius + rng.normal(size=count) * noise
    points = np.column_stack([around.real, around.imag, heights])
    cloud = Surface(points, avoid=np.flatnonzero((heights >= 48) & (heights < 54)))
    np.testing.assert_array_equal(np.isfinite(cloud.distances(heights.argmin())), heights < 48)


@pytest.mark.parametrize("left", [0, 1, 2])
def test_nearly_every_point_may_be_avoided(left, rng):
    points = scattered(rng, 50) + np.outer(np.arange(50) >= left, [0, 0, 50])
    found = Surface(points, avoid=np.arange(left, 50)).distance_matrix([0], [1, 49])
    assert found.tolist() == [[pytest.approx(cdist(points, points)[0, 1]) if left == 2 else np.inf, np.inf]]


def test_gradients_follow_a_noisy_cloud_that_is_turned_and_shrunk(rng):
    torch = pytest.importorskip("torch")
    from graphwalks.gradients import path_lengths

    _, points = noisy_sphere(rng, 600, 0.7)
    cloud, pairs = Surface(points), rng.integers(600, size=(10, 2))
    moved = torch.tensor(Rotation.from_rotvec([1, 2, 3]).apply(points) / 100, requires_grad=True)
    lengths = path_lengths(cloud, pairs, vertices=moved)
    np.testing.assert_allclose(lengths.detach() * 100, cloud.pair_distances(pairs, method="search"), 1e-3)
    lengths.sum().backward()
    step = torch.tensor(rng.normal(size=points.shape)) * 1e-10
    ahead, behind = (path_lengths(cloud, pairs, vertices=moved + step * sign).sum() for sign in (1, -1))
    assert (moved.grad * step).sum().item() == pytest.approx((ahead - behind).item() / 2, rel=1e-4, abs=0)
