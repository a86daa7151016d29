"""Errors under default settings on CAD-like and real meshes, against pygeodesic, and what slivers cost.

python -m benchmarks.slivers [FOLDER...] [--sources 4] [--set-up FOLDER] [--huge 500000]

`--set-up` prints links and set-up times alone, and runs on any release, so that two can be compared.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh
from pygeodesic.geodesic import PyGeodesicAlgorithmExact

from graphwalks import Engine, Surface
from graphwalks.kernels.arrays import Array
from tests.geometry.meshes import grid, tube

TARGETS = 200


def generated() -> Iterator[tuple[str, Array, Array]]:
    for sides in (64, 180, 360):
        for name, mesh in (
            ("cylinder", trimesh.creation.cylinder(1, 2, sides)),
            ("cone", trimesh.creation.cone(1, 2, sides)),
            ("thick tube", trimesh.creation.annulus(0.6, 1, 2, sides)),
        ):
            yield f"{name}, {sides} sides", mesh.vertices, mesh.faces
        yield f"open tube, {sides} sides", *tube(sides, 1, 2)
    for stretch, columns, rows in ((1, 40, 40), (3, 30, 90), (10, 15, 150), (30, 8, 220), (100, 5, 400)):
        yield f"grid, 1:{stretch}", *grid(columns, rows, stretch * (columns - 1), rows - 1)


def report_errors(name: str, surface: Surface, source_count: int) -> None:
    if surface.summary.non_manifold_edges:
        print(f"| {name} | pygeodesic cannot take its non-manifold edges |")
        return
    tables, random = surface.tables, np.random.default_rng(0)
    nodes = np.flatnonzero(tables.components == np.bincount(tables.components).argmax())
    corners, vertices = tables.shape.triangles.corners, tables.shape.vertex_of[nodes]
    faces = np.searchsorted(nodes, corners[np.isin(corners, nodes)]).reshape(-1, 3)
    solver = PyGeodesicAlgorithmExact(tables.shape.positions[nodes], faces)
    fields, paths = [], []
    for source in random.choice(len(nodes), source_count, replace=False):
        truth = solver.geodesicDistances(np.array([source]))[0]
        others = np.flatnonzero(truth > 0)
        fields.append(surface.distances(vertices[source])[vertices[others]] / truth[others] - 1)
        targets = random.permutation(others)[:TARGETS]
        pairs = [(vertices[source], target) for target in vertices[targets]]
        paths.append(surface.pair_distances(pairs) / truth[targets] - 1)
    field, path = np.abs(np.concatenate(fields)), np.abs(np.concatenate(paths))
    links = len(surface.tables_of(None).graph.lengths) / len(tables.shape.positions)
    errors = f"{field.mean():.2%} | {field.max():.2%} | {path.mean():.3%} | {path.max():.2%}"
    print(f"| {name} | {errors} | {links:.0f} |")


def report_set_up(folder: Path, engine: Engine) -> None:
    Surface(*grid(60, 60), engine=engine).prepare()
    links, vertices, seconds = 0, 0, 0.0
    for file in sorted(folder.iterdir()):
        surface = Surface.load(file, engine=engine)
        start = time.process_time()
        surface.prepare()
        seconds += time.process_time() - start
        links, vertices = links + len(surface.tables_of(None).graph.lengths), vertices + len(surface.vertices)
    print(f"{folder.name}: {links / vertices:.1f} links a vertex, set up in {seconds:.2f} s")


def report_huge(vertex_count: int, engine: Engine) -> None:
    Surface(*grid(9, 9), engine=engine).distances(0, method="exact")
    columns = vertex_count // 1000
    vertices, faces = grid(columns, 1000, 100 * (columns - 1), 999)
    start = time.perf_counter()
    surface = Surface(vertices, faces, engine=engine)
    surface.prepare()
    prepared = time.perf_counter()
    field, truth = surface.distances(500), np.linalg.norm(vertices - vertices[500], axis=1)
    print(
        f"A 1:100 grid of {len(vertices):,} vertices: prepared in {prepared - start:.1f} s, "
        f"a first field in {time.perf_counter() - prepared:.1f} s, {surface.nbytes / len(vertices):.0f} "
        f"bytes a vertex, worst error {np.abs(field[truth > 0] / truth[truth > 0] - 1).max():.1e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--sources", type=int, default=4)
    parser.add_argument("--set-up", type=Path)
    parser.add_argument("--huge", type=int, default=500_000)
    arguments, engine = parser.parse_args(), Engine("cpu", threads=1)
    if arguments.set_up:
        report_set_up(arguments.set_up, engine)
        return
    print(
        "| Shape | Field, mean | Worst | Default path, mean | Worst | Links a vertex |\n" + "|---" * 6 + "|"
    )
    for name, vertices, faces in generated():
        report_errors(name, Surface(vertices, faces, engine=engine), 4 * arguments.sources)
    for file in (file for folder in arguments.folders for file in sorted(folder.iterdir())):
        report_errors(file.stem, Surface.load(file, engine=engine), arguments.sources)
    if arguments.huge:
        report_huge(arguments.huge, engine)


if __name__ == "__main__":
    main()
