"""All neighbourhoods of one radius, beside tvb-gdist's exact `local_gdist_matrix`, on one thread.

python -m benchmarks.searchlights CORTEX [--radius 5] [--patch 8000]

The peer's time per vertex grows with the mesh, so both are compared on a patch, which favours it.
"""

import argparse
import time
from pathlib import Path

import gdist
import numpy as np
from scipy.sparse import csr_array

from graphwalks import Engine, Surface
from graphwalks.kernels.arrays import Floats, Ints


def ours(vertices: Floats, faces: Ints, radius: float, engine: Engine) -> tuple[csr_array, float]:
    """From the bare arrays, set-up included."""
    start = time.perf_counter()
    matrix = Surface(vertices, faces, engine=engine).neighborhoods(radius=radius).to_sparse()
    return matrix, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cortex", type=Path)
    parser.add_argument("--radius", type=float, default=5)
    parser.add_argument("--patch", type=int, default=8000)
    arguments = parser.parse_args()
    engine = Engine("cpu", threads=1)
    engine.warm_up()
    whole = Surface.load(arguments.cortex, engine=engine)
    matrix, seconds = ours(whole.vertices, whole.faces, arguments.radius, engine)
    print(f"Whole: {len(whole.vertices):,} vertices, {matrix.nnz:,} entries in {seconds:.2f} s")

    patch = whole.neighborhood(len(whole.vertices) // 2, k=arguments.patch).vertices
    used, faces = np.unique(whole.faces[np.isin(whole.faces, patch).all(axis=1)], return_inverse=True)
    mesh = whole.vertices[used], faces.reshape(-1, 3).astype(np.int32)
    matrix, seconds = ours(*mesh, arguments.radius, engine)
    start = time.perf_counter()
    exact = gdist.local_gdist_matrix(*mesh, max_distance=arguments.radius).tocoo()
    theirs = time.perf_counter() - start
    found = matrix.sorted_indices()[exact.row, exact.col]
    error = np.abs(found[found > 0] / exact.data[found > 0] - 1).mean()
    print(
        f"Patch: {len(used):,} vertices in {seconds:.2f} s against {theirs:.1f} s ({theirs / seconds:.0f}x); "
        f"mean error {error:.3%}; {np.mean(found == 0):.2%} of its entries fall just outside our radius"
    )


if __name__ == "__main__":
    main()
