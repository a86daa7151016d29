"""What a `Surface` is made of, and the first steps of every query."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from .engine import Engine, default_engine
from .errors import InvalidQueryError
from .geometry.ports import NO_PORTS
from .inputs.definition import Definition
from .inputs.options import Keywords, Options, checked_options
from .kernels.arrays import Array, Arrays, Floats, Ints
from .lazy import lazy
from .queries.exact import check_exact
from .queries.locations import Located, as_locations, locate, locate_both, location_list
from .queries.routing import compile_ahead
from .queries.summary import summarize
from .results import DEFAULT_WELD, Location, Method, Metric, Summary
from .tables.caching import Cache
from .tables.metric import MetricTables
from .tables.shared import Tables
from .tables.sizes import count_bytes

Locations = Sequence[Location] | Array | str | os.PathLike[str]
Pairs = Sequence[Sequence[Location]] | Array


class SurfaceBase:
    """A shape and its tables. `Surface` adds the queries."""

    def __init__(
        self,
        vertices: Any,
        faces: Any = None,
        *,
        weld: float | None = DEFAULT_WELD,
        neighbors: int | None = None,
        max_link: float | None = None,
        terrain: bool = False,
        unused: Any = None,
        avoid: Any = None,
        cost: Any = None,
        engine: Engine | None = None,
        cache: Cache | None = None,
    ) -> None:
        """Check a shape and keep a copy of it. Its tables are built when a query first needs them.

        Args:
            vertices: Rows of x, y, z, or an object of trimesh, Open3D, PyVista, meshio or torch-geometric.
            faces: Rows of three or four vertex numbers. Without them the shape is a point cloud.
            weld: Boundary vertices within this share of the local edge length are one point. `None` is off.
            neighbors: How many neighbours each point of a cloud is linked to.
            max_link: The longest link in a cloud, or the longest side of a terrain's triangles.
            terrain: Triangulate the points as seen from above. A `Point` may then leave out its height.
            unused: Points that keep their numbers but are no part of the cloud.
            avoid: Vertices to leave out; see `variant`.
            cost: A cost for each vertex; see `variant`.
            engine: The threads, device and weights to use, if not the default ones.
            cache: Where to keep the tables, as the service does in its store.

        Example:
            >>> Surface([[0, 0, 0], [3, 0, 0], [3, 4, 0], [0, 4, 0]], [[0, 1, 2, 3]])
            <Surface with 4 vertices and 2 faces>
        """
        definition = Definition.checked(vertices, faces, weld, neighbors, max_link, unused, terrain)
        definition = definition.varied(avoid, cost)
        self.metadata: Mapping[str, str] = {}
        """What the shape's file told of it, such as its hemisphere or its coordinate system."""
        self.tables = Tables(definition, engine or default_engine(), cache)
        self._metric_tables = {metric: MetricTables(self.tables, metric) for metric in definition.metrics}
        self._default_tables = self._metric_tables[definition.metrics[0]]

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, classes: Any = None, **options: Any) -> Self:
        """Read a mesh or a point cloud from a file.

        Args:
            path: The file. Its extension names its format.
            classes: The LAS classes to keep, such as `[2]` for the ground. Other points are unreachable.
            options: The keywords of `Surface`.

        Returns:
            The shape, with its vertices numbered from 0 in the order of the file.

        Example:
            >>> hand = Surface.load("hand.ply", weld=None)
        """
        from .formats import read_shape_file

        shape = read_shape_file(path, classes=classes)
        surface = cls(**shape.keywords(**options))
        surface.metadata = shape.metadata
        return surface

    def save(self, file: str | os.PathLike[str], /, **values: Any) -> None:
        """Write the shape, values for its vertices, or both.

        Args:
            file: Its extension names the format, such as `.ply`, `.vtp`, `.shape.gii` or `.csv`.
            values: For each name, a number or a row of numbers for each vertex.

        Example:
            >>> surface.save("field.vtp", distance=surface.distances(0))
        """
        from .formats import save_shape

        save_shape(file, self.vertices, self.faces, values, self.metadata)

    @classmethod
    def from_definition(
        cls, arrays: Mapping[str, Array], engine: Engine | None = None, cache: Cache | None = None
    ) -> Self:
        """Make a shape again.

        Args:
            arrays: A shape's `definition`.
            engine: As for `Surface`.
            cache: As for `Surface`.

        Returns:
            A shape with the same `id`.

        Example:
            >>> Surface.from_definition(surface.definition).id == surface.id
            True
        """
        return cls(**Definition.keywords(arrays), engine=engine, cache=cache)

    def variant(self, avoid: Any = None, cost: Any = None) -> Self:
        """The same shape with some vertices closed, or with a cost for passing each.

        Args:
            avoid: Vertex numbers, a boolean mask or a file of either. These vertices go, with their faces.
            cost: A positive number for each vertex, or a file of them. Distances and radii are then costs.

        Returns:
            A shape with the same vertex numbers and tables of its own.

        Example:
            >>> surface.variant(avoid=[500]).path(0, 500).arrived
            False
        """
        varied = self.tables.definition.varied(avoid, cost)
        surface = self.from_definition(varied.to_arrays(), self.tables.engine)
        surface.metadata = self.metadata
        return surface

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the same definition, and builds its own tables."""
        return (
            type(self).from_definition,
            (self.definition, self.tables.engine),
            {"metadata": dict(self.metadata)},
        )

    def __repr__(self) -> str:
        return f"<Surface with {len(self.vertices)} vertices and {len(self.faces)} faces>"

    @property
    def id(self) -> str:
        """A hash of the geometry and the options."""
        return self.tables.definition.id

    @property
    def definition(self) -> Arrays:
        """All that `from_definition` needs, as named arrays."""
        return self.tables.definition.to_arrays()

    @property
    def vertices(self) -> Floats:
        """The coordinates, a row for each vertex. They cannot be changed."""
        return self.tables.definition.vertices

    @property
    def faces(self) -> Ints:
        """Three vertex numbers for each triangle; no rows for a cloud."""
        return self.tables.definition.faces

    @property
    def nbytes(self) -> int:
        """The memory held now; it grows as tables are built."""
        return count_bytes(tuple(self._metric_tables.values()), set())

    @property
    def cache(self) -> Cache | None:
        """Where tables are kept beyond this object's life, if anywhere."""
        return self.tables.cache

    @cache.setter
    def cache(self, cache: Cache | None) -> None:
        self.tables.cache = cache

    @lazy
    def summary(self) -> Summary:
        """What was found in the shape: its pieces, seams and defects, its bounds and its area."""
        return summarize(self.tables)

    def tables_of(self, metric: Metric | None) -> MetricTables:
        """A metric's internal tables; `None` is the default metric."""
        if metric is None:
            return self._default_tables
        if metric not in self.tables.definition.metrics:
            raise InvalidQueryError(
                "A point cloud has no faces, so it has only the `edges` metric, and `hops`."
                if metric == "surface"
                else f"`metric` must be surface, edges or hops, not {metric!r}."
            )
        return self._metric_tables[metric]

    def prepare(self, metric: Metric | None = None, method: Method = "auto") -> None:
        """Build the tables now, so that no later query waits for them.

        Args:
            metric: The metric to prepare, if not the default one.
            method: The method to prepare for. `estimate` has tables of its own.

        Example:
            >>> surface.prepare("edges")
        """
        tables, options = self._begin({"metric": metric, "method": method}, routes=True)
        if options.method == "exact":
            _ = self.tables.exact
            return
        _ = tables.space
        if options.method != "search":
            _ = tables.portals if options.method == "estimate" else self.tables.embedding

    def _begin(self, keywords: Keywords, routes: bool = False) -> tuple[MetricTables, Options]:
        """The tables and the method that answer a query. `routes` tells that it will follow some."""
        tables, options = self.tables_of(keywords.get("metric")), checked_options(keywords)
        if routes and tables.workers.count > 1:
            compile_ahead(tables.metric, options.method)
        if options.method == "exact":
            check_exact(tables)
        elif tables.metric == "hops" and options.method == "auto":
            return tables, options._replace(method="search")  # a count that is within a tolerance is wrong
        elif tables.needs_exact and options.method != "walk":
            return tables, options._replace(method="exact")
        return tables, options

    def _list(self, locations: Any, name: str) -> Array:
        """A flat array of locations, from one location, a list of them, a mask or a file."""
        return location_list(locations, name, len(self.vertices))

    def _pairs(
        self, pairs: Any, keywords: Keywords, name: str = "pairs"
    ) -> tuple[MetricTables, Located, Options]:
        tables, options = self._begin(keywords, routes=True)
        locations = as_locations(pairs, name)
        if locations.shape != (0,) and locations.shape[1:] != (2,):
            raise InvalidQueryError(
                "A pair is one source and one target, each a vertex number or a graphwalks.Point(x, y, z)."
            )
        return tables, locate(tables, locations.reshape(-1, 2), name), options

    def _ends(self, tables: MetricTables, sources: Any, targets: Any) -> tuple[Located, Located]:
        sources = self._list(sources, "sources")
        if not len(sources):
            raise InvalidQueryError("Give at least one source.")
        if targets is not None:
            return locate_both(tables, sources, self._list(targets, "targets"))
        located = locate(tables, sources, "sources")
        return located, self._every_vertex._replace(ports=located.ports)

    @lazy
    def _every_vertex(self) -> Located:
        nodes = self.tables.shape.node_of
        return Located(
            nodes, np.arange(len(nodes), dtype=np.int32), np.broadcast_to(0.0, len(nodes)), NO_PORTS
        )
