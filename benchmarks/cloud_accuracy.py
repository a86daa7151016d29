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

from graphwalks.formats import is_supported, read_file
from graphwalks.geometry.cloud.graph import neighbor_graph
from graphwalks.geometry.graph import label_components, straight_graph
from graphwalks.kernels.arrays import Floats, Ints


def suits_pygeodesic(vertices: Floats, faces: Ints) -> bool:
    """It fails on an edge with three faces, and on a vertex that it cannot reach."""
    edges = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    if not len(edges) or np.unique(edges, axis=0, return_counts=True)[1].max() > 2:
        return False
    return not label_components(straight_graph(vertices, *edges.T.copy())).any()


def measure(path: Path, source_count: int, neighbors: int | None) -> str:
    vertices, faces = read_file(path)
    if not suits_pygeodesic(vertices, faces):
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

    comparable = exact > 0
    errors = found[comparable] / exact[comparable] - 1
    reached = errors[np.isfinite(errors)]
    shares = [np.abs(reached).mean(), reached.mean(), (reached < -0.1).mean(), 1 - len(reached) / len(errors)]
    cells = [f"{len(points):,}", f"{len(heads) / len(points):.0f}", *(f"{share:.2%}" for share in shares)]
    return " | ".join([*cells, f"{seconds:.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pattern", default="*")
    parser.add_argument("--sources", type=int, default=30)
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
