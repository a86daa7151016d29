"""The tables that a shape's metrics share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..engine import Engine
from ..geometry.anchors import NO_ANCHORS
from ..geometry.edges import mesh_edges, node_costs, weighted
from ..geometry.exact.solver import Solver
from ..geometry.faces.fans import Fans, fans_of
from ..geometry.faces.locate import Locator
from ..geometry.graph import Graph, label_components
from ..geometry.heights import Heights
from ..geometry.scratch import ScratchPool
from ..geometry.shape import Shape, build_shape
from ..geometry.space import Space
from ..geometry.unused import cloud_shape
from ..inputs.definition import Definition
from ..kernels.arrays import Arrays, Floats, Ints, Singles, aligned
from ..lazy import lazy
from ..walk.cpu.embedding import embed
from .caching import Cache, Recipe

if TYPE_CHECKING:
    from .cloud import CloudTables


class Tables:
    def __init__(self, definition: Definition, engine: Engine, cache: Cache | None) -> None:
        self.definition, self.cache = definition, cache
        self.engine, self.workers = engine, engine.workers

    def on_shape(self, shape: Shape) -> None:
        """Take these nodes and triangles in place of those that welding would give, before any is built."""
        self.shape = self._nodes = shape
        if not len(self.definition.faces):
            self.cloud.place_at(shape.positions)

    def cached(self, kind: str, recipe: Recipe, build: Callable[[], Arrays]) -> Arrays:
        arrays = self.cache(recipe.name(kind), build) if self.cache else build()
        return {key: aligned(array) for key, array in arrays.items()}

    @property
    def edge_recipe(self) -> Recipe:
        """What `edge_graph` depends on."""
        if len(self.definition.faces):
            return Recipe().then(mesh_edges)
        from .cloud import cloud_recipe

        return cloud_recipe(self.engine).then(mesh_edges)

    @lazy
    def shape(self) -> Shape:
        """A cloud's nodes lie where the linker has moved them."""
        return self._nodes if len(self.definition.faces) else self.cloud.shape

    @lazy
    def cloud(self) -> "CloudTables":
        from .cloud import CloudTables  # meshes need not wait for SciPy

        return CloudTables(self.definition, self._nodes, self.engine, self.cached)

    @lazy
    def _nodes(self) -> Shape:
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

    @lazy
    def edge_graph(self) -> Graph:
        graph = mesh_edges(self.shape) if len(self.definition.faces) else self.cloud.graph
        return graph if self.costs is None else weighted(graph, self.costs)

    @lazy
    def components(self) -> Ints:
        return label_components(self.edge_graph)

    @lazy
    def used_nodes(self) -> Ints:
        """The nodes of some face, or a cloud's points that are not avoided."""
        if len(self.definition.faces):
            return np.flatnonzero(np.diff(self.edge_graph.offsets)).astype(np.int32)
        return self.cloud.used_nodes

    @lazy
    def bounds(self) -> Floats:
        columns = self.definition.vertices.T
        return np.array([[column.min() for column in columns], [column.max() for column in columns]])

    @lazy
    def node_tree(self) -> Any:
        from scipy.spatial import KDTree

        points = self.shape.positions if len(self.definition.faces) else self.cloud.points
        return KDTree(points[self.used_nodes], balanced_tree=False)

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
