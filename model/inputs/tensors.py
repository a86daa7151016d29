"""Estimates that are asked for with torch tensors come back as tensors, on the same device."""

import sys
from typing import Any

import numpy as np

from ..kernels.arrays import Array
from .options import Options


def with_device(options: Options, *arguments: Any) -> Options:
    """Note the device of an estimate's last argument that is a tensor."""
    torch = sys.modules.get("torch")  # whoever holds a tensor has imported it
    if options.method != "estimate" or torch is None:
        return options
    devices = [argument.device for argument in arguments if isinstance(argument, torch.Tensor)]
    return options._replace(device=devices[-1]) if devices else options


def as_asked(distances: Array, options: Options) -> Any:
    if options.device is None:
        return distances
    if options.device.type == "mps":  # Apple's GPUs have no float64
        distances = distances.astype(np.float32)
    return sys.modules["torch"].from_numpy(distances).to(options.device)
