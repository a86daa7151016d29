"""What HTTP adds to a warm query, and how long the service takes to start.

python -m benchmarks.http_latency MESH
"""

import argparse
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import orjson

from benchmarks.http_harness import STORES, Connection, fresh_service
from graphwalks import Surface
from tests.service.calls import upload

PAIRS = 1000


def medians(count: int, *queries: Callable[[int], object]) -> list[float]:
    """Milliseconds. The queries take turns, so that a busy spell slows each of them."""
    times = np.empty((count, len(queries)))
    for number in range(count):
        for column, query in enumerate(queries):
            start = time.perf_counter()
            query(number)
            times[number, column] = time.perf_counter() - start
    return (1000 * np.median(times[count // 10 :], axis=0)).tolist()


def measure(surface: Surface, store: str, count: int) -> None:
    pairs = np.random.default_rng(0).integers(len(surface.vertices), size=(count, 2)).tolist()
    with fresh_service(store) as server, closing(Connection(server.port)) as connection:
        server.kill()
        start = time.perf_counter()
        server.start()
        ready = time.perf_counter() - start
        mesh = upload(server, (surface.vertices, surface.faces))
        bodies = [orjson.dumps({"mesh_id": mesh, "source": a, "target": b}) for a, b in pairs]

        def path(number: int) -> None:
            assert connection.call("POST", "/paths", bodies[number])[0] == 200

        def field(number: int) -> None:
            url = f"/distances/{mesh}?source={pairs[number][0]}"
            assert connection.call("GET", url, Accept="application/x-npy")[0] == 200

        path_here, path_there = medians(count, lambda number: surface.path(*pairs[number]), path)
        field_here, field_there = medians(
            count // 10, lambda number: surface.distances(pairs[number][0]), field
        )
    path_cells = [
        f"{milliseconds:.2f} ms" for milliseconds in (path_here, path_there, path_there - path_here)
    ]
    field_cells = f"{field_here:.1f} ms", f"{field_there:.1f} ms", f"{field_there / field_here:.2f}x"
    print("|", " | ".join([store, f"{ready:.1f} s", *path_cells, *field_cells]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", type=Path)
    file = parser.parse_args().mesh
    surface = Surface.load(file)
    surface.prepare()
    print(f"{file.name}, {len(surface.vertices):,} vertices; medians\n")
    print(
        "| Store | Ready in | Path, library | Path, HTTP | Added | Field, library | Field, `.npy` | Ratio |"
    )
    print("|---" * 8 + "|")
    for store in STORES:
        measure(surface, store, PAIRS)


if __name__ == "__main__":
    main()
