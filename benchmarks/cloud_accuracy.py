"""Compare distances on a mesh's bare vertices with the mesh's exact ones.

python benchmarks/cloud_accuracy.py FOLDER --pattern '*[a-z]0.ply'
"""

import argparse
import time
from pathlib import Path

import numpy as np
from pygeodesic.geodesic import PyGeodesicAlgorithmExact
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from graphwalks.arrays import Ints
from graphwalks.formats import is_supported, read_file
from graphwalks.geometry.cloud import neighbor_graph


def suits_pygeodesic(vertex_count: int, faces: Ints) -> bool:
    """It crashes on an edge with three faces, and refuses unused vertices."""
    edges = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    return len(np.unique(faces)) == vertex_count and np.unique(edges, axis=0, return_counts=True)[1].max() < 3


def measure(path: Path, source_count: int, neighbors: int | None) -> str:
    vertices, faces = read_file(path)
    if not suits_pygeodesic(len(vertices), faces):
        return "no exact distances for this file"
    sources = np.random.default_rng(1).choice(len(vertices), source_count, replace=False)
    solver = PyGeodesicAlgorithmExact(vertices, faces)
    exact = np.array([solver.geodesicDistances(np.array([source]), None)[0] for source in sources])

    points, point_of = np.unique(vertices, axis=0, return_inverse=True)
    start = time.perf_counter()
    offsets, heads, lengths = neighbor_graph(points, neighbors, None)
    seconds = time.perf_counter() - start
    matrix = csr_array((lengths, heads.astype(np.int32), offsets.astype(np.int32)), (len(points),) * 2)
    found = dijkstra(matrix, indices=point_of[sources])[:, point_of]

    comparable = (exact > 0) & np.isfinite(exact)
    errors = found[comparable] / exact[comparable] - 1
    reached = errors[np.isfinite(errors)]
    return (
        f"{len(points):,} | {len(heads) / len(points):.0f} | {np.abs(reached).mean():.2%} | {reached.mean():+.2%} | "
        f"{(reached < -0.1).mean():.2%} | {1 - len(reached) / len(errors):.2%} | {seconds:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pattern", default="*")
    parser.add_argument("--sources", type=int, default=10)
    parser.add_argument("--neighbors", type=int)
    options = parser.parse_args()
    neighbor_graph(np.random.default_rng(0).random((2000, 3)) ** 4, None, None)  # compiles the kernels
    print("| Shape | Points | Links a point | Mean error | Bias | Over 10% short | Unreachable | Graph, s |")
    print("|---" * 8 + "|")
    for path in sorted(options.folder.glob(options.pattern)):
        if is_supported(path.name):
            print(f"| {path.stem} | {measure(path, options.sources, options.neighbors)} |", flush=True)


if __name__ == "__main__":
    main()
