"""A distance matrix and searchlights on a folded, cortex-like sphere whose medial wall is masked."""

import numpy as np
import trimesh

import graphwalks

directions = (sphere := trimesh.creation.icosphere(5)).vertices
folds = np.sin(9 * directions).prod(axis=1)
whole = graphwalks.Surface(directions * (50 + 6 * folds[:, None]), sphere.faces)  # millimetres
wall = directions[:, 0] > 0.75
cortex = whole.variant(avoid=wall)

parcels = cortex.samples(100)
matrix = cortex.distance_matrix(parcels)
detours = matrix - whole.distance_matrix(parcels)
print(
    f"{len(parcels)} parcels, up to {matrix.max():.1f} mm apart; the wall adds up to {detours.max():.1f} mm"
)
assert (matrix == matrix.T).all()
assert detours.max() > 5

labels = cortex.nearest_sources(parcels).nearest_source
assert (labels[wall] == -1).all()

searchlights = cortex.neighborhoods(np.flatnonzero(~wall), radius=8).to_sparse()
sizes = np.diff(searchlights.indptr)
print(f"{len(sizes)} searchlights of {sizes.mean():.0f} vertices on average")
assert not wall[searchlights.indices].any()
