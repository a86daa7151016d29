"""The height of a terrain at a given x and y."""

import numpy as np

from ..kernels.arrays import Floats
from .faces.locate import Locator
from .shape import Shape


class Heights:
    """Threads may share it."""

    def __init__(self, shape: Shape) -> None:
        self._positions, self._corners = shape.positions, shape.triangles.corners.reshape(-1, 3)
        self._plan = shape.positions * (1.0, 1.0, 0.0)
        self._locator = Locator(self._plan, shape.triangles)

    @property
    def nbytes(self) -> int:
        return self._plan.nbytes + self._locator.nbytes

    def at(self, places: Floats) -> Floats:
        """For [k, 2] places. Beside the terrain it is the height of the nearest border; NaN stays NaN."""
        heights, known = np.full(len(places), np.nan), np.isfinite(places).all(axis=1)
        if not len(self._corners):
            return np.where(known, 0.0, heights)
        triangles, nearest = self._locator.nearest(np.pad(places[known], ((0, 0), (0, 1))))
        corners = self._positions[self._corners[triangles]]
        with np.errstate(all="ignore"):  # a place too far away for a float has no nearest point
            x, y = (corners[..., axis] - nearest[:, None, axis] for axis in range(2))
            areas = np.abs(np.roll(x, 1, 1) * np.roll(y, 2, 1) - np.roll(y, 1, 1) * np.roll(x, 2, 1))
            # An upright triangle has no area in plan, and there the nearest corner counts.
            upright = ~(areas.sum(axis=1) > 0)
            areas[upright] = np.eye(3)[np.hypot(x, y)[upright].argmin(axis=1)]
        heights[known] = (areas * corners[..., 2]).sum(axis=1) / areas.sum(axis=1)
        return heights
