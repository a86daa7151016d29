"""Other packages' meshes and clouds, made with those packages."""

from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from scipy.spatial import Delaunay

from graphwalks import InvalidGeometryError, Surface

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

# A hairpin: vertices 0 and 7 are 0.2 apart in space, and 6.2 along the strip.
_SPINE = [(0, 0), (1, 0), (2, 0), (3, 0), (3, 0.2), (2, 0.2), (1, 0.2), (0, 0.2)]
POINTS = np.array([(x, y, z) for y in (0, 1) for x, z in _SPINE], float)
QUADS = np.array([(at, at + 1, at + 9, at + 8) for at in range(7)])
TRIANGLES = np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])


def assert_is_hairpin(*shape):
    surface = Surface(*shape)
    np.testing.assert_allclose(surface.vertices, POINTS, atol=1e-6)
    assert surface.path(0, 7).length == pytest.approx(6.2)
    assert surface.summary.area == pytest.approx(6.2)


def assert_is_cloud(shape):
    surface = Surface(shape)
    np.testing.assert_allclose(surface.vertices, POINTS, atol=1e-6)
    assert not len(surface.faces)


def assert_is_refused(shape, name):
    with pytest.raises(InvalidGeometryError, match=name):
        Surface(shape)


def test_quadrilaterals():
    assert_is_hairpin(POINTS, QUADS)
    assert_is_hairpin(POINTS.tolist(), np.vstack([QUADS, QUADS]).tolist())
    dart = Surface([[0, 0, 0], [2, 1, 0], [4, 0, 0], [2, 3, 0]], [[0, 1, 2, 3]])
    assert dart.path(0, 2).length == pytest.approx(2 * 5**0.5)


def test_rows_of_four_that_are_no_quadrilaterals_are_refused():
    points = np.random.default_rng(0).random((40, 3))
    for faces, cause in [
        (Delaunay(points).simplices, "tetrahedra"),
        (np.insert(TRIANGLES, 0, 3, axis=1), "starts with 3"),
        (np.array([[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]).T, "columns"),
    ]:
        with pytest.raises(InvalidGeometryError, match=cause):
            Surface(points, faces)


def test_trimesh():
    assert_is_hairpin(trimesh.Trimesh(POINTS, TRIANGLES, process=False))
    assert_is_cloud(trimesh.PointCloud(POINTS))
    scene = trimesh.Scene()
    scene.add_geometry(
        trimesh.Trimesh(POINTS / 2, TRIANGLES, process=False), transform=np.diag([2.0, 2, 2, 1])
    )
    assert_is_hairpin(scene)
    scene.add_geometry(trimesh.Trimesh(POINTS + 9, TRIANGLES, process=False))
    assert Surface(scene).path(16, 23).length == pytest.approx(6.2)
    scene.add_geometry(trimesh.PointCloud(POINTS))
    assert_is_refused(scene, "Scene")
    assert_is_refused(trimesh.load_path(POINTS), "Path3D")


def test_open3d():
    open3d = pytest.importorskip("open3d")
    points = open3d.utility.Vector3dVector(POINTS)
    mesh = open3d.geometry.TriangleMesh(points, open3d.utility.Vector3iVector(TRIANGLES))
    assert_is_hairpin(mesh)
    assert_is_hairpin(mesh.vertices, mesh.triangles)
    assert_is_hairpin(open3d.t.geometry.TriangleMesh.from_legacy(mesh))
    assert_is_cloud(open3d.geometry.PointCloud(points))
    assert_is_cloud(open3d.t.geometry.PointCloud(POINTS))
    assert_is_refused(open3d.geometry.LineSet.create_from_triangle_mesh(mesh), "LineSet")
    assert_is_refused(open3d.geometry.TetraMesh(points, open3d.utility.Vector4iVector(QUADS)), "TetraMesh")


def test_pyvista():
    import pyvista

    mesh = pyvista.PolyData.from_irregular_faces(POINTS, [*QUADS[1:], TRIANGLES[0], TRIANGLES[7]])
    assert_is_hairpin(mesh)
    assert_is_hairpin(mesh.points, mesh.triangulate().regular_faces)
    assert_is_hairpin(mesh.triangulate().strip())
    assert_is_hairpin(mesh.cast_to_unstructured_grid())
    assert_is_hairpin(pyvista.StructuredGrid(*POINTS.reshape(2, 8, 3).T))
    assert Surface(pyvista.ImageData(dimensions=(4, 5, 1))).path(0, 19).length == pytest.approx(5)
    assert_is_cloud(pyvista.PolyData(POINTS))
    assert_is_cloud(pyvista.PointSet(POINTS))
    assert_is_refused(pyvista.ImageData(dimensions=(3, 3, 3)), "ImageData.*extract_surface")
    assert_is_refused(pyvista.lines_from_points(POINTS), "lines")
    assert_is_refused(pyvista.MultiBlock([mesh]), "MultiBlock")


def test_meshio():
    import meshio

    cells = [("line", [[0, 1]]), ("quad", QUADS[1:]), ("triangle", TRIANGLES[[0, 7]])]
    assert_is_hairpin(meshio.Mesh(POINTS, cells))
    assert_is_cloud(meshio.Mesh(POINTS, []))
    assert Surface(meshio.Mesh([[0, 0], [3, 0], [3, 4]], [("triangle", [[0, 1, 2]])])).path(0, 2).length == 5
    assert_is_refused(meshio.Mesh(POINTS, [("tetra", QUADS)]), "tetra")


def test_any_other_object_is_refused_by_name():
    assert_is_hairpin(SimpleNamespace(vertices=POINTS, faces=TRIANGLES))
    assert_is_refused(SimpleNamespace(vertices=POINTS, triangles=TRIANGLES), "SimpleNamespace")
    assert_is_refused(SimpleNamespace(pos=POINTS, cells=TRIANGLES), "SimpleNamespace")
    assert_is_refused({"vertices": POINTS}, "dict")
    assert_is_refused("hand.ply", "Surface.load")
