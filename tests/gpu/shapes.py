"""Small irregular shapes: an interpreted step takes a tenth of a second."""

import numpy as np

from graphwalks import Engine, Surface
from graphwalks.shapes.hills import hills

CPU = Engine("cpu", 1)


def on_cpu(vertices, faces=None, **options):
    return Surface(vertices, faces, engine=CPU, **options)


def fan(spokes):
    """An uneven cone, whose tip is vertex 0."""
    random = np.random.default_rng(1)
    angles, radii = np.sort(random.random(spokes)) * 2 * np.pi, 1 + random.random(spokes)
    rim = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), random.random(spokes)])
    around = np.arange(spokes)
    return np.vstack([[0, 0, 0.5], rim]), np.column_stack([around * 0, around + 1, (around + 1) % spokes + 1])


def islands():
    """Vertices 0 to 24 and 25 to 39 are two sheets, and 40 is in no face."""
    (first, first_faces), (second, second_faces) = hills(25, 1), hills(15, 2)
    return np.vstack([first, second * 0.5 + 3, [9, 9, 9]]), np.vstack([first_faces, second_faces + 25])


def random_pairs(node_count, count, seed=0):
    return np.random.default_rng(seed).integers(node_count, size=(count, 2), dtype=np.int32)
