import numpy as np
import pytest

from graphwalks import InvalidQueryError, Point, Surface
from tests.geometry.meshes import grid, scattered_square
from tests.measures.shapes import round_the_axis, tube


@pytest.mark.parametrize("count", [6, 300])
def test_the_distance_to_a_path_is_to_its_segments(rng, count):
    sheet, start, step = (
        Surface(*scattered_square(rng, count)),
        np.array([0.1, 0.2, 0]),
        np.array([0.8, 0.5, 0]),
    )
    path = sheet.path(Point(*start), Point(*start + step))
    shares = ((sheet.vertices - start) @ step / (step @ step)).clip(0, 1)
    expected = np.linalg.norm(sheet.vertices - start - shares[:, None] * step, axis=1)
    np.testing.assert_allclose(sheet.distances(path), expected, rtol=0.015)
    np.testing.assert_allclose(
        sheet.distances(path._replace(points=path.points[[0, -1]])), expected, rtol=0.015
    )


def test_loops_and_isolines_are_sources_and_keep_their_positions():
    heights = np.arange(11.0)
    pipe = Surface(*tube(1, heights, 12), avoid=range(120, 132))
    loop, (ring,) = pipe.loop(round_the_axis(1, [1.25] * 4)), pipe.isolines(pipe.vertices[:, 2], 6.5)
    np.testing.assert_allclose(pipe.distances(loop)[:120], np.abs(heights[:10] - 1.25).repeat(12), atol=1e-4)
    nearest = pipe.nearest_sources([ring, loop, 0]).nearest_source
    assert nearest[::12].tolist() == [2, 1, 1, 1, 0, 0, 0, 0, 0, 0, -1]


def test_a_path_along_edges_is_its_vertices():
    vertices, faces = grid(8, 8)
    for surface in (Surface(vertices, faces), Surface(vertices)):
        path = surface.path(0, 45, metric="edges")
        assert np.array_equal(
            surface.distances(path, metric="edges"), surface.distances(path.vertices, metric="edges")
        )


def test_a_line_that_is_empty_or_of_another_shape_is_refused():
    vertices, faces = grid(3, 3)
    sheet = Surface(vertices, faces, avoid=[8])
    with pytest.raises(InvalidQueryError, match="did not arrive"):
        sheet.distances(sheet.path(0, 8))
    with pytest.raises(InvalidQueryError, match="further from the shape"):
        sheet.distances(Surface(vertices + 50, faces).path(0, 8))
