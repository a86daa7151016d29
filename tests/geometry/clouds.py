"""Generated clouds, with one point to the unit of area unless said otherwise."""

import numpy as np


def scattered(random, count):
    """A flat square."""
    return np.column_stack([random.random((count, 2)) * np.sqrt(count), np.zeros(count)])


def grid(columns, rows):
    return np.mgrid[:columns, :rows, :1].reshape(3, -1).T.astype(float)


def sphere(random, count):
    """Of radius 1."""
    points = random.normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def noisy_sphere(random, count, noise):
    """The clean points, and those moved along their normals by `noise` spacings."""
    clean = sphere(random, count)
    return clean, clean * (1 + random.normal(size=(count, 1)) * noise * np.sqrt(4 * np.pi / count))


def folded(flat, gap):
    """A flat cloud, bent back over itself around the middle of its x."""
    along, radius = flat[:, 0] - flat[:, 0].max() / 2, gap / 2
    turn = np.clip(along / radius, -np.pi / 2, np.pi / 2)
    beyond = np.abs(along - turn * radius)
    return np.column_stack([radius * np.cos(turn) - beyond, flat[:, 1], radius * np.sin(turn)])
