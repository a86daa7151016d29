"""The linker's layers. Every point has K neighbours, so links are a table [K, n] and not a list."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, leaky_relu_
from torch_geometric.nn import MessagePassing

from .architecture import AGGREGATIONS, DESCRIPTORS, FEATURES, FLOOR, INVARIANTS, JUDGE, LEAK, MESSAGE


class _Statistics(torch.autograd.Function):
    """[K, n, C] to the mean, min, max and std over K, [n, 4, C]. Autograd's gradient is much slower."""

    @staticmethod
    def forward(context: Any, messages: Tensor) -> Tensor:
        mean = messages.mean(0)
        deviation = ((messages - mean).square_().mean(0) + FLOOR).sqrt()
        statistics = mean, messages.amin(0), messages.amax(0), deviation
        context.save_for_backward(messages, *statistics)
        return torch.stack(statistics, 1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        messages, mean, least, most, deviation = context.saved_tensors
        of_mean, of_least, of_most, of_deviation = gradient.transpose(0, 1).contiguous()
        slope = of_deviation / deviation / len(messages)
        result = torch.addcmul(of_mean / len(messages) - slope * mean, messages, slope)
        chosen = torch.empty_like(messages)
        for extreme, of_extreme in ((least, of_least), (most, of_most)):
            result.addcmul_(torch.eq(messages, extreme, out=chosen), of_extreme)
        return result


class _LinkLayer(MessagePassing):
    """Messages `m_ij = leaky_relu(W (f_i - f_j) + U f_i + V g_ij)`, of features f and invariants g."""

    def __init__(self, width: int) -> None:
        super().__init__(aggr=None, node_dim=0)
        self.difference = nn.Linear(FEATURES, width, bias=False)
        self.own = nn.Linear(FEATURES, width)
        self.geometry = nn.Linear(INVARIANTS, width, bias=False)
        nn.init.normal_(self.geometry.weight, std=INVARIANTS**-0.5)

    def forward(self, features: Tensor, nearest: Tensor, run: slice, invariants: Tensor) -> Any:
        """`features` [N, FEATURES]; `nearest` [K, n] and `invariants` [INVARIANTS, K, n] are of `run`."""
        projected = self.difference(features)
        own = projected[run] + self.own(features[run])
        tails = torch.arange(len(own), device=own.device).expand_as(nearest)
        links = torch.stack([nearest, tails]).flatten(1)
        return self.propagate(links, x=(-projected, None), own=own, invariants=invariants)

    def message(self, x_j: Tensor, own: Tensor, invariants: Tensor) -> Tensor:
        sums = torch.addmm(x_j, invariants.flatten(1).T, self.geometry.weight.T)
        return leaky_relu_(sums.view(-1, *own.shape) + own, LEAK)


def _per_link(layer: nn.Linear, messages: Tensor) -> Tensor:
    """[K, n, inputs] to [outputs, K, n]."""
    return torch.addmm(layer.bias[:, None], layer.weight, messages.flatten(0, 1).T).unflatten(
        1, messages.shape[:2]
    )


class LinkRMAGC(_LinkLayer):
    """RMAGC with the links' geometry in its messages: `f_i += MLP(f_i || mean || min || max || std)`."""

    def __init__(self, aggregations: Sequence[str]) -> None:
        super().__init__(MESSAGE)
        self.kept = [float(name in aggregations) for name in AGGREGATIONS]
        self.votes = nn.Linear(MESSAGE, 2)
        self.hidden = nn.Linear(FEATURES + len(AGGREGATIONS) * MESSAGE + DESCRIPTORS, FEATURES)
        self.output = nn.Linear(FEATURES, FEATURES)
        with torch.no_grad():
            self.votes.weight[1], self.votes.bias[1] = 0, 0  # at first no point moves

    def aggregate(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The statistics [n, 4 * MESSAGE], and for each link [2, K, n] its weight and pull, as logits."""
        statistics = _Statistics.apply(inputs) * inputs.new_tensor(self.kept)[:, None]
        return statistics.flatten(1), _per_link(self.votes, inputs)

    def updated(self, features: Tensor, statistics: Tensor, descriptors: Tensor) -> Tensor:
        hidden = self.hidden(torch.cat([features, statistics, descriptors.T], 1))
        return features + self.output(leaky_relu(hidden, LEAK))


class LinkJudge(_LinkLayer):
    """For each link [2, K, n], the log odds that it is a leap, and that it cuts a corner."""

    def __init__(self) -> None:
        super().__init__(JUDGE)
        self.hidden = nn.Linear(JUDGE, MESSAGE)
        self.output = nn.Linear(MESSAGE, 2)

    def aggregate(self, inputs: Tensor) -> Tensor:
        return _per_link(self.output, leaky_relu(self.hidden(inputs), LEAK))
