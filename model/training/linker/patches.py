"""Small pieces of meshes with their geodesic distances, from which clouds are sampled."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from trimesh.remesh import subdivide

from ...engine import Engine
from ...kernels.arrays import Array, Floats, Ints
from ...shapes.generated import Mesh, compacted, creature, ring, terrain
from ...shapes.posing import edge_lengths, posed
from ...shapes.sheets import box, sheet, twig
from ...surface import Surface
from ...work import checkpoint

PATCH_POINTS = 800
"""A patch has this area, so that this many points on it have a spacing of 1."""
FAR = 60.0
"""The greatest detour, in spacings; also that between points with no way between them."""
_LANDMARKS = 768
_MOST_FACES = 12_000
_CLOUD_SIZES = (1_200, 60_000)
_GENERATED = (creature, sheet, twig, creature, sheet, twig, creature, box, terrain, sheet, ring)
_PATCHES_A_CREATURE, _PATCHES_A_POSE, _JOINTS = 4, 10, 5


class Patch(NamedTuple):
    mesh: Mesh
    """Around the origin, with faces that look outwards."""
    normals: Floats
    """[faces, 3]"""
    areas: Floats
    """[faces]"""
    bare: int
    """How many of the first vertices are the mesh's own, or 0 if they are too many or few for a cloud."""
    landmark_of: Ints
    """[vertices], the nearest landmark."""
    detours: Array
    """[landmarks, landmarks], the geodesic distance less the straight line. It varies slowly, so that
    of two landmarks serves for the points near them."""


def _area_vectors(mesh: Mesh) -> Floats:
    corners = mesh.vertices[mesh.faces]
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def _cut(mesh: Mesh, random: np.random.Generator) -> Mesh:
    """A ball's worth of faces: as many as a cloud of some size, or the bare vertices, would fill."""
    vectors, centres = _area_vectors(mesh), mesh.vertices[mesh.faces].mean(axis=1)
    areas = np.linalg.norm(vectors, axis=1)
    outward = np.vecdot(vectors, centres - centres.mean(axis=0)).sum() >= 0
    is_bare = random.random() < 0.35 or len(areas) < 4 * PATCH_POINTS
    middle = centres[random.choice(len(areas), p=None if is_bare else areas / areas.sum())]
    order = np.argsort(np.linalg.norm(centres - middle, axis=1))
    share = PATCH_POINTS / np.exp(random.uniform(*np.log(_CLOUD_SIZES)))
    count = 2 * PATCH_POINTS if is_bare else np.searchsorted(np.cumsum(areas[order]), share * areas.sum())
    faces = mesh.faces[order[: np.clip(count, PATCH_POINTS // 8, _MOST_FACES)]]
    return compacted(mesh.vertices - middle, faces if outward else faces[:, ::-1])


def patch_of(mesh: Mesh, random: np.random.Generator, engine: Engine) -> Patch:
    checkpoint()
    mesh = _cut(mesh, random)
    bare = len(mesh.vertices) if PATCH_POINTS / 3 < len(mesh.vertices) < 2 * PATCH_POINTS else 0
    while len(mesh.faces) < PATCH_POINTS:
        mesh = Mesh(*subdivide(*mesh)[:2])
    vectors = _area_vectors(mesh)
    areas = np.linalg.norm(vectors, axis=1) + np.finfo(float).tiny
    vertices, faces = mesh.vertices * np.sqrt(PATCH_POINTS / areas.sum()), mesh.faces

    shares = np.bincount(faces.ravel(), areas.repeat(3))
    landmarks = np.sort(np.argsort(random.exponential(size=len(vertices)) / shares)[:_LANDMARKS])
    edges = edge_lengths(Mesh(vertices, faces))
    nearest = dijkstra(edges, False, landmarks, return_predecessors=True, min_only=True)[2]
    geodesics = Surface(vertices, faces, engine=engine).distance_matrix(landmarks, landmarks)
    detours = (geodesics - cdist(vertices[landmarks], vertices[landmarks])).clip(0, FAR)
    return Patch(
        Mesh(vertices, faces),
        vectors / areas[:, None],
        areas * (nearest[faces[:, 0]] >= 0),  # a crumb with no landmark gets no points
        bare,
        np.searchsorted(landmarks, nearest).astype(np.int32),
        detours.astype(np.float16),
    )


def given_patches(mesh: Mesh, count: int, random: np.random.Generator, engine: Engine) -> Iterator[Patch]:
    """The first few are of the mesh as it is, and each further few of a new pose."""
    shape = mesh
    for number in range(count):
        if number and number % _PATCHES_A_POSE == 0:
            shape = posed(mesh, random, _JOINTS)
        yield patch_of(shape, random, engine)


def generated_patches(count: int, random: np.random.Generator, engine: Engine) -> Iterator[Patch]:
    def endless() -> Iterator[Patch]:
        for generate in cycle(_GENERATED):
            if generate is creature:
                mesh = posed(creature(random), random, int(random.integers(_JOINTS)))
                yield from given_patches(mesh, _PATCHES_A_CREATURE, random, engine)
            else:
                yield patch_of(generate(random), random, engine)

    return islice(endless(), count)
