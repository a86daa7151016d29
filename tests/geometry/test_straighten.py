import json
from pathlib import Path

import numpy as np
import pytest

from graphwalks.formats import read_file
from graphwalks.geometry.graph import straight_graph
from graphwalks.geometry.shape import build_shape
from graphwalks.geometry.triangles import side_ends
from tests.geometry import meshes
from tests.geometry.meshes import Mesh

CASES = Path(__file__).parents[1] / "cases"
SURFACE_CASES = [
    case
    for case in json.loads((CASES / "expected.json").read_text())
    if case.get("kind") == "mesh" and (CASES / case["file"]).exists() and case.get("checks")
]


def chords(vertices, routes):
    return [np.linalg.norm(vertices[route[0]] - vertices[route[-1]]) for route in routes]


def edge_matrix(mesh):
    graph = straight_graph(mesh.positions, mesh.triangles.corners, side_ends(mesh.triangles))
    return meshes.as_matrix(graph, mesh.size)


@pytest.mark.parametrize("seed", range(24))
def test_any_route_on_a_spoiled_square_becomes_the_straight_line(seed):
    rng = np.random.default_rng(seed)
    square = meshes.grid(6, 6) if seed % 2 else meshes.scattered_square(rng, 40)
    vertices, faces = meshes.spoiled(rng, *square, 40 * (seed % 3))
    mesh = Mesh(meshes.turned(rng, vertices) if seed % 4 < 2 else vertices, faces)
    routes = [mesh.wander(rng, steps) for steps in rng.integers(1, 12, 40)]
    np.testing.assert_allclose(mesh.lengths(routes), chords(vertices, routes), atol=1e-7)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (100, 5e6)])
def test_a_folded_sheet_of_any_size_unfolds(scale, offset):
    rng = np.random.default_rng(0)
    flat, faces = meshes.grid(9, 9)

    def fold(points):
        x, y, _ = points.T
        return np.c_[np.minimum(x, 0.5), y, np.maximum(x - 0.5, 0)] * scale + offset

    mesh = Mesh(fold(flat), faces)
    routes = [mesh.route(*rng.integers(0, mesh.size, 2)) for _ in range(40)]
    np.testing.assert_allclose(mesh.lengths(routes) / scale, chords(flat, routes), atol=1e-8)
    for ends in rng.random((20, 2, 3)) * [1, 1, 0]:
        assert mesh.between_points(*fold(ends))[0] / scale == pytest.approx(np.linalg.norm(ends[0] - ends[1]))


@pytest.mark.parametrize("seed", range(6))
def test_points_in_faces_on_edges_and_at_vertices(seed):
    rng = np.random.default_rng(seed)
    mesh = Mesh(*meshes.spoiled(rng, *meshes.grid(5, 5), 10 * seed))
    for ends in rng.integers(0, 17, (40, 2, 3)) / 16 * [1, 1, 0]:
        assert mesh.between_points(*ends)[0] == pytest.approx(np.linalg.norm(ends[0] - ends[1]), abs=1e-8)


def test_cube():
    mesh = Mesh(*meshes.cube())
    routes = [mesh.route(source, target) for source in range(8) for target in range(8)]
    truth = [[0, 1, 2**0.5, 5**0.5][(route[0] ^ int(route[-1])).bit_count()] for route in routes]
    np.testing.assert_allclose(mesh.lengths(routes), truth, atol=1e-12)
    assert mesh.between_points([0.5, 0.5, 0], [0.5, 0, 0.5])[0] == pytest.approx(1)
    assert mesh.between_points([0.2, 0.1, 0], [0.7, 0, 0.3])[0] == pytest.approx(np.hypot(0.5, 0.4))


def test_points_anywhere_on_a_cube():
    """Both points become vertices of a finer cube, on which pygeodesic gives the truth."""
    rng, (vertices, faces) = np.random.default_rng(0), meshes.cube()
    mesh = Mesh(vertices, faces)
    for _ in range(100):
        chosen = rng.choice(12, 2, replace=False)
        ends = np.einsum("pk,pkx->px", rng.dirichlet([1, 1, 1], 2), vertices[faces[chosen]])
        split = [(8 + end, *np.roll(faces[chosen[end]], turn)[:2]) for end in (0, 1) for turn in range(3)]
        finer = Mesh(np.r_[vertices, ends], np.r_[np.delete(faces, chosen, axis=0), split])
        assert mesh.between_points(*ends)[0] == pytest.approx(finer.exact_fields([8])[0, 9], rel=1e-9)


def test_two_points_in_one_face_are_joined_directly():
    mesh, ends = Mesh(np.eye(3), [[0, 1, 2]]), np.array([[0.2, 0.3, 0.5], [0.6, 0.2, 0.2]])
    points, faces, _ = mesh.straighten([[1]], [[0, 0]], [ends])[0]
    np.testing.assert_array_equal(points, ends)
    assert faces.tolist() == [0, -1]


@pytest.mark.parametrize("case", SURFACE_CASES, ids=lambda case: case["file"])
def test_known_lengths_of_saved_files(case):
    geometry = read_file(CASES / case["file"])
    shape = build_shape(geometry.vertices, geometry.faces, 1e-4)
    mesh = Mesh(shape.positions, shape.triangles.corners.reshape(-1, 3))
    for check in case["checks"]:
        if "surface_length" in check:
            ends = [
                np.linalg.norm(shape.positions - end, axis=1).argmin() if np.ndim(end) else shape.node_of[end]
                for end in (check["source"], check["target"])
            ]
            truth = np.inf if check["surface_length"] is None else check["surface_length"]
            assert mesh.lengths([mesh.route(*ends)])[0] == pytest.approx(truth, rel=1e-6)


def test_paths_over_peaks_and_saddles_match_the_exact_geodesic():
    rng = np.random.default_rng(0)
    mesh, targets = Mesh(*meshes.bumpy_ball(rng, 2000)), np.arange(1, 2000, 20)
    truth = mesh.exact_fields([0])[0, targets]
    errors = mesh.lengths([mesh.route(0, target) for target in targets]) / truth - 1
    assert errors.min() > -1e-9
    assert errors.mean() < 1e-4
    edges = edge_matrix(mesh)
    errors = mesh.lengths([mesh.route(0, target, edges) for target in targets]) / truth - 1
    assert errors.min() > -1e-9
    assert np.median(errors) < 1e-3


def test_a_path_bends_at_the_corners_of_a_slot():
    vertices, faces = meshes.grid(11, 11)
    centres = vertices[faces].mean(axis=1)
    mesh = Mesh(vertices, faces[(abs(centres[:, 0] - 0.5) > 0.1) | (centres[:, 1] > 0.7)])
    assert mesh.lengths([mesh.route(0, 110)])[0] == pytest.approx(2 * np.hypot(0.4, 0.7) + 0.2)


def test_a_path_crosses_from_any_page_of_a_book_to_any_other():
    page, faces = meshes.grid(4, 6)
    spine = page[:, 0] == 0
    angles = [0, 1, 2.5, 4]
    vertices = np.concatenate(
        [np.c_[page[:, 0] * np.cos(a), page[:, 1], page[:, 0] * np.sin(a)] for a in angles]
    )
    numbers = [np.where(spine, 0, 24 * index) + np.arange(24) for index in range(4)]
    mesh = Mesh(vertices, np.concatenate([number[faces] for number in numbers]))
    edges = edge_matrix(mesh)
    pairs = [(first[18], second[17]) for first in numbers for second in numbers if first is not second]
    routes = [mesh.route(*pair, matrix) for pair in pairs for matrix in (None, edges)]
    np.testing.assert_allclose(mesh.lengths(routes), np.hypot(1 + 2 / 3, 1))


def test_a_path_stays_on_a_pinch():
    vertices = [[0, 0, 0], [1, 0.1, 0], [1, 1, 0], [0.1, 1, 0], [-1, 1, 0]]
    points, faces, _ = Mesh(vertices, [[0, 1, 2], [0, 3, 4]]).straighten([[2, 1, 0, 4, 3]])[0]
    np.testing.assert_array_equal(points, np.array(vertices)[[2, 0, 3]])
    assert faces.tolist() == [0, 1, -1]


@pytest.mark.parametrize("seed", range(30))
def test_a_route_on_a_soup_stays_on_it_and_gets_no_longer(seed):
    rng = np.random.default_rng(seed)
    vertices, faces = meshes.soup(rng, 25, 20 + 6 * seed)
    mesh = Mesh(vertices + rng.normal(size=vertices.shape) * [0, 1e-15, 1e-8, 0.3][seed % 4], faces)
    routes = [mesh.wander(rng, steps) for steps in rng.integers(1, 10, 30)]
    assert (mesh.lengths(routes) <= np.array([mesh.route_length(route) for route in routes]) + 1e-7).all()
    for ends in rng.integers(0, 7, (5, 2, 3)) / 2:
        length, route_length = mesh.between_points(*ends)
        assert length <= route_length + 1e-7


def test_strips_longer_than_the_working_arrays():
    mesh = Mesh(*meshes.grid(1500, 2, width=500))
    points, _, length = mesh.straighten([mesh.route(0, mesh.size - 1)])[0]
    assert length == pytest.approx(np.hypot(500, 1), rel=1e-12)
    assert len(points) > 2990
    fan = Mesh(*meshes.disc_fan(6000))
    assert fan.lengths([[0, 6000, 2500]])[0] == pytest.approx(2 * np.sin(np.pi * 2500 / 6000))


def test_empty_single_and_repeated_nodes():
    mesh = Mesh(*meshes.grid(3, 3))
    paths = mesh.straighten([[], [4], [4, 4], [0, 0, 1, 1], [0, 1, 0], []])
    assert [(len(points), length) for points, _, length in paths] == [
        (0, np.inf),
        (1, 0),
        (1, 0),
        (2, 0.5),
        (1, 0),
        (0, np.inf),
    ]


def test_nodes_that_no_link_joins_are_refused():
    mesh = Mesh(np.r_[np.eye(3), 2 * np.eye(3)], [[0, 1, 2], [3, 4, 5]])
    with pytest.raises(ValueError, match="no link joins"):
        mesh.straighten([[0, 3]])
