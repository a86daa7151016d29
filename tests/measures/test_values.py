"""Smoothing and dilation."""

import numpy as np
import pytest

from graphwalks import InvalidQueryError, Surface
from tests.geometry.meshes import grid
from tests.library.truth import along_edges
from tests.measures.shapes import unwelded, vertex_areas


def gaussian_means(distances, areas, values, sigma):
    weights = np.exp(-0.5 * (distances / sigma) ** 2) * areas * (distances < 4 * sigma)
    with np.errstate(invalid="ignore"):
        means = weights @ np.nan_to_num(values) / (weights @ ~np.isnan(values))
    return np.where(np.isnan(values), np.nan, means)


@pytest.mark.parametrize("sigma", [0.01, 0.15, 5])
def test_smoothing_is_a_gaussian_weighted_by_area(ball, rng, sigma):
    surface, values = ball.surface, rng.normal(size=(1500, 3))
    values[rng.random(values.shape) < [0, 0.1, 0.9]] = np.nan
    expected = gaussian_means(ball.edges, vertex_areas(surface.vertices, surface.faces), values, sigma)
    np.testing.assert_allclose(surface.smooth(values, sigma, metric="edges"), expected, atol=1e-5)
    one = surface.smooth(values[:, 1].astype("f4"), fwhm=sigma * 2.35482, metric="edges")
    assert one.dtype == np.float32
    np.testing.assert_allclose(one, expected[:, 1], atol=1e-4)


def test_a_wave_is_damped_as_in_the_plane_at_any_scale():
    vertices, faces = grid(61, 61)
    wave, inner = np.sin(20 * vertices[:, 0]), np.abs(vertices[:, :2] - 0.5).max(axis=1) < 0.25
    expected = wave[inner] * np.exp(-0.5 * (20 * 0.05) ** 2)
    for scale in (1, 1e25):
        np.testing.assert_allclose(
            Surface(vertices * scale, faces).smooth(wave, 0.05 * scale)[inner], expected, atol=0.003
        )
    np.testing.assert_allclose(Surface(vertices).smooth(wave, 0.05)[inner], expected, atol=0.02)


def test_a_cloud_is_weighted_by_its_density(rng):
    flat = np.r_[rng.random((600, 2)) * [-1, 1], rng.random((2400, 2))]
    smooth = Surface(np.c_[flat, np.zeros(3000)]).smooth(flat[:, 0] > 0, sigma=0.2)
    assert smooth[np.abs(flat[:, 0]) < 0.02].mean() == pytest.approx(0.5, abs=0.08)


def test_walks_smooth_much_as_sweeps_do(rng):
    sheet, values = Surface(*grid(9, 9)), rng.random(81)
    np.testing.assert_allclose(sheet.smooth(values, 0.1, method="walk"), sheet.smooth(values, 0.1), atol=0.01)


def test_nothing_crosses_what_is_avoided_and_seams_do_not_show(rng):
    vertices, faces = grid(11, 11)
    side = np.sign(vertices[:, 0] - 0.5)
    parted = Surface(vertices, faces, avoid=side == 0)
    np.testing.assert_allclose(parted.smooth(side, 0.3), side, atol=1e-12)
    assert np.isnan(parted.dilate(np.where(side < 0, 1, np.nan), 5)[side >= 0]).all()
    values, (copies, own_faces, origins) = rng.random(121), unwelded(vertices, faces)
    expected = Surface(vertices, faces).smooth(values, 0.09)[origins]
    np.testing.assert_allclose(Surface(copies, own_faces).smooth(values[origins], 0.09), expected, atol=1e-5)


def test_dilation_takes_the_nearest_value_within_the_radius(ball, rng):
    values = rng.normal(size=(1500, 4))
    values[rng.random(1500) < 0.98, :2] = values[::2, 2] = values[:, 3] = np.nan
    before, filled = values.copy(), ball.surface.dilate(values, 0.3, metric="edges")
    for column, result in zip(values.T, filled.T, strict=True):
        distances = np.where(np.isnan(column), np.inf, ball.edges)
        expected = np.where(distances.min(axis=1) <= 0.3, column[distances.argmin(axis=1)], np.nan)
        np.testing.assert_array_equal(result, expected)
    np.testing.assert_array_equal(values, before)


def test_costs_and_masked_arrays(rng):
    vertices, faces = grid(9, 9)
    cost, values = 1 + rng.random(81), np.ma.masked_greater(rng.random(81), 0.8)
    distances, areas = along_edges(vertices, faces, cost=cost), vertex_areas(vertices, faces)
    expected = gaussian_means(distances, areas, values.filled(np.nan), 0.2)
    np.testing.assert_allclose(Surface(vertices, faces, cost=cost).smooth(values, 0.2), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("values", "width", "cause"),
    [
        (np.zeros(9), {}, "either `sigma` or `fwhm`"),
        (np.zeros(9), {"sigma": 1, "fwhm": 1}, "either `sigma` or `fwhm`"),
        (np.zeros(9), {"fwhm": -1}, "`fwhm` must be"),
        (np.zeros((2, 9)), {"sigma": 1}, "each of 9 vertices"),
        (["a"] * 9, {"sigma": 1}, "must hold numbers"),
        ([0] * 8 + [np.inf], {"sigma": 1}, r"`values\[8\]` is infinite"),
    ],
)
def test_bad_input(values, width, cause):
    with pytest.raises(InvalidQueryError, match=cause):
        Surface(*grid(3, 3)).smooth(values, **width)
