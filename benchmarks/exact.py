"""`method="exact"` beside pygeodesic, tvb-gdist and MeshLib, on one core.

python -m benchmarks.exact [--timed SHAPE...] [--checked SHAPE...] [--cortex FILE] [--large FILE]

Every tool gets the same welded shape, cut to its largest piece. pygeodesic runs in a process of its own,
since it crashes on some meshes. Now and then it misses the shortest path; where it is longer, it is asked
again from the other end. Times are CPU times, without imports or compilation.
"""

import argparse
import multiprocessing
import os
import time
import tracemalloc
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_FIRST_PATHS = 32
_AGREEMENT, _MOST_DISPUTES = 1e-9, 200
_PATCH, _RADIUS = 8000, 5.0


class Solved(NamedTuple):
    fields: Array
    field_seconds: float
    lengths: Array
    path_seconds: float


def timed(ask: Callable[..., Any], calls: Iterable[Any]) -> tuple[Array, float]:
    """The answers, and the mean time of a call."""
    start = time.process_time()
    answers = [ask(*call) for call in calls]
    return np.array(answers), (time.process_time() - start) / max(len(answers), 1)


def by_pygeodesic(
    vertices: Array, faces: Array, sources: Array, pairs: Array, ours: Array
) -> tuple[Solved, int]:
    """Its answers, and how many distances it shortened when asked from the other end."""
    from pygeodesic.geodesic import PyGeodesicAlgorithmExact

    solver = PyGeodesicAlgorithmExact(vertices, faces)
    fields, seconds = timed(lambda source: solver.geodesicDistances(source)[0], sources[:, None, None])
    first = fields.copy()
    for row, vertex in np.argwhere(fields > ours * (1 + _AGREEMENT))[:_MOST_DISPUTES].tolist():
        fields[row, vertex] = min(first[row, vertex], solver.geodesicDistance(vertex, int(sources[row]))[0])
    paths = timed(lambda *pair: solver.geodesicDistance(*pair)[0], pairs.tolist())
    return Solved(fields, seconds, *paths), int(np.count_nonzero(fields < first))


def new_surface(vertices: Array, faces: Array) -> Any:
    from graphwalks import Engine, Surface

    return Surface(vertices, faces, engine=Engine("cpu", threads=1))


def by_graphwalks(surface: Any, sources: Array, pairs: Array) -> Solved:
    surface.path(0, 0, method="exact")  # as for the peer, set-up is not counted
    return Solved(
        *timed(partial(surface.distances, method="exact"), sources[:, None].tolist()),
        *timed(lambda *pair: surface.path(*pair, method="exact").length, pairs.tolist()),
    )


def largest_piece(file: Path) -> tuple[Array, Array]:
    from graphwalks import Surface

    tables = Surface.load(file).tables
    faces = tables.shape.triangles.corners.reshape(-1, 3)[np.argsort(tables.shape.triangles.faces)]
    faces = faces[tables.components[faces[:, 0]] == np.bincount(tables.components).argmax()]
    return renumbered(tables.definition.vertices, tables.shape.vertex_of[faces])


def renumbered(vertices: Array, faces: Array) -> tuple[Array, Array]:
    used, numbers = np.unique(faces, return_inverse=True)
    return np.ascontiguousarray(vertices[used]), numbers.reshape(-1, 3).astype(np.int32)


def first_path_ratio(vertices: Array, faces: Array, pairs: Array) -> float:
    """Our time from new arrays to one path, over that of MeshLib's fastest mode."""
    from meshlib import mrmeshnumpy, mrmeshpy

    def by_meshlib(*pair: int) -> None:
        mesh = mrmeshnumpy.meshFromFacesVerts(faces, vertices)
        ends = (mrmeshpy.MeshTriPoint(mesh.topology, mrmeshpy.VertId(end)) for end in pair)
        mrmeshpy.computeGeodesicPath(mesh, *ends, mrmeshpy.GeodesicPathApprox.DijkstraAStar)

    def by_us(*pair: int) -> None:
        new_surface(vertices, faces).path(*pair, method="exact")

    by_meshlib(*pairs[0].tolist())
    return timed(by_us, pairs.tolist())[1] / timed(by_meshlib, pairs.tolist())[1]


def compare(file: Path, field_count: int, path_count: int) -> None:
    """Print a row of the table. Without paths it holds the agreement alone."""
    from graphwalks import Engine, Surface

    (vertices, faces), random = largest_piece(file), np.random.default_rng(0)
    pairs = random.choice(len(vertices), (max(path_count, _FIRST_PATHS), 2), replace=False)
    questions, row = (pairs[:field_count, 0], pairs[:path_count]), f"| {file.stem} | {len(vertices):,} |"
    ours = by_graphwalks(Surface(vertices, faces, weld=None, engine=Engine("cpu", threads=1)), *questions)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            theirs, corrected = pool.submit(by_pygeodesic, vertices, faces, *questions, ours.fields).result()
    except BrokenProcessPool:
        print(row, "pygeodesic crashed | | | |", flush=True)
        return
    found, expected = (np.append(each.fields, each.lengths) for each in (ours, theirs))
    differences = found[expected > 0] / expected[expected > 0] - 1
    row += f" {differences[np.abs(differences).argmax()]:+.0e}"
    row += f", after {corrected} asked again" if corrected else ""
    row += f" | {theirs.field_seconds / ours.field_seconds:.1f} |"
    if path_count:
        row += f" {theirs.path_seconds / ours.path_seconds:.0f} |"
        row += f" {first_path_ratio(vertices, faces, pairs):.1f} |"
    print(row if path_count else f"{row} | |", flush=True)


def compare_neighborhoods(file: Path) -> None:
    """The peer's time per vertex grows with the mesh, so both are compared on a patch, which favours it."""
    import gdist

    vertices, faces = largest_piece(file)
    patch = new_surface(vertices, faces).neighborhood(len(vertices) // 2, k=_PATCH, method="exact").vertices
    mesh = renumbered(vertices, faces[np.isin(faces, patch).all(axis=1)])
    start = time.process_time()
    ours = new_surface(*mesh).neighborhoods(radius=_RADIUS, method="exact").to_sparse()
    middle = time.process_time()
    theirs = gdist.local_gdist_matrix(*mesh, max_distance=_RADIUS).tocoo()
    ratio = (time.process_time() - middle) / (middle - start)
    difference = np.abs(ours.sorted_indices()[theirs.row, theirs.col] / theirs.data - 1).max()
    print(
        f"All {_RADIUS:g} mm neighbourhoods of {len(mesh[0]):,} vertices, set-up included: "
        f"{middle - start:.2f} s, {ratio:.0f} times as fast as tvb-gdist; largest difference {difference:.0e}"
    )


def measure_memory(file: Path) -> None:
    """The kernels of a field allocate nothing themselves, so Python's own account is complete."""
    from graphwalks import Engine, Surface

    surface = Surface.load(file, engine=Engine("cpu", threads=1))
    pieces = surface.tables.components
    source = surface.tables.shape.vertex_of[np.argmax(pieces == np.bincount(pieces).argmax())]
    tracemalloc.start()
    field, seconds = timed(partial(surface.distances, method="exact"), [[source]])
    peak = tracemalloc.get_traced_memory()[1] / field.size
    tracemalloc.stop()
    print(
        f"A field on {file.stem} reached {np.isfinite(field).sum():,} of {field.size:,} vertices "
        f"in {seconds:.2f} s, with {peak:.0f} bytes a vertex at the peak, tables included"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--timed", type=Path, nargs="*", default=[], help="meshes for every comparison")
    parser.add_argument("--checked", type=Path, nargs="*", default=[], help="meshes for fields alone")
    parser.add_argument("--cortex", type=Path, help="a mesh in millimetres, for neighbourhoods")
    parser.add_argument("--large", type=Path, help="a mesh on which to measure a field's memory")
    parser.add_argument("--fields", type=int, default=2, help="on each mesh")
    parser.add_argument("--paths", type=int, default=6, help="on each timed mesh")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    tiny = new_surface(np.eye(3), np.array([[0, 1, 2]]))
    tiny.path(0, 1, method="exact")
    tiny.neighborhood(0, k=2, method="exact")

    print(
        "| Shape | Vertices | Largest difference | Field, times as fast as pygeodesic | Path, the same |",
        end="",
    )
    print(" First path, times MeshLib's time |\n|---|---|---|---|---|---|")
    for file in (*arguments.timed, *arguments.checked):
        compare(file, arguments.fields, arguments.paths if file in arguments.timed else 0)
    if arguments.cortex:
        compare_neighborhoods(arguments.cortex)
    if arguments.large:
        measure_memory(arguments.large)


if __name__ == "__main__":
    main()
