"""The shape on which a device is checked and timed."""

import numpy as np
from scipy.spatial import Delaunay

from ..kernels.arrays import Floats, Ints


def hills(node_count: int, seed: int = 0) -> tuple[Floats, Ints]:
    """Random points on a hilly sheet: no two routes tie, and nodes have 3 to about 12 links."""
    plan = np.random.default_rng(seed).random((node_count, 2))
    heights = 0.2 * np.sin(9 * plan[:, 0]) * np.cos(7 * plan[:, 1])
    return np.column_stack([plan, heights]), Delaunay(plan).simplices
