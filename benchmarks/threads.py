"""Batches on several threads against one.

python -m benchmarks.threads MESH [--threads 2]
"""

import argparse
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from graphwalks import Engine, Surface


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    surfaces = [Surface.load(arguments.mesh, engine=Engine("cpu", count)) for count in (1, arguments.threads)]
    pairs = np.random.default_rng(0).integers(len(surfaces[0].vertices), size=(4000, 2))
    batches = {
        "4,000 pairs, `auto`": partial(Surface.pair_distances, pairs=pairs),
        "4,000 pairs, `search`": partial(Surface.pair_distances, pairs=pairs, method="search"),
        "4,000 pairs, `walk`": partial(Surface.pair_distances, pairs=pairs, method="walk"),
        "Matrix of 512": partial(Surface.distance_matrix, sources=pairs[:512, 0]),
        "Every vertex's 100 nearest": partial(Surface.neighborhoods, k=100),
    }
    print(f"| Batch | Metric | 1 thread | {arguments.threads} threads | Ratio |\n|---|---|---|---|---|")
    for metric in surfaces[0].summary.metrics:
        for name, batch in batches.items():
            rounds = [
                [timeit.timeit(partial(batch, surface, metric=metric), number=1) for surface in surfaces]
                for _ in range(4)
            ]
            one, several = np.median(rounds[1:], axis=0)  # the first round builds the tables
            print(
                f"| {name} | `{metric}` | {one:.2f} s | {several:.2f} s | {one / several:.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
