import numpy as np

from graphwalks import Point


def as_points(rows):
    return [Point(*row) for row in rows]


def tube(radii, heights, sides, twist=0.0):
    """Open at both ends. Vertex `ring * sides + k` is the kth of its ring."""
    radii, heights = np.broadcast_arrays(np.array(radii, float), np.array(heights, float))
    angles = (np.arange(sides) + twist * np.arange(len(radii))[:, None]) * 2 * np.pi / sides
    columns = radii[:, None] * np.cos(angles), radii[:, None] * np.sin(angles), heights[:, None] + 0 * angles
    here = np.arange((len(radii) - 1) * sides)
    beside = here - here % sides + (here + 1) % sides
    faces = np.r_[np.c_[here, beside, here + sides], np.c_[beside, beside + sides, here + sides]]
    return np.stack(columns, axis=-1).reshape(-1, 3), faces


def perimeter(radius, sides):
    return 2 * sides * radius * np.sin(np.pi / sides)


def round_the_axis(radius, heights):
    angles = 0.1 + np.arange(len(heights)) * 2 * np.pi / len(heights)
    return as_points(np.c_[radius * np.cos(angles), radius * np.sin(angles), heights])


def vertex_areas(vertices, faces):
    corners = vertices[faces]
    areas = np.linalg.norm(np.cross(*np.diff(corners, axis=1).swapaxes(0, 1)), axis=1) / 2
    return np.bincount(faces.ravel(), areas.repeat(3), len(vertices)) / 3


def unwelded(vertices, faces):
    """Each face with vertices of its own, and the vertex that each is a copy of."""
    return vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3), faces.ravel()
