"""A million estimated pairs through the client, against the library, on one thread each.

python -m benchmarks.http_pairs MESH [--pairs 1000000]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.http_harness import fresh_service
from graphwalks import Engine, Surface
from graphwalks.app.client import Client

ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    arguments = parser.parse_args()
    local, random = Surface.load(arguments.mesh, engine=Engine("cpu", threads=1)), np.random.default_rng(0)
    with fresh_service("folder", threads=1, device="cpu") as server, Client(server.url) as client:
        shapes, service = (local, client.load(arguments.mesh)), psutil.Process(server.process.pid)

        def clocks() -> list[float]:
            return [time.perf_counter(), time.process_time() + sum(service.cpu_times()[:2])]

        times = np.empty((ROUNDS + 1, 2, 2))
        for turn in times:  # The first builds the tables.
            pairs, answers = random.integers(len(local.vertices), size=(arguments.pairs, 2)), []
            for row, shape in enumerate(shapes):
                start = clocks()
                answers.append(shape.pair_distances(pairs, method="estimate"))
                turn[row] = np.subtract(clocks(), start)
            assert np.array_equal(*answers)
    print(f"{arguments.mesh.name}, {len(local.vertices):,} vertices, {arguments.pairs:,} pairs; medians\n")
    print("| Clock | Library | Client | Ratio |\n|---|---|---|---|")
    for clock, (library, remote) in zip(
        ("Wall", "CPU, both ends"), np.median(times[1:], axis=0).T, strict=True
    ):
        print(f"| {clock} | {library:.2f} s | {remote:.2f} s | {remote / library:.2f}x |")


if __name__ == "__main__":
    main()
