import numpy as np
import pytest
import trimesh

from graphwalks import InvalidQueryError, Point, Surface
from tests.geometry.meshes import cube, gaps_to_triangles, grid, soup, spoiled, turned
from tests.library.truth import polyline_length
from tests.measures.shapes import as_points, perimeter, round_the_axis, tube, unwelded

HEIGHTS = np.linspace(-2, 2, 21)
HOURGLASS = tube(1 + 0.2 * HEIGHTS**2, HEIGHTS, 24)


def girth(surface, locations):
    loop = surface.loop(locations)
    assert np.array_equal(loop.points[0], loop.points[-1])
    assert loop.length == pytest.approx(polyline_length(loop.points))
    for ends in (loop.points[:-1], loop.points[1:]):
        assert gaps_to_triangles(ends, surface.vertices[surface.faces[loop.faces]]).max() < 1e-8
    return loop.length


@pytest.mark.parametrize("count", [3, 4, 7])
def test_a_loop_slides_to_the_waist(rng, count):
    surface = Surface(*HOURGLASS)
    for _ in range(10):
        rings = rng.integers(5, 16, count)
        vertices = rings * 24 + np.arange(count) * 24 // count
        assert girth(surface, vertices) == pytest.approx(perimeter(1, 24), rel=1e-9)
        points = round_the_axis(1.1, HEIGHTS[rings] + 0.03)
        assert girth(surface, points) == pytest.approx(perimeter(1, 24), rel=1e-9)


def test_a_loop_slides_far_on_an_uneven_mesh(rng):
    heights = np.linspace(-6, 6, 61)
    vertices, faces = tube(1 + 0.05 * np.abs(heights), heights, 20, twist=0.37)
    for mesh in ((turned(rng, vertices), faces), spoiled(rng, vertices, faces, 200)):
        assert girth(Surface(*mesh), [40, 47, 54]) == pytest.approx(perimeter(1, 20), rel=0.005)


def test_on_a_cylinder_a_loop_stays_at_its_height():
    pipe = Surface(*tube(1, [0, 10], 360))
    loop = pipe.loop(round_the_axis(1, [4, 4.5, 3.7]))
    assert loop.length == pytest.approx(perimeter(1, 360), rel=1e-9)
    np.testing.assert_allclose(loop.points[:, 2], 4, atol=1e-4)
    assert girth(pipe, [0, 120, 240]) == pytest.approx(perimeter(1, 360))


@pytest.mark.parametrize("sides", [3, 4, 5])
def test_the_rim_of_a_straight_duct_does_not_pull_a_loop_off(rng, sides):
    vertices, faces = tube(1, [0, 5], sides)
    for _ in range(10):
        duct = Surface(turned(rng, vertices), faces)
        assert girth(duct, range(sides)) == pytest.approx(perimeter(1, sides))


def test_a_box_and_a_torus():
    band = as_points([(0.5, 0, 0.4), (1, 0.5, 0.5), (0.5, 1, 0.6), (0, 0.5, 0.5)])
    assert girth(Surface(*cube()), band) == pytest.approx(4)
    ring = Surface(trimesh.creation.torus(3, 1, major_sections=40, minor_sections=16))
    assert girth(ring, round_the_axis(3, [1] * 6)) == pytest.approx(perimeter(2, 40))
    assert girth(ring, as_points([(4, 0.2, 0), (2.5, 0, 1), (2.5, -0.3, -1)])) == pytest.approx(
        6.24, abs=0.02
    )


def test_seams_are_crossed():
    vertices, faces, _ = unwelded(*HOURGLASS)
    assert girth(Surface(vertices, faces), round_the_axis(1.2, [1, 0.5, 1])) == pytest.approx(
        perimeter(1, 24)
    )


def test_a_loop_goes_round_a_hole_and_is_stopped_by_what_is_avoided():
    vertices, faces = grid(11, 11)
    holed = faces[np.abs(vertices[faces].mean(axis=1)[:, :2] - 0.5).max(axis=1) > 0.2]
    assert girth(Surface(vertices, holed), [0, 10, 120, 110]) == pytest.approx(1.6)
    upper = Surface(*HOURGLASS, avoid=HOURGLASS[0][:, 2] < 0.9)
    assert girth(upper, round_the_axis(1.5, [1.6] * 4)) == pytest.approx(perimeter(1.2, 24))


@pytest.mark.parametrize("metric", ["surface", "edges"])
def test_a_loop_round_nothing_says_so(metric):
    sphere = Surface(trimesh.creation.icosphere(3))
    for surface, locations in (
        (Surface(*grid(21, 21)), [22, 38, 418, 402]),
        (sphere, round_the_axis(0.5, [0.85] * 4)),
        (Surface(trimesh.creation.cone(1, 4, sections=32)), round_the_axis(0.2, [3.2] * 4)),
        (sphere, [5, 5, 5]),
    ):
        with pytest.raises(InvalidQueryError, match="shrinks to nothing"):
            surface.loop(locations, metric=metric)


def test_a_loop_on_a_flat_cloud_is_not_caught_between_its_points(rng):
    for _ in range(10):
        cloud = Surface(np.c_[rng.uniform(-1, 1, (800, 2)), np.zeros(800)])
        with pytest.raises(InvalidQueryError, match="shrinks to nothing"):
            cloud.loop(round_the_axis(0.7, [0] * 4))


def test_a_loop_that_slips_off_says_so():
    with pytest.raises(InvalidQueryError, match="slips off an open end"):
        Surface(*tube(1 - 0.05 * HEIGHTS, HEIGHTS, 24)).loop(round_the_axis(1, [0, 0.1, 0]))


def test_a_pinhole_is_not_taken_for_a_girth():
    vertices, faces = grid(21, 21)
    with pytest.raises(InvalidQueryError, match="small hole"):
        Surface(vertices, np.delete(faces, 210, axis=0)).loop([0, 20, 440, 420])


def test_bad_locations():
    vertices, faces = grid(3, 3)
    with pytest.raises(InvalidQueryError, match="at least 3"):
        Surface(vertices, faces).loop([0, Point(1, 1, 0)])
    with pytest.raises(InvalidQueryError, match=r"`locations\[1\]` and `locations\[2\]`"):
        Surface(np.r_[vertices, vertices + 2], np.r_[faces, faces + 9]).loop([0, 2, 9])


def test_loops_along_edges_on_clouds_and_under_costs():
    vertices, faces = HOURGLASS
    start = [9 * 24, 11 * 24 + 8, 10 * 24 + 16]
    loop = Surface(vertices, faces).loop(start, metric="edges")
    assert loop.length == pytest.approx(perimeter(1, 24))
    assert loop.vertices[0] == loop.vertices[-1]
    assert Surface(vertices).loop(start).length == pytest.approx(2 * np.pi, rel=0.03)
    assert Surface(vertices, faces, cost=np.full(len(vertices), 3)).loop(start).cost == pytest.approx(
        3 * loop.length
    )


def test_no_loop_on_a_dirty_mesh_is_longer_than_it_started(rng):
    found = 0
    for _ in range(150):
        surface, stops = Surface(*soup(rng, 30, 25)), rng.integers(30, size=3)
        held = surface.path(stops[0], stops[0], via=stops[1:], method="search").length
        try:
            length = girth(surface, stops)
        except InvalidQueryError:
            continue
        found += 1
        assert length <= held * (1 + 1e-9)
    assert found >= 5
