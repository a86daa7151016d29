"""The device's memory budget: half for the tables of recently used shapes, half for the job at hand."""

import weakref
from collections import OrderedDict

import numpy as np
import torch
from torch import Tensor

from ..kernels.arrays import Array

_FEWEST_PROGRAMS = 32
"""With room for fewer, a card is too idle to beat the CPU."""


class DeviceMemory:
    """For one job at a time. Whatever does not fit raises `MemoryError`."""

    def __init__(self, device: torch.device, budget: int | None) -> None:
        self.device, self._is_card = device, device.type == "cuda"
        self.budget = budget or (torch.cuda.mem_get_info(device)[0] // 2 if self._is_card else 2**30)
        self.processors = (
            torch.cuda.get_device_properties(device).multi_processor_count if self._is_card else 1
        )
        self.workspace = self.budget // 2
        self._tables: OrderedDict[int, tuple[weakref.ref[Array], Tensor]] = OrderedDict()

    @property
    def held(self) -> int:
        return sum(tensor.nbytes for _, tensor in self._tables.copy().values())

    def upload(self, array: Array) -> Tensor:
        signed = array.view(np.int32) if array.dtype == np.uint32 else array
        return torch.tensor(np.ascontiguousarray(signed), device=self.device)

    def download(self, tensor: Tensor) -> Array:
        """Into page-locked memory, which a card fills several times faster. Copy what is to be kept."""
        return torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=self._is_card).copy_(tensor).numpy()

    def resident(self, *arrays: Array) -> list[Tensor]:
        """Copies of arrays that never change, kept until their array is freed or their room is needed."""
        room, tables = self.budget - self.workspace, self._tables
        if sum(array.nbytes for array in arrays) > room:
            raise MemoryError("The shape's tables are larger than half of the device memory budget.")
        missing = {id(array): array for array in arrays if id(array) not in tables}
        for key in {id(array) for array in arrays} - missing.keys():
            tables.move_to_end(key)
        while self.held + sum(array.nbytes for array in missing.values()) > room:
            tables.popitem(last=False)
        for key, array in missing.items():
            self._keep(key, array)
        return [tables[id(array)][1] for array in arrays]

    def _keep(self, key: int, array: Array) -> None:
        self._tables[key] = weakref.ref(array, lambda _: self._tables.pop(key, None)), self.upload(array)

    def programs(self, wanted: int, each: int, besides: int = 0) -> int:
        """How many programs, of `each` bytes, the workspace holds."""
        fitting = (self.workspace - besides) // each
        if fitting < min(wanted, _FEWEST_PROGRAMS):
            raise MemoryError("The job needs more than half of the device memory budget.")
        return min(wanted, fitting)

    def trim(self) -> None:
        """torch keeps freed blocks for reuse, which must not add up to more than the budget."""
        if self._is_card and torch.cuda.memory_reserved(self.device) > self.budget:
            torch.cuda.empty_cache()

    def forget(self) -> None:
        self._tables.clear()
