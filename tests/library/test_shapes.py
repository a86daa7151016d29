"""What a `Surface` makes of its arrays: welding, variants, clouds, caching and refusals."""

import weakref

import numpy as np
import pytest
import torch
import trimesh
from torch_geometric.data import Data

from graphwalks import InvalidGeometryError, InvalidQueryError, LimitExceededError, Point, Surface
from tests.geometry.meshes import cube, grid
from tests.library.truth import along_edges, polyline_length


def unwelded(vertices, faces):
    return vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3)


def test_loose_triangles_weld_and_keep_their_numbers(rng):
    vertices, faces = grid(4, 4)
    loose, corners = unwelded(vertices, faces), faces.ravel()
    surface = Surface(loose[0] + rng.normal(scale=1e-6, size=loose[0].shape), loose[1])
    assert (surface.summary.component_count, surface.summary.welded_vertices) == (1, 54 - 16)
    expected = along_edges(vertices, faces, corners[53])[corners]
    np.testing.assert_allclose(surface.distances(53, metric="edges"), expected, atol=1e-4)
    twins = np.flatnonzero(corners == 5)
    assert surface.path(twins[2], twins[1], metric="edges").vertices.tolist() == [twins[2], twins[1]]
    assert sorted(surface.neighborhood(twins[2], radius=0.01).vertices) == list(twins)
    assert surface.neighborhood(twins[2], k=1).vertices.tolist() == [twins[2]]
    middle = surface.path(0, 53, metric="edges").vertices[1:-1]
    assert [np.flatnonzero(corners == corners[vertex])[0] for vertex in middle] == list(middle)
    assert Surface(*loose, weld=None).summary.component_count == 18


def test_closed_sheets_that_touch_stay_apart():
    vertices, faces = cube()
    surface = Surface(np.r_[vertices, vertices + np.array([1, 0, 0])], np.r_[faces, faces + 8])
    assert surface.summary.component_count == 2
    assert not surface.path(0, 15).arrived


def test_the_summary_reports_dirt():
    vertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [2, 0, 0], [7, 7, 7]]
    summary = Surface(vertices, [[0, 1, 2], [0, 1, 3], [0, 1, 4], [0, 0, 1], [2, 1, 0], [0, 1, 5]]).summary
    assert (summary.degenerate_faces, summary.non_manifold_edges, summary.unused_vertices) == (3, 1, 1)
    assert (summary.area, summary.bounds, summary.component_count) == (1.5, ((0, -1, 0), (7, 7, 7)), 1)


def test_survey_coordinates_keep_their_precision():
    vertices, faces = grid(6, 6, 0.05, 0.05)
    path = Surface(vertices + np.array([512_345.678, 5_412_345.678, 300]), faces).path(0, 35)
    assert path.length == pytest.approx(0.05 * 2**0.5, abs=1e-8)
    assert path.points[0].tolist() == [512_345.678, 5_412_345.678, 300]


def test_avoided_vertices_go_with_their_faces(ball):
    vertices, faces = ball.surface.vertices, ball.surface.faces
    wall = (np.abs(vertices[:, 0]) < 0.2) & (vertices[:, 1] > -0.7)
    variant, source = ball.surface.variant(avoid=np.flatnonzero(wall)), vertices[:, 0].argmax()
    expected = along_edges(vertices, faces[~wall[faces].any(axis=1)], source)
    np.testing.assert_allclose(variant.distances(source, metric="edges"), expected)
    walked = variant.distances(source, range(1500), metric="edges")
    assert ((expected <= walked * (1 + 1e-12)) & (walked <= expected * 1.01)).all()
    for path in variant.paths([(source, target) for target in range(100)]):
        assert not wall[faces[path.faces]].any()
    assert variant.id == ball.surface.variant(avoid=wall).id != ball.surface.id
    assert variant.summary.degenerate_faces == 0


@pytest.mark.parametrize("spread", [0.5, 8])
def test_costs_weigh_edges(ball, rng, spread):
    cost = np.exp(rng.normal(scale=spread, size=1500))
    variant, expected = (
        ball.surface.variant(cost=cost),
        along_edges(ball.surface.vertices, ball.surface.faces, 0, cost),
    )
    np.testing.assert_allclose(variant.distances(0), expected)
    for path, least in zip(variant.paths([(0, target) for target in range(200)]), expected, strict=False):
        assert least * (1 - 1e-12) <= path.cost <= least * (1.01 + 1e-12)
        assert path.length == pytest.approx(polyline_length(path.points))
    assert variant.summary.metrics[0] == "edges"


def test_a_cloud_answers_every_query(rng):
    points = rng.normal(size=(3000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    cloud, arcs = Surface(np.r_[points, points[:1]]), np.arccos((points[1:] @ points[0]).clip(-1, 1))
    assert (cloud.summary.kind, cloud.summary.welded_vertices) == ("cloud", 1)
    assert np.abs(cloud.distances(3000)[1:-1] / arcs - 1).mean() < 0.03
    for method in ("auto", "walk", "search"):
        assert np.abs(cloud.distances(0, range(1, 101), method=method) / arcs[:100] - 1).mean() < 0.03
    band = np.flatnonzero(np.abs(points[:, 2]) < 0.35)
    assert not cloud.variant(avoid=band).path(Point(0, 0, 1), Point(0, 0, -1)).arrived


@pytest.mark.parametrize("faces", [None, [[0, 0, 0]]])
def test_a_single_point(faces):
    surface = Surface([[1, 2, 3]], faces)
    assert surface.path(0, 0).length == surface.distances(0)[0] == 0


def test_objects_of_other_libraries_and_stored_definitions_give_the_same_shape():
    vertices, faces = cube()
    tensors, expected = (
        (torch.tensor(vertices, requires_grad=True), torch.tensor(faces)),
        Surface(vertices, faces),
    )
    assert Surface(*tensors).id == Surface(Data(pos=tensors[0], face=tensors[1].T)).id == expected.id
    assert Surface(trimesh.Trimesh(vertices, faces, process=False)).id == expected.id
    for surface in (
        expected.variant([1], np.arange(1, 9)),
        Surface(vertices, weld=None, neighbors=3, max_link=2),
    ):
        assert Surface.from_definition(surface.definition).id == surface.id != expected.id


def test_later_changes_to_the_callers_arrays_do_not_reach_the_shape():
    vertices, faces = cube()
    surface = Surface(vertices, faces)
    vertices *= 2
    assert surface.path(0, 1).length == 1


def test_a_dropped_surface_frees_its_tables_at_once():
    surface = Surface(*grid(9, 7))
    surface.prepare()
    assert surface.nbytes > surface.tables_of(None).space.anchors.table.nbytes
    tables = weakref.ref(surface.tables)
    del surface
    assert tables() is None


def test_cached_tables_are_built_once_and_give_the_same_answers():
    stored, builds = {}, []

    def cache(name, build):
        if name not in stored:
            builds.append(name)
            stored[name] = {
                key: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape) for key, a in build().items()
            }
        return stored[name]

    lengths = [Surface(*grid(9, 7), cache=choice).path(0, 62).length for choice in (cache, cache, None)]
    assert len(set(lengths)) == 1
    assert len(builds) == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"vertices": []}, "rows of x, y, z"),
        ({"vertices": [[0, 0, 0], [1, 2]]}, "differ in length"),
        ({"vertices": [["a", "b", "c"]]}, "must hold numbers"),
        ({"vertices": [[0, 0, 0], [0, np.nan, 0]]}, "Vertex 1"),
        ({"faces": [[0, 1, 8]]}, "vertex 8"),
        ({"faces": [[0, 1, -1]]}, "vertex -1"),
        ({"faces": [[0, 1, 2.5]]}, "whole vertex numbers"),
        ({"faces": [[0, 1, 2, 3, 4]]}, "three or four"),
        ({"weld": -1}, "`weld`"),
        ({"neighbors": 5}, "point clouds"),
        ({"faces": None, "neighbors": 0}, "`neighbors`"),
        ({"faces": None, "max_link": np.nan}, "`max_link`"),
        ({"avoid": [8]}, "vertex 8"),
        ({"cost": [1, 2]}, "each of 8"),
        ({"cost": np.arange(8)}, "Vertex 0 costs 0"),
    ],
)
def test_bad_shapes_are_refused_with_the_cause(change, cause):
    with pytest.raises(InvalidGeometryError, match=cause):
        Surface(**dict(zip(("vertices", "faces"), cube(), strict=True)) | change)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (lambda s: s.path(0, 8), "vertex 8"),
        (lambda s: s.path(-1, 0), "vertex -1"),
        (lambda s: s.path(0, 2**70), "vertex"),
        (lambda s: s.path(0, 1.5), "whole vertex numbers"),
        (lambda s: s.path(0, None), "whole vertex numbers"),
        (lambda s: s.path([0, 0, 0], [1, 1, 1]), "Point"),
        (lambda s: s.path([0, 0, 0], 1), "Point"),
        (lambda s: s.path(0, Point(9, 9, 9)), "further from the shape"),
        (lambda s: s.path(0, Point(1e300, 0, 0), metric="edges"), "further from the shape"),
        (lambda s: s.path(0, Point(0, np.nan, 0)), "finite"),
        (lambda s: s.path(0, 1, metric="heat"), "`metric`"),
        (lambda s: s.path(0, 1, method="fast"), "`method`"),
        (lambda s: s.path(0, 1, tolerance=np.nan), "`tolerance`"),
        (lambda s: s.path(0, 1, beam_width=33), "`beam_width`"),
        (lambda s: s.distances([]), "at least one"),
        (lambda s: s.distances([0.1, 0.2, 0.3]), "whole vertex numbers"),
        (lambda s: s.neighborhood(0), "either"),
        (lambda s: s.neighborhood(0, radius=1, k=1), "either"),
        (lambda s: s.neighborhood(0, radius=-1), "`radius`"),
        (lambda s: s.samples(0), "`count`"),
        (lambda s: s.variant(avoid=range(8)).path(0, Point(0, 0, 0)), "Nothing"),
    ],
)
def test_bad_queries_are_refused_with_the_cause(query, cause):
    with pytest.raises(InvalidQueryError, match=cause):
        query(Surface(*cube()))


def test_too_many_faces_are_refused_before_they_are_read():
    with pytest.raises(LimitExceededError, match="faces"):
        Surface(np.eye(3), np.broadcast_to(np.arange(3), (2**28 + 1, 3)))
