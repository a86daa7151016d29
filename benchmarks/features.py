"""Time every feature through the library, HTTP and the command line.

python -m benchmarks.features SHAPE...

The library and the server are timed with their tables built. A command reads the file and builds them anew.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.http_harness import fresh_service
from graphwalks import Engine, InvalidQueryError, Surface
from graphwalks.app.client import Client

_ENOUGH_SECONDS = 0.2


class Feature(NamedTuple):
    ask: Callable[[Any], object]
    command: str = ""


def features_of(surface: Surface, folder: Path) -> dict[str, Feature]:
    random, count = np.random.default_rng(0), len(surface.vertices)
    source, target = surface.samples(3)[1:].tolist()
    field, landmarks = surface.distances(source), surface.samples(200)
    radius, half = float(np.sort(field)[500]), float(np.median(field[field < np.inf]))
    pairs, values = random.choice(np.flatnonzero(field < np.inf), (100_000, 2)), random.normal(size=count)
    gaps, labels = (
        np.where(values > 1, np.nan, values),
        surface.nearest_sources(landmarks[:20]).nearest_source,
    )
    ring = max(surface.isolines(field, [half / 2]), key=lambda line: line.closed)
    around = surface.faces[ring.faces[:: len(ring.faces) // 4 + 1], 0].tolist()
    for name, array in {"gaps": gaps, "labels": labels, "landmarks": landmarks}.items():
        np.save(folder / f"{name}.npy", array)
    ends = f"--source {source} --target {target}"
    return {
        "Path": Feature(lambda it: it.path(source, target), f"path {ends}"),
        "Path, `exact`": Feature(
            lambda it: it.path(source, target, method="exact"), f"path {ends} --method exact"
        ),
        "1,000 paths": Feature(lambda it: list(it.paths(pairs[:1000]))),
        "100,000 pairs, `estimate`": Feature(lambda it: it.pair_distances(pairs, method="estimate")),
        "Field": Feature(lambda it: it.distances(source), f"distances --source {source} -o out.npy"),
        "Field, `exact`": Feature(
            lambda it: it.distances(source, method="exact"),
            f"distances --source {source} --method exact -o out.npy",
        ),
        "Cells of 200 sources": Feature(
            lambda it: it.nearest_sources(landmarks), "distances --source @landmarks.npy -o out.csv"
        ),
        "Matrix of 200": Feature(
            lambda it: it.distance_matrix(landmarks), "matrix --source @landmarks.npy -o out.npy"
        ),
        "Neighbourhood of 500": Feature(
            lambda it: it.neighborhood(source, radius), f"neighborhood --source {source} --radius {radius}"
        ),
        "The same, polar": Feature(
            lambda it: it.neighborhood(source, radius, polar=True),
            f"neighborhood --source {source} --radius {radius} --polar",
        ),
        "Every vertex's 16 nearest": Feature(lambda it: it.neighborhoods(k=16)),
        "Smoothing": Feature(
            lambda it: it.smooth(gaps, sigma=radius / 10),
            f"smooth --values gaps.npy --sigma {radius / 10} -o out.npy",
        ),
        "Dilation": Feature(
            lambda it: it.dilate(gaps, radius), f"dilate --values gaps.npy --radius {radius} -o out.npy"
        ),
        "20 regions": Feature(
            lambda it: it.region_distances(labels), "regions --labels labels.npy -o out.csv"
        ),
        "Isolines": Feature(
            lambda it: it.isolines(field, [half]), f"isolines --source {source} --levels {half}"
        ),
        "Loop": Feature(lambda it: it.loop(around), f"loop --via {','.join(map(str, around))}"),
    }


def _time(work: Callable[[], object]) -> str:
    """The median of enough runs, after one that builds the tables."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        try:
            work()
        except (InvalidQueryError, subprocess.CalledProcessError):  # such as a loop that slips off
            return "refused"
        times.append(time.perf_counter() - start)
    seconds = float(np.median(times[1:]))
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _time_command(command: str, file: Path, folder: Path) -> str:
    name, *options = command.split()
    words = [Path(sys.executable).with_name("graphwalks"), name, file, *options, "--threads", "1"]
    start = time.perf_counter()
    status = subprocess.run(words, cwd=folder, capture_output=True).returncode
    return "refused" if status else f"{time.perf_counter() - start:.2g} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="+", type=Path)
    engine = Engine("cpu", threads=1)
    engine.warm_up()
    with fresh_service("folder", device="cpu", threads=1) as server, Client(server.url) as client:
        for file in parser.parse_args().shapes:
            local, remote = Surface.load(file, engine=engine), client.load(file)
            print(f"\n| {file.stem}, {len(local.vertices):,} vertices | Library | HTTP | Command |")
            print("|---" * 4 + "|")
            with tempfile.TemporaryDirectory() as folder:
                for name, (ask, command) in features_of(local, Path(folder)).items():
                    times = [_time(partial(ask, surface)) for surface in (local, remote)]
                    times.append(_time_command(command, file.resolve(), Path(folder)) if command else "")
                    print(f"| {name} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
