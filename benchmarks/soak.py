"""Many clients upload, query and delete the same shapes at once. Fails on a wrong answer or a 5xx.

python -m benchmarks.soak [--clients 64] [--seconds 600] [--store redis]
"""

import argparse
import io
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np
import orjson
import psutil

from benchmarks.http_harness import STORES, Connection, fresh_service
from graphwalks import Surface
from tests.servers import Server
from tests.service.shapes import edge_distances, sheet

ENDS = 8
ACTIONS = {"path": 0.5, "batch": 0.1, "field": 0.2, "neighborhood": 0.17, "upload": 0.02, "delete": 0.01}


class Shape:
    """A shape with its right answers: SciPy's along edges, and the library's single paths across faces."""

    def __init__(self, side: int, seed: int) -> None:
        vertices, faces = sheet(side, seed, bumps=2)
        surface = Surface(vertices, faces)
        self.id = surface.id
        self.body = orjson.dumps({"vertices": vertices.tolist(), "faces": faces.tolist()})
        self.ends = np.random.default_rng(seed).choice(len(vertices), ENDS, replace=False)
        self.fields = edge_distances(vertices, faces, self.ends)
        self.lengths = np.array([[surface.path(a, b).length for b in self.ends] for a in self.ends])


def act(connection: Connection, action: str, shape: Shape, random: np.random.Generator) -> tuple[int, bool]:
    """Make one request, and return its status and whether its answer is right."""
    if action == "delete":
        return connection.call("DELETE", f"/meshes/{shape.id}")[0], True
    if action == "upload":
        status, data = connection.call("POST", "/meshes", shape.body, Content_Type="application/json")
        return status, status >= 300 or orjson.loads(data)["id"] == shape.id
    chosen = random.integers(ENDS, size=(20 if action == "batch" else 1, 2))
    query, field = f"{shape.id}?source={shape.ends[chosen[0, 0]]}&metric=edges", shape.fields[chosen[0, 0]]
    if action == "field":
        status, data = connection.call("GET", f"/distances/{query}", Accept="application/x-npy")
        return status, status != 200 or np.allclose(np.load(io.BytesIO(data)), field, rtol=1e-5)
    if action == "neighborhood":
        status, data = connection.call("GET", f"/neighborhoods/{query}&k=50")
        return status, status != 200 or np.allclose(
            orjson.loads(data)["distances"], np.sort(field)[:50], 1e-5
        )
    body = orjson.dumps({"mesh_id": shape.id, "pairs": shape.ends[chosen].tolist()})
    status, data = connection.call("POST", "/paths", body)
    lengths = [path["length"] for path in orjson.loads(data).get("paths", [])]
    return status, status != 200 or lengths == shape.lengths[*chosen.T].tolist()


def client(server: Server, shapes: list[Shape], seed: int, until: float) -> Counter[Any]:
    random, outcomes = np.random.default_rng(seed), Counter[Any]()
    with closing(Connection(server)) as connection:
        while time.monotonic() < until:
            action = str(random.choice(list(ACTIONS), p=list(ACTIONS.values())))
            status, right = act(connection, action, shapes[random.integers(len(shapes))], random)
            outcomes[action, status, bool(right)] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--store", choices=STORES, default="redis")
    arguments = parser.parse_args()
    shapes = [Shape(side, seed) for seed, side in enumerate(range(20, 84, 4))]
    # Too little for all the shapes, so that they are also dropped and read back.
    with fresh_service(arguments.store, max_hot_bytes="40MB") as server:
        process, memory = psutil.Process(server.process.pid), []
        until = time.monotonic() + arguments.seconds
        with ThreadPoolExecutor(arguments.clients) as pool:
            clients = [pool.submit(client, server, shapes, seed, until) for seed in range(arguments.clients)]
            while time.monotonic() < until:
                time.sleep(arguments.seconds / 200)
                memory.append(process.memory_info().rss / 1e6)
        outcomes = sum((finished.result() for finished in clients), Counter[Any]())
        for line in [line for line in server.log if line["level"] == "error"][:3]:
            print(line, file=sys.stderr)
    print("| Request | Status | Answer | Count |\n|---|---|---|---|")
    for (action, status, right), count in sorted(outcomes.items()):
        print(f"| {action} | {status} | {'right' if right else 'WRONG'} | {count:,} |")
    tenths = ", ".join(f"{part.mean():.0f}" for part in np.array_split(np.array(memory), 10))
    print(f"\n{outcomes.total():,} requests. Memory in each tenth of the run, MB: {tenths}")
    sys.exit(any(not right or status not in (200, 201, 204, 404) for _, status, right in outcomes))


if __name__ == "__main__":
    main()
