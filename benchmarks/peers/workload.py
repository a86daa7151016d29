"""One shape and the questions that every contender answers on it."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from trimesh.remesh import subdivide

from graphwalks import Surface
from graphwalks.geometry.graph import tails_of
from graphwalks.kernels.arrays import Floats, Ints, Longs
from graphwalks.training.shapes import creature, remodelled

SOURCES, TARGETS_PER_SOURCE = 8, 25
BATCH, MATRIX_SIDE = 1000, 1000
BALL_SIZE = 500
_LARGE = 200_000
"""From this many vertices on there are fewer single paths, for the slower peers' sake."""


class Workload(NamedTuple):
    """The shape is welded and cut to its largest component, since several peers fail on anything else."""

    vertices: Floats
    faces: Ints
    edges: Longs
    """[links, 2], both ways: a mesh's edges, or a cloud's neighbour graph."""
    edge_lengths: Floats
    sources: Longs
    """Of fields and neighbourhoods."""
    pairs: Longs
    """Each starts at one of `sources`, so that their exact fields hold its true length."""
    batch: Longs
    """Starts with `pairs`."""
    matrix: Longs
    """[2, side]: the rows, which start with `sources`, and the columns."""
    radius: float
    welds: bool

    def save(self, path: Path) -> None:
        np.savez(path, **self._asdict())

    @classmethod
    def load(cls, path: Path) -> "Workload":
        with np.load(path) as arrays:
            return cls(**{**arrays, "radius": float(arrays["radius"]), "welds": bool(arrays["welds"])})


def _generated(vertex_count: int) -> Surface:
    random = np.random.default_rng(2024)
    mesh = creature(random)
    while math.log(vertex_count / len(mesh.vertices), 4) % 1 < 0.85:  # subdividing quadruples the count
        mesh = creature(random)
    while len(mesh.vertices) < vertex_count:
        mesh = mesh._make(subdivide(*mesh))
    return Surface(*remodelled(random, mesh, 0))


def workload_for(shape: str, weld: float | None) -> Workload:
    """`shape` is a file, or the least number of vertices for a generated one."""
    surface = _generated(int(shape)) if shape.isdecimal() else Surface.load(shape, weld=weld)
    tables, random = surface.tables, np.random.default_rng(0)
    kept = tables.components == np.bincount(tables.components).argmax()
    kept |= not len(surface.faces)  # a cloud's graph depends on all of its points
    nodes = np.flatnonzero(kept)[np.argsort(tables.shape.vertex_of[kept])]  # in the file's order
    numbers = np.full(len(kept), -1)
    numbers[nodes] = np.arange(len(nodes))
    faces = numbers[tables.shape.triangles.corners.reshape(-1, 3)[np.argsort(tables.shape.triangles.faces)]]
    edges = numbers[np.column_stack([tails_of(tables.edge_graph), tables.edge_graph.neighbors])]
    inside, largest = edges[:, 0] >= 0, numbers[tables.components == np.bincount(tables.components).argmax()]
    largest.sort()
    sources = random.choice(largest, SOURCES, replace=False)
    starts = np.tile(sources, TARGETS_PER_SOURCE // (1 if len(nodes) < _LARGE else 3))
    balls = surface.neighborhoods(tables.shape.vertex_of[nodes[sources]], k=BALL_SIZE, metric="edges")
    pairs = np.column_stack([starts, random.choice(np.setdiff1d(largest, sources), len(starts))])
    batch, matrix = random.choice(largest, (BATCH, 2)), random.choice(largest, (2, MATRIX_SIDE))
    batch[: len(pairs)], matrix[0, :SOURCES] = pairs, sources
    return Workload(
        vertices=tables.shape.positions[nodes],
        faces=faces[faces[:, 0] >= 0].astype(np.int32),
        edges=edges[inside],
        edge_lengths=tables.edge_graph.lengths[inside],
        sources=sources,
        pairs=pairs,
        batch=batch,
        matrix=matrix,
        welds=weld is not None,
        radius=float(np.median(balls.distances[balls.indptr[1:] - 1])),
    )
