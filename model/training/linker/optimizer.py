"""Adam in the eigenbasis of each matrix's gradients: SOAP (Vyas et al. 2024).

The linker's matrices are small and its steps are slow, so the better direction costs next to nothing.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.95, 0.99
_DECAY = 0.01
_REFRESH_EVERY = 20
_EPSILON = 1e-10


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], rate: float) -> None:
        super().__init__(parameters, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for parameter in self.param_groups[0]["params"]:
            if parameter.grad is not None:
                direction = _direction(self.state[parameter], parameter.grad.reshape(len(parameter), -1))
                direction = direction.view_as(parameter).add_(parameter, alpha=_DECAY)
                parameter.sub_(direction, alpha=self.param_groups[0]["lr"])


def _direction(state: dict[str, Any], gradient: Tensor) -> Tensor:
    if not state:
        state |= {"steps": 0, "mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
        state["scatters"] = [gradient.new_zeros(size, size) for size in gradient.shape]
        state["bases"] = [torch.eye(size, device=gradient.device) for size in gradient.shape]
    for scatter, rows in zip(state["scatters"], (gradient, gradient.T), strict=True):
        scatter.addmm_(rows, rows.T, beta=_MEMORY, alpha=1 - _MEMORY)
    if state["steps"] % _REFRESH_EVERY == 1:
        bases = [torch.linalg.eigh(scatter.double())[1].float() for scatter in state["scatters"]]
        left, right = ((new.T @ old).square() for new, old in zip(bases, state["bases"], strict=True))
        state["square"], state["bases"] = left @ state["square"] @ right.T, bases
    state["steps"] += 1
    left, right = state["bases"]
    mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    square = state["square"].lerp_((left.T @ gradient @ right).square_(), 1 - _MEMORY)
    unbiased = (1 - _MEMORY ** state["steps"]) ** 0.5 / (1 - _MOMENTUM ** state["steps"])
    return left @ (left.T @ mean @ right / square.sqrt().add_(_EPSILON)) @ right.T * unbiased
