"""The tables of one metric."""

import numpy as np

from ..geometry.anchor_table import build_anchors
from ..geometry.anchors import Anchors
from ..geometry.faces.shortcuts import has_too_many_slivers, shortcut_graph
from ..geometry.graph import Graph
from ..geometry.measures.link_costs import costed_graph
from ..geometry.portals.build import build_portals
from ..geometry.portals.table import Portals
from ..geometry.space import Space
from ..kernels.arrays import Arrays
from ..lazy import lazy
from ..results import Metric
from .caching import Recipe
from .shared import Tables


class MetricTables:
    """A metric: a weighted graph over the shape's nodes, with its anchors."""

    def __init__(self, shared: Tables, metric: Metric) -> None:
        self.shared, self.metric = shared, metric
        self.engine, self.workers = shared.engine, shared.workers
        self.has_costs = shared.definition.cost is not None and metric != "hops"
        self.searches = 0

    @property
    def recipe(self) -> Recipe:
        """What `graph` depends on."""
        if self.metric != "surface":
            return self.shared.edge_recipe
        return self.shared.edge_recipe.then(costed_graph if self.has_costs else shortcut_graph)

    @lazy
    def needs_exact(self) -> bool:
        """Whether the mesh has too many slivers for a shortcut graph, so that the exact solver answers."""
        is_plain = self.metric == "surface" and not self.has_costs
        return is_plain and has_too_many_slivers(self.shared.shape, self.shared.fans)

    @lazy
    def graph(self) -> Graph:
        shared = self.shared
        if self.metric == "edges":
            return shared.edge_graph
        if self.metric == "hops":
            return shared.edge_graph._replace(lengths=np.ones(len(shared.edge_graph.lengths)))

        def build() -> Arrays:
            if (costs := shared.costs) is not None:
                return costed_graph(
                    shared.shape, shared.fans, costs, shared.edge_graph, self.workers
                )._asdict()
            return shortcut_graph(shared.shape, shared.fans, self.workers)._asdict()

        return Graph(**shared.cached("surface-graph", self.recipe, build))

    def bare_space(self) -> Space:
        """Without anchors. The straight line says nothing of a number of hops."""
        space = self.shared.space_on(self.graph)
        return space._replace(stretch=0.0) if self.metric == "hops" else space

    @lazy
    def space(self) -> Space:
        shared, gpu = self.shared, self.engine.gpu

        def build() -> Arrays:
            on_device = gpu.anchor_table if gpu else None
            edges = shared.edge_graph if self.metric == "surface" else self.graph
            table, unit = build_anchors(
                self.graph, edges, shared.components, shared.scratches, self.workers, on_device
            )
            return {"table": table, "unit": np.array([unit])}

        built = shared.cached(f"{self.metric}-anchors", self.recipe.then(build_anchors), build)
        return self.bare_space()._replace(anchors=Anchors(built["table"], float(built["unit"][0])))

    @lazy
    def portals(self) -> Portals:
        shared = self.shared

        def build() -> Arrays:
            edges = shared.edge_graph if self.metric == "surface" else self.graph
            return build_portals(
                self.graph, edges, shared.components, shared.scratches, self.workers
            )._asdict()

        return Portals(**shared.cached(f"{self.metric}-portals", self.recipe.then(build_portals), build))
