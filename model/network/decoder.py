"""The decoder of `method="estimate"`. It reads the evidence on a pair; `decoding.py` applies its outputs."""

from typing import Self

import torch
from torch import Tensor, nn

from ..geometry.portals.evidence import RATIOS
from ..kernels.arrays import Arrays
from .decoder_shapes import COARSE_SCALE, FINE_SCALE, HIDDEN, OUTPUTS


class Decoder(nn.Module):
    """Two hidden layers on ratios of lengths, so that neither the size of a shape nor its pose matters."""

    def __init__(self, ratio_count: int = RATIOS) -> None:
        super().__init__()
        self.first = nn.Linear(2 * ratio_count, HIDDEN)
        self.second = nn.Linear(HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, OUTPUTS)

    @classmethod
    def from_tensors(cls, tensors: Arrays) -> Self:
        with torch.device("meta"):  # initial weights would draw on the caller's random numbers
            decoder = cls(tensors["first.weight"].shape[1] // 2)
        decoder.load_state_dict({name: torch.tensor(tensor) for name, tensor in tensors.items()}, assign=True)
        return decoder

    def to_tensors(self) -> Arrays:
        return {name: tensor.float().cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def forward(self, ratios: Tensor) -> Tensor:
        """[pairs, RATIOS] to [pairs, OUTPUTS]."""
        sizes = ratios.abs()
        inputs = torch.cat([ratios / (sizes + FINE_SCALE), ratios / (sizes + COARSE_SCALE)], 1)
        return self.output(self.second(self.first(inputs).relu()).relu())
