"""Runs the linker's torch module on a device, a run of points at a time, which bounds its memory."""

import torch

from ..geometry.cloud.judged import Judged
from ..kernels.arrays import Arrays, Floats, Ints
from ..network.linker.module import Linker
from .memory import DeviceMemory

_BYTES_PER_POINT, _BYTES_PER_POINT_OF_A_RUN = 2_000, 30_000
"""At most."""


@torch.no_grad()
def judge_cloud(memory: DeviceMemory, tensors: Arrays, points: Floats, nearest: Ints) -> Judged:
    at_once = memory.programs(len(points), _BYTES_PER_POINT_OF_A_RUN, _BYTES_PER_POINT * len(points))
    return Linker.of(tensors).to(memory.device)(points, nearest, at_once).judged()
