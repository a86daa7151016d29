"""Time bulk queries on the GPU and the CPU, with results on the host: `python benchmarks/gpu.py FOLDER`."""

import argparse
import logging
from collections.abc import Callable
from pathlib import Path
from timeit import repeat

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from graphwalks import DeviceUnavailableError, Engine, Surface
from graphwalks.formats import is_supported

_SCIPY_FIELDS = 16


def rate(count: int, query: Callable[[], object]) -> float:
    """Items a second, in the best of three runs."""
    return count / min(repeat(query, number=1, repeat=3))


def rows_for(
    gpu: Surface, cpu: Surface, pair_count: int, field_count: int
) -> list[tuple[str, float, float, str]]:
    """Each query's name, its rate, its rival's rate, and the rival."""
    everything, random = np.arange(len(cpu.vertices)), np.random.default_rng(0)
    pairs, sources = random.choice(everything, (pair_count, 2)), random.choice(everything, field_count)
    few = pairs[:5000]

    def lengths(surface: Surface, method: str, ends: np.ndarray = pairs) -> np.ndarray:
        return surface.pair_distances(ends, metric="edges", method=method)

    def error(surface: Surface, method: str) -> str:
        shortest, found = lengths(cpu, "search", few), lengths(surface, method, few)
        counted = np.isfinite(found) & (shortest > 0)
        excess, lost = found[counted] / shortest[counted] - 1, np.sum(np.isinf(found) & np.isfinite(shortest))
        return f"{excess.mean():.3%} (worst {excess.max():.2%}, {lost} lost)"

    graph = cpu.tables.edge_graph
    matrix = csr_array((graph.lengths, graph.neighbors, graph.offsets), (len(graph.offsets) - 1,) * 2)
    scipy_sources = cpu.tables.shape.node_of[sources[:_SCIPY_FIELDS]]
    cpu_walks = rate(len(few), lambda: lengths(cpu, "walk", few))
    return [
        (
            f"`walk` lengths, error {error(gpu, 'walk')}",
            rate(pair_count, lambda: lengths(gpu, "walk")),
            cpu_walks,
            f"CPU `walk`, error {error(cpu, 'walk')}",
        ),
        (
            "`walk` vertex paths",
            rate(pair_count, lambda: gpu.paths(pairs, metric="edges", method="walk")),
            rate(len(few), lambda: cpu.paths(few, metric="edges", method="walk")),
            "CPU `walk`",
        ),
        (
            f"`auto` lengths, error {error(gpu, 'auto')}",
            rate(pair_count, lambda: lengths(gpu, "auto")),
            rate(pair_count, lambda: lengths(cpu, "search")),
            "CPU `search`",
        ),
        (
            f"{field_count} fields",
            rate(field_count, lambda: gpu.distance_matrix(sources, everything, metric="edges")),
            rate(len(scipy_sources), lambda: dijkstra(matrix, indices=scipy_sources)),
            "SciPy, one core",
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--least-vertices", type=int, default=50_000, help="Smaller shapes are left out.")
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--fields", type=int, default=256)
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries out this script."
    )
    options = parser.parse_args()
    files = [file for file in sorted(options.folder.glob("*")) if is_supported(file.name)]
    if not files:
        parser.error(f"{options.folder} holds no shapes.")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("graphwalks").setLevel(
        logging.INFO
    )  # shows the thresholds, and any job that falls back
    try:
        engine, cpu_engine = Engine(options.device), Engine("cpu")
    except DeviceUnavailableError as error:
        raise SystemExit(str(error)) from None
    if engine.gpu:
        engine.warm_up()
    if not engine.device.startswith(options.device):
        raise SystemExit("The GPU did not pass its check.")

    print(f"{engine.device}, {engine.threads} threads, metric `edges`, {options.pairs:,} pairs\n")
    print("| Shape | Query | Per second | Rival | Its rate | Ratio |\n|---|---|---|---|---|---|")
    for file in files:
        cpu = Surface.load(file, engine=cpu_engine)
        if len(cpu.vertices) >= options.least_vertices:
            gpu = Surface.from_definition(cpu.definition, engine)
            for query, ours, theirs, rival in rows_for(gpu, cpu, options.pairs, options.fields):
                cells = file.stem, query, f"{ours:,.0f}", rival, f"{theirs:,.0f}", f"{ours / theirs:.1f}x"
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
