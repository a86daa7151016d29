"""Compare distances on clouds that are sampled from meshes with the meshes' own, beside other methods.

python benchmarks/cloud_accuracy.py FOLDER --shapes cat0 cat6 --baseline OLD/bin/python
python benchmarks/cloud_accuracy.py FOLDER --shapes cat0 --set-up 20000 200000 2000000

Noise is Gaussian, along the normal, in spacings of sqrt(area / points). An error counts as at most 100%.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from graphwalks import Engine, Point, Surface
from graphwalks.formats import is_supported
from graphwalks.kernels.arrays import Floats, Longs

CLOUDS = {"0": 20_000, "0.3": 20_000, "0.7": 20_000, "1.2": 20_000, "sparse": 2_000, "bare": 0}
NEIGHBORS, TARGETS = 32, 1000
Method = Callable[[Floats, Longs], Floats]

HEAT = """
import potpourri3d
solver = potpourri3d.PointCloudHeatSolver(points)
found = [solver.compute_distance(source) for source in sources]
"""
RELEASE = """
import graphwalks
cloud = graphwalks.Surface(points)
found = [cloud.distances(source) for source in sources]
"""
SET_UP = """
import time, graphwalks
engine = graphwalks.Engine("cpu", 1)
graphwalks.Surface(points[:5000], engine=engine).prepare()
start = time.process_time()
graphwalks.Surface(points, engine=engine).prepare()
found = time.process_time() - start
"""


class Cloud(NamedTuple):
    name: str
    points: Floats
    sources: Longs
    targets: Longs
    truth: Floats


def in_process(python: str, code: str, points: Floats, sources: Longs) -> Floats:
    """Another install needs its own process, and the heat method may crash."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "points.npy"), points)
        start = f"import numpy\npoints, sources = numpy.load('points.npy'), {sources.tolist()}"
        subprocess.run([python, "-c", f"{start}{code}numpy.save('found.npy', found)"], cwd=folder, check=True)
        return np.load(Path(folder, "found.npy"))


def ours(points: Floats, sources: Longs, engine: Engine | None = None) -> Floats:
    cloud = Surface(points, engine=engine)
    return np.array([cloud.distances(source) for source in sources])


def nearest_neighbors(points: Floats, sources: Longs) -> Floats:
    lengths, heads = KDTree(points).query(points, list(range(2, NEIGHBORS + 2)))
    offsets = np.arange(len(points) + 1, dtype=np.int32) * NEIGHBORS
    graph = csr_array((lengths.ravel(), heads.ravel().astype(np.int32), offsets), (len(points),) * 2)
    return dijkstra(graph, directed=False, indices=sources)


def on_fitted_planes(method: Method, points: Floats, sources: Longs) -> Floats:
    around = points[KDTree(points).query(points, NEIGHBORS)[1]]
    centres = around.mean(axis=1)
    offsets = around - centres[:, None]
    normals = np.linalg.eigh(offsets.mT @ offsets)[1][:, :, 0]
    return method(points - normals * np.vecdot(points - centres, normals)[:, None], sources)


def sampled(surface: Surface, count: int) -> tuple[Floats, Floats]:
    """Points by area, and for each a Gaussian step along its normal with a deviation of one spacing."""
    mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    points, faces = trimesh.sample.sample_surface(mesh, count, seed=1)[:2]
    heights = np.random.default_rng(1).normal(size=(count, 1)) * np.sqrt(mesh.area / count)
    return np.array(points), mesh.face_normals[faces] * heights


def clouds_of(path: Path, names: list[str], source_count: int) -> Iterator[Cloud]:
    surface, truths = Surface.load(path), {}
    for name in names:
        count = CLOUDS[name]
        points, noise = sampled(surface, count) if count else (surface.vertices, 0)
        chosen = np.random.default_rng(1).permutation(len(points))
        sources, targets = chosen[:source_count], chosen[source_count:][:TARGETS]
        if count not in truths:
            ends = ([Point(*points[end]) if count else end for end in part] for part in (sources, targets))
            truths[count] = surface.distance_matrix(*ends)
        level = 0 if name.isalpha() else float(name)
        yield Cloud(name, points + level * noise, sources, targets, truths[count])


def error_of(method: Method, cloud: Cloud) -> float:
    found = method(cloud.points, cloud.sources)[:, cloud.targets]
    comparable = (cloud.truth > 0) & np.isfinite(cloud.truth)
    return float(np.fmin(np.abs(found[comparable] / cloud.truth[comparable] - 1), 1).mean())


def paths_in(folder: Path, names: list[str] | None) -> list[Path]:
    paths = [path for path in sorted(folder.iterdir()) if is_supported(path.name)]
    return [path for path in paths if not names or path.stem in names]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def compare_errors(paths: list[Path], options: argparse.Namespace) -> None:
    methods: dict[str, Method] = {"GraphWalks": ours, f"SciPy, {NEIGHBORS} neighbours": nearest_neighbors}
    if options.heat:
        methods["Heat method"] = partial(in_process, sys.executable, HEAT)
    if options.baseline:
        methods["Baseline"] = partial(in_process, options.baseline, RELEASE)
        methods["Plane fit, then baseline"] = partial(on_fitted_planes, methods["Baseline"])
    print_row("Shape", "Cloud", *methods)
    print_row(*["---"] * (len(methods) + 2))
    errors: dict[str, list[list[float]]] = {name: [] for name in options.clouds}
    for path in paths:
        for cloud in clouds_of(path, options.clouds, options.sources):
            errors[cloud.name].append(row := [error_of(method, cloud) for method in methods.values()])
            print_row(path.stem, cloud.name, *(f"{error:.2%}" for error in row))
    for name, rows in errors.items():
        own, *others = np.mean(rows, axis=0)
        print_row("Mean", name, f"{own:.2%}", *(f"{error:.2%} ({error / own:.1f}x)" for error in others))


def compare_set_up(path: Path, options: argparse.Namespace) -> None:
    pythons = {"GraphWalks": sys.executable} | ({"Baseline": options.baseline} if options.baseline else {})
    print_row("Points", *(f"{name}, µs a point" for name in pythons))
    print_row(*["---"] * (len(pythons) + 1))
    for count in options.set_up:
        points, noise = sampled(Surface.load(path), count)
        seconds = (
            in_process(python, SET_UP, points + 0.3 * noise, np.arange(0)) for python in pythons.values()
        )
        print_row(f"{count:,}", *(f"{float(time) / count * 1e6:.1f}" for time in seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shapes", nargs="+", help="names without their extensions; by default all")
    parser.add_argument("--clouds", nargs="+", choices=CLOUDS, default=list(CLOUDS), help="a number is noise")
    parser.add_argument("--sources", type=int, default=10)
    parser.add_argument("--heat", action="store_true", help="add potpourri3d's heat method, which is slow")
    parser.add_argument("--baseline", help="the Python of another GraphWalks install, to compare with")
    parser.add_argument("--set-up", nargs="+", type=int, help="time `prepare` at these sizes instead")
    options = parser.parse_args()
    paths = paths_in(options.folder, options.shapes)
    if options.set_up:
        compare_set_up(paths[0], options)
    else:
        compare_errors(paths, options)


if __name__ == "__main__":
    main()
