"""The client fetches the whole matrix of a cortex-sized mesh into a file, from a service with 1 GiB.

python -m benchmarks.http_matrix [MESH] [--rows N]

The file takes 4 GB in the temporary folder. Without MESH the shape is a folded sheet of 32,041 vertices.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import orjson

from benchmarks.http_harness import CORTEX_SIDE, Connection, FoldedSheet, MemoryWatch, fresh_service
from graphwalks.app.client import Client

LIMIT = 2**30


def seconds_to_first_byte(port: int, mesh_id: str, rows: int, columns: int) -> float:
    connection = Connection(port)
    body = orjson.dumps({"sources": list(range(rows)), "targets": list(range(columns))})
    start = time.perf_counter()
    connection.request("POST", f"/distances/{mesh_id}", body, {"Accept": "application/x-npy"})
    assert connection.getresponse().status == 200
    connection.close()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, help="Default: every vertex.")
    arguments = parser.parse_args()
    with (
        fresh_service("folder", threads=2, max_memory_bytes=LIMIT, device="cpu") as server,
        Client(server.url) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        sheet = FoldedSheet(CORTEX_SIDE)
        surface = (
            client.load(arguments.mesh) if arguments.mesh else client.surface(sheet.vertices, sheet.faces)
        )
        columns = surface.summary.vertex_count
        rows, file = arguments.rows or columns, Path(folder) / "matrix.npy"
        with MemoryWatch(server) as memory:
            start = time.perf_counter()
            out = np.lib.format.open_memmap(file, "w+", np.float32, (rows, columns))
            surface.distance_matrix(np.arange(rows), np.arange(columns), out=out)
            seconds = time.perf_counter() - start
        client_peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        first_byte = seconds_to_first_byte(server.port, surface.id, min(3000, columns), columns)
        checked = np.random.default_rng(0).integers(rows, size=20)
        is_right = all(np.allclose(out[row], surface.distances(row), 1e-6) for row in checked)
        size = file.stat().st_size
    print(
        "| Matrix | File | Time | Service's peak | Client's peak | First byte of 3,000 rows | Rows checked |"
    )
    print("|---" * 7 + "|")
    print(
        f"| {rows:,} x {columns:,} | {size / 1e9:.2f} GB | {seconds:.1f} s | {memory.peak >> 20} MiB | "
        f"{client_peak} MiB | {first_byte:.2f} s | {'right' if is_right else 'WRONG'} |"
    )
    sys.exit(not is_right or memory.peak > LIMIT)


if __name__ == "__main__":
    main()
