"""One set of tests for `Surface` and for the client."""

import inspect

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import graphwalks
from graphwalks import InvalidGeometryError, InvalidQueryError, Point, Surface
from graphwalks.app.client import RemoteSurface
from tests.cli.sheet import FACES, LONE, SOUP, VERTICES, along_edges, straight

EXACT = {"metric": "edges", "method": "search"}


@pytest.fixture(params=["local", "remote"])
def make(request):
    return Surface if request.param == "local" else request.getfixturevalue("client").surface


@pytest.fixture(params=["local", "remote"])
def load(request):
    return Surface.load if request.param == "local" else request.getfixturevalue("client").load


@pytest.fixture
def sheet(make):
    return make(VERTICES, FACES)


def test_geometry_and_summary(sheet):
    assert_array_equal(sheet.vertices, VERTICES)
    assert_array_equal(sheet.faces, FACES)
    summary = sheet.summary
    assert (summary.kind, summary.unused_vertices, summary.area) == ("mesh", 1, 64)


def test_paths(sheet):
    path = sheet.path(np.int64(8), Point(0.5, 4, 2))
    assert (path.length, path.snap_distance) == pytest.approx((8.5, 2))
    assert_allclose(path.points[[0, -1]], [(8, 0, 0), (0.5, 4, 0)])
    assert sheet.path(0, 0, via=np.array([8, 80, 72]), **EXACT).length == pytest.approx(32)
    found, lost = sheet.paths(np.array([[0, 3], [0, LONE]]), **EXACT)
    assert_array_equal(found.vertices, [0, 1, 2, 3])
    assert (lost.arrived, lost.length, lost.points.shape) == (False, np.inf, (0, 3))


def test_distances(sheet):
    assert_allclose(sheet.distances(3, **EXACT), along_edges(3), rtol=1e-6)
    assert_allclose(sheet.distances(3, range(70, 82)), straight(3)[70:], rtol=0.01)
    assert_allclose(sheet.pair_distances(zip([0, 1], [8, LONE], strict=True)), [8, np.inf])
    rows = np.array([along_edges(0), along_edges(80)])
    assert_allclose(sheet.distances({0, 80}, **EXACT), rows.min(axis=0), rtol=1e-6)
    assert_allclose(sheet.distance_matrix([0, 80], [5, LONE], **EXACT), rows[:, [5, LONE]], rtol=1e-6)
    assert_array_equal(sheet.nearest_sources([0, 80], [79, 1, LONE]).nearest_source, [1, 0, -1])


def test_neighbourhoods(sheet):
    assert sorted(sheet.neighborhood(40, radius=1.2).vertices) == [31, 39, 40, 41, 49]
    matrix = sheet.neighborhoods(radius=2.2, **EXACT).to_sparse().toarray()
    expected = np.nan_to_num([along_edges(source) for source in range(LONE)], posinf=0)
    assert_allclose(matrix[:LONE], np.where(expected <= 2.2, expected, 0), rtol=1e-6)


def test_variants(make, sheet):
    wall = VERTICES[:, 0] == 4
    for cut in sheet.variant(avoid=wall), make(VERTICES, FACES, avoid=np.flatnonzero(wall)):
        assert_allclose(cut.distances(0, [2, 8]), [2, np.inf])
    path = sheet.variant(cost=np.full(len(VERTICES), 3.0)).path(0, 8, method="search")
    assert (path.length, path.cost) == pytest.approx((8, 24))
    assert sheet.variant().id == sheet.id


def test_clouds(make):
    cloud = make(VERTICES.tolist(), neighbors=8, max_link=1.1)
    assert cloud.faces.shape == (0, 3)
    assert_allclose(cloud.distances(0, [8, LONE], method="search"), [8, np.inf])


def test_objects_of_other_libraries(make, sheet):
    import torch
    from torch_geometric.data import Data

    positions, faces = torch.tensor(VERTICES, requires_grad=True), torch.tensor(FACES)
    assert make(trimesh.Trimesh(VERTICES, FACES, process=False)).id == sheet.id
    assert make(positions, faces).id == make(Data(pos=positions, face=faces.T)).id == sheet.id
    assert_allclose(sheet.pair_distances(torch.tensor([[0, 8]])), [8])
    assert_allclose(sheet.distances(torch.tensor(0), torch.tensor([1, 2])), [1, 2])


def test_files(load, tmp_path):
    trimesh.Trimesh(*SOUP, process=False).export(tmp_path / "Blatt ü.PLY")
    assert load(tmp_path / "Blatt ü.PLY").summary.component_count == 1
    assert load(str(tmp_path / "Blatt ü.PLY"), weld=None).summary.component_count == len(FACES)
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "a.ply")
    for name, error in ("a.ply", graphwalks.InvalidFileError), ("a.doc", graphwalks.UnsupportedFormatError):
        (tmp_path / name).write_text("no shape")
        with pytest.raises(error):
            load(tmp_path / name)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda sheet: sheet.path(0, 999),
        lambda sheet: sheet.path(-1, 5),
        lambda sheet: sheet.path(0, 1.5),
        lambda sheet: sheet.path(0, [1, 2, 3]),
        lambda sheet: sheet.path(0, Point(np.nan, 0, 0)),
        lambda sheet: sheet.path(0, Point(900, 0, 0)),
        lambda sheet: sheet.path(0, 1, method="guess"),
        lambda sheet: sheet.path(0, 1, tolerance=np.nan),
        lambda sheet: sheet.paths([(0, 1, 2)]),
        lambda sheet: sheet.distances([]),
        lambda sheet: sheet.distances(0, VERTICES[1:, 0] == 4),
        lambda sheet: sheet.distance_matrix(np.array([[1, 2, 3]])),
        lambda sheet: sheet.neighborhood(0),
        lambda sheet: sheet.neighborhood(0, radius=np.inf, k=3),
        lambda sheet: sheet.samples(0),
    ],
)
def test_bad_queries(sheet, mistake):
    with pytest.raises(InvalidQueryError):
        mistake(sheet)


@pytest.mark.parametrize(
    "options", [{"faces": FACES + 5}, {"weld": -1}, {"neighbors": 5}, {"avoid": [999]}, {"cost": [1, 2]}]
)
def test_bad_shapes(make, options):
    with pytest.raises(InvalidGeometryError):
        make(VERTICES, **{"faces": FACES, **options})


def assert_same(remote, local):
    assert type(remote) is type(local)
    if isinstance(local, np.ndarray):
        assert_array_equal(remote, local, strict=True)
        assert remote.flags.writeable
    elif isinstance(local, tuple | list):
        for pair in zip(remote, local, strict=True):
            assert_same(*pair)
    else:
        assert remote == local


@pytest.mark.parametrize("metric", ["surface", "edges"])
@pytest.mark.parametrize("method", ["auto", "walk", "search"])
def test_both_give_the_very_same_answers(client, metric, method):
    random = np.random.default_rng(0)
    bumpy = VERTICES + random.normal(0, 0.15, VERTICES.shape)
    shapes = client.surface(bumpy, FACES), Surface(bumpy, FACES, engine=graphwalks.Engine("cpu"))
    some = [*random.integers(LONE, size=4).tolist(), Point(2.2, 3.3, 0), LONE]
    options = {"metric": metric, "method": method, "tolerance": 0.02, "beam_width": 2}
    for query in (
        lambda shape: (shape.id, shape.summary, shape.samples(5, metric)),
        lambda shape: shape.path(some[0], some[1], some[2:5], **options),
        lambda shape: list(shape.paths([(some[0], target) for target in some], **options)),
        lambda shape: list(shape.paths([], **options)),
        lambda shape: shape.distances(some[4], **options),
        lambda shape: shape.distances(some[0], some, **options),
        lambda shape: shape.distances(some[0], [], **options),
        lambda shape: shape.distances(some[:2], some, **options),
        lambda shape: shape.nearest_sources(some[:5], **options),
        lambda shape: shape.distance_matrix(some, **options),
        lambda shape: shape.neighborhood(some[4], k=9, **options),
        lambda shape: shape.neighborhoods(some, 2.5, **options),
    ):
        assert_same(*map(query, shapes))


@pytest.mark.parametrize("method", ["exact", "estimate"])
def test_both_give_the_same_distances_by_the_other_methods(client, method):
    import torch

    bumpy = VERTICES + np.random.default_rng(0).normal(0, 0.15, VERTICES.shape)
    shapes = client.surface(bumpy, FACES), Surface(bumpy, FACES, engine=graphwalks.Engine("cpu"))
    pairs = np.random.default_rng(1).integers(LONE + 1, size=(50, 2))
    for query in (
        lambda shape: shape.pair_distances(pairs, method=method),
        lambda shape: shape.distances(3, range(70), method=method),
        lambda shape: shape.distance_matrix([0, Point(2.2, 3.3, 0), 9], method=method, dtype=np.float32),
        lambda shape: list(shape.paths(pairs[:9], method="exact")),
        lambda shape: isinstance(shape.pair_distances(torch.tensor(pairs), method=method), torch.Tensor),
    ):
        assert_same(*map(query, shapes))


def test_every_remote_method_has_the_parameters_of_the_local_one():
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        return [(each.name, each.default) for each in found if each.kind != each.VAR_KEYWORD]

    for name, method in inspect.getmembers_static(RemoteSurface, inspect.isfunction):
        if not name.startswith("_") and name != "delete":
            assert parameters(method) == parameters(getattr(Surface, name))
