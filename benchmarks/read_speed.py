"""Time the readers against trimesh on one generated mesh: `python benchmarks/read_speed.py`."""

import argparse
import io
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import trimesh

from graphwalks.formats import read
from graphwalks.kernels.arrays import Array


def terrain(vertex_count: int) -> trimesh.Trimesh:
    side = int(np.ceil(np.sqrt(vertex_count)))
    x, y = np.mgrid[:side, :side].reshape(2, -1) + np.random.default_rng(0).uniform(-0.3, 0.3, (2, side**2))
    corners = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces: Array = (corners + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    return trimesh.Trimesh(np.column_stack([x, y, 9 * np.sin(x / 30) * np.cos(y / 20)]), faces, process=False)


def best_seconds(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def load_with_trimesh(data: bytes, extension: str) -> object:
    return trimesh.load(io.BytesIO(data), extension, process=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vertices", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    mesh = terrain(options.vertices)
    points = trimesh.PointCloud(mesh.vertices)
    exports = {
        "OBJ": partial(mesh.export, file_type="obj"),
        "OFF": partial(mesh.export, file_type="off"),
        "text PLY": partial(mesh.export, file_type="ply", encoding="ascii"),
        "text STL": partial(mesh.export, file_type="stl_ascii"),
        "XYZ": partial(points.export, file_type="xyz"),
        "binary PLY": partial(mesh.export, file_type="ply"),
        "binary STL": partial(mesh.export, file_type="stl"),
        "GLB": partial(mesh.export, file_type="glb"),
    }
    print(f"{len(mesh.vertices):,} vertices, best of {options.repeats}. trimesh merges no STL corners.\n")
    print("| Format | MB | GraphWalks, s | trimesh, s |\n|---|---|---|---|")
    for label, export in exports.items():
        content, extension = export(), label.split()[-1].lower()
        data = content.encode() if isinstance(content, str) else content
        ours = best_seconds(partial(read, data, f"terrain.{extension}"), options.repeats)
        theirs = best_seconds(partial(load_with_trimesh, data, extension), options.repeats)
        print(f"| {label} | {len(data) / 1e6:.0f} | {ours:.3f} | {theirs:.3f} |", flush=True)


if __name__ == "__main__":
    main()
