"""Trains several of the model's parts into one weights file."""

import json
from collections.abc import Callable, Collection
from dataclasses import asdict
from pathlib import Path

import torch
import xxhash

from ..errors import InvalidInputError
from ..kernels.arrays import Arrays
from ..network.architecture import Architecture
from ..network.weights import Part, PartName, read_parts, write_parts
from .decoder.fitting import train_decoder
from .linker.trainer import train_linker
from .run import Run, one_thread
from .trainer import Trainer

_TRAINERS: dict[PartName, Callable[[Run], Arrays]] = {"decoder": train_decoder, "linker": train_linker}
"""The parts that are kept once they are finished. The walker is kept after every epoch."""
PARTS: tuple[PartName, ...] = ("walker", *_TRAINERS)


def _checkpoint(name: PartName, run: Run, output: Path) -> Path:
    """Named for the options and the files, so that no other run takes it for its own."""
    fingerprint = xxhash.xxh3_64_hexdigest(json.dumps([asdict(run.recipe), run.file_hashes]).encode())
    return output.with_name(f"{output.name}.{name}-{fingerprint}.checkpoint")


def train_parts(
    names: Collection[PartName],
    architecture: Architecture,
    run: Run,
    output: Path,
    resume: bool,
    begin: Callable[[PartName], object],
) -> None:
    """Each part trains beside the shipped others, so it comes out the same alone as with them."""
    checkpoints = {name: _checkpoint(name, run, output) for name in _TRAINERS if name in names}
    parts: dict[PartName, Part] = {}
    if "walker" in names:
        begin("walker")
        trainer = Trainer(architecture, run, output)
        if resume:
            trainer.resume()
        trainer.train()
        parts["walker"] = read_parts(output)["walker"]
    elif resume and output.exists() and not any(file.exists() for file in checkpoints.values()):
        raise InvalidInputError(f"{output} has no checkpoint of a run with these options and files.")
    for name, checkpoint in checkpoints.items():
        if not (resume and checkpoint.exists()):
            begin(name)
            torch.manual_seed(run.recipe.seed)
            with one_thread():
                write_parts(checkpoint, {name: Part(_TRAINERS[name](run))})
        parts |= read_parts(checkpoint)
        write_parts(output, parts)
