"""Train the linker briefly, with and without RMAGC's aggregations, and compare the errors of its clouds.

python benchmarks/linker_ablation.py TRAINING_FOLDER TEST_FOLDER --shapes cat0 michael3

Without them, a point still fits its plane to its neighbours, but its features learn nothing else of them.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import torch
from cloud_accuracy import clouds_of, error_of, ours, paths_in, print_row

from graphwalks import Engine
from graphwalks.network.linker.architecture import AGGREGATIONS, FEATURES, MESSAGE, ROUNDS, STAGES
from graphwalks.network.weights import Part, Weights
from graphwalks.training.linker.trainer import train_linker
from graphwalks.training.recipe import Recipe
from graphwalks.training.run import Epoch, Run

VARIANTS = {"all": AGGREGATIONS, "mean": ("mean",), "none": ()}
NOISES = ["0", "0.7", "1.2"]


def trained(variant: str, files: list[Path], epochs: int) -> tuple[Engine, float]:
    """An engine with the linker, and its loss on held-out scans."""
    reports: list[Epoch] = []
    recipe = Recipe(epochs=epochs, generated_shapes=12)
    run = Run(recipe, files, torch.device("cpu"), lambda *_: None, reports.append)
    tensors = train_linker(run, VARIANTS[variant])
    is_unused = np.repeat([name not in VARIANTS[variant] for name in AGGREGATIONS], MESSAGE)
    for layer in range(STAGES * ROUNDS):  # the kernels compute all four
        tensors[f"layers.{layer}.hidden.weight"][:, FEATURES + np.flatnonzero(is_unused)] = 0
    engine = Engine("cpu", 1, Weights.of({"linker": Part(tensors)}))
    return engine, reports[-1].held_out_error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--shapes", nargs="+", help="test shapes, without their extensions; by default all")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["all", "none"])
    parser.add_argument("--meshes", type=int, default=7, help="how many of the training meshes to use")
    parser.add_argument("--epochs", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    files = paths_in(options.training, None)[: options.meshes]
    shapes = [list(clouds_of(path, NOISES, 6)) for path in paths_in(options.test, options.shapes)]
    print_row("Aggregations", "Held-out loss", *(f"Noise {noise}" for noise in NOISES))
    print_row(*["---"] * (len(NOISES) + 2))
    for variant in options.variants:
        engine, loss = trained(variant, files, options.epochs)
        errors = [[error_of(partial(ours, engine=engine), cloud) for cloud in clouds] for clouds in shapes]
        print_row(variant, f"{loss:.2f}", *(f"{error:.2%}" for error in np.mean(errors, axis=0)))


if __name__ == "__main__":
    main()
