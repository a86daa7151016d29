"""Avoided points block the links that pass among them, and not those that pass beneath them.

A band across a sheet leaves a gap in the remaining points, which it fills in the sheet's own plane.
A canopy lies off that plane, and avoided points that are mixed in with the others leave no gap.
"""

import numpy as np
from scipy.spatial import KDTree

from ...kernels.arrays import Flags, Floats, Ints
from ...lazy import lazy
from ...work import checkpoint, slices
from ..graph import separations
from .judged import Judged

# A link that is longer than this many units spans a gap.
_GAP = 0.75
# The avoided points nearest to its middle are inspected: so many, within this share of its length.
_INSPECTED, _RADIUS = 16, 0.65
# They block it if so many lie in the sheet, and so large a share: at the foot of a bush few of them do.
_BLOCKING, _BLOCKING_SHARE = 3, 0.5
# They may lie off the sheet by a share of the link's length, plus a multiple of the noise.
_IN_SHEET, _IN_NOISE = 0.08, 2.0
_LINKS_AT_ONCE = 1 << 14


class Obstacles:
    def __init__(self, avoided: Floats, judged: Judged, shifts: Floats) -> None:
        """`shifts` [points] is how far each judged point was moved, which tells the noise around it."""
        self._tree, self._judged, self._shifts = KDTree(avoided, balanced_tree=False), judged, shifts

    @lazy
    def _remaining(self) -> KDTree:
        return KDTree(self._judged.positions, balanced_tree=False)

    def is_open(self, tails: Ints, heads: Ints) -> Flags:
        allowed, units = np.ones(len(tails), bool), self._judged.units
        if self._tree.n < _BLOCKING:
            return allowed
        lengths = separations(self._judged.positions, tails, heads)
        spanning = np.flatnonzero(lengths > _GAP * np.minimum(units[tails], units[heads]))
        spanning = spanning[np.argsort(lengths[spanning])]  # so that one bound suits a whole batch
        for batch in (spanning[part] for part in slices(len(spanning), _LINKS_AT_ONCE)):
            checkpoint()
            allowed[batch] = ~self._blocks(tails[batch], heads[batch], lengths[batch])
        return allowed

    def _blocks(self, tails: Ints, heads: Ints, lengths: Floats) -> Flags:
        judged, radii = self._judged, _RADIUS * lengths
        middles = (judged.positions[tails] + judged.positions[heads]) / 2
        distances, found = self._tree.query(middles, _INSPECTED, distance_upper_bound=radii.max())
        links, ranks = np.nonzero(distances < radii[:, None])
        points, ends = self._tree.data[found[links, ranks]], (tails[links], heads[links])
        # The plane of the nearest remaining point follows a crease or limb, those at the middle a bend.
        beside = self._remaining.query(points)[1]
        off_rim = judged.rises(beside, points - judged.positions[beside])
        off_middle = np.maximum(*(judged.rises(end, points - middles[links]) for end in ends))
        noise = np.median(self._shifts[judged.nearest[tails]], axis=1)
        in_sheet = np.minimum(off_rim, off_middle) <= (_IN_SHEET * lengths + _IN_NOISE * noise)[links]
        inspected, blocking = (np.bincount(which, minlength=len(tails)) for which in (links, links[in_sheet]))
        return blocking >= np.maximum(_BLOCKING, _BLOCKING_SHARE * inspected)
