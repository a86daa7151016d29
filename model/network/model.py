"""The whole network: embedding, path descriptor and point selector."""

from typing import Self

import torch
from torch import Tensor, nn

from .architecture import HIDDEN_LAYERS, WIDTH, Architecture
from .embedding import VertexEmbedding
from .weights import Weights


class PathDescriptor(nn.Module):
    """Equations 3 and 4: `g = β f + (1 - β) g`, with `β = sigmoid(W [g || f])`."""

    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Linear(2 * WIDTH, 1)

    def forward(self, descriptor: Tensor, embedding: Tensor) -> Tensor:
        """Both [B, WIDTH]."""
        return torch.lerp(descriptor, embedding, self.gate(torch.cat([descriptor, embedding], -1)).sigmoid())


class PointSelector(nn.Module):
    """Equation 6: five layers on `[r_j || f_j || g]`. What a walker's steps share enters the first once."""

    def __init__(self) -> None:
        super().__init__()
        self.step = nn.Linear(2 * WIDTH, WIDTH, bias=False)
        self.situation = nn.Linear(2 * WIDTH, WIDTH)
        self.hidden = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(HIDDEN_LAYERS))
        self.output = nn.Linear(WIDTH, 1)
        for layer in self.hidden:  # starting near the identity keeps so narrow a stack from losing units
            with torch.no_grad():
                layer.get_parameter("weight").mul_(0.5).add_(torch.eye(WIDTH))

    def forward(self, features: Tensor, embeddings: Tensor, situation: Tensor, descriptor: Tensor) -> Tensor:
        """Logits [..., K] from the first two [..., K, WIDTH] and the last two [..., WIDTH]."""
        shared = self.situation(torch.cat([situation, descriptor], -1))
        active = (self.step(torch.cat([features, embeddings], -1)) + shared.unsqueeze(-2)).relu()
        for layer in self.hidden:
            active = layer(active).relu()
        return self.output(active).squeeze(-1)


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.embedding, self.descriptor, self.selector = VertexEmbedding(), PathDescriptor(), PointSelector()

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        network = cls(weights.architecture)
        network.load_state_dict({name: torch.tensor(tensor) for name, tensor in weights.tensors.items()})
        return network

    def to_weights(self) -> Weights:
        tensors = {name: tensor.float().cpu().numpy().copy() for name, tensor in self.state_dict().items()}
        return Weights(self.architecture, tensors)

    def embed(self, features: Tensor, links: Tensor) -> Tensor:
        """[nodes, WIDTH] from `vertex_features` and the `links` [2, links] of the edge graph."""
        if not self.architecture.embedding:
            return features.new_zeros(len(features), WIDTH)
        return self.embedding(features, links)

    def describe(self, descriptor: Tensor, embedding: Tensor) -> Tensor:
        """The path descriptor after a step to a node with this embedding."""
        return self.descriptor(descriptor, embedding) if self.architecture.descriptor else 0 * embedding
