import numpy as np
import pytest

from graphwalks.geometry.faces.locate import Locator
from graphwalks.geometry.triangles import connect
from tests.geometry import meshes


def locator_of(vertices, faces):
    triangles = connect(np.array(faces, np.int32), np.arange(len(faces), dtype=np.int32), len(vertices))
    return Locator(np.array(vertices, float), triangles), triangles.corners.reshape(-1, 3)


def uneven(rng):
    vertices, faces = meshes.scattered_square(rng, 500)
    return np.exp(20 * vertices) / np.exp(20), faces


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: meshes.bumpy_ball(rng, 500),
        lambda rng: meshes.soup(rng, 40, 200),
        lambda rng: meshes.spoiled(rng, *meshes.cube(), 50),
        lambda rng: meshes.disc_fan(300),
        uneven,
    ],
)
def test_nearest_agrees_with_trying_every_triangle(make):
    rng = np.random.default_rng(0)
    vertices, faces = make(rng)
    locator, corners = locator_of(vertices, faces)
    points = np.r_[rng.normal(size=(60, 3)), rng.normal(size=(10, 3)) * 100, vertices[:10] + 1e-4]
    triangles, places = locator.nearest(points)
    truth = [meshes.gaps_to_triangles(point[None], vertices[corners]).min() for point in points]
    np.testing.assert_allclose(np.linalg.norm(places - points, axis=1), truth, rtol=1e-9, atol=1e-12)
    assert meshes.gaps_to_triangles(places, vertices[corners[triangles]]).max() < 1e-12


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 5e6)])
def test_a_point_drops_onto_a_plane_of_any_size(scale, offset):
    vertices, faces = meshes.grid(9, 9)
    points = np.random.default_rng(1).random((50, 3))
    _, places = locator_of(vertices * scale + offset, faces)[0].nearest(points * scale + offset)
    np.testing.assert_allclose((places - offset) / scale, points * [1, 1, 0], atol=1e-8)


def test_a_vertex_is_found_exactly():
    vertices, faces = meshes.bumpy_ball(np.random.default_rng(2), 200)
    np.testing.assert_array_equal(locator_of(vertices, faces)[0].nearest(vertices)[1], vertices)


def test_with_no_triangles_nothing_is_found():
    triangles, places = locator_of(np.eye(3), np.empty((0, 3)))[0].nearest(np.zeros((2, 3)))
    assert triangles.tolist() == [-1, -1]
    assert np.isinf(places).all()
