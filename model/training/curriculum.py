"""The shapes that a run learns from and is judged on."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..engine import Engine
from ..errors import InvalidInputError
from ..formats import read_file
from ..geometry.ports import NO_PORTS
from ..geometry.search import shortest_routes
from ..kernels.arrays import Arrays, Floats
from ..network.embedding import vertex_features
from ..results import Metric
from ..surface import Surface
from ..walk.terrain import LinkedNodes
from .evaluation import connected_pairs
from .run import Run
from .shapes import Mesh, generated_shape, remodelled
from .supervision import LabelledSteps, labelled_steps

_CLOUD_EVERY = 6
_MOST_REMODELLED_VERTICES = 36_000


class Subject(NamedTuple):
    """One training shape: the embedding's inputs, and its rows among all nodes and all examples."""

    features: Tensor
    links: Tensor
    nodes: slice
    examples: slice


def _metrics(surface: Surface) -> list[Metric]:
    """Hops are always searched."""
    return [metric for metric in surface.summary.metrics if metric != "hops"]


class Exam:
    """A held-out shape, with pairs and their shortest routes' lengths in each metric."""

    def __init__(self, mesh: Mesh, pair_count: int, engine: Engine, random: np.random.Generator) -> None:
        self._mesh = mesh
        self._tables: dict[str, Arrays] = {}
        surface = Surface(*mesh, engine=engine, cache=self._cache)
        self._ends = surface.tables.shape.node_of[connected_pairs(surface, pair_count, random)]
        self._truths: dict[Metric, Floats] = {
            metric: shortest_routes(
                surface.tables_of(metric).space, NO_PORTS, self._ends, surface.tables.scratches
            ).lengths
            for metric in _metrics(surface)
        }

    def _cache(self, name: str, build: Callable[[], Arrays]) -> Arrays:
        if name.startswith("embedding"):
            return build()
        if name not in self._tables:
            self._tables[name] = build()
        return self._tables[name]

    def error(self, engine: Engine) -> float:
        """The mean excess of the walks that `auto` starts from: one beam, one way. A lost one is 1."""
        surface, errors = Surface(*self._mesh, engine=engine, cache=self._cache), []
        for metric, truth in self._truths.items():
            space, embedding = surface.tables_of(metric).space, surface.tables.embedding
            with surface.tables.scratches.borrow() as scratch:
                routes = engine.walk(space, embedding, NO_PORTS, self._ends, 1, False, scratch)
            errors.append((routes.lengths / truth - 1).clip(max=1))
        return float(np.mean(errors))


def _with_clouds(meshes: Sequence[Mesh]) -> Iterator[Mesh]:
    for index, mesh in enumerate(meshes):
        yield mesh
        if index % _CLOUD_EVERY == 1 and len(mesh.faces):
            yield Mesh(mesh.vertices, mesh.faces[:0])


class Curriculum:
    def __init__(self, run: Run, engine: Engine) -> None:
        recipe, random = run.recipe, np.random.default_rng(run.recipe.seed)
        given = [Mesh(*read_file(file)) for file in run.training_files]
        held_out = [Mesh(*read_file(file)) for file in run.held_out_files]
        given += [
            remodelled(random, mesh, _MOST_REMODELLED_VERTICES)
            for mesh in given
            if len(mesh.faces) and len(mesh.vertices) <= _MOST_REMODELLED_VERTICES
        ]
        held_out += [generated_shape(random) for _ in range(recipe.held_out_shapes)]
        meshes = list(_with_clouds(given + [generated_shape(random) for _ in range(recipe.generated_shapes)]))
        self.exams = [Exam(mesh, recipe.held_out_pairs, engine, random) for mesh in _with_clouds(held_out)]
        self.subjects: list[Subject] = []
        self.node_count, example_count, parts = 0, 0, []
        for index, mesh in enumerate(meshes):
            run.progress("Labelling", index, len(meshes))
            surface = Surface(*mesh, engine=engine)
            nodes = LinkedNodes(
                surface.tables.edge_graph, surface.tables.shape.positions, torch.device("cpu")
            )
            if not len(nodes.neighbors):
                continue
            for metric in _metrics(surface):
                part = labelled_steps(
                    surface.tables_of(metric),
                    engine.weights.architecture,
                    random,
                    recipe.targets,
                    recipe.stretches,
                )
                parts.append(
                    part._replace(
                        nodes=part.nodes + self.node_count, following=part.following + self.node_count
                    )
                )
            rows = slice(example_count, example_count := len(parts) * recipe.targets * recipe.stretches)
            own_nodes = slice(self.node_count, self.node_count + len(nodes.positions))
            features = vertex_features(
                nodes.positions, nodes.links, nodes.lengths, engine.weights.architecture
            )
            self.subjects.append(Subject(features, nodes.links, own_nodes, rows))
            self.node_count = own_nodes.stop
        if not parts:
            raise InvalidInputError(
                "There is nothing to train on. Give a folder of meshes, or generate some."
            )
        self.examples = LabelledSteps(*map(torch.cat, zip(*parts, strict=True)))
