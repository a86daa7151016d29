"""The layout of the portal table.

A component is cut in two, and so is each connected *cell* that results, down to small *leaves*. *Portals* are
nodes along a cut, in *blocks* of LANES. A node's row has a *slot* for each block of each cell that it is in,
largest cell first, with its distances to those portals inside that cell. Any route between two nodes of
different leaves crosses the cut of a cell that holds them both, and so passes near one of their portals.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.arrays import Floats, Ints

Shorts = NDArray[np.int16]

LARGEST_CODE = 2**15 - 1
"""A distance is `unit * code ** 2`, rounded up. Short ones stay precise, and two add up in 32 bits."""
NO_BLOCK = -1
SIDES = 2


class Portals(NamedTuple):
    codes: Shorts
    """[nodes, slots * LANES]. A *column* is `slot * LANES + lane`. A lane with no portal is LARGEST_CODE."""
    blocks: Ints
    """[nodes, slots], the block in each slot; NO_BLOCK from the node's leaf on."""
    edge_lengths: Floats
    """[nodes], the mean of each node's edges."""
    units: Floats
    """[blocks]"""
    detours: Ints
    """[blocks, LANES], in units: the most that going over the portal adds to a route that crosses the cut
    nearer to it than to any other."""
    neighbors: Shorts
    """[blocks, LANES, SIDES], the column of the next portal on each side along the cut, or else its own."""
    gaps: Shorts
    """[blocks, LANES, SIDES], the codes of the distances to those."""
