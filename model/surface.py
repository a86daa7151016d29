"""The library's one entry."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Unpack

import numpy as np

from .engine import Engine, default_engine
from .errors import InvalidQueryError
from .geometry.ports import NO_PORTS
from .geometry.triangles import areas, count_non_manifold_edges
from .inputs.definition import Definition
from .inputs.options import Keywords, Options, checked_options, non_negative, whole_number
from .kernels.arrays import Array, Arrays, Floats, Ints
from .queries.distances import distance_matrix, named_distances, nearest_sources
from .queries.locations import Located, as_locations, locate, locate_both, location_list
from .queries.neighborhoods import neighborhoods
from .queries.paths import Paths, joined
from .queries.routing import pair_lengths
from .queries.samples import farthest_samples
from .results import (
    DEFAULT_WELD,
    Location,
    Metric,
    NearestSources,
    Neighborhood,
    Neighborhoods,
    Path,
    Summary,
)
from .tables.caching import Cache
from .tables.metric import MetricTables
from .tables.shared import Tables
from .tables.sizes import count_bytes

Locations = Sequence[Location] | Array
Pairs = Sequence[Sequence[Location]] | Array


class Surface:
    """A mesh, or without faces a point cloud. It never changes, and any number of threads may query it.

    `vertices` may also be a trimesh object or a torch-geometric `Data`. Boundary vertices within `weld` times
    the local edge length are one point; `None` turns welding off. `neighbors` and `max_link` shape a cloud's
    graph. For `avoid` and `cost` see `variant`.

    Every query takes the keywords `metric`, `method`, `tolerance` and `beam_width`.
    """

    def __init__(
        self,
        vertices: Any,
        faces: Any = None,
        *,
        weld: float | None = DEFAULT_WELD,
        neighbors: int | None = None,
        max_link: float | None = None,
        avoid: Any = None,
        cost: Any = None,
        engine: Engine | None = None,
        cache: Cache | None = None,
    ) -> None:
        definition = Definition.checked(vertices, faces, weld, neighbors, max_link).varied(avoid, cost)
        self.tables = Tables(definition, engine or default_engine(), cache)
        has_surface = len(definition.faces) and definition.cost is None
        metrics: tuple[Metric, ...] = ("surface", "edges") if has_surface else ("edges",)
        self._metrics = metrics
        self._metric_tables = {metric: MetricTables(self.tables, metric) for metric in metrics}

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Any) -> "Surface":
        """Read a file, whose extension names its format. The options are the constructor's."""
        from .formats import read_file

        return cls(*read_file(path), **options)

    @classmethod
    def from_definition(
        cls, arrays: Mapping[str, Array], engine: Engine | None = None, cache: Cache | None = None
    ) -> "Surface":
        return cls(**Definition.keywords(arrays), engine=engine, cache=cache)

    def variant(self, avoid: Any = None, cost: Any = None) -> "Surface":
        """A shape with the same vertex numbers, less the vertices to `avoid` (numbers or a mask) and their
        faces. A positive `cost` per vertex weighs each edge by the mean of its ends."""
        return self.from_definition(
            self.tables.definition.varied(avoid, cost).to_arrays(), self.tables.engine
        )

    def __repr__(self) -> str:
        return f"<Surface with {len(self.vertices)} vertices and {len(self.faces)} faces>"

    @property
    def id(self) -> str:
        """A hash of the geometry and the options."""
        return self.tables.definition.id

    @property
    def definition(self) -> Arrays:
        """All that `from_definition` needs."""
        return self.tables.definition.to_arrays()

    @property
    def vertices(self) -> Floats:
        return self.tables.definition.vertices

    @property
    def faces(self) -> Ints:
        return self.tables.definition.faces

    @property
    def nbytes(self) -> int:
        """The memory held now; it grows as tables are built."""
        return count_bytes(tuple(self._metric_tables.values()), set())

    @property
    def cache(self) -> Cache | None:
        return self.tables.cache

    @cache.setter
    def cache(self, cache: Cache | None) -> None:
        self.tables.cache = cache

    @cached_property
    def summary(self) -> Summary:
        tables, shape, is_mesh = self.tables, self.tables.shape, len(self.faces) > 0
        triangle_areas = areas(shape.positions, shape.triangles)
        avoid = tables.definition.avoid
        avoided = (
            0 if avoid is None else shape.nodes_among(avoid)[shape.node_of[self.faces]].any(axis=1).sum()
        )
        low, high = map(tuple, tables.bounds.tolist())
        return Summary(
            kind="mesh" if is_mesh else "cloud",
            vertex_count=len(self.vertices),
            face_count=len(self.faces),
            component_count=int(np.count_nonzero(np.bincount(tables.components[tables.used_nodes]))),
            welded_vertices=len(self.vertices) - len(shape.positions),
            unused_vertices=len(self.vertices) - int(np.bincount(shape.node_of)[tables.used_nodes].sum()),
            degenerate_faces=len(self.faces) - int(avoided + np.count_nonzero(triangle_areas)),
            non_manifold_edges=count_non_manifold_edges(shape.triangles),
            bounds=(low, high),
            area=float(triangle_areas.sum()) if is_mesh else None,
            metrics=self._metrics,
        )

    def tables_of(self, metric: Metric | None) -> MetricTables:
        """A metric's internal tables; `None` is the default metric."""
        if metric is not None and metric not in self._metrics:
            reason = "A shape with costs" if len(self.faces) else "A point cloud"
            raise InvalidQueryError(
                f"{reason} has only the `edges` metric."
                if metric == "surface"
                else f"`metric` must be surface or edges, not {metric!r}."
            )
        return self._metric_tables[metric or self._metrics[0]]

    def prepare(self, metric: Metric | None = None) -> None:
        """Build now every table that queries under a metric need."""
        _ = self.tables_of(metric).space, self.tables.embedding

    def _begin(self, keywords: Keywords) -> tuple[MetricTables, Options]:
        return self.tables_of(keywords.get("metric")), checked_options(**keywords)

    def _pairs(self, pairs: Any, keywords: Keywords) -> tuple[MetricTables, Located, Options]:
        tables, options = self._begin(keywords)
        locations = as_locations(pairs, "pairs")
        if locations.shape != (0,) and locations.shape[1:] != (2,):
            raise InvalidQueryError(
                "A pair is one source and one target, each a vertex number or a graphwalks.Point(x, y, z)."
            )
        return tables, locate(tables, locations.reshape(-1, 2), "source or target"), options

    def _ends(self, tables: MetricTables, sources: Any, targets: Any) -> tuple[Located, Located]:
        sources = location_list(sources, "sources")
        if not len(sources):
            raise InvalidQueryError("Give at least one source.")
        if targets is not None:
            return locate_both(tables, sources, location_list(targets, "targets"))
        located = locate(tables, sources, "sources")
        return located, self._every_vertex._replace(ports=located.ports)

    @cached_property
    def _every_vertex(self) -> Located:
        nodes = self.tables.shape.node_of
        return Located(
            nodes, np.arange(len(nodes), dtype=np.int32), np.broadcast_to(0.0, len(nodes)), NO_PORTS
        )

    def path(
        self, source: Location, target: Location, via: Locations = (), **keywords: Unpack[Keywords]
    ) -> Path:
        """The shortest path that visits the waypoints `via` in order."""
        if not len(via):
            return Paths(*self._pairs([(source, target)], keywords))[0]
        stops = [source, *location_list(via, "via").tolist(), target]
        return joined(list(self.paths(list(pairwise(stops)), **keywords)))

    def paths(self, pairs: Pairs, **keywords: Unpack[Keywords]) -> Sequence[Path]:
        return Paths(*self._pairs(pairs, keywords))

    def pair_distances(self, pairs: Pairs, **keywords: Unpack[Keywords]) -> Floats:
        """The lengths of `paths`, or on a shape with costs their costs."""
        return pair_lengths(*self._pairs(pairs, keywords))

    def distances(
        self, source: Location | Locations, targets: Locations | None = None, **keywords: Unpack[Keywords]
    ) -> Floats:
        """From a source, or the nearest of several, to each target (default: every vertex)."""
        tables, options = self._begin(keywords)
        starts, ends = self._ends(tables, source, targets)
        if targets is not None and len(starts.ends) == 1:
            return named_distances(tables, starts, ends, options)
        return nearest_sources(tables, starts, ends, options, with_origins=False).distances

    def nearest_sources(
        self, sources: Locations, targets: Locations | None = None, **keywords: Unpack[Keywords]
    ) -> NearestSources:
        """Distances to a region, and the geodesic Voronoi cells of its members."""
        tables, options = self._begin(keywords)
        return nearest_sources(tables, *self._ends(tables, sources, targets), options)

    def distance_matrix(
        self, sources: Locations, targets: Locations | None = None, **keywords: Unpack[Keywords]
    ) -> Floats:
        """A row per source. With no targets, the symmetric matrix of the sources."""
        tables, options = self._begin(keywords)
        rows = location_list(sources, "sources")
        columns = rows if targets is None else location_list(targets, "targets")
        return distance_matrix(tables, *locate_both(tables, rows, columns), options)

    def neighborhood(
        self,
        source: Location,
        radius: float | None = None,
        k: int | None = None,
        **keywords: Unpack[Keywords],
    ) -> Neighborhood:
        """The vertices within `radius`, or the `k` nearest."""
        found = self.neighborhoods([source], radius, k, **keywords)
        return Neighborhood(found.vertices, found.distances)

    def neighborhoods(
        self,
        sources: Locations | None = None,
        radius: float | None = None,
        k: int | None = None,
        **keywords: Unpack[Keywords],
    ) -> Neighborhoods:
        """A neighbourhood for each source (default: every vertex), as a sparse matrix."""
        tables, options = self._begin(keywords)
        if (radius is None) == (k is None):
            raise InvalidQueryError("Give either `radius` or `k`.")
        reach = np.inf if radius is None else non_negative(radius, "radius")
        count = len(self.vertices) if k is None else min(whole_number(k, "k"), len(self.vertices))
        if sources is None:
            return neighborhoods(tables, self._every_vertex, reach, count, options)
        return neighborhoods(
            tables, locate(tables, location_list(sources, "sources"), "sources"), reach, count, options
        )

    def samples(self, count: int, metric: Metric | None = None) -> Ints:
        """Vertices that each lie as far as can be from the ones before."""
        return farthest_samples(self.tables_of(metric), whole_number(count, "count"))

    def snap_distances(self, locations: Locations, metric: Metric | None = None) -> Floats:
        """How far each location moves to reach the shape."""
        return locate(self.tables_of(metric), location_list(locations, "locations"), "locations").snaps
