"""One device's kernels, from NumPy arrays to NumPy arrays."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from triton.runtime.errors import OutOfResources

from ..errors import DeviceUnavailableError
from ..geometry.routes import Routes
from ..geometry.space import Space
from ..inputs.options import Options
from ..kernels.arrays import Ints, Singles
from ..lazy import lazy
from ..network.weights import Weights
from ..walk.rules import GOOD_ENOUGH
from .memory import DeviceMemory
from .proposals import Proposal
from .sweep.launch import lower_bounds
from .walk.launch import resident_space, walk
from .walk.selector import DeviceSelector, selector_on

_LEAST_PROVABLE = 1e-4
"""Whole units lose too much to rounding to prove a smaller tolerance."""
_OLDEST_TORCH = "2.9"


class KernelTooLargeError(MemoryError):
    """As on a T4, whose shared memory is too small for the widest beams. Such a job goes to the CPU."""


class Card:
    """For one job at a time. Under Triton's interpreter the device may be torch's `cpu`."""

    def __init__(self, device: torch.device, weights: Weights, budget: int | None) -> None:
        self.memory, self.weights = DeviceMemory(device, budget), weights
        self.name = f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "interpreter"

    @classmethod
    def open(cls, weights: Weights, budget: int | None) -> "Card":
        if torch.__version__ < _OLDEST_TORCH:
            raise DeviceUnavailableError(f"torch {torch.__version__} is older than {_OLDEST_TORCH}")
        if not torch.cuda.is_available():
            raise DeviceUnavailableError(f"torch {torch.__version__} sees no CUDA device")
        return cls(torch.device("cuda", 0), weights, budget)

    @lazy
    def _selector(self) -> DeviceSelector:
        return selector_on(self.memory, self.weights)

    @contextmanager
    def job(self) -> Iterator[None]:
        """Triton launches on the thread's current device, which the caller may have set to another."""
        device = self.memory.device
        with torch.cuda.device(device.index if device.type == "cuda" else -1):
            try:
                yield
            except OutOfResources as error:
                raise KernelTooLargeError(f"The kernel needs more {error.name} than the card has.") from None
            except RuntimeError as error:
                if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                    raise
                self.memory.forget()
                torch.cuda.empty_cache()
                raise MemoryError("The device is out of memory.") from None
            self.memory.trim()

    def propose(
        self, space: Space, embedding: Singles, pairs: Ints, options: Options, proves: bool
    ) -> Proposal:
        """Walk. If it `proves`, search for better bounds where the anchors' are not within the tolerance."""
        memory, slack = self.memory, 1 + options.tolerance
        resident, ends = resident_space(memory, space, embedding), memory.upload(pairs)
        # A second walk costs the device less than a repair costs the CPU, so `auto` walks back as well.
        good_enough = GOOD_ENOUGH if options.method == "walk" else max(slack, GOOD_ENOUGH)
        walked = walk(memory, space, resident, self._selector, ends, options.beam_width, good_enough)
        if proves and options.method == "auto" and options.tolerance >= _LEAST_PROVABLE:
            rows = (walked.lengths.isfinite() & (walked.lengths > walked.bounds * slack)).nonzero()[:, 0]
            if len(rows):
                wanted = walked.lengths[rows] / slack
                walked.bounds[rows] = lower_bounds(memory, resident, space.anchors.unit, ends[rows], wanted)
        offsets, nodes, lengths, bounds, unfinished = map(memory.download, walked)
        return Proposal(Routes(offsets, nodes, lengths), bounds, unfinished)
