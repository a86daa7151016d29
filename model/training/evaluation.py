"""The paper's two figures, against SciPy's Dijkstra, what `auto` makes of them, and the estimate's error."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from ..errors import InvalidInputError
from ..formats import is_supported
from ..kernels.arrays import Floats, Longs
from ..results import DEFAULT_BEAM_WIDTH
from ..surface import Surface

STEP_ALLOWANCE = 1.2


class Truth(NamedTuple):
    """Per pair, the shortest path along edges."""

    lengths: Floats
    steps: Longs


class Scores(NamedTuple):
    arrived: float
    convergence: float
    """The share of walks that arrive within STEP_ALLOWANCE times the shortest path's steps."""
    gde: float
    """Equation 8, as a mean over the walks that arrive."""


class Evaluation(NamedTuple):
    walk: Scores
    model_share: float
    """Of `auto`'s routes."""
    worst_excess: float
    """Of `auto`'s routes."""
    broken_bounds: int
    """How many of `auto`'s routes exceed their own `route_bound`."""


class EstimateErrors(NamedTuple):
    """Relative to `search`, under the shape's default metric."""

    estimate_error: float
    """The mean."""
    estimate_worst: float


def shape_files(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.iterdir() if file.is_file() and is_supported(file.name))
    if not files:
        raise InvalidInputError(f"{folder} holds no mesh or point cloud in a format that GraphWalks reads.")
    return files


def connected_pairs(surface: Surface, count: int, random: np.random.Generator) -> Longs:
    """[count, 2] random pairs of different vertices with a path between them."""
    components, vertex_of = surface.tables.components, surface.tables.shape.vertex_of
    members, sizes = np.argsort(components, kind="stable"), np.bincount(components)
    places = np.flatnonzero(sizes[components[members]] > 1)
    if not len(places):
        raise InvalidInputError("A shape has no two connected vertices.")
    sources = random.choice(places, count)
    own = components[members[sources]]
    starts = (np.cumsum(sizes) - sizes)[own]
    targets = starts + (sources - starts + random.integers(1, sizes[own])) % sizes[own]
    return vertex_of[members[np.column_stack([sources, targets])]].astype(np.int64)


def link_matrix(surface: Surface) -> csr_array:
    """The edge graph over the shape's nodes, for SciPy."""
    offsets, neighbors, lengths = surface.tables.edge_graph
    return csr_array((lengths, neighbors.astype(np.int32), offsets.astype(np.int32)), (len(offsets) - 1,) * 2)


def shortest_paths(surface: Surface, pairs: Longs) -> Truth:
    matrix = link_matrix(surface)
    truth = Truth(np.empty(len(pairs)), np.zeros(len(pairs), np.int64))
    for row, (source, node) in enumerate(surface.tables.shape.node_of[pairs]):
        distances, predecessors = dijkstra(matrix, indices=source, return_predecessors=True)
        truth.lengths[row] = distances[node]
        while node != source:
            node = predecessors[node]
            truth.steps[row] += 1
    return truth


def _excess(lengths: Floats, truth: Truth) -> Floats:
    return (lengths - truth.lengths) / np.where(truth.lengths > 0, truth.lengths, 1)


def score_walks(lengths: Floats, steps: Sequence[int] | Longs, truth: Truth) -> Scores:
    arrived = np.isfinite(lengths)
    converged = arrived & (np.array(steps) <= STEP_ALLOWANCE * truth.steps)
    gde = np.abs(_excess(lengths, truth))[arrived].mean() if arrived.any() else np.nan
    return Scores(float(arrived.mean()), float(converged.mean()), float(gde))


def score_estimates(surface: Surface, pairs: Longs) -> EstimateErrors:
    truth = surface.pair_distances(pairs, method="search")
    errors = np.abs(surface.pair_distances(pairs, method="estimate") - truth) / np.where(truth > 0, truth, 1)
    return EstimateErrors(float(errors.mean()), float(errors.max()))


def evaluate(
    surface: Surface, pairs: Longs, truth: Truth, beam_width: int = DEFAULT_BEAM_WIDTH
) -> Evaluation:
    walks = list(surface.paths(pairs, metric="edges", method="walk", beam_width=beam_width))
    checked = list(surface.paths(pairs, metric="edges", beam_width=beam_width))
    excess = _excess(np.array([path.length for path in checked]), truth)
    return Evaluation(
        score_walks(
            np.array([path.length for path in walks]), [len(path.points) - 1 for path in walks], truth
        ),
        float(np.mean([path.method == "walk" for path in checked])),
        float(excess.max()),
        int((excess > np.array([path.route_bound for path in checked]) + 1e-12).sum()),
    )
