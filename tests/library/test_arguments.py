"""Arguments as programs really pass them."""

import numpy as np
import pytest

from graphwalks import InvalidGeometryError, InvalidQueryError, Point, Surface
from graphwalks.engine import available_cores
from graphwalks.shapes.hills import hills

VERTICES, FACES = hills(200)


@pytest.fixture(scope="module")
def surface():
    return Surface(VERTICES, FACES)


@pytest.mark.parametrize("kind", [np.uint64, np.uint8, np.int16])
def test_any_integer_type_names_a_vertex_even_among_others(surface, kind):
    length = surface.path(3, 90).length
    assert surface.path(kind(3), 90).length == length
    assert surface.path(kind(3), np.int32(90), via=[kind(3)]).length == length
    assert surface.pair_distances([(kind(3), 90)])[0] == surface.distances(3, [kind(90), 4])[0] == length
    assert surface.distances([kind(3), 4, Point(*VERTICES[9])])[3] == 0
    assert not surface.variant(avoid=[kind(90), 5]).path(3, 90).arrived


def test_a_mask_stands_for_its_vertices(surface):
    mask = VERTICES[:, 0] < 0.2
    numbers = np.flatnonzero(mask)
    assert np.array_equal(surface.distances(mask), surface.distances(numbers))
    assert np.array_equal(
        surface.distance_matrix(mask, ~mask), surface.distance_matrix(numbers, np.flatnonzero(~mask))
    )
    assert np.array_equal(surface.neighborhoods(mask, k=1).vertices, numbers)
    with pytest.raises(InvalidQueryError, match="one entry for each of 200"):
        surface.distances(mask[1:])


def test_a_mask_of_zeros_and_ones_is_not_taken_for_two_vertices(surface):
    mask = (VERTICES[:, 0] < 0.2).astype(int)
    with pytest.raises(InvalidGeometryError, match="booleans"):
        surface.variant(avoid=mask)
    with pytest.raises(InvalidQueryError, match="booleans"):
        surface.distances(mask)


@pytest.mark.parametrize("bad", [200, -1, 1.5, None, "a", Point(np.nan, 0, 0), Point(50, 0, 0)], ids=repr)
def test_a_bad_pair_is_named(surface, bad):
    with pytest.raises(InvalidQueryError, match=r"pairs\[2\]"):
        surface.pair_distances([(0, 1), (2, 3), (4, bad), (5, 6)])


def test_a_short_pair_is_named(surface):
    with pytest.raises(InvalidQueryError, match="row 2"):
        surface.paths([(0, 1), (2, 3), (4,)])


def test_an_unknown_keyword_is_named_with_the_known_ones(surface):
    with pytest.raises(TypeError, match=r"`metrik`.*metric, method, tolerance, beam_width"):
        surface.path(0, 1, metrik="edges")


@pytest.mark.parametrize("scale", [1e-61, 1e-80, 1e-200])
@pytest.mark.parametrize("faces", [FACES, None], ids=["mesh", "cloud"])
def test_a_shape_too_small_for_floats_is_refused(scale, faces):
    with pytest.raises(InvalidGeometryError, match="Scale it up"):
        Surface(VERTICES * scale, faces)


@pytest.mark.parametrize("scale", [2.0**-198, 2.0**99])
@pytest.mark.parametrize("faces", [FACES, None], ids=["mesh", "cloud"])
def test_the_smallest_and_largest_shapes_are_measured_alike(scale, faces):
    plain, scaled = Surface(VERTICES, faces), Surface(VERTICES * scale, faces)
    pairs = np.arange(200).reshape(-1, 2)
    np.testing.assert_allclose(scaled.distances(0) / scale, plain.distances(0), rtol=1e-6)
    np.testing.assert_allclose(scaled.pair_distances(pairs) / scale, plain.pair_distances(pairs), rtol=0.011)


@pytest.mark.parametrize(
    ("files", "most"),
    [
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, np.inf),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, np.inf),
    ],
)
def test_threads_follow_a_containers_quota(tmp_path, files, most):
    cores = available_cores(tmp_path)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert available_cores(tmp_path) == min(cores, most)
