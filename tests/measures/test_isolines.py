import numpy as np
import pytest
from skimage.measure import find_contours

from graphwalks import InvalidQueryError, Surface
from tests.geometry.meshes import gaps_to_triangles, grid, soup
from tests.library.truth import polyline_length
from tests.measures.shapes import perimeter, tube, unwelded


def checked(surface, lines):
    for line in lines:
        assert line.length == pytest.approx(polyline_length(line.points))
        assert np.diff(line.points, axis=0).any(axis=1).all()
        assert not line.closed or np.array_equal(line.points[0], line.points[-1])
        for ends in (line.points[:-1], line.points[1:]):
            assert gaps_to_triangles(ends, surface.vertices[surface.faces[line.faces]]).max() < 1e-9
    return lines


@pytest.mark.parametrize("level", [0.3, 1])
def test_rings_round_a_tube_between_vertices_and_through_them(rng, level):
    vertices, faces = tube(1, [0, 1, 2], 12)
    for mesh in ((vertices, faces), unwelded(vertices, rng.permuted(faces, axis=1))[:2]):
        surface = Surface(*mesh)
        (line,) = checked(surface, surface.isolines(surface.vertices[:, 2], level))
        assert (line.level, line.closed) == (level, True)
        assert line.length == pytest.approx(perimeter(1, 12))
        np.testing.assert_allclose(line.points[:, 2], level)


def test_lines_match_marching_squares():
    vertices, faces = grid(80, 80)
    sheet, values = Surface(vertices, faces), np.sin(9 * vertices[:, 0]) * np.cos(7 * vertices[:, 1])
    lines = checked(sheet, sheet.isolines(values, [0.5, -0.3]))
    expected = [
        (level, *line)
        for level in (0.5, -0.3)
        for line in sorted(
            (
                (polyline_length(each) / 79, (each[0] == each[-1]).all())
                for each in find_contours(values.reshape(80, 80), level)
            ),
            reverse=True,
        )
    ]
    np.testing.assert_allclose(
        [(line.level, line.length, line.closed) for line in lines], expected, rtol=0.005
    )


def test_higher_values_are_on_the_left_and_lines_end_at_missing_ones():
    vertices, faces = grid(11, 11)
    sheet, values = Surface(vertices, faces), vertices[:, 0].copy()
    (line,) = sheet.isolines(values, 0.45)
    np.testing.assert_allclose(line.points[[0, -1]], [[0.45, 1, 0], [0.45, 0, 0]])
    for missing in (np.nan, np.inf):
        values[np.isclose(vertices[:, 1], 0.3)] = missing
        assert [line.length for line in sheet.isolines(values, 0.45)] == pytest.approx([0.6, 0.2])
    assert sheet.isolines(sheet.distances(60), [0, 9]) == []


def test_each_crossed_triangle_of_a_dirty_mesh_is_used_once(rng):
    for _ in range(30):
        _, faces = soup(rng, 12, 40)
        faces = np.unique(np.sort(faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]), axis=0)
        surface, values = Surface(rng.random((12, 3)), faces), rng.normal(size=12)
        used = [face for line in checked(surface, surface.isolines(values, 0)) for face in line.faces]
        assert sorted(used) == np.flatnonzero(np.ptp(np.sign(values[faces]), axis=1)).tolist()


def test_the_boundary():
    vertices, faces = grid(5, 5)
    is_outer = (np.abs(vertices[:, :2] - 0.5) == 0.5).any(axis=1)
    assert np.array_equal(Surface(vertices, faces).boundary, np.flatnonzero(is_outer))
    copies, own_faces, origins = unwelded(vertices, faces)
    assert np.array_equal(Surface(copies, own_faces).boundary, np.flatnonzero(is_outer[origins]))
    assert len(Surface(vertices, faces, avoid=[12]).boundary) == 16 + 6


def test_bad_input():
    vertices, faces = grid(3, 3)
    for ask, cause in (
        (lambda: Surface(vertices).boundary, "no faces"),
        (lambda: Surface(vertices).isolines(np.zeros(9), 0), "no faces"),
        (lambda: Surface(vertices, faces).isolines(vertices, 0), "one number for each"),
        (lambda: Surface(vertices, faces).isolines(np.zeros(9), [np.nan]), "finite"),
    ):
        with pytest.raises(InvalidQueryError, match=cause):
            ask()
