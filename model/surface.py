"""The library's one entry."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, Unpack, overload

import numpy as np
from numpy.typing import DTypeLike

from .errors import InvalidQueryError
from .inputs.options import Keywords, non_negative, whole_number
from .inputs.tensors import as_asked, with_device
from .kernels.arrays import Array, Floats, Ints
from .measure_results import Lines, PolarNeighborhood, PolarNeighborhoods
from .queries.distances import distance_matrix, named_distances, nearest_sources
from .queries.line_sources import holds_lines, without_lines
from .queries.locations import locate, locate_both
from .queries.matrix_output import checked_output
from .queries.neighborhoods import neighborhoods
from .queries.paths import Paths, joined, path_between
from .queries.polar import with_angles
from .queries.routing import pair_lengths
from .queries.samples import farthest_samples
from .results import (
    Location,
    Metric,
    NearestSources,
    Neighborhood,
    Neighborhoods,
    Path,
)
from .surface_base import Locations, Pairs
from .surface_measures import Measures


class Surface(Measures):
    """A mesh, or without faces a point cloud. It never changes, and any number of threads may query it.

    A *location* is a vertex number or a `Point`. Where a query takes several, it also takes a boolean mask,
    or the name of a file of vertices.
    Lengths are in the units of the coordinates, and what cannot be reached is `inf` away.

    Every query takes these keywords:

    - `metric`: `"surface"` across faces, the default for meshes, `"edges"` along them, or `"hops"`.
    - `method`: `"auto"`, `"search"`, `"walk"` or `"exact"`. For many distances, `"estimate"` is about a
      hundred times as quick, and answers torch tensors with tensors.
    - `tolerance`: by what share a path of `auto` may exceed the shortest route; 0.01 by default.
    - `beam_width`: the most walks that the model follows at once; 3 by default.

    Example:
        >>> surface = Surface.load("hand.ply")
        >>> length = surface.path(0, 500).length
    """

    def path(
        self,
        source: Location,
        target: Location,
        via: Sequence[Location] | Array = (),
        **keywords: Unpack[Keywords],
    ) -> Path:
        """The shortest path between two locations.

        Args:
            source: Where it starts.
            target: Where it ends.
            via: Waypoints to visit on the way, in order.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            The path, with its `length` and its `points`. If there is none, `arrived` is false.

        Example:
            >>> surface.path(0, 500, via=[Point(0, 2, 1)]).arrived
            True
        """
        if not len(via):
            tables, options = self._begin(keywords, routes=True)
            path = path_between(tables, source, target, options)
            return path or Paths(*self._pairs([(source, target)], keywords, "source or target"))[0]
        stops = [source, *self._list(via, "via").tolist(), target]
        return joined(list(self.paths(list(pairwise(stops)), **keywords)))

    def paths(self, pairs: Pairs, **keywords: Unpack[Keywords]) -> Sequence[Path]:
        """The shortest path for each of many pairs, found on all threads.

        Args:
            pairs: Rows of a source and a target.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            A `Path` for each pair, in order.

        Example:
            >>> len(surface.paths([(0, 500), (7, 900)]))
            2
        """
        return Paths(*self._pairs(pairs, keywords))

    def pair_distances(self, pairs: Pairs, **keywords: Unpack[Keywords]) -> Floats:
        """The distance of each of many pairs.

        Args:
            pairs: Rows of a source and a target.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            The lengths of `paths`, or on a shape with costs their costs.

        Example:
            >>> surface.pair_distances([(0, 500), (7, 900)]).shape
            (2,)
        """
        tables, located, options = self._pairs(pairs, keywords)
        options = with_device(options, pairs)
        return as_asked(pair_lengths(tables, located, options), options)

    def distances(
        self,
        source: Location | Locations | Lines,
        targets: Locations | None = None,
        **keywords: Unpack[Keywords],
    ) -> Floats:
        """The distance from a source, or from the nearest of several, to each target.

        Args:
            source: A location, a path, a loop or an isoline, or several.
            targets: The locations to measure to; by default every vertex.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            One distance for each target.

        Example:
            >>> surface.distances(0).shape == (len(surface.vertices),)
            True
        """
        tables, options = self._begin(keywords)
        if holds_lines(source):
            source, _ = without_lines(tables, source)
        starts, ends = self._ends(tables, source, targets)
        options = with_device(options, source, targets)
        if targets is not None and len(starts.ends) == 1:
            return as_asked(named_distances(tables, starts, ends, options), options)
        return as_asked(nearest_sources(tables, starts, ends, options, with_origins=False).distances, options)

    def nearest_sources(
        self, sources: Locations | Lines, targets: Locations | None = None, **keywords: Unpack[Keywords]
    ) -> NearestSources:
        """Each target's nearest source, which divides the shape into geodesic Voronoi cells.

        Args:
            sources: The locations, paths, loops or isolines to measure from.
            targets: The locations to measure to; by default every vertex.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            The `distances`, and in `nearest_source` a position in `sources`, or -1 where none is in reach.

        Example:
            >>> surface.nearest_sources([0, 500], [500]).nearest_source.tolist()
            [1]
        """
        tables, options = self._begin(keywords)
        if not holds_lines(sources):
            return nearest_sources(tables, *self._ends(tables, sources, targets), options)
        places, owners = without_lines(tables, sources)
        distances, nearest = nearest_sources(tables, *self._ends(tables, places, targets), options)
        return NearestSources(distances, owners[nearest])

    def distance_matrix(
        self,
        sources: Locations,
        targets: Locations | None = None,
        *,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        **keywords: Unpack[Keywords],
    ) -> Array:
        """The distance from each source to each target.

        Args:
            sources: The locations of the rows.
            targets: The locations of the columns. By default the sources, and the matrix is symmetric.
            dtype: `float64`, the default, or `float32`, which takes half the room.
            out: An array to fill and return. A memory map is written in bounded memory.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            A row for each source.

        Example:
            >>> surface.distance_matrix([0, 7, 500]).shape
            (3, 3)
        """
        tables, options = self._begin(keywords)
        rows = self._list(sources, "sources")
        columns = rows if targets is None else self._list(targets, "targets")
        options = with_device(options, sources, targets)
        matrix = checked_output((len(rows), len(columns)), dtype, out)
        distance_matrix(tables, *locate_both(tables, rows, columns), options, matrix)
        return as_asked(matrix, options) if out is None else matrix

    @overload
    def neighborhood(
        self,
        source: Location,
        radius: float | None = None,
        k: int | None = None,
        *,
        polar: Literal[False] = False,
        **keywords: Unpack[Keywords],
    ) -> Neighborhood: ...
    @overload
    def neighborhood(
        self,
        source: Location,
        radius: float | None = None,
        k: int | None = None,
        *,
        polar: Literal[True],
        **keywords: Unpack[Keywords],
    ) -> PolarNeighborhood: ...
    def neighborhood(
        self,
        source: Location,
        radius: float | None = None,
        k: int | None = None,
        *,
        polar: bool = False,
        **keywords: Unpack[Keywords],
    ) -> Neighborhood | PolarNeighborhood:
        """The vertices around a location. Give either `radius` or `k`.

        Args:
            source: The centre.
            radius: Take the vertices within this distance.
            k: Take this many nearest vertices.
            polar: Add each member's angle at its source, and the tangent frame there.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            The `vertices` and their `distances`, nearest first, the source included.

        Example:
            >>> len(surface.neighborhood(0, k=10).vertices)
            10
        """
        if polar:
            rows = self.neighborhoods([source], radius, k, polar=True, **keywords)
            return PolarNeighborhood(rows.vertices, rows.distances, rows.angles, rows.frames[0])
        found = self.neighborhoods([source], radius, k, **keywords)
        return Neighborhood(found.vertices, found.distances)

    @overload
    def neighborhoods(
        self,
        sources: Locations | None = None,
        radius: float | None = None,
        k: int | None = None,
        *,
        polar: Literal[False] = False,
        **keywords: Unpack[Keywords],
    ) -> Neighborhoods: ...
    @overload
    def neighborhoods(
        self,
        sources: Locations | None = None,
        radius: float | None = None,
        k: int | None = None,
        *,
        polar: Literal[True],
        **keywords: Unpack[Keywords],
    ) -> PolarNeighborhoods: ...
    def neighborhoods(
        self,
        sources: Locations | None = None,
        radius: float | None = None,
        k: int | None = None,
        *,
        polar: bool = False,
        **keywords: Unpack[Keywords],
    ) -> Neighborhoods | PolarNeighborhoods:
        """A neighbourhood for each of many locations. Give either `radius` or `k`.

        Args:
            sources: The centres; by default every vertex.
            radius: Take the vertices within this distance.
            k: Take this many nearest vertices.
            polar: Add each member's angle at its source, and the tangent frame there.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            A sparse matrix with a row for each source, nearest first; `to_sparse()` gives SciPy's.

        Example:
            >>> surface.neighborhoods([0, 500], k=10).indptr.tolist()
            [0, 10, 20]
        """
        tables, options = self._begin(keywords)
        if (radius is None) == (k is None):
            raise InvalidQueryError("Give either `radius` or `k`.")
        reach = np.inf if radius is None else non_negative(radius, "radius")
        count = len(self.vertices) if k is None else min(whole_number(k, "k"), len(self.vertices))
        centres = (
            self._every_vertex
            if sources is None
            else locate(tables, self._list(sources, "sources"), "sources")
        )
        near = neighborhoods(tables, centres, reach, count, options)
        return with_angles(tables, centres, near) if polar else near

    def samples(self, count: int, metric: Metric | None = None) -> Ints:
        """Vertices spread evenly over the shape: each lies as far as can be from the ones before.

        Args:
            count: How many.
            metric: The metric to measure in, if not the default one.

        Returns:
            Vertex numbers. Each connected piece gets one before any gets two.

        Example:
            >>> len(surface.samples(20))
            20
        """
        return farthest_samples(self.tables_of(metric), whole_number(count, "count"))

    def snap_distances(self, locations: Locations, metric: Metric | None = None) -> Floats:
        """How far each location moves to reach the shape.

        Args:
            locations: Points, or vertices, which do not move.
            metric: Under `surface` a point moves to the nearest face, under `edges` to the nearest vertex.

        Returns:
            One distance for each location.

        Example:
            >>> surface.snap_distances([0]).tolist()
            [0.0]
        """
        return locate(self.tables_of(metric), self._list(locations, "locations"), "locations").snaps
