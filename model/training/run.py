"""What the training of every part is given, and what it reports."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import torch
import xxhash

from ..engine import checked_device
from ..errors import DeviceUnavailableError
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

    @property
    def file_hashes(self) -> list[str]:
        return [xxhash.xxh3_64_hexdigest(file.read_bytes()) for file in self.files]


def training_device(name: str | None) -> torch.device:
    name = checked_device(name)
    if name == "cuda" and not torch.cuda.is_available():
        raise DeviceUnavailableError("No CUDA device was found. Use the device `auto` or `cpu`.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums on one thread add up in one order, so a run repeats exactly; the tensors are small anyway."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
