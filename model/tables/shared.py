"""The tables that a shape's metrics share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..engine import Engine
from ..geometry.anchors import NO_ANCHORS
from ..geometry.edges import mesh_edges, node_costs, weighted
from ..geometry.exact.solver import Solver
from ..geometry.faces.fans import Fans, fans_of
from ..geometry.faces.locate import Locator
from ..geometry.graph import Graph, label_components, straight_graph, tails_of
from ..geometry.heights import Heights
from ..geometry.scratch import ScratchPool
from ..geometry.shape import Shape, build_shape
from ..geometry.space import Space
from ..geometry.unused import cloud_shape, with_lone_nodes
from ..inputs.definition import Definition
from ..kernels.arrays import Arrays, Floats, Ints, Singles, aligned
from ..lazy import lazy
from ..walk.cpu.embedding import embed
from .caching import Cache, Recipe


class Tables:
    def __init__(self, definition: Definition, engine: Engine, cache: Cache | None) -> None:
        self.definition, self.cache = definition, cache
        self.engine, self.workers = engine, engine.workers

    def on_shape(self, shape: Shape) -> None:
        """Take these nodes and triangles in place of those that welding would give, before any is built."""
        self.shape = shape

    def cached(self, kind: str, recipe: Recipe, build: Callable[[], Arrays]) -> Arrays:
        arrays = self.cache(recipe.name(kind), build) if self.cache else build()
        return {key: aligned(array) for key, array in arrays.items()}

    @property
    def edge_recipe(self) -> Recipe:
        """What `edge_graph` depends on."""
        recipe = Recipe().then(mesh_edges)
        if len(self.definition.faces):
            return recipe
        from ..geometry.cloud.graph import neighbor_graph

        return recipe.then(cloud_shape, neighbor_graph)

    @lazy
    def shape(self) -> Shape:
        definition = self.definition
        if definition.unused is None:
            shape = build_shape(definition.vertices, definition.faces, definition.weld)
        else:
            shape = cloud_shape(definition.vertices, definition.unused, definition.weld)
        return shape if definition.avoid is None else shape.without(shape.nodes_among(definition.avoid))

    @lazy
    def scratches(self) -> ScratchPool:
        return ScratchPool(len(self.shape.positions))

    @lazy
    def costs(self) -> Floats | None:
        return None if self.definition.cost is None else node_costs(self.shape, self.definition.cost)

    @property
    def cloud_size(self) -> int:
        """The nodes before a cloud's unused points, which come last."""
        unused = self.definition.unused
        return len(self.shape.positions) - (0 if unused is None else len(unused))

    def _cloud_graph(self) -> Arrays:
        from ..geometry.cloud.graph import neighbor_graph  # meshes need not wait for SciPy

        definition, positions = self.definition, self.shape.positions
        graph = neighbor_graph(positions[: self.cloud_size], definition.neighbors, definition.max_link)
        graph = with_lone_nodes(graph, len(positions))
        if definition.avoid is not None:
            removed, tails, heads = self.shape.nodes_among(definition.avoid), tails_of(graph), graph.neighbors
            kept = ~(removed[tails] | removed[heads]) & (tails < heads)
            graph = straight_graph(positions, tails[kept], heads[kept].astype(np.int32))
        return graph._asdict()

    @lazy
    def edge_graph(self) -> Graph:
        if len(self.definition.faces):
            graph = mesh_edges(self.shape)
        else:
            graph = Graph(**self.cached("cloud-graph", self.edge_recipe, self._cloud_graph))
        return graph if self.costs is None else weighted(graph, self.costs)

    @lazy
    def components(self) -> Ints:
        return label_components(self.edge_graph)

    @lazy
    def used_nodes(self) -> Ints:
        """The nodes of some face, or a cloud's points that are not avoided."""
        if len(self.definition.faces):
            return np.flatnonzero(np.diff(self.edge_graph.offsets)).astype(np.int32)
        avoid = self.definition.avoid
        avoided = self.shape.nodes_among(np.empty(0, np.int32) if avoid is None else avoid)
        return np.flatnonzero(~avoided[: self.cloud_size]).astype(np.int32)

    @lazy
    def bounds(self) -> Floats:
        columns = self.definition.vertices.T
        return np.array([[column.min() for column in columns], [column.max() for column in columns]])

    @lazy
    def node_tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.shape.positions[self.used_nodes], balanced_tree=False)

    @lazy
    def locator(self) -> Locator:
        return Locator(self.shape.positions, self.shape.triangles)

    @lazy
    def heights(self) -> Heights:
        return Heights(self.shape)

    @lazy
    def fans(self) -> Fans:
        return fans_of(self.shape.triangles, len(self.shape.positions))

    @lazy
    def exact(self) -> Solver:
        return Solver(self.shape, self.fans)

    def space_on(self, graph: Graph) -> Space:
        """Without anchors."""
        stretch = 1.0 if self.costs is None else float(self.costs.min())
        return Space(graph, NO_ANCHORS, self.components, self.shape.positions, stretch)

    @lazy
    def embedding(self) -> Singles:
        def build() -> Arrays:
            return {"embedding": self.engine.embed(self.edge_graph, self.shape.positions)}

        recipe = self.edge_recipe.then(embed, weights=self.engine.weights_hash)
        return self.cached("embedding", recipe, build)["embedding"]
