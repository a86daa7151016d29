"""Small queries beside matrices, exact and estimated distances, uploads, and clients that stall or vanish.

python -m benchmarks.soak [--seconds 600] [--store redis]

The service has two threads and 1 GiB. This fails on a wrong answer, an unexpected status, a peak over 1.2
times the limit, memory that does not fall back, or a 99th percentile of small queries over 100 ms.
"""

import argparse
import multiprocessing
import os
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import numpy as np

from benchmarks import soak_clients
from benchmarks.http_harness import CORTEX_SIDE, STORES, Connection, FoldedSheet, MemoryWatch, fresh_service
from tests.service.calls import listed, upload

LIMIT = 2**30
USERS = {"SMALL": 4, "LARGE": 4, "UPLOADS": 2, "RUDE": 10}
PAUSES = {"SMALL": 0.05, "LARGE": 0.5, "UPLOADS": 2, "RUDE": 2}
"""The mean seconds between two actions of a user."""
EXPECTED = {"upload, field, delete": (200, 404), "oversized radius": (413,)}
SLOWEST_SECONDS = 0.1
SETTLE_SECONDS = 5
KEPT_BYTES = 100 << 20


class Done(NamedTuple):
    action: str
    status: int
    is_right: bool
    seconds: float


def use(kind: str, port: int, mesh_id: str, seed: int, seconds: float | None) -> list[Done]:
    """One user's actions for some time, or with no time each action once."""
    actions, done = getattr(soak_clients, kind), []
    random, until = np.random.default_rng(seed), time.monotonic() + (seconds or 0)
    names = iter(lambda: str(random.choice(list(actions))), None) if seconds else actions
    with closing(Connection(port)) as connection:
        user = soak_clients.User(connection, FoldedSheet(CORTEX_SIDE), mesh_id, random, until)
        for name in names:
            start = time.monotonic()
            if seconds and start > until:
                break
            done.append(Done(name, *actions[name](user), time.monotonic() - start))
            if seconds:
                time.sleep(random.exponential(PAUSES[kind]))
    return done


def crowd(kind: str, port: int, mesh_id: str, seconds: float) -> list[Done]:
    """All users of a kind, in a process of their own, so that small queries do not wait for another's GIL."""
    if kind != "SMALL":
        os.nice(5)  # These clients stand for other machines.
    seeds = range(100 * list(USERS).index(kind), 100 * list(USERS).index(kind) + USERS[kind])
    with ThreadPoolExecutor(len(seeds)) as pool:
        return [
            done
            for user in pool.map(lambda seed: use(kind, port, mesh_id, seed, seconds), seeds)
            for done in user
        ]


def print_table(done: list[Done]) -> None:
    by_action = defaultdict(list)
    for each in done:
        by_action[each.action].append(each)
    print("| Action | Statuses | Wrong | Median | 99th percentile |\n|---|---|---|---|---|")
    for action, rows in by_action.items():
        statuses = ", ".join(
            f"{n:,} x {status or 'left'}" for status, n in Counter(r.status for r in rows).items()
        )
        times = " | ".join(f"{1000 * s:,.0f} ms" for s in np.percentile([r.seconds for r in rows], [50, 99]))
        print(f"| {action} | {statuses} | {sum(not row.is_right for row in rows)} | {times} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--store", choices=STORES, default="redis")
    arguments = parser.parse_args()
    sheet = FoldedSheet(CORTEX_SIDE)
    with fresh_service(arguments.store, threads=2, max_memory_bytes=LIMIT, device="cpu") as server:
        mesh_id = upload(server, (sheet.vertices, sheet.faces))
        use("SMALL", server.port, mesh_id, 0, None)  # Builds the tables.
        spawn = multiprocessing.get_context("spawn")
        with MemoryWatch(server) as memory, ProcessPoolExecutor(len(USERS), spawn) as pool:
            crowds = [pool.submit(crowd, kind, server.port, mesh_id, arguments.seconds) for kind in USERS]
            done = [each for finished in crowds for each in finished.result()]
        for other in set(listed(server)) - {mesh_id}:
            server.client.delete(f"/meshes/{other}")
        time.sleep(SETTLE_SECONDS)
        after, grown = memory.now(), server.metric("graphwalks_hot_bytes")
        errors = [line for line in server.log if line["level"] == "error" or line.get("status") == 500]
    print_table(done)
    small = np.percentile([each.seconds for each in done if each.action in soak_clients.SMALL], 99)
    surprises = [each for each in done if each.status not in (0, 429, *EXPECTED.get(each.action, (200,)))]
    print(f"\n{len(done):,} actions. Small queries, 99th percentile: {1000 * small:.0f} ms")
    print(
        f"Memory, MiB: {memory.before >> 20} before; peak {memory.peak >> 20}, or {memory.peak / LIMIT:.2f} "
        f"times the limit; {after >> 20} afterwards, {grown / 2**20:.0f} of them the one shape left"
    )
    failures = {
        "a wrong answer": not all(each.is_right for each in done),
        f"unexpected statuses, such as {surprises[:1]}": surprises,
        f"errors in the log, such as {errors[:1]}": errors,
        "the peak of memory": memory.peak > 1.2 * LIMIT,
        "memory that stayed": after > memory.before + grown + KEPT_BYTES,
        "slow small queries": small > SLOWEST_SECONDS,
    }
    sys.exit("\n".join(f"FAILED: {failure}" for failure, found in failures.items() if found) or 0)


if __name__ == "__main__":
    main()
