"""Worst errors under default settings on CAD-like, degenerate and seamed meshes, against pygeodesic."""

import numpy as np
import pytest
import trimesh

from graphwalks import Engine, InvalidGeometryError, LimitExceededError, Point, Surface
from graphwalks.geometry.faces import shortcuts
from graphwalks.geometry.faces.fans import fans_of
from graphwalks.geometry.shape import build_shape
from tests.geometry import meshes, parts
from tests.library.truth import across_faces

ENGINE = Engine(device="cpu", threads=1)


def check(surface, sources, truth, rounding=1e-7):
    """`truth` has a row for each source, and a column for each of the first vertices."""
    targets, apart = np.arange(truth.shape[1]), truth > 0
    fields = np.array([surface.distances(source)[targets] for source in sources])
    errors = fields[apart] / truth[apart] - 1
    assert -rounding < errors.min() <= errors.max() < 0.015
    assert errors.mean() < 0.003
    chosen = targets[:: 1 + len(targets) // 60]
    pairs = [(source, target) for source in sources for target in chosen]
    truth, fields = truth[:, chosen].ravel(), fields[:, chosen].ravel()
    for method, most in (("auto", 1.02 * truth), ("search", fields)):
        lengths = surface.pair_distances(pairs, method=method)
        assert ((truth * (1 - rounding) <= lengths) & (lengths <= most * (1 + rounding))).all()


def with_t_junctions(rng, vertices, faces):
    """Some faces become loose pairs, with a new vertex on an edge that the neighbour does not have."""
    chosen = rng.choice(len(faces), len(faces) // 10, replace=False)
    corners = vertices[faces[chosen]]
    middles = corners[:, 0] + rng.uniform(0.2, 0.8, (len(chosen), 1)) * (corners[:, 1] - corners[:, 0])
    new = len(vertices) + 4 * np.arange(len(chosen))[:, None]
    added = np.concatenate([corners, middles[:, None]], axis=1).reshape(-1, 3)
    halves = [new + np.array(half) for half in ([0, 3, 2], [3, 1, 2])]
    return np.r_[vertices, added], np.concatenate([np.delete(faces, chosen, axis=0), *halves])


def in_charts(rng, vertices, faces):
    """Half of the faces get copies of their vertices, moved by rounding, as a texture's charts have."""
    copies = vertices + rng.normal(scale=1e-11, size=vertices.shape)
    in_chart = rng.random((len(faces), 1)) < 0.5
    return np.r_[vertices, copies], faces + len(vertices) * in_chart


def with_flat_faces(rng, vertices, faces):
    return meshes.spoiled(rng, vertices, faces, len(faces) // 10)


@pytest.mark.parametrize("seed", [0])
@pytest.mark.parametrize("dirt", [None, with_t_junctions, in_charts, with_flat_faces])
@pytest.mark.parametrize("kind", parts.KINDS)
def test_parts_are_within_the_documented_error(kind, dirt, seed):
    rng = np.random.default_rng([seed, *kind.__name__.encode(), *getattr(dirt, "__name__", "").encode()])
    vertices, faces = kind(rng, int(rng.integers(64, 200 if dirt else 361)))
    sources = rng.choice(len(vertices), 4, replace=False)
    truth = across_faces(vertices, faces, sources)
    count = len(vertices)
    if dirt:
        vertices, faces = dirt(rng, vertices, faces)
        # An original vertex that lost all its faces is replaced by one of its copies.
        used = np.unique(faces)
        for lost in np.setdiff1d(np.arange(count), used):
            faces[faces == used[np.linalg.norm(vertices[used] - vertices[lost], axis=1).argmin()]] = lost
    check(Surface(meshes.turned(rng, vertices), faces, engine=ENGINE), sources, truth, 1e-6)


def test_a_plain_cylinder():
    mesh, sources = trimesh.creation.cylinder(1, 2, 360), [459, 0, 78]
    check(Surface(mesh, engine=ENGINE), sources, across_faces(mesh.vertices, mesh.faces, sources))


@pytest.mark.parametrize("stretch", [2, 5, 10, 100, 1000])
def test_fields_and_neighbourhoods_on_a_stretched_grid(stretch):
    vertices, faces = meshes.grid(3, 500, 2 * stretch, 499)
    surface, sources = Surface(vertices, faces, engine=ENGINE), [0, 700, 1250]
    truth = meshes.straight_distances(vertices, sources)
    check(surface, sources, truth)
    radius = 1.5 * stretch
    assert set(np.flatnonzero(truth[1] < radius / 1.01)) <= set(surface.neighborhood(700, radius).vertices)
    point = np.array([0.3 * stretch, 123.4, 0])
    assert (surface.distances(Point(*point)) < 1.015 * np.linalg.norm(vertices - point, axis=1)).all()


@pytest.mark.parametrize("scale", [1e-6, 1e-12, 1e-30, 1e-60])
def test_a_tiny_part_beside_a_large_one(scale):
    vertices, faces = meshes.bumpy_ball(np.random.default_rng(0), 200)
    both = meshes.together((vertices * scale, faces), meshes.shifted(meshes.grid(9, 9), 1))
    check(Surface(*both, engine=ENGINE), [0, 1], across_faces(vertices, faces, [0, 1]) * scale)


@pytest.mark.parametrize("scale", [1e-80, 1e-300])
def test_a_part_too_tiny_to_measure_is_refused(scale):
    vertices, faces = meshes.cube()
    with pytest.raises(InvalidGeometryError, match=r"Face 12 .* too small"):
        Surface(*meshes.together((vertices + 1, faces), (vertices * scale, faces))).distances(8)


@pytest.mark.parametrize("seed", range(40))
def test_no_search_exceeds_the_field_where_edges_have_no_length(seed):
    rng, (vertices, faces) = np.random.default_rng(seed), meshes.grid(9, 9, 8, 8)
    vertices = np.round(vertices + rng.normal(scale=0.5, size=vertices.shape) * [1, 1, seed % 2])
    surface = Surface(meshes.turned(rng, vertices) if seed % 3 == 0 else vertices, faces, engine=ENGINE)
    pairs = np.mgrid[:81:2, :81].reshape(2, -1).T
    fields = np.concatenate([surface.distances(source) for source in range(0, 81, 2)])
    assert (surface.pair_distances(pairs, method="search") <= fields + 1e-7).all()


def shortcuts_of(vertices, faces):
    shape = build_shape(vertices, faces.astype(np.int32), None)
    return shortcuts.shortcut_graph(shape, fans_of(shape.triangles, len(vertices)), ENGINE.workers)


def test_too_many_slivers_are_refused_from_a_sample(monkeypatch):
    visited, links = [], shortcuts.shortcut_links
    monkeypatch.setattr(shortcuts, "shortcut_links", lambda *all: visited.append(len(all[-1])) or links(*all))
    with pytest.raises(LimitExceededError, match='method="exact"'):
        shortcuts_of(*meshes.grid(100, 1000, 9900, 999))
    assert sum(visited) < 1000


def test_a_mesh_past_the_budget_is_answered_exactly():
    vertices, faces = meshes.grid(100, 1000, 9900, 999)
    surface, truth = Surface(vertices, faces, engine=ENGINE), meshes.straight_distances(vertices, [50_500])[0]
    surface.prepare()
    assert surface.path(50_500, 50_603).method == "exact"
    near = surface.neighborhood(50_500, radius=150.5)
    assert sorted(near.vertices) == list(np.flatnonzero(truth <= 150.5))
    np.testing.assert_allclose(near.distances, truth[near.vertices], rtol=1e-9)
    assert surface.nbytes < 1200 * len(vertices)


def test_a_node_that_sees_too_much_is_refused_and_not_cut_short():
    with pytest.raises(LimitExceededError):
        shortcuts_of(*meshes.together(meshes.disc_fan(70_000), meshes.grid(3, 3)))


def test_a_sheet_with_both_diagonals_of_each_cell_stays_cheap_and_close():
    vertices, faces = meshes.grid(12, 12)
    cells = np.c_[faces[:121], faces[121:, 2]]
    surface = Surface(vertices, np.r_[faces, cells[:, [0, 1, 3]], cells[:, [0, 3, 2]]], engine=ENGINE)
    truth = meshes.straight_distances(vertices, [0])[0]
    assert (surface.distances(0) <= 1.015 * truth).all()
    np.testing.assert_allclose(
        surface.distances(0, range(0, 144, 5), method="search"), truth[::5], rtol=0.005
    )
