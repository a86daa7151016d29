"""Which points have exactly the same coordinates."""

import numpy as np

from .arrays import Array, Floats, Ints


def _first_equal(keys: Array) -> Ints:
    order = np.argsort(keys)
    ordered = keys[order]
    groups = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    firsts = np.empty(len(keys), np.int32)
    firsts[order] = np.repeat(np.minimum.reduceat(order, groups), np.diff(groups, append=len(keys)))
    return firsts


def first_copies(points: Floats) -> Ints:
    """For each point, the first one with its coordinates."""
    if not len(points):
        return np.empty(0, np.int32)
    bits = np.add(points, 0.0, dtype=np.float64, order="C").view(np.uint64)  # -0.0 gets the bits of 0.0
    hashes = np.zeros(len(bits), np.uint64)
    for column in bits.T:
        hashes ^= column
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    firsts = _first_equal(hashes)
    if np.array_equal(bits.take(firsts, axis=0), bits):
        return firsts
    return _first_equal(bits.view("V24").ravel())  # hashes collided: compare whole points, slowly
