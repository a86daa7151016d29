"""A shape's derived tables, each built once, when first needed."""

from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, TypeVar

import numpy as np

from graphwalks.arrays import Arrays, Floats, Indices, Ints, Singles, aligned, aligned_empty
from graphwalks.compiled import source_hash
from graphwalks.definition import Definition
from graphwalks.engine import Engine
from graphwalks.geometry.anchors import ANCHORS, FAR, NO_ANCHORS, Anchors, pick_anchors, unit_for
from graphwalks.geometry.faces.fans import Fans, fans_of
from graphwalks.geometry.faces.locate import Locator
from graphwalks.geometry.faces.shortcuts import shortcut_links
from graphwalks.geometry.graph import Graph, build_graph, label_components, straight_graph, tails_of
from graphwalks.geometry.lanes import LANES, relax_lanes
from graphwalks.geometry.ports import NO_PORTS
from graphwalks.geometry.scratch import ScratchPool
from graphwalks.geometry.shape import Shape, build_shape
from graphwalks.geometry.space import Space
from graphwalks.geometry.sweep import outward_order
from graphwalks.geometry.triangles import group_by, one_side_per_edge, side_ends
from graphwalks.results import Metric

Cache = Callable[[str, Callable[[], Arrays]], Arrays]
"""Given a table's name and a way to build it, returns the table."""

Table = TypeVar("Table")

_ANCHOR_ORDERS = 4
"""Outward orders worth their own sweeps: four need about half the passes of one, eight little fewer."""


class lazy(Generic[Table]):
    """A cached property that threads build once, with a lock for each object and name."""

    def __init__(self, build: Callable[[Any], Table]) -> None:
        self._build, self._name, self.__doc__ = build, build.__name__, build.__doc__

    def __get__(self, owner: object, _: type) -> Table:
        built = vars(owner)
        with built.setdefault(f"_{self._name}_lock", Lock()):
            if self._name not in built:
                built[self._name] = self._build(owner)
        return built[self._name]


def count_bytes(value: object, seen: set[int]) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray | ScratchPool):
        return value.nbytes
    if isinstance(value, Tables | MetricTables | Definition | Shape | Locator):
        return sum(count_bytes(part, seen) for part in list(vars(value).values()))
    return sum(count_bytes(part, seen) for part in value) if isinstance(value, tuple) else 0


class Tables:
    """What both metrics share."""

    def __init__(self, definition: Definition, engine: Engine, cache: Cache | None) -> None:
        self.definition, self.engine, self.cache = definition, engine, cache

    def cached(self, name: str, build: Callable[[], Arrays]) -> Arrays:
        """The name holds a hash of the code that builds tables, so no release reads another's."""
        arrays = self.cache(f"{name}-{source_hash(__name__)}", build) if self.cache else build()
        return {key: aligned(array) for key, array in arrays.items()}

    @lazy
    def shape(self) -> Shape:
        definition = self.definition
        shape = build_shape(definition.vertices, definition.faces, definition.weld)
        return shape if definition.avoid is None else shape.without(shape.nodes_among(definition.avoid))

    @lazy
    def scratches(self) -> ScratchPool:
        return ScratchPool(len(self.shape.positions))

    @lazy
    def costs(self) -> Floats | None:
        """Per node, the mean over its welded vertices."""
        if self.definition.cost is None:
            return None
        return np.bincount(self.shape.node_of, self.definition.cost) / np.bincount(self.shape.node_of)

    def _cloud_graph(self) -> Arrays:
        from graphwalks.geometry.cloud.graph import neighbor_graph  # meshes need not wait for SciPy

        definition, positions = self.definition, self.shape.positions
        graph = neighbor_graph(positions, definition.neighbors, definition.max_link)
        if definition.avoid is not None:
            removed, tails, heads = self.shape.nodes_among(definition.avoid), tails_of(graph), graph.neighbors
            kept = ~(removed[tails] | removed[heads]) & (tails < heads)
            graph = straight_graph(positions, tails[kept], heads[kept].astype(np.int32))
        return graph._asdict()

    @lazy
    def edge_graph(self) -> Graph:
        if len(self.definition.faces):
            triangles = self.shape.triangles
            sides = one_side_per_edge(triangles)
            graph = straight_graph(
                self.shape.positions, triangles.corners[sides], side_ends(triangles)[sides]
            )
        else:
            graph = Graph(**self.cached("cloud-graph", self._cloud_graph))
        if self.costs is None:
            return graph
        costs = (self.costs[tails_of(graph)] + self.costs[graph.neighbors]) / 2
        return graph._replace(lengths=graph.lengths * costs)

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
        return np.flatnonzero(~avoided).astype(np.int32)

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
    def fans(self) -> Fans:
        return fans_of(self.shape.triangles, len(self.shape.positions))

    def shortcut_graph(self, nodes: Ints | None = None) -> Graph:
        """The surface metric's graph, or a part of it that has every link between two of `nodes`."""
        shape, fans, workers = self.shape, self.fans, self.engine.workers
        chosen = np.arange(len(shape.positions), dtype=np.int32) if nodes is None else nodes
        links = workers.map(
            lambda chunk: shortcut_links(shape.positions, shape.triangles, fans, chosen[chunk]),
            workers.split(len(chosen), 2048, 16384),
        )
        return build_graph(len(shape.positions), *map(np.concatenate, zip(*links, strict=True)))

    def space_on(self, graph: Graph) -> Space:
        """Without anchors."""
        stretch = 1.0 if self.costs is None else float(self.costs.min())
        return Space(graph, NO_ANCHORS, self.components, self.shape.positions, stretch)

    @lazy
    def embedding(self) -> Singles:
        def build() -> Arrays:
            return {"embedding": self.engine.embed(self.edge_graph, self.shape.positions)}

        return self.cached(f"embedding-{self.engine.weights_hash}", build)["embedding"]


class MetricTables:
    """A metric: a weighted graph over the shape's nodes, with its anchors."""

    def __init__(self, shared: Tables, metric: Metric) -> None:
        self.shared, self.metric = shared, metric
        self.searches = 0

    @lazy
    def graph(self) -> Graph:
        if self.metric == "edges":
            return self.shared.edge_graph
        return Graph(**self.shared.cached("surface-graph", lambda: self.shared.shortcut_graph()._asdict()))

    def _build_anchors(self) -> Arrays:
        shared, graph, workers = self.shared, self.graph, self.shared.engine.workers
        edges, sizes = shared.edge_graph, np.bincount(shared.components).astype(np.int32)
        picks = pick_anchors(edges, group_by(shared.components, len(sizes)), sizes)

        def order_from(column: int) -> tuple[Indices, float]:
            with shared.scratches.borrow() as scratch:
                return outward_order(edges, NO_PORTS, picks[:, column].copy(), scratch)

        orders, reaches = zip(*workers.map(order_from, range(_ANCHOR_ORDERS)), strict=True)
        stacked, unit = np.stack(orders), unit_for(min(reaches))
        if shared.engine.gpu and (swept := shared.engine.gpu.anchor_table(graph, picks, unit)) is not None:
            return {"table": swept, "unit": np.array([unit])}
        table = aligned_empty((len(shared.components), ANCHORS), np.int32)

        def fill(first: int) -> None:
            block = aligned_empty((len(table), LANES), np.int32)
            relax_lanes(
                graph,
                NO_PORTS,
                picks[:, first : first + LANES].flatten(),
                stacked,
                1 / unit,
                float(FAR),
                block,
            )
            table[:, first : first + LANES] = block

        list(workers.map(fill, range(0, ANCHORS, LANES)))
        return {"table": table, "unit": np.array([unit])}

    @lazy
    def space(self) -> Space:
        anchors = self.shared.cached(f"{self.metric}-anchors", self._build_anchors)
        return self.shared.space_on(self.graph)._replace(
            anchors=Anchors(anchors["table"], float(anchors["unit"][0]))
        )

    def is_built(self, table: str) -> bool:
        return table in vars(self)
