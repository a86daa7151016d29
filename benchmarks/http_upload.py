"""How an upload's time and memory grow, and how small queries fare meanwhile.

python -m benchmarks.http_upload [--store redis] [--vertices 100000 1000000]
"""

import argparse
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil

from benchmarks.http_harness import STORES, Connection, fresh_service
from graphwalks.formats import write_ply
from tests.service.calls import answer, upload
from tests.service.shapes import sheet


def measure(store: str, vertex_count: int) -> tuple[float, int]:
    """Print a row, and return the seconds and the peak growth in memory."""
    side = math.isqrt(vertex_count)
    file = {"file": ("sheet.ply", write_ply(*sheet(side, bumps=2)))}
    with (
        fresh_service(store) as server,
        closing(Connection(server.port)) as probe,
        ThreadPoolExecutor(1) as pool,
    ):
        small = f"/distances/{upload(server, sheet(20))}?source=0&target=399"
        process, hot_before = psutil.Process(server.process.pid), server.metric("graphwalks_hot_bytes")
        before = peak = process.memory_info().rss
        waits, start = [], time.perf_counter()
        uploading = pool.submit(server.client.post, "/meshes", files=file)
        while not uploading.done():
            asked = time.perf_counter()
            assert probe.call("GET", small)[0] == 200
            waits.append(1000 * (time.perf_counter() - asked))
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        answer(uploading.result())
        held = server.metric("graphwalks_hot_bytes") - hot_before
    print(
        f"| {side * side:,} | {seconds:.1f} s | {(peak - before) / 1e6:.0f} MB | {held / side**2:.0f} B "
        f"| {np.median(waits):.1f} ms | {max(waits):.0f} ms |"
    )
    return seconds, peak - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=STORES, default="folder")
    parser.add_argument("--vertices", type=int, nargs="+", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    print("| Vertices | Upload | Peak memory added | Held per vertex | Small query meanwhile | Its worst |")
    print("|---" * 6 + "|")
    rows = [measure(arguments.store, count) for count in arguments.vertices]
    time_growth, memory_growth = np.divide(rows[-1], rows[0])
    print(f"\nTime grew {time_growth:.1f}-fold and memory {memory_growth:.1f}-fold.")


if __name__ == "__main__":
    main()
