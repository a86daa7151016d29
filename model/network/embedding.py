"""The vertex embedding layer (section 3.1 of the paper)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softsign
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from .architecture import CHANNELS, EMBEDDING_LAYERS, VERTEX_FEATURES, WIDTH, Architecture
from .features import box_of, in_unit_box, lengths_of


class RMAGC(MessagePassing):
    """Equation 2: `f_i = [mean || min || max || std] over j of W (f_i - f_j)`."""

    def __init__(self, inputs: int) -> None:
        super().__init__(aggr=["mean", "min", "max", "std"], flow="target_to_source")
        self.project = nn.Linear(inputs, CHANNELS, bias=False)
        nn.init.normal_(self.project.weight, std=2 / inputs**0.5)  # the default fades out over four layers

    def forward(self, features: Tensor, links: Tensor) -> Tensor:
        """`features` [nodes, inputs] and `links` [2, links] to [nodes, 4 * CHANNELS]."""
        return self.propagate(links, x=self.project(features))

    def message(self, x_i: Tensor, x_j: Tensor) -> Tensor:
        return x_i - x_j


def vertex_features(positions: Tensor, links: Tensor, lengths: Tensor, architecture: Architecture) -> Tensor:
    """[nodes, VERTEX_FEATURES]: the size, valence, stretch (twice) and bend of each node's ring."""
    if architecture.is_literal:
        return pad(in_unit_box(positions, box_of(positions)).float(), (0, VERTEX_FEATURES - 3))
    tails, heads = links

    def over_ring(values: Tensor, reduce: str) -> Tensor:
        return scatter(values, tails, 0, len(positions), reduce)

    def positive(values: Tensor) -> Tensor:
        return torch.where(values > 0, values, 1)

    steps, mean = positions[heads] - positions[tails], positive(over_ring(lengths, "mean"))
    degree = over_ring(torch.ones_like(lengths), "sum")
    features = [
        (mean / positive(lengths.mean())).log() * (degree > 0),
        positive(degree).log(),
        over_ring(lengths, "min") / mean,
        over_ring(lengths, "max") / mean,
        lengths_of(over_ring(steps / positive(lengths_of(steps))[:, None], "mean")),
    ]
    return torch.stack(features, 1).float()


class VertexEmbedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            RMAGC(WIDTH if layer else VERTEX_FEATURES) for layer in range(EMBEDDING_LAYERS)
        )

    def forward(self, features: Tensor, links: Tensor) -> Tensor:
        """[nodes, WIDTH]. Softsign bounds it, so that one sliver cannot swamp the selector."""
        for layer in self.layers:
            features = softsign(layer(features, links))
        return features
