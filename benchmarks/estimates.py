"""The error, speed, set-up and memory of `method="estimate"`, on one thread.

python -m benchmarks.estimates FILE... [--pairs 200000] [--sources 20] [--metric edges] [--client]

The time is that of random pairs that were not asked before, searched ones included. The errors are those of
as many other pairs, which share a few sources so that whole fields give their truth: exact ones across faces,
and swept ones in any other graph. Near pairs are all those of the fields within 3% of the box's diagonal.
"""

import argparse
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from graphwalks import Engine, Surface
from graphwalks.shapes.hills import hills
from graphwalks.training.evaluation import connected_pairs

NEAR_SHARE = 0.03
SEARCHED_PAIRS = 1000
CLIENT_PAIRS = 1_000_000
HEADER = (
    "| Shape | Vertices | Mean error | 99.9th percentile | Worst | Near pairs | µs a pair "
    "| Times as fast as `search` | Set-up / `prepare()` | Bytes a vertex |"
)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def error_cells(surface: Surface, arguments: argparse.Namespace, random: np.random.Generator) -> list[str]:
    metric = arguments.metric or surface.summary.metrics[0]
    method: Any = "exact" if metric == "surface" else "auto"
    errors, near_errors, near = [], [], NEAR_SHARE * math.dist(*surface.summary.bounds)
    for source in connected_pairs(surface, arguments.sources, random)[:, 0]:
        field = surface.distances(source, metric=metric, method=method)
        reached = np.flatnonzero((field > 0) & (field < np.inf))
        drawn = random.choice(reached, arguments.pairs // arguments.sources)
        for found, targets in ((errors, drawn), (near_errors, reached[field[reached] < near])):
            found.append(
                np.abs(
                    surface.distances(source, targets, metric=metric, method="estimate") / field[targets] - 1
                )
            )
    drawn_errors, close = np.concatenate(errors), np.concatenate(near_errors)
    worst = max(drawn_errors.max(), close.max(initial=0))
    near_mean = f"{close.mean():.3%}" if len(close) else "none"
    return [
        f"{drawn_errors.mean():.3%}",
        f"{np.quantile(drawn_errors, 0.999):.2%}",
        f"{worst:.1%}",
        near_mean,
    ]


def row(file: Path, surface: Surface, arguments: argparse.Namespace) -> str:
    random, metric, count = np.random.default_rng(0), arguments.metric, len(surface.vertices)
    prepared, before = seconds(lambda: surface.prepare(metric)), surface.nbytes
    extra, added = seconds(lambda: surface.prepare(metric, "estimate")), surface.nbytes - before
    pairs = connected_pairs(surface, arguments.pairs, random)
    each = seconds(lambda: surface.pair_distances(pairs, metric=metric, method="estimate")) / len(pairs)
    some = pairs[:SEARCHED_PAIRS]
    search = seconds(lambda: surface.pair_distances(some, metric=metric, method="search")) / len(some)
    costs = [f"{each * 1e6:.2f}", f"{search / each:.0f}", f"{extra / prepared:.1f}", f"{added / count:,.0f}"]
    return f"| {' | '.join([file.stem, f'{count:,}', *error_cells(surface, arguments, random), *costs])} |"


def through_client(surface: Surface) -> str:
    from benchmarks.http_harness import fresh_service
    from graphwalks.app.client import Client

    pairs = connected_pairs(surface, 2 * CLIENT_PAIRS, np.random.default_rng(1))
    with fresh_service("folder", device="cpu", threads=1) as server, Client(server.url) as client:
        remote = client.surface(surface.vertices, surface.faces)
        remote.pair_distances(pairs[:CLIENT_PAIRS], method="estimate")
        served = seconds(lambda: remote.pair_distances(pairs[CLIENT_PAIRS:], method="estimate"))
    local = seconds(lambda: surface.pair_distances(pairs[CLIENT_PAIRS:], method="estimate"))
    return (
        f"A million pairs take {served:.2f} s through the client, {served / local:.2f} times the library's."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--pairs", type=int, default=200_000)
    parser.add_argument("--sources", type=int, default=20)
    parser.add_argument("--metric")
    parser.add_argument("--client", action="store_true", help="also time the last shape through a server")
    arguments = parser.parse_args()
    engine = Engine("cpu", threads=1)
    small = Surface(*hills(4000), engine=engine)  # loads the kernels
    small.prepare(arguments.metric)
    small.distances(0, range(1000), metric=arguments.metric, method="estimate")
    small.pair_distances([(0, 1000)], metric=arguments.metric, method="search")
    print(HEADER, "|---" * (HEADER.count("|") - 1) + "|", sep="\n")
    for file in arguments.files:
        surface = Surface.load(file, engine=engine)
        print(row(file, surface, arguments), flush=True)
    if arguments.client:
        print(through_client(surface))


if __name__ == "__main__":
    main()
