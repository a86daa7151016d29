import numpy as np
import pytest

from graphwalks import InvalidQueryError, Surface
from tests.geometry.meshes import grid


@pytest.mark.parametrize("reduce", ["min", "mean", "center"])
def test_regions_against_the_whole_matrix(ball, reduce):
    labels = np.array([40, -3, 7, 0, 12])[ball.edges[:5].argmin(axis=0)]
    regions = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    if reduce == "center":
        regions = [rows[[ball.edges[np.ix_(rows, rows)].sum(axis=1).argmin()]] for rows in regions]
    measure = np.mean if reduce == "mean" else np.min
    expected = [[measure(ball.edges[np.ix_(rows, columns)]) for columns in regions] for rows in regions]
    matrix = ball.surface.region_distances(labels, reduce, metric="edges")
    np.testing.assert_allclose(matrix, expected)
    assert (matrix == matrix.T).all()


@pytest.mark.parametrize("reduce", ["min", "mean", "center"])
def test_avoided_and_unlabelled_vertices_are_in_no_region(reduce):
    vertices, faces = grid(5, 5)
    labels = np.full(25, np.nan)
    labels[[0, 24]], labels[4], labels[20] = 1, 2, 3
    matrix = Surface(vertices, faces, avoid=[20, 24]).region_distances(labels, reduce)
    np.testing.assert_allclose(matrix, [[0, 1, np.inf], [1, 0, np.inf], [np.inf, np.inf, 0]])


def test_names_are_labels_and_fractions_are_not():
    sheet = Surface(*grid(2, 2))
    np.testing.assert_allclose(sheet.region_distances(["b", "b", "a", "a"]), [[0, 1], [1, 0]])
    for labels, reduce, cause in (
        ([0, 0.5, 1, 1], "min", "whole numbers"),
        ([0, 1], "min", "each of 4"),
        ([0, 0, 1, 1], "max", "`reduce`"),
    ):
        with pytest.raises(InvalidQueryError, match=cause):
            sheet.region_distances(labels, reduce)
