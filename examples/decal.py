"""Texture coordinates for a round decal, from geodesic polar coordinates, and the outline to cut along."""

import numpy as np

import graphwalks
from graphwalks.shapes.generated import sample_shape

hand = graphwalks.Surface(*sample_shape())
centre, radius = graphwalks.Point(0, -3, 2), 1.5  # on the forearm, which is a cylinder

patch = hand.neighborhood(centre, radius, polar=True)
uv = 0.5 + patch.distances[:, None] / (2 * radius) * np.column_stack(
    [np.cos(patch.angles), np.sin(patch.angles)]
)
(outline,) = hand.isolines(hand.distances(centre), radius)
print(f"{len(uv)} vertices get texture coordinates; the outline is {outline.length:.2f} cm long")
assert outline.closed
assert abs(outline.length / (2 * np.pi * radius) - 1) < 0.03
