"""A flat sheet of unit squares, on which distances have closed forms, and one vertex that no face uses."""

import numpy as np

SIDE = 9
LONE = SIDE * SIDE
VERTICES = np.array([*((x, y, 0.0) for y in range(SIDE) for x in range(SIDE)), (4.0, 4.0, 3.0)])
_CORNERS = np.arange(LONE).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1)
FACES = (_CORNERS + np.array([0, 1, SIDE + 1, 0, SIDE + 1, SIDE])).reshape(-1, 3)
# The same faces, each with vertices of its own.
SOUP = VERTICES[FACES].reshape(-1, 3), np.arange(FACES.size).reshape(-1, 3)


def straight(source):
    """The distance across faces from a vertex to every vertex."""
    return np.append(np.linalg.norm(VERTICES[:LONE] - VERTICES[source], axis=1), np.inf)


def along_edges(source):
    """The same along edges; each square has only its rising diagonal."""
    x, y, _ = (VERTICES[:LONE] - VERTICES[source]).T
    diagonals = np.where(x * y > 0, np.minimum(abs(x), abs(y)), 0)
    return np.append(abs(x) + abs(y) - (2 - np.sqrt(2)) * diagonals, np.inf)
