import numpy as np
import pytest

from graphwalks.geometry.faces.locate import Locator
from graphwalks.geometry.faces.shortcuts import ports_of
from graphwalks.geometry.graph import build_graph, tails_of
from tests.geometry import meshes
from tests.geometry.meshes import Mesh, straight_distances


def excess(fields, truth):
    return fields[truth > 0] / truth[truth > 0] - 1


def test_fields_lie_just_above_the_exact_geodesic():
    mesh, sources = Mesh(*meshes.bumpy_ball(np.random.default_rng(0), 3000)), [0, 1, 2]
    errors = excess(mesh.fields(sources), mesh.exact_fields(sources))
    assert errors.min() > -1e-9
    assert errors.mean() < 0.0015
    assert len(mesh.graph.neighbors) < 55 * mesh.size


@pytest.mark.parametrize(
    ("shape", "mean_error", "degree"),
    [
        (meshes.grid(40, 40), 0.003, 50),
        (meshes.grid(30, 30, width=30), 0.002, 110),
        (meshes.grid(300, 2, width=3), 0.002, 150),
        (meshes.disc_fan(300), 0.002, 200),
    ],
    ids=["grid", "stretched grid", "slivers", "fan"],
)
def test_regular_and_thin_triangles(shape, mean_error, degree):
    mesh = Mesh(*shape)
    sources = np.arange(0, mesh.size, 37)
    errors = excess(mesh.fields(sources), straight_distances(mesh.positions, sources))
    assert errors.min() > -1e-9
    assert errors.mean() < mean_error
    assert len(mesh.graph.neighbors) < degree * mesh.size


def test_a_huge_fan_keeps_its_edges_and_a_bounded_degree():
    mesh = Mesh(*meshes.disc_fan(5000))
    assert np.diff(mesh.graph.offsets)[-1] == 5000
    assert len(mesh.graph.neighbors) < 300 * mesh.size


@pytest.mark.parametrize("seed", range(10))
def test_links_on_a_spoiled_plane_are_straight_lines(seed):
    rng = np.random.default_rng(seed)
    vertices, faces = meshes.spoiled(rng, *meshes.grid(7, 7), 60)
    mesh = Mesh(meshes.turned(rng, vertices) if seed % 2 else vertices, faces)
    chords = np.linalg.norm(vertices[tails_of(mesh.graph)] - vertices[mesh.graph.neighbors], axis=1)
    np.testing.assert_allclose(mesh.graph.lengths, chords, atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_a_soup_keeps_its_edges_and_every_link_is_a_path_on_it(seed):
    mesh = Mesh(*meshes.soup(np.random.default_rng(seed), 25, 20 + 5 * seed))
    links = np.c_[tails_of(mesh.graph), mesh.graph.neighbors]
    corners = mesh.triangles.corners.reshape(-1, 3)
    edges = np.c_[corners.ravel(), np.roll(corners, 1, axis=1).ravel()]
    assert set(map(tuple, edges)) <= set(map(tuple, links))
    assert (mesh.lengths(links[::3]) <= mesh.graph.lengths[::3] + 1e-9).all()


def test_no_link_crosses_a_hole():
    vertices, faces = meshes.grid(21, 21)
    centres = vertices[faces].mean(axis=1)
    slot = (abs(centres[:, 0] - 0.5) < 0.05) & (centres[:, 1] < 0.8)
    distance = Mesh(vertices, faces[~slot]).fields(0)[20 * 21]
    assert 0 <= distance / (2 * np.hypot(0.45, 0.8) + 0.1) - 1 < 0.005


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
@pytest.mark.parametrize("shape", [meshes.grid(12, 12), meshes.bumpy_ball(np.random.default_rng(1), 300)])
def test_scale_rotation_winding_and_order_change_nothing(shape, scale):
    rng, (vertices, faces) = np.random.default_rng(2), shape
    order = rng.permutation(len(vertices))
    moved = Mesh(meshes.turned(rng, vertices)[np.argsort(order)] * scale, rng.permuted(order[faces], axis=1))
    np.testing.assert_allclose(
        moved.matrix.toarray()[np.ix_(order, order)] / scale,
        Mesh(vertices, faces).matrix.toarray(),
        rtol=1e-9,
    )


@pytest.mark.parametrize(
    "shape",
    [
        meshes.bumpy_ball(np.random.default_rng(3), 200),
        meshes.grid(30, 30, width=30),
        meshes.soup(np.random.default_rng(3), 60, 150),
        meshes.disc_fan(5000),
    ],
    ids=["ball", "many links a node", "branching", "more views than fit at once"],
)
def test_the_graph_is_the_same_whichever_nodes_look_round_together(shape):
    mesh = Mesh(*shape)
    chunks = np.split(np.random.default_rng(0).permutation(mesh.size), [1, 1, 4, 25])
    for array, whole in zip(mesh.graph_from(*chunks), mesh.graph, strict=True):
        np.testing.assert_array_equal(array, whole)


@pytest.mark.parametrize("seed", range(5))
def test_a_graph_has_the_shortest_of_repeated_links_both_ways_and_in_order(seed):
    rng, size = np.random.default_rng(seed), 30
    parts = [
        (*rng.integers(size - 2, size=(2, count), dtype=np.int32), rng.random(count))
        for count in (300, 0, 99)
    ]
    truth = np.full((size, size), np.inf)
    for tails, heads, lengths in parts:
        np.minimum.at(truth, (np.r_[tails, heads], np.r_[heads, tails]), np.r_[lengths, lengths])
    np.fill_diagonal(truth, np.inf)
    graph = build_graph(size, parts)
    np.testing.assert_array_equal([tails_of(graph), graph.neighbors], np.nonzero(truth < np.inf))
    np.testing.assert_array_equal(graph.lengths, truth[truth < np.inf])


def test_ports_are_straight_and_reach_far_from_faces_edges_and_vertices():
    rng = np.random.default_rng(4)
    mesh = Mesh(*meshes.scattered_square(rng, 400))
    corners = mesh.positions[mesh.faces[:20]]
    points = np.r_[corners.mean(axis=1), corners[:, :2].mean(axis=1), corners[:, 0]]
    triangles, places = Locator(mesh.positions, mesh.triangles).nearest(points)
    ports = ports_of(mesh.shape, triangles, places)
    truth = np.linalg.norm(places[:, None] - mesh.positions, axis=2)
    np.testing.assert_allclose(ports.lengths, truth[tails_of(ports), ports.neighbors], atol=1e-10)
    for row, triangle in enumerate(triangles):
        span = slice(*ports.offsets[row : row + 2])
        assert set(mesh.triangles.corners[3 * triangle :][:3]) <= set(ports.neighbors[span])
        field = (ports.lengths[span, None] + mesh.fields(ports.neighbors[span])).min(axis=0)
        assert excess(field, truth[row]).mean() < 0.004
