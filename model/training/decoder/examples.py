"""Pairs to learn from: their evidence, and the distances that `search` finds."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...engine import Engine
from ...formats import read_file
from ...geometry.portals.evidence import UPPER, Evidence
from ...geometry.portals.lookup import look_up
from ...kernels.arrays import Longs
from ...queries.estimates import traits_of
from ...results import Metric
from ...shapes.generated import Mesh
from ...surface import Surface
from ..evaluation import connected_pairs
from ..shapes import remodelled
from .shapes import generated_shape, uneven_costs

_MOST_PAIRS, _PAIRS_PER_VERTEX = 10_000, 8
"""For one shape and metric."""
_MOST_STEPS = 1_000_000
"""Of all their routes together. A route has about as many as the square root of the shape's vertices."""
_NEAR_SHARE, _HARD_SHARE = 0.2, 0.45
_CANDIDATES_PER_HARD_PAIR = 30
_NEAR_VERTICES, _NEAR_PAIRS_PER_SOURCE = 2000, 12
_MOST_REMODELLED_VERTICES = 48_000
_VARIANT_EVERY = 5
"""So many meshes share a cloud and a cost variant. It is coprime with the number of generated kinds."""


class Examples(NamedTuple):
    """A row for each pair, with lengths as shares of the pair's route."""

    ratios: Tensor
    lower: Tensor
    upper: Tensor
    truth: Tensor

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.ratios, self.lower, 1, self.upper)


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(torch.cat, zip(*parts, strict=True)))


def meshes(files: Sequence[Path], generated: int, random: np.random.Generator) -> Iterator[Mesh]:
    """Each file and a bent, finer copy of it; then generated shapes."""
    for file in files:
        yield (mesh := Mesh(*read_file(file)[:2]))
        if len(mesh.faces) and 4 * len(mesh.vertices) <= _MOST_REMODELLED_VERTICES:
            yield remodelled(random, mesh, _MOST_REMODELLED_VERTICES)
    for number in range(generated):
        yield generated_shape(random, number)


def spaces(
    mesh: Mesh, number: int, engine: Engine, random: np.random.Generator
) -> Iterator[tuple[Surface, Metric]]:
    """A shape under its default metric, and by turns under another one, as a cloud or with costs."""
    surface = Surface(*mesh, engine=engine)
    default, *others = surface.summary.metrics
    yield surface, default
    if number % _VARIANT_EVERY in (0, 2, 4) and others:
        yield surface, others[-1 if number % _VARIANT_EVERY == 2 else 0]
    if number % _VARIANT_EVERY == 1 and len(mesh.faces):
        yield Surface(mesh.vertices, engine=engine), "edges"
    if number % _VARIANT_EVERY == 3:
        variant = surface.variant(cost=uneven_costs(random, mesh.vertices))
        yield from ((variant, metric) for metric in variant.summary.metrics if metric != "hops")


def _evidence(surface: Surface, metric: Metric, pairs: Longs) -> Evidence:
    tables = surface.tables_of(metric)
    return look_up(tables.space, tables.portals, traits_of(tables), surface.tables.shape.node_of[pairs])


def _near_pairs(surface: Surface, count: int, random: np.random.Generator) -> Longs:
    """Evenly spread over the logarithm of how many vertices lie nearer."""
    sources = connected_pairs(surface, count // _NEAR_PAIRS_PER_SOURCE + 1, random)[:, 0]
    found = surface.neighborhoods(sources, k=_NEAR_VERTICES, metric="edges")
    rows = random.integers(len(sources), size=count)
    ranks = (np.diff(found.indptr)[rows] ** random.uniform(0.3, 1, count)).astype(int) - 1
    return np.column_stack([sources[rows], found.vertices[found.indptr[rows] + ranks]])


def _hard_pairs(surface: Surface, metric: Metric, count: int, random: np.random.Generator) -> Longs:
    """Large errors are rare, so the doubt is learned from extra pairs whose bounds are far apart."""
    pairs = connected_pairs(surface, count * _CANDIDATES_PER_HARD_PAIR, random)
    ratios, lower, route, _ = _evidence(surface, metric, pairs)
    hardness = 1 - lower / route + 10 * ratios[:, UPPER]
    hardness = np.where(ratios.any(axis=1), hardness, 0) * random.random(len(pairs))
    return pairs[np.argsort(-hardness, kind="stable")[:count]]


def drawn_pairs(surface: Surface, metric: Metric, random: np.random.Generator) -> Longs:
    size = len(surface.vertices)
    count = min(_MOST_PAIRS, _PAIRS_PER_VERTEX * size, int(_MOST_STEPS / size**0.5))
    near, hard = int(count * _NEAR_SHARE), int(count * _HARD_SHARE)
    return np.vstack(
        [
            connected_pairs(surface, count - near - hard, random),
            _near_pairs(surface, near, random),
            _hard_pairs(surface, metric, hard, random),
        ]
    )


def labelled(surface: Surface, metric: Metric, pairs: Longs) -> tuple[Examples, Longs]:
    """Examples of those pairs that the decoder would be asked about, and the pairs."""
    evidence = _evidence(surface, metric, pairs)
    asked = (evidence.upper > 0) & (evidence.upper < np.inf)
    ratios, lower, route, upper = (part[asked] for part in evidence)
    truth = surface.pair_distances(pairs[asked], metric=metric, method="search")
    parts = ratios, lower / route, upper / route, truth / route
    return Examples(*(torch.tensor(part, dtype=torch.float32) for part in parts)), pairs[asked]
