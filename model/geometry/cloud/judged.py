"""What the linker, a graph network, makes of a cloud."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints, Singles


class Judged(NamedTuple):
    positions: Floats
    """[points, 3], moved onto the surface."""
    units: Floats
    """[points], the mean distance to a point's neighbours."""
    projectors: Singles
    """[points, 6]: xx, yy, zz, xy, xz and yz of a matrix of trace 1 that projects on the normal."""
    nearest: Ints
    """[points, NEAREST], the links that were judged. Rows may end in -1."""
    leaps: Singles
    """[points, NEAREST], the log odds that the way along the surface is far longer than a link."""
    corners: Singles
    """[points, NEAREST], the log odds that it is noticeably longer."""

    def rises(self, points: Ints, steps: Floats) -> Floats:
        """How far `steps` [..., 3] lead off the tangent planes of `points` [...]."""
        (x, y, z), (xx, yy, zz, xy, xz, yz) = np.moveaxis(steps, -1, 0), self.projectors.T[:, points]
        squares = xx * x * x + yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z)
        return np.sqrt(squares.clip(0))

    def slopes(self, tails: Ints, heads: Ints) -> Floats:
        """The share of its length by which each link rises off the plane of either end, at most."""
        steps = self.positions[heads] - self.positions[tails]
        rises = np.maximum(self.rises(tails, steps), self.rises(heads, steps))
        return rises / np.linalg.norm(steps, axis=1).clip(np.finfo(float).tiny)


Judge = Callable[[Floats, Ints], Judged]
"""Takes distinct points and the table of their `NEAREST` neighbours."""
