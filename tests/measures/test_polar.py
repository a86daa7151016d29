import numpy as np
import pytest
import trimesh

from graphwalks import Point, Surface
from tests.geometry.meshes import grid, scattered_square, soup, turned
from tests.measures.shapes import tube, unwelded


def degrees_off(near, directions):
    """The worst error, against the true directions in space, of all members but those at the source."""
    x, y = near.frame[:2] @ directions.T
    errors = np.angle(np.exp(1j * near.angles) * (x - 1j * y), deg=True)
    return np.abs(errors[near.distances > 1e-9]).max()


def unrolled(vertices, source):
    """The directions at `source` of the helices on a unit cylinder round the z axis."""
    turns = np.angle((vertices[:, 0] + 1j * vertices[:, 1]) / (source[0] + 1j * source[1]))
    return np.outer(turns, [-source[1], source[0], 0]) + np.outer(vertices[:, 2] - source[2], [0, 0, 1])


@pytest.mark.parametrize(
    "extent", [{"radius": 0.4}, {"k": 70}, {"radius": 3, "metric": "hops"}, {"k": 9, "method": "exact"}]
)
def test_a_plane_with_mixed_winding_and_seams(rng, extent):
    vertices, faces = scattered_square(rng, 150)
    sheet = Surface(*unwelded(turned(rng, vertices), rng.permuted(faces, axis=1))[:2])
    for source in range(0, len(sheet.vertices), 37):
        near, plain = sheet.neighborhood(source, polar=True, **extent), sheet.neighborhood(source, **extent)
        assert np.array_equal(near.vertices, plain.vertices)
        assert np.array_equal(near.distances, plain.distances)
        np.testing.assert_allclose(near.frame @ near.frame.T, np.eye(3), atol=1e-12)
        assert np.linalg.det(near.frame) > 0
        if near.distances.any():
            assert degrees_off(near, sheet.vertices[near.vertices] - sheet.vertices[source]) < 1e-5


def test_a_point_and_a_crease():
    vertices, faces = grid(11, 11)
    near = Surface(vertices, faces).neighborhood(Point(0.43, 0.52, 0), radius=0.3, polar=True)
    np.testing.assert_allclose(near.frame, np.eye(3), atol=1e-12)
    assert degrees_off(near, vertices[near.vertices] - [0.43, 0.52, 0]) < 1e-6
    x, y, _ = (vertices - 0.5).T
    near = Surface(np.c_[x, y.clip(max=0), y.clip(0)], faces).neighborhood(60, radius=0.4, polar=True)
    np.testing.assert_allclose(
        np.exp(1j * near.angles[1:]), np.sign(x + 1j * y)[near.vertices[1:]], atol=1e-6
    )


@pytest.mark.parametrize("is_cloud", [False, True])
def test_a_cylinder_and_a_sphere(is_cloud):
    sphere = trimesh.creation.icosphere(4)
    for (vertices, faces), truth, sources in (
        (tube(1, np.linspace(-2, 2, 41), 60, twist=0.5), unrolled, [1200, 1231]),
        ((np.array(sphere.vertices), sphere.faces), np.subtract, [0, 100, 2000]),
    ):
        surface = Surface(vertices, None if is_cloud else faces)
        for source in sources:
            near = surface.neighborhood(source, radius=0.8, polar=True)
            assert degrees_off(near, truth(vertices[near.vertices], vertices[source])) < 1
            assert is_cloud or near.frame[2] @ vertices[source] > 0.99


def test_every_row_of_a_dirty_shape_has_finite_angles(rng):
    for _ in range(10):
        vertices, faces = soup(rng, 20, 20)
        for surface in (
            Surface(vertices, faces, cost=1 + rng.random(20), avoid=[0]),
            Surface(vertices, avoid=[0]),
        ):
            near = surface.neighborhoods(k=8, polar=True)
            assert (np.abs(near.angles) <= np.pi).all()
            np.testing.assert_allclose(np.linalg.det(near.frames), 1)
            one = surface.neighborhood(5, k=8, polar=True)
            np.testing.assert_allclose(near.angles[near.indptr[5] : near.indptr[6]], one.angles)
            assert near.to_sparse().shape == (20, 20)
