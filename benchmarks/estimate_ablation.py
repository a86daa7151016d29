"""What the decoder adds to its tables, and what each of its inputs adds to it, across faces.

python -m benchmarks.estimate_ablation TRAINING_FOLDER FILE... [--generated 16] [--epochs 6] [--pairs 10000]

Every row is fitted to the same examples and tried on the same random pairs of the files, against `search`.
Each then searches the pairs that it doubts most, and all search the same share.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from graphwalks import Engine, Surface
from graphwalks.geometry.portals import evidence as column
from graphwalks.geometry.portals.evidence import RATIOS
from graphwalks.kernels.arrays import Longs
from graphwalks.network.decoding import log_doubt
from graphwalks.training.decoder.examples import Examples, drawn_pairs, joined, labelled, meshes
from graphwalks.training.decoder.fitting import fit, relative_errors
from graphwalks.training.evaluation import connected_pairs, shape_files
from graphwalks.training.recipe import Recipe
from graphwalks.training.run import Run, one_thread

SEARCHED_SHARE = 0.005
Outcome = tuple[Tensor, Tensor]
"""Each test pair's relative error, and how much it is doubted."""


def examples_on(surfaces: Iterable[Surface], draw: Callable[[Surface], Longs]) -> Examples:
    """With the mean and the difference of the ends' RMAGC embeddings after the usual ratios."""
    parts = []
    for surface in surfaces:
        examples, pairs = labelled(surface, "surface", draw(surface))
        ends = torch.tensor(surface.tables.embedding[surface.tables.shape.node_of[pairs]])
        ratios = torch.cat([examples.ratios, ends.mean(1), (ends[:, 0] - ends[:, 1]).abs()], 1)
        parts.append(examples._replace(ratios=ratios))
    return joined(parts)


def shortest_sum(examples: Examples, constants: np.ndarray) -> Tensor:
    """The best sum over a portal, less the graph's usual excess."""
    return examples.upper * (1 - constants[0] / 1000)


def best_rule(examples: Examples, constants: np.ndarray) -> Tensor:
    """The unfolded route less the usual excess, moved toward the upper bound and toward a near lower one."""
    excess, toward_upper, toward_anchored, reach = constants
    anchored = examples.ratios[:, column.ANCHORED].clamp(min=-abs(reach) / 100)
    return 1 - excess / 1000 + toward_upper * (examples.upper - 1) + toward_anchored * anchored


def by_rule(rule: Callable[[Examples, np.ndarray], Tensor], training: Examples, test: Examples) -> Outcome:
    def errors(examples: Examples, constants: np.ndarray) -> Tensor:
        return (rule(examples, constants).clip(examples.lower, examples.upper) / examples.truth - 1).abs()

    def typical_error(constants: np.ndarray) -> float:
        return float(errors(training, constants).clamp(max=0.01).mean())

    fitted = minimize(typical_error, [1, 0.2, 0.1, 0.5], method="Nelder-Mead").x
    return errors(test, fitted), (test.upper - test.lower) * (test.upper - 1 + 1e-3)


def by_decoder(width: int, left_out: list[int], sets: list[Examples], run: Run) -> Outcome:
    kept = torch.ones(width).index_fill(0, torch.tensor(left_out, dtype=torch.int64), 0)
    training, held_out, test = (each._replace(ratios=each.ratios[:, :width] * kept) for each in sets)
    torch.manual_seed(0)
    decoder = fit(training, held_out, run)
    return relative_errors(decoder, test)[0], log_doubt(decoder(test.ratios)).detach()


def report(name: str, outcome: Outcome) -> None:
    errors, doubts = outcome
    left = errors * (doubts <= doubts.quantile(1 - SEARCHED_SHARE))
    cells = f"{errors.mean():.4%} | {left.mean():.4%} | {left.quantile(0.999):.2%} | {left.max():.1%}"
    print(f"| {name} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--generated", type=int, default=16)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--pairs", type=int, default=10_000)
    arguments = parser.parse_args()
    engine, random = Engine("cpu", 1), np.random.default_rng(0)
    run = Run(
        Recipe(epochs=arguments.epochs),
        shape_files(arguments.training),
        torch.device("cpu"),
        lambda *_: None,
        lambda _: None,
    )
    sets = [
        examples_on(
            (Surface(*mesh, engine=engine) for mesh in meshes(files, generated, random)),
            lambda surface: drawn_pairs(surface, "surface", random)[::2],
        )
        for files, generated in ((run.training_files, arguments.generated), (run.held_out_files, 0))
    ]
    tried = (Surface.load(file, engine=engine) for file in arguments.files)
    sets.append(examples_on(tried, lambda surface: connected_pairs(surface, arguments.pairs, random)))

    print(
        f"| | Mean error | With {SEARCHED_SHARE:.1%} searched: mean | 99.9th percentile | Worst |",
        "|---" * 5 + "|",
        sep="\n",
    )
    report("The best sum over a portal", by_rule(shortest_sum, sets[0], sets[2]))
    report("The best rule", by_rule(best_rule, sets[0], sets[2]))
    for name, width, left_out in (
        ("The decoder", RATIOS, []),
        ("With the RMAGC embedding", sets[0].ratios.shape[1], []),
        ("Without the anchors' ratios", RATIOS, [column.ANCHORED, column.OVER_ANCHOR]),
        ("Without the other lower bounds", RATIOS, [column.STRAIGHT, column.PORTAL_BOUND, column.CUT_BOUND]),
        (
            "Without the gaps and the next portal",
            RATIOS,
            [column.RUNNER_UP, *range(column.FIRST_SIDE, column.KIND)],
        ),
    ):
        report(name, by_decoder(width, left_out, sets, run))


if __name__ == "__main__":
    with one_thread():
        main()
