"""The paper's run time for 50 paths, its point-cloud test and its Figure 6, on one thread.

python -m benchmarks.paper_figures MESH FIGURE.png
"""

import argparse
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from graphwalks import Engine, Point, Surface
from graphwalks.kernels.arrays import Floats, Longs
from graphwalks.shapes.generated import sample_shape
from graphwalks.training.evaluation import connected_pairs, link_matrix, shortest_paths


def run_time(surface: Surface, pairs: Longs) -> None:
    sources = surface.tables.shape.node_of[pairs[:, 0]]
    runs = {
        "SciPy's Dijkstra": partial(dijkstra, link_matrix(surface), indices=sources, return_predecessors=True)
    }
    for method in ("walk", "auto", "search"):
        runs[f"`{method}`"] = partial(
            lambda chosen: list(surface.paths(pairs, metric="edges", method=chosen)), method
        )
    print("| 50 paths | Mean of 20 runs |\n|---|---|")
    for name, run in runs.items():
        times = 1000 * np.array(timeit.repeat(run, number=1, repeat=21)[1:])
        print(f"| {name} | {times.mean():.1f} ± {times.std():.1f} ms |")


def _five_nearest(points: Floats, pairs: Longs) -> Floats:
    """The shortest paths in the paper's graph, which no walk on it can beat."""
    lengths, nearest = KDTree(points).query(points, range(2, 7))
    graph = csr_array(
        (lengths.ravel(), nearest.ravel().astype(np.int32), np.arange(len(points) + 1, dtype=np.int32) * 5)
    )
    return np.array([dijkstra(graph, directed=False, indices=source)[target] for source, target in pairs])


def cloud_test(surface: Surface, pairs: Longs) -> None:
    truths = shortest_paths(surface, pairs).lengths, surface.pair_distances(pairs, method="search")
    found = {
        "Five nearest neighbours, shortest path": _five_nearest(surface.vertices, pairs),
        "Our graph, `walk`": Surface(surface.vertices).pair_distances(pairs, method="walk"),
    }
    print("\n| Cloud | Arrived | GDE against the mesh's edges | Against its surface |\n|---|---|---|---|")
    for name, lengths in found.items():
        arrived = np.isfinite(lengths)
        errors = " | ".join(f"{np.abs(lengths / truth - 1)[arrived].mean():.3f}" for truth in truths)
        print(f"| {name} | {arrived.mean():.1%} | {errors} |")


def fingertip(file: Path) -> None:
    points = sample_shape().vertices
    tip, order = Point(*points[points[:, 1].argmax()]), np.argsort(points[:, 2])
    cloud, figure = Surface(points), Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, 6)
    for column, radius in enumerate((3, 6, 12)):
        walked = np.isin(np.arange(len(points)), cloud.neighborhood(tip, radius, method="walk").vertices)
        straight = np.linalg.norm(points - [tip.x, tip.y, tip.z], axis=1) <= radius
        for axes, title, inside in zip(
            panels[column::3], ("Walked", "Euclidean"), (walked, straight), strict=True
        ):
            axes.scatter(*points[order, :2].T, s=1, c=np.where(inside[order], "crimson", "lightgrey"))
            axes.set(title=f"{title}, {radius} cm", aspect="equal")
            axes.set_axis_off()
    figure.savefig(file, dpi=100, bbox_inches="tight")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("figure", type=Path)
    arguments = parser.parse_args()
    surface = Surface.load(arguments.mesh, engine=Engine("cpu", threads=1))
    pairs = connected_pairs(surface, 500, np.random.default_rng(0))
    run_time(surface, pairs[:50])
    cloud_test(surface, pairs)
    fingertip(arguments.figure)


if __name__ == "__main__":
    main()
