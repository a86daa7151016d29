"""What the training of every part is given, and what it reports."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from .recipe import Recipe

_HOLD_OUT_EVERY = 6


class Epoch(NamedTuple):
    number: int
    loss: float
    held_out_error: float
    is_best: bool


class Run(NamedTuple):
    recipe: Recipe
    files: Sequence[Path]
    device: torch.device
    progress: Callable[[str, int, int], object]
    """Takes a stage's name, the work done and its total."""
    report: Callable[[Epoch], object]

    @property
    def held_out_files(self) -> Sequence[Path]:
        return self.files[_HOLD_OUT_EVERY - 1 :: _HOLD_OUT_EVERY]

    @property
    def training_files(self) -> Sequence[Path]:
        return [file for file in self.files if file not in self.held_out_files]
