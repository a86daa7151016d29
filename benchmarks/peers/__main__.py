"""Time GraphWalks and its peers side by side, on Linux, and print the ratios.

python -m benchmarks.peers SHAPE... [--threads 1] [--output results.json] [--plots FOLDER]
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xxhash
from platformdirs import user_cache_path

from benchmarks.peers.contenders import INTERFACES, OURS, PEERS
from benchmarks.peers.errors import errors_of
from benchmarks.peers.report import Row, draw_plots, print_report
from benchmarks.peers.workload import workload_for
from graphwalks.kernels.arrays import Arrays
from graphwalks.results import DEFAULT_WELD

Trial = tuple[dict[str, float], float, float | None, Arrays]


def _trial(name: str, metric: str, folder: Path, patience: float) -> Trial | None:
    command = [sys.executable, "-m", "benchmarks.peers.trial", name, metric, str(folder)]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, process_group=0
    ) as process:
        try:
            complaint = process.communicate(timeout=patience)[1].decode().strip().rpartition("\n")[2]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # with the server that it may have started
            complaint = f"no answer in {patience:.0f} s"
    if process.returncode:
        print(f"  {name} failed: {complaint or f'status {process.returncode}'}", file=sys.stderr)
        return None
    figures = json.loads((folder / "figures.json").read_text())
    with np.load(folder / "answers.npz") as answers:
        return figures["seconds"], figures["megabytes"], figures["from_model"], dict(answers)


def _measure(shape: str, arguments: argparse.Namespace, folder: Path) -> Iterator[Row]:
    work = workload_for(shape, None if arguments.no_weld else DEFAULT_WELD)
    work.save(folder / "workload.npz")
    label = f"generated {len(work.vertices) // 1000}k" if shape.isdecimal() else Path(shape).stem
    print(f"{label}: {len(work.vertices):,} vertices", file=sys.stderr)
    digest = xxhash.xxh3_64_hexdigest(work.vertices.tobytes() + work.faces.tobytes() + work.sources.tobytes())
    exact = user_cache_path("graphwalks-benchmarks", ensure_exists=True) / f"{digest}.npy"
    for metric in arguments.metrics if len(work.faces) else ["edges"]:
        names = [*PEERS[metric], *OURS, *(INTERFACES if arguments.interfaces else [])]
        fields = np.load(exact) if metric == "surface" and exact.exists() else None
        exact_matrix = None
        for name in names:
            if name in arguments.skip or not (trial := _trial(name, metric, folder, arguments.patience)):
                continue
            seconds, megabytes, from_model, answers = trial
            if name == names[0]:
                fields = answers["field"]
                if metric == "surface":
                    np.save(exact, fields)
            for key, time in seconds.items():
                task, _, mode = key.partition(" ")
                is_checked = key in answers and fields is not None
                errors = errors_of(task, answers[key], fields, work, exact_matrix) if is_checked else ()
                row = Row(label, len(work.vertices), metric, name, task, mode, time, megabytes, *errors)
                yield row._replace(from_model=from_model) if key == "path auto" else row
            if name == "RoutingKit":
                exact_matrix = answers["matrix"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "shapes", nargs="*", help="files, or the least number of vertices of a generated shape"
    )
    parser.add_argument("--threads", type=int, default=1, help="the cores that each contender may use")
    parser.add_argument("--metrics", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--interfaces", action="store_true", help="also go through HTTP and the command line")
    parser.add_argument("--skip", nargs="+", default=[], help="contenders; pygeodesic's last truth is kept")
    parser.add_argument("--no-weld", action="store_true", help="for the peers and the prepared library")
    parser.add_argument("--patience", type=float, default=300, help="seconds for one contender on one shape")
    parser.add_argument("--output", type=Path, help="a JSON file of all figures; other shapes' stay in it")
    parser.add_argument("--plots", type=Path, help="a folder to draw into")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-arguments.threads :])
    os.environ.update(dict.fromkeys(("GRAPHWALKS_THREADS", "OMP_NUM_THREADS"), str(arguments.threads)))
    output = arguments.output
    rows = [Row(**row) for row in json.loads(output.read_text())] if output and output.exists() else []
    for shape in arguments.shapes:
        with tempfile.TemporaryDirectory() as folder:
            new = list(_measure(shape, arguments, Path(folder)))
        rows = [row for row in rows if row[:3] not in {each[:3] for each in new}] + new
        if output:
            output.write_text("[\n" + ",\n".join(json.dumps(row._asdict()) for row in rows) + "\n]\n")
    print_report(rows)
    if arguments.plots:
        draw_plots(rows, arguments.plots)


if __name__ == "__main__":
    main()
