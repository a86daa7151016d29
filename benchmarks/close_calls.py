"""Time single paths by turns in one process, for duels that are closer than a machine's speed drifts.

python -m benchmarks.close_calls SHAPE...

The pairs are those of `benchmarks.peers`, which checks the answers.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.peers.contenders import Query, library, routingkit
from benchmarks.peers.trial import one_pass
from benchmarks.peers.workload import workload_for
from graphwalks.results import DEFAULT_WELD

_TURNS = 11


def _seconds(query: Query, pairs: list[list[int]]) -> float:
    """Of a second pass, so that each contender has the processor's caches to itself."""
    one_pass(query, pairs)
    return one_pass(query, pairs)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="+")
    shapes, stack = parser.parse_args().shapes, ExitStack()
    set_ups = routingkit("edges", stack), library("edges", stack), library("surface", stack)
    print("| Shape | `auto` / RoutingKit | `search` / RoutingKit | `auto`'s time over `search`'s, on faces |")
    print("|---" * 4 + "|")
    for shape in shapes:
        work = workload_for(shape, DEFAULT_WELD)
        peer, *ours = (set_up(work) for set_up in set_ups)
        queries = [
            peer["path"],
            *(metric[f"path {method}"] for metric in ours for method in ("auto", "search")),
        ]
        times = np.array([[_seconds(query, work.pairs.tolist()) for query in queries] for _ in range(_TURNS)])
        ratios = np.median(times[:, [0, 0, 3]] / times[:, [1, 2, 4]], axis=0)
        print(f"| {Path(shape).stem} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |", flush=True)


if __name__ == "__main__":
    main()
