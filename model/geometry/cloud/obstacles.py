"""Avoided points block the links that pass among them, and not those that pass beneath them.

A band across a sheet leaves a gap in the remaining points, which it fills in the sheet's own plane.
A canopy lies off that plane, and avoided points that are mixed in with the others leave no gap.
"""

import numpy as np
from scipy.spatial import KDTree

from ...kernels.arrays import Array, Flags, Floats, Ints
from ...work import checkpoint, slices
from ..graph import separations
from .judged import Judged
from .nearest import TIE

# A link that is longer than this many units spans a gap.
_GAP = 0.75
# Of so many avoided points nearest to its middle, so many block it if they lie in the sheet beside it.
_INSPECTED, _BLOCKING = 16, 3
# They may lie off the sheet by a share of the link's length, plus a multiple of the noise.
_IN_SHEET, _IN_NOISE = 0.12, 2.0
_LINKS_AT_ONCE = 1 << 14


class Obstacles:
    def __init__(self, avoided: Floats, judged: Judged, shifts: Floats) -> None:
        """`shifts` [points] is how far each judged point was moved, which tells the noise around it."""
        self._tree, self._judged, self._shifts = KDTree(avoided, balanced_tree=False), judged, shifts

    def is_open(self, tails: Ints, heads: Ints) -> Flags:
        allowed, units = np.ones(len(tails), bool), self._judged.units
        if self._tree.n < _BLOCKING:
            return allowed
        lengths = separations(self._judged.positions, tails, heads)
        spanning = np.flatnonzero(lengths > _GAP * np.minimum(units[tails], units[heads]))
        spanning = spanning[np.argsort(lengths[spanning])]  # so that one bound suits a whole batch
        for batch in (spanning[part] for part in slices(len(spanning), _LINKS_AT_ONCE)):
            checkpoint()
            allowed[batch] = self._count_between(tails[batch], heads[batch], lengths[batch]) < _BLOCKING
        return allowed

    def _count_between(self, tails: Ints, heads: Ints, lengths: Floats) -> Array:
        judged, radii = self._judged, lengths / 2 * (1 + TIE)
        middles = (judged.positions[tails] + judged.positions[heads]) / 2
        distances, found = self._tree.query(middles, _INSPECTED, distance_upper_bound=radii.max())
        links, ranks = np.nonzero(distances < radii[:, None])
        points, ends = self._tree.data[found[links, ranks]], (tails[links], heads[links])
        # The planes at the ends follow a crease, and those through the middle an even bend.
        rises = [judged.rises(end, points - judged.positions[end]) for end in ends]
        rises.append(np.maximum(*(judged.rises(end, points - middles[links]) for end in ends)))
        noise = np.median(self._shifts[judged.nearest[tails]], axis=1)
        in_sheet = np.min(rises, axis=0) <= (_IN_SHEET * lengths + _IN_NOISE * noise)[links]
        return np.bincount(links[in_sheet], minlength=len(tails))
