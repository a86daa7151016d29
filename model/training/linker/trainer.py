"""The linker's training: one fresh scan a step, and as many steps an epoch as there are patches."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from ...engine import Engine
from ...formats import read_file
from ...kernels.arrays import Arrays
from ...network.linker.architecture import AGGREGATIONS
from ...network.linker.module import Linker
from ...shapes.generated import compacted
from ..run import Epoch, Run
from .losses import losses_of
from .optimizer import Soap
from .patches import Patch, generated_patches, given_patches
from .scans import Scan, scan_of

_PATCHES_A_FILE, _PATCHES_A_GENERATED_SHAPE = 30, 8
_FACES_A_PATCH = 150
"""A mesh gives no more patches than its faces allow."""
_HELD_OUT_PATCHES_A_SHAPE = 12
_LEARNING_RATE, _WARM_UP_STEPS = 0.006, 50


def _patches(
    run: Run, files: Sequence[Path], each: int, generated: int, random: np.random.Generator
) -> list[Patch]:
    """Files without faces have no true distances, and are passed over."""
    engine = Engine("cpu", 1)
    patches: list[Patch] = []
    meshes = [compacted(*read_file(file)[:2]) for file in files]
    counts = [min(each, len(mesh.faces) // _FACES_A_PATCH) for mesh in meshes]
    generated = max(generated, not any(counts))
    sources = [given_patches(mesh, count, random, engine) for mesh, count in zip(meshes, counts, strict=True)]
    for patch in chain(*sources, generated_patches(generated, random, engine)):
        run.progress("Measuring patches", len(patches), sum(counts) + generated)
        patches.append(patch)
    return patches


def _loss(linker: Linker, scan: Scan) -> torch.Tensor:
    return losses_of(scan, linker(scan.points, scan.nearest)).total()


def train_linker(run: Run, aggregations: Sequence[str] = AGGREGATIONS) -> Arrays:
    """The last epoch's tensors. The learning rate falls to 0, and earlier ones link less well."""
    recipe, random = run.recipe, np.random.default_rng(run.recipe.seed)
    each = _HELD_OUT_PATCHES_A_SHAPE
    held_out = _patches(run, run.held_out_files, each, each * recipe.held_out_shapes, random)
    exam = [scan_of(held_out, random) for _ in held_out]
    generated = _PATCHES_A_GENERATED_SHAPE * recipe.generated_shapes
    patches = _patches(run, run.training_files, _PATCHES_A_FILE, generated, random)

    torch.manual_seed(recipe.seed)
    linker = Linker(aggregations).to(run.device)
    optimizer, steps = Soap(linker.parameters(), _LEARNING_RATE), recipe.epochs * len(patches)
    for epoch in range(recipe.epochs):
        losses = []
        for step in range(epoch * len(patches), (epoch + 1) * len(patches)):
            run.progress("Training the linker", step, steps)
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(
                (step + 1) / _WARM_UP_STEPS, 1 - step / steps
            )
            optimizer.zero_grad()
            loss = _loss(linker, scan_of(patches, random))
            loss.backward()
            if torch.nn.utils.clip_grad_norm_(linker.parameters(), 1.0, foreach=True).isfinite():
                optimizer.step()
                losses.append(loss.item())
        with torch.no_grad():
            error = float(np.mean([_loss(linker, scan).item() for scan in exam]))
        run.report(Epoch(epoch + 1, float(np.mean(losses)), error, epoch + 1 == recipe.epochs))
    return {name: tensor.cpu().numpy() for name, tensor in linker.state_dict().items()}
