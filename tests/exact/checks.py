"""What must hold of an exact answer on any mesh, checked without the solver's own tables."""

from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from graphwalks import Point
from tests.geometry.meshes import gaps_to_triangles
from tests.library.truth import polyline_length

EXACT = {"method": "exact"}
PRECISION = 1e-9


def close(found, expected, size=1.0):
    np.testing.assert_allclose(found, expected, rtol=PRECISION, atol=1e-12 * size)


def place_of(surface, end):
    return np.array([end.x, end.y, end.z]) if isinstance(end, Point) else surface.vertices[end]


def points_on(rng, surface, count):
    """Inside faces, on their edges and at their corners."""
    corners = surface.vertices[surface.faces[rng.integers(len(surface.faces), size=count)]]
    weights = rng.random((count, 3)) * rng.permuted(np.arange(3) <= np.arange(count)[:, None] % 3, axis=1)
    return [
        Point(*place) for place in np.einsum("pk,pkx->px", weights / weights.sum(axis=1)[:, None], corners)
    ]


def check_paths(surface, pairs):
    """Each path is a line on the surface, as long as it claims. Returns the lengths."""
    paths, size = surface.paths(pairs, **EXACT), np.ptp(surface.vertices, axis=0).max()
    slack = max(1e-9 * size, 1e-15 * np.abs(surface.vertices).max())
    for (source, target), path in zip(pairs, paths, strict=True):
        assert path.arrived == (path.length < np.inf)
        if not path.arrived:
            continue
        assert (path.method, path.route_bound) == ("exact", 0)
        ends = [place_of(surface, source), place_of(surface, target)]
        np.testing.assert_allclose(path.points[[0, -1]], ends, rtol=0, atol=slack)
        np.testing.assert_allclose(polyline_length(path.points), path.length, rtol=PRECISION, atol=slack)
        corners = surface.vertices[surface.faces[path.faces]]
        for points in (path.points[:-1], path.points[1:]):
            assert (gaps_to_triangles(points, corners) <= slack).all()
    return np.array([path.length for path in paths])


def through_edge_points(vertices, faces, sources, between=6):
    """Lengths of real paths that cross edges only at evenly spaced points: never below the geodesic."""
    numbers, places, links = {}, list(vertices), set()
    for face in {tuple(sorted(face)) for face in np.asarray(faces).tolist() if len(set(face)) == 3}:
        members = list(face)
        for low, high in combinations(face, 2):
            if (low, high) not in numbers:
                numbers[low, high] = range(len(places), len(places) + between)
                places += list(np.linspace(vertices[low], vertices[high], between + 2)[1:-1])
            members += numbers[low, high]
        links.update(combinations(sorted(members), 2))
    (tails, heads), places = np.array(list(links), np.int32).T, np.array(places, float)
    lengths = np.linalg.norm(places[tails] - places[heads], axis=1) + 1e-300  # SciPy takes 0 for no link
    graph = coo_array((lengths, (tails, heads)), shape=(len(places),) * 2).tocsr()
    return dijkstra(graph, directed=False, indices=sources)[:, : len(vertices)]
