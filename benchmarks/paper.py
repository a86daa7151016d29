"""The paper's tables, by its protocol: 500 random pairs on each shape, along edges, beam 3.

python -m benchmarks.paper TRAINING_FOLDER TEST_FOLDER WORK_FOLDER

Each variant's weights stay in WORK_FOLDER, so a second run trains nothing.
"""

import argparse
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from graphwalks import Engine, Surface
from graphwalks.app.cli import main as command
from graphwalks.geometry.ports import NO_PORTS
from graphwalks.kernels.arrays import Floats, Longs
from graphwalks.network.architecture import WIDTH, Architecture
from graphwalks.network.features import Steps, cosine, lengths_of, selector_features
from graphwalks.network.model import Network
from graphwalks.network.weights import Weights
from graphwalks.training.evaluation import Truth, connected_pairs, score_walks, shape_files, shortest_paths
from graphwalks.walk.reference import BeamSearch, Scorer, embed

SHORT_RUN = (
    "--epochs 3 --generated-shapes 12 --targets 32 --batch-size 128 --held-out-shapes 1 --held-out-pairs 8"
    " --step-price 0"
)
PUBLISHED = "--learning-rate 0.004 --softness 0 --regret-weight 0 --geodesic-weight 1"
PAPER = f"--features paper {PUBLISHED}"
VARIANTS = {
    "As published": PAPER,
    "As published, without the embedding": f"{PAPER} --no-embedding",
    "As published, without the path descriptor": f"{PAPER} --no-descriptor",
    "As published, without relative features": f"--features absolute {PUBLISHED}",
    "As published, without the classification loss": f"{PAPER} --classification-weight 0",
    "As published, without the geodesic loss": f"{PAPER} --geodesic-weight 0",
    "Ours, short run": "",
    "Ours, without anchors": "--features invariant --learning-rate 0.004 --softness 0.3 --regret-weight 2",
    "Ours, without the regret loss": "--regret-weight 0",
    "Ours, without the regret loss or soft labels": "--regret-weight 0 --softness 0",
    "Ours, without the embedding": "--no-embedding",
}


class Test(NamedTuple):
    surface: Surface
    pairs: Longs
    truth: Truth


Walks = Callable[[Test], tuple[Floats, Longs]]
"""The length of each walk, and its steps."""


def _nearest_in_space(steps: Steps, *_: Tensor) -> Tensor:
    return -lengths_of(steps.target[:, None] - steps.next_positions) / steps.mean_link[:, None]


def _best_aligned(steps: Steps, *_: Tensor) -> Tensor:
    return cosine(
        steps.next_positions - steps.position[:, None], steps.target[:, None] - steps.next_positions
    )


def _bound_alone(steps: Steps, *_: Tensor) -> Tensor:
    """The logit that makes a step cost its reduced cost under the anchors' lower bound."""
    return -selector_features(steps, Architecture())[0][..., 9].square().expm1().log()


def _in_torch(network: Network, beam_width: int, scorer: Scorer | None = None) -> Walks:
    def walks(test: Test) -> tuple[Floats, Longs]:
        tables = test.surface.tables
        embedding = np.zeros((len(tables.components), WIDTH), np.float32)
        if scorer is None:
            embedding = embed(network, tables.edge_graph, tables.shape.positions)
        search = BeamSearch(network, test.surface.tables_of("edges").space, embedding, beam_width, scorer)
        routes = search.routes(NO_PORTS, tables.shape.node_of[test.pairs], both_ways=True)
        return routes.lengths, np.diff(routes.offsets) - 1

    return walks


def _trained(weights: Weights, beam_width: int = 3) -> Walks:
    if weights.architecture != Architecture():
        return _in_torch(Network.from_weights(weights), beam_width)
    engine = Engine("cpu", weights=weights)

    def walks(test: Test) -> tuple[Floats, Longs]:
        surface = Surface(test.surface.vertices, test.surface.faces, engine=engine)
        paths = list(surface.paths(test.pairs, metric="edges", method="walk", beam_width=beam_width))
        return np.array([path.length for path in paths]), np.array([len(path.points) - 1 for path in paths])

    return walks


def _variant(training: Path, file: Path, options: str) -> Walks:
    resume = ["--resume"] if file.exists() else []
    with redirect_stdout(sys.stderr):
        command(["train", str(training), "-o", str(file), *f"{SHORT_RUN} {options}".split(), *resume])
    return _trained(Weights.load(file))


def _methods(training: Path, work: Path) -> dict[str, Callable[[], Walks]]:
    literal, ours = Network(Architecture("paper")), Network(Architecture())
    return {
        **{
            f"Shipped weights, beam {width}": partial(_trained, Weights.load(), width)
            for width in range(1, 9)
        },
        "Cosine similarity, greedy": partial(_in_torch, literal, 1, _best_aligned),
        "Euclidean distance, greedy": partial(_in_torch, literal, 1, _nearest_in_space),
        "The anchors' bound, no learning": partial(_in_torch, ours, 3, _bound_alone),
        **{
            name: partial(_variant, training, work / f"{name}.safetensors", options)
            for name, options in VARIANTS.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("training", "test", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", default="", help="the rows whose names match this regular expression")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    tests = []
    for file in shape_files(arguments.test):
        surface = Surface.load(file)
        pairs = connected_pairs(surface, 500, np.random.default_rng(0))
        tests.append(Test(surface, pairs, shortest_paths(surface, pairs)))
    print("| Method | Arrived | Convergence | GDE |\n|---|---|---|---|")
    for name, method in _methods(arguments.training, arguments.work).items():
        if not re.search(arguments.only, name):
            continue
        walks = method()
        arrived, convergence, gde = np.nanmean(
            [score_walks(*walks(test), test.truth) for test in tests], axis=0
        )
        print(f"| {name} | {arrived:.1%} | {convergence:.1%} | {gde:.4f} |", flush=True)


if __name__ == "__main__":
    main()
