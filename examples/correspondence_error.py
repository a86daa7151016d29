"""The geodesic error of a shape correspondence, normalised by the square root of the area."""

import numpy as np
from scipy.spatial import KDTree

import graphwalks
from graphwalks.shapes.generated import sample_shape

vertices, faces = sample_shape()
target = graphwalks.Surface(vertices, faces)

# A naive matcher: bend the hand, then match each vertex to the nearest one in space.
bent = vertices + np.outer(vertices[:, 1].clip(min=0) ** 2, [0.006, 0, 0])
truth = np.random.default_rng(0).choice(len(vertices), 2000, replace=False)
_, matched = KDTree(vertices).query(bent[truth])

errors = target.pair_distances(np.column_stack([matched, truth])) / np.sqrt(target.summary.area)
in_space = np.linalg.norm(vertices[matched] - vertices[truth], axis=1) / np.sqrt(target.summary.area)
print(f"mean geodesic error {errors.mean():.4f}; measured in space it would seem to be {in_space.mean():.4f}")
for threshold in (0.01, 0.05, 0.25):
    print(f"{(errors <= threshold).mean():6.1%} of matches within {threshold}")
assert errors.mean() > in_space.mean()
