"""One contender on one workload, in a process of its own: some peers crash, and each needs its own memory."""

import json
import re
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers.contenders import CONTENDERS, Query
from benchmarks.peers.workload import Workload

_FIRST_ANSWERS = 5
_ENOUGH_SECONDS = 1.0
"""A task is repeated for this long and the median counts, so that one hiccup does not."""


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def one_pass(query: Query, calls: list[Any]) -> tuple[float, list[Any]]:
    """Its seconds and its answers."""
    answers, start = [], time.perf_counter()
    for call in calls:
        answers.append(query.ask(*call))
    return time.perf_counter() - start, answers


def _time(query: Query, calls: list[Any]) -> tuple[float, list[Any]]:
    times: list[float] = []
    while sum(times) < _ENOUGH_SECONDS:
        answers: list[Any] = []  # freed before the pass, which would otherwise hold two sets
        seconds, answers = one_pass(query, calls)
        times.append(seconds)
    return float(np.median(times)) / len(calls), answers


def run(name: str, metric: str, folder: Path) -> None:
    """Writes each task's seconds to `figures.json` in `folder`, and its distances to `answers.npz`."""
    work = Workload.load(folder / "workload.npz")
    calls = {
        "first": work.pairs[:_FIRST_ANSWERS].tolist(),
        "first-field": work.sources[:2, None].tolist(),
        "path": work.pairs.tolist(),
        "batch": [[work.batch]],
        "field": work.sources[:, None].tolist(),
        "neighbourhood": work.sources[:, None].tolist(),
        "matrix": [work.matrix],
    }
    answers, from_model = {}, None
    with ExitStack() as stack:
        set_up = CONTENDERS[name](metric, stack)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        resident, start = _megabytes("VmRSS"), time.perf_counter()
        queries = set_up(work)
        seconds = {"set-up": time.perf_counter() - start}
        for key, query in queries.items():
            task = key.split()[0]
            seconds[key], results = _time(query, calls[task])
            answers[key] = np.array([query.read(result) for result in results], np.float64)
            if key == "path auto":
                from_model = float(np.mean([path.method == "walk" for path in results]))
        peak = _megabytes("VmHWM") - resident
    np.savez(folder / "answers.npz", allow_pickle=False, **answers)
    (folder / "figures.json").write_text(
        json.dumps({"seconds": seconds, "megabytes": peak, "from_model": from_model})
    )


if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
