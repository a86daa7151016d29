"""The tables of a point cloud: where the linker puts its points, and the links between them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..engine import Engine
from ..geometry.cloud.judged import Judged
from ..geometry.cloud.linking import link_cloud
from ..geometry.cloud.shifts import Shifts, shifts_of
from ..geometry.graph import Graph, separations, tails_of
from ..geometry.shape import Shape
from ..geometry.unused import cloud_shape, with_lone_nodes
from ..inputs.definition import Definition
from ..kernels.arrays import Arrays, Flags, Floats, Ints
from ..lazy import lazy
from ..network.linker.cpu import judge_cloud
from .caching import Recipe


def cloud_recipe(engine: Engine) -> Recipe:
    return Recipe().then(cloud_shape, link_cloud, judge_cloud, weights=engine.weights.part("linker").hash)


class CloudTables:
    def __init__(
        self,
        definition: Definition,
        nodes: Shape,
        engine: Engine,
        cached: Callable[[str, Recipe, Callable[[], Arrays]], Arrays],
    ) -> None:
        """Of `nodes` only the numbering counts: the points that are linked are the definition's."""
        self._definition, self._engine, self.shape = definition, engine, nodes
        arrays = cached("cloud-graph", cloud_recipe(engine), self._link)
        self.shape = replace(nodes, positions=arrays["positions"])
        self.graph = Graph(*(arrays[name] for name in Graph._fields))

    @property
    def points(self) -> Floats:
        """[nodes, 3], as the user gave them."""
        return self._definition.vertices[self.shape.vertex_of]

    @property
    def _avoided(self) -> Flags:
        """For the nodes before the unused points, which come last."""
        avoid, unused = self._definition.avoid, self._definition.unused
        avoided = self.shape.nodes_among(np.empty(0, np.int32) if avoid is None else avoid)
        return avoided[: len(avoided) - (0 if unused is None else len(unused))]

    @property
    def used_nodes(self) -> Ints:
        return np.flatnonzero(~self._avoided).astype(np.int32)

    def _judge(self, points: Floats, nearest: Ints) -> Judged:
        engine, tensors = self._engine, self._engine.weights.part("linker").tensors
        on_device = engine.gpu.judge_cloud(tensors, points, nearest) if engine.gpu else None
        return on_device or judge_cloud(tensors, engine.workers, points, nearest)

    def _link(self) -> Arrays:
        definition, positions, avoided = self._definition, self.points, self._avoided
        positions[: len(avoided)], graph = link_cloud(
            positions[: len(avoided)], self._judge, definition.neighbors, definition.max_link, avoided
        )
        return {"positions": positions, **with_lone_nodes(graph, len(positions))._asdict()}

    def place_at(self, positions: Floats) -> None:
        """Keep the links, and measure them between these positions."""
        lengths = separations(positions, tails_of(self.graph), self.graph.neighbors.astype(np.int32))
        self.shape, self.graph = (
            replace(self.shape, positions=positions),
            self.graph._replace(lengths=lengths),
        )

    @lazy
    def shifts(self) -> Shifts:
        return shifts_of(self.points, self.shape.positions, self.used_nodes)
