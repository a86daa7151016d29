"""Small meshes whose geodesics are known, and the surface metric's geometry put together over one."""

import numpy as np
from pygeodesic.geodesic import PyGeodesicAlgorithmExact
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import ConvexHull, Delaunay
from scipy.spatial.transform import Rotation

from graphwalks.geometry.faces.fans import fans_of
from graphwalks.geometry.faces.gates import sheet_for_nodes
from graphwalks.geometry.faces.locate import Locator
from graphwalks.geometry.faces.shortcuts import ports_of, shortcut_links
from graphwalks.geometry.faces.straighten import straighten
from graphwalks.geometry.graph import build_graph
from graphwalks.geometry.shape import Shape
from graphwalks.geometry.triangles import connect
from graphwalks.kernels.arrays import offsets_of


class Mesh:
    """Nodes are numbered as the vertices are, and SciPy finds the routes."""

    def __init__(self, vertices, faces):
        self.positions, self.faces = np.array(vertices, float, order="C"), np.array(faces, np.int32)
        self.size = len(self.positions)
        self.triangles = connect(self.faces, np.arange(len(faces), dtype=np.int32), self.size)
        self.fans = fans_of(self.triangles, self.size)
        self.shape = Shape(self.positions, self.triangles, *[np.arange(self.size, dtype=np.int32)] * 2)
        self.graph = self.graph_from(np.arange(self.size))
        self.matrix = as_matrix(self.graph, self.size)

    def graph_from(self, *chunks):
        def links(nodes):
            return shortcut_links(sheet_for_nodes(self.shape, self.fans, len(nodes)), nodes.astype(np.int32))[
                0
            ]

        return build_graph(self.size, [links(nodes) for nodes in chunks])

    def fields(self, sources):
        return dijkstra(self.matrix, indices=sources)

    def exact_fields(self, sources):
        """Only for a manifold mesh: pygeodesic crashes on others."""
        solver = PyGeodesicAlgorithmExact(self.positions, self.faces)
        return np.array([solver.geodesicDistances(np.array([source]), None)[0] for source in sources])

    def route(self, source, target, matrix=None):
        lengths, before = dijkstra(
            self.matrix if matrix is None else matrix, indices=target, return_predecessors=True
        )
        nodes = [source]
        while before[nodes[-1]] >= 0:
            nodes.append(before[nodes[-1]])
        return nodes if np.isfinite(lengths[source]) else []

    def wander(self, rng, steps):
        nodes = [rng.choice(self.triangles.corners)]
        for _ in range(steps):
            nodes.append(rng.choice(self.graph.neighbors[slice(*self.graph.offsets[nodes[-1] :][:2])]))
        return nodes

    def route_length(self, nodes):
        return self.matrix[nodes[:-1], nodes[1:]].sum() if len(nodes) > 1 else 0.0

    def straighten(self, routes, end_triangles=None, end_positions=None):
        """The points, faces and length of each route, checked to be a polyline on the mesh."""
        if end_triangles is None:
            end_triangles, end_positions = np.full((len(routes), 2), -1), np.zeros((len(routes), 2, 3))
        offsets, points, faces, lengths = straighten(
            self.positions,
            self.triangles,
            self.fans,
            offsets_of([len(route) for route in routes]),
            np.array([node for route in routes for node in route], np.int32),
            np.array(end_triangles, np.int32),
            np.array(end_positions, float),
        )
        paths = list(
            zip(np.split(points, offsets[1:-1]), np.split(faces, offsets[1:-1]), lengths, strict=True)
        )
        for route, path, triangles, places in zip(routes, paths, end_triangles, end_positions, strict=True):
            if len(route):
                ends = np.where(
                    np.reshape(triangles, (2, 1)) < 0, self.positions[[route[0], route[-1]]], places
                )
                self.check_polyline(*path, ends)
        return paths

    def lengths(self, routes):
        return np.array([length for _, _, length in self.straighten(routes)])

    def between_points(self, source, target):
        """The straightened length from one point to another, and that of the route through their ports."""
        triangles, places = Locator(self.positions, self.triangles).nearest(np.array([source, target]))
        ports = ports_of(self.shape, triangles, places)
        (starts, stops), (first_legs, last_legs) = (np.split(row, [ports.offsets[1]]) for row in ports[1:3])
        totals = first_legs[:, None] + self.fields(starts)[:, stops] + last_legs
        start, stop = np.unravel_index(totals.argmin(), totals.shape)
        route = self.route(starts[start], stops[stop])
        return self.straighten([route], [triangles], [places])[0][2], totals.min()

    def check_polyline(self, points, faces, length, ends):
        assert np.array_equal(points[[0, -1]], ends)
        assert faces[-1] == -1
        assert (faces[:-1] >= 0).all()
        assert np.isclose(np.linalg.norm(np.diff(points, axis=0), axis=1).sum(), length, rtol=1e-12, atol=0)
        slack = max(1e-8 * np.ptp(self.positions, axis=0).max(), 1e-15 * np.abs(self.positions).max())
        corners = self.positions[self.faces[faces[:-1]]]
        for segment_ends in (points[:-1], points[1:]):
            assert (gaps_to_triangles(segment_ends, corners) <= slack).all()


def as_matrix(graph, columns):
    parts = graph.lengths, graph.neighbors.astype(np.int32), graph.offsets.astype(np.int32)
    return csr_array(parts, shape=(len(graph.offsets) - 1, columns))


def gaps_to_triangles(points, corners):
    """The distance from each point [n, 3] to its triangle [n, 3, 3]."""
    offsets, edges = points[:, None] - corners, np.roll(corners, -1, axis=1) - corners
    shares = np.vecdot(offsets, edges) / np.maximum(np.vecdot(edges, edges), 1e-300)
    gaps = np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * edges, axis=2).min(axis=1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    inside = (np.vecdot(np.cross(edges, offsets), normals[:, None]) > 0).all(axis=1)
    heights = np.abs(np.vecdot(offsets[:, 0], normals)) / np.maximum(np.linalg.norm(normals, axis=1), 1e-300)
    return np.where(inside, np.minimum(heights, gaps), gaps)


def grid(columns, rows, width=1.0, height=1.0):
    x, y = np.mgrid[:columns, :rows]
    vertices = np.c_[x.ravel() * width / (columns - 1), y.ravel() * height / (rows - 1), np.zeros(x.size)]
    low = (x * rows + y)[:-1, :-1].ravel()
    return vertices, np.r_[np.c_[low, low + rows, low + 1], np.c_[low + 1, low + rows, low + rows + 1]]


def scattered_square(rng, count):
    flat = np.r_[[[0, 0], [0, 1], [1, 0], [1, 1]], rng.random((count, 2))]
    return np.c_[flat, np.zeros(len(flat))], Delaunay(flat).simplices


def disc_fan(count):
    angles, rim = np.arange(count) * 2 * np.pi / count, np.arange(count)
    vertices = np.r_[np.c_[np.cos(angles), np.sin(angles), np.zeros(count)], [[0, 0, 0]]]
    return vertices, np.c_[rim, (rim + 1) % count, np.full(count, count)]


def cube():
    vertices = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
    return vertices, ConvexHull(vertices).simplices


def bumpy_ball(rng, count):
    """Closed and uneven, with peaks and saddles."""
    directions = rng.normal(size=(count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    radii = 1 + 0.25 * np.sin(4 * directions).prod(axis=1) + 0.15 * np.cos(5 * directions[:, 0])
    return directions * radii[:, None], ConvexHull(directions).simplices


def soup(rng, vertex_count, face_count):
    """Triangles at random on a coarse lattice: crowded edges, pinches, equal positions and no areas."""
    return rng.integers(0, 4, (vertex_count, 3)), rng.integers(0, vertex_count, (face_count, 3))


def spoiled(rng, vertices, faces, count):
    """The same surface with mixed winding, and with `count` faces split at a point of their border."""
    vertices, faces = list(vertices), [tuple(face) for face in faces]
    for _ in range(count):
        first, second, third = rng.permutation(faces.pop(rng.integers(len(faces))))
        share, new = rng.choice([0, 0.5, rng.random()]), len(vertices)
        vertices.append(vertices[first] + share * (vertices[second] - vertices[first]))
        faces += [(first, second, new), (second, third, new), (third, first, new)]
    return np.array(vertices), rng.permuted(np.array(faces), axis=1)


def turned(rng, vertices):
    return Rotation.from_quat(rng.normal(size=4)).apply(vertices)


def straight_distances(vertices, sources):
    return np.linalg.norm(vertices[sources, None] - vertices, axis=2)


def tube(sides, radius, length, rings=2, top_radius=None):
    """An open pipe, or with `top_radius` a cone with its tip cut off."""
    angles, ring = np.arange(sides) * 2 * np.pi / sides, np.arange(sides)
    radii = np.linspace(radius, radius if top_radius is None else top_radius, rings)
    heights = np.linspace(0, length, rings).repeat(sides)
    vertices = np.c_[
        np.outer(radii, np.cos(angles)).ravel(), np.outer(radii, np.sin(angles)).ravel(), heights
    ]
    low, beside = (
        (np.arange(rings - 1)[:, None] * sides + each).ravel() for each in (ring, np.roll(ring, -1))
    )
    return vertices, np.r_[np.c_[low, beside, low + sides], np.c_[beside, beside + sides, low + sides]]


def together(*parts):
    """One mesh of several, which share no vertex."""
    firsts = offsets_of([len(vertices) for vertices, _ in parts])
    faces = [faces + first for (_, faces), first in zip(parts, firsts, strict=False)]
    return np.concatenate([vertices for vertices, _ in parts]), np.concatenate(faces)


def shifted(mesh, offset):
    return mesh[0] + offset, mesh[1]


def loose(vertices, faces):
    """Every triangle with vertices of its own."""
    return vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3)
