"""A cohort of shapes, measured on a Dask cluster: `pip install distributed`.

Give `Client` a scheduler's address in place of these options, and the same lines use many machines.
"""

import numpy as np
import trimesh
from distributed import Client

import graphwalks


def fingerprint(surface):
    """Each worker's copy of a surface builds its own tables, so only vertices and faces travel."""
    return surface.distance_matrix(range(12)).mean() / np.sqrt(surface.summary.area)


if __name__ == "__main__":
    sphere, engine = trimesh.creation.icosphere(3), graphwalks.Engine(threads=1)  # Dask shares out the cores
    cohort = [
        graphwalks.Surface(sphere.vertices * [s, 1, 1], sphere.faces, engine=engine) for s in (1, 2, 3, 4)
    ]
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        measured = cluster.gather(cluster.map(fingerprint, cohort))
    print("mean distance between landmarks, for the size of each shape:", np.round(measured, 3))
    assert measured == [fingerprint(surface) for surface in cohort]
