"""Missing values filled from the nearest vertex that has one."""

import numpy as np

from ..inputs.options import Options
from ..kernels.arrays import Array
from ..tables.metric import MetricTables
from .distances import nearest_sources
from .locations import Located


def dilated(tables: MetricTables, vertices: Located, values: Array, radius: float, options: Options) -> Array:
    """`vertices` is every vertex. Maps that miss the same values share one sweep."""
    maps = values.reshape(len(values), -1).copy()
    missing = np.isnan(maps)
    groups: dict[bytes, list[int]] = {}
    for column in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        groups.setdefault(np.packbits(missing[:, column]).tobytes(), []).append(int(column))

    def fill(columns: list[int]) -> None:
        gaps, known = np.flatnonzero(missing[:, columns[0]]), np.flatnonzero(~missing[:, columns[0]])
        distances, nearest = nearest_sources(tables, vertices.at(known), vertices.at(gaps), options)
        near = distances <= radius
        maps[gaps[near, None], columns] = maps[known[nearest[near], None], columns]

    list(tables.workers.map(fill, list(groups.values())))
    return maps.reshape(values.shape)
