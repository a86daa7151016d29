"""Fits the decoder to its examples."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...engine import Engine
from ...errors import InvalidInputError
from ...kernels.arrays import Arrays
from ...network.decoder import Decoder
from ...network.decoding import correction, decoded, log_doubt
from ...network.weights import Weights
from ..run import Epoch, Run
from .examples import Examples, drawn_pairs, joined, labelled, meshes, spaces

_BATCH_SIZE, _PASSES_PER_EPOCH = 1024, 2
_LEARNING_RATE, _WARM_UP_STEPS = 0.006, 100
_USUAL_ERROR, _LEAST_ERROR = 0.004, 2e-4
_OVERSHOOT_WEIGHT, _DOUBT_WEIGHT = 0.1, 0.1


def decoder_loss(outputs: Tensor, batch: Examples) -> Tensor:
    """The relative error, which counts for less where the pair will be searched anyway; and the Gaussian
    likelihood of that error under the doubt, which makes a rare large error raise the doubt a lot."""
    unbounded, doubt = 1 + correction(batch.ratios, outputs), log_doubt(outputs)
    errors = (unbounded.clip(batch.lower, batch.upper) / batch.truth - 1).abs()
    overshoots = _OVERSHOOT_WEIGHT * (unbounded - batch.truth).abs()  # keeps a gradient beyond the bounds
    surprises = (errors.detach() + _LEAST_ERROR) * (-doubt).exp()
    accuracy = (errors + overshoots) / (doubt.detach().exp() + _USUAL_ERROR)
    return (accuracy + _DOUBT_WEIGHT * (surprises.square() / 2 + doubt)).mean()


@torch.no_grad()
def relative_errors(decoder: Decoder, examples: Examples) -> tuple[Tensor, Tensor]:
    """Each example's error before any search, and whether it would be searched."""
    distances, doubtful = decoded(examples.evidence, decoder(examples.ratios))
    return (distances / examples.truth - 1).abs(), doubtful


def fit(examples: Examples, held_out: Examples, run: Run) -> Decoder:
    """The decoder of the epoch that does best on `held_out`."""
    examples, held_out = (Examples(*(part.to(run.device) for part in own)) for own in (examples, held_out))
    decoder, epochs = Decoder(examples.ratios.shape[1]).to(run.device), run.recipe.epochs
    optimizer = torch.optim.Adam(decoder.parameters(), fused=True)
    steps = _PASSES_PER_EPOCH * math.ceil(len(examples.truth) / _BATCH_SIZE)
    best, best_error = decoder.to_tensors(), math.inf
    for epoch in range(epochs):
        run.progress("Training", epoch, epochs)
        losses = []
        for step in range(epoch * steps, (epoch + 1) * steps):
            rate = min((step + 1) / _WARM_UP_STEPS, 1 - step / (epochs * steps))
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * rate
            rows = torch.randint(len(examples.truth), (_BATCH_SIZE,)).to(run.device)
            batch = Examples(*(part.index_select(0, rows) for part in examples))
            loss = decoder_loss(decoder(batch.ratios), batch)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1.0, foreach=True)
            optimizer.step()
            losses.append(loss.item())
        error = float(relative_errors(decoder, held_out)[0].mean())
        if is_best := error < best_error:
            best, best_error = decoder.to_tensors(), error
        run.report(Epoch(epoch + 1, float(np.mean(losses)), error, is_best))
    return Decoder.from_tensors(best)


def examples_from(files: Sequence[Path], generated: int, run: Run, random: np.random.Generator) -> Examples:
    engine, parts = Engine("cpu", weights=Weights.of({})), []
    for number, mesh in enumerate(meshes(files, generated, random)):
        run.progress("Labelling", number, 2 * len(files) + generated)
        for surface, metric in spaces(mesh, number, engine, random):
            if len(surface.tables.edge_graph.neighbors):
                parts.append(labelled(surface, metric, drawn_pairs(surface, metric, random))[0])
    if not any(len(part.truth) for part in parts):
        raise InvalidInputError(
            "There is nothing to train the decoder on. Give larger meshes, or generate some."
        )
    return joined(parts)


def train_decoder(run: Run) -> Arrays:
    recipe, random = run.recipe, np.random.default_rng(run.recipe.seed)
    examples = examples_from(run.training_files, recipe.generated_shapes, run, random)
    return fit(
        examples, examples_from(run.held_out_files, recipe.held_out_shapes, run, random), run
    ).to_tensors()
