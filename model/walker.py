"""The walker as a torch module, to be trained under a user's own loss."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import InvalidQueryError
from .extras import needing
from .inputs.arguments import as_array, vertex_numbers
from .kernels.arrays import spans
from .network.weights import Weights
from .results import Metric
from .surface import Surface

with needing("torch", "Training the walker"):
    import torch
    from torch import Tensor, nn
    from torch.nn.utils.rnn import pad_sequence

    from .network.features import selector_features
    from .network.losses import step_probabilities
    from .network.model import Network
    from .walk.reference import embed_nodes
    from .walk.terrain import LinkedNodes, Terrain, indices


class Choices(NamedTuple):
    """The `N` steps of all routes, end to end, each with `K` places for candidates."""

    routes: Tensor
    """[N], the route that each step belongs to."""
    vertices: Tensor
    """[N], where each step starts."""
    candidates: Tensor
    """[N, K], the vertices that it may go to; -1 in empty places."""
    lengths: Tensor
    """[N, K], of the links to them; 0 in empty places."""
    probabilities: Tensor
    """[N, K], adding up to 1 over each step's candidates."""
    logits: Tensor
    """[N, K]. The beam search prefers walks with a low sum of `-log sigmoid(logit)`."""
    taken: Tensor
    """[N, K], True at the route's own next vertex, if that is a candidate."""


class Walker(nn.Module):
    """Starts from a weights file: by default `GRAPHWALKS_WEIGHTS`, or else the shipped one."""

    def __init__(self, weights: str | os.PathLike[str] | None = None) -> None:
        super().__init__()
        self.network = Network.from_weights(Weights.load(weights))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `GRAPHWALKS_WEIGHTS` or `Engine(weights=...)`."""
        self.network.to_weights().save(path)

    def _descriptors(self, embeddings: Tensor, sizes: list[int]) -> Tensor:
        visited = pad_sequence(list(embeddings.split(sizes)))
        descriptors = [visited[0]]
        for embedding in visited.unbind():
            descriptors.append(self.network.describe(descriptors[-1], embedding))
        in_route = torch.arange(len(visited)) < torch.tensor(sizes)[:, None]
        return torch.stack(descriptors[1:], 1)[in_route.to(embeddings.device)]

    def forward(
        self,
        surface: Surface,
        routes: Sequence[Any],
        vertices: Tensor | None = None,
        metric: Metric = "edges",
    ) -> Choices:
        """What the walker would do at each vertex of `routes`, on its way to each route's last vertex.

        A route is a list of vertex numbers, such as `Path.vertices`. Gradients reach the weights and, if they
        are given, `vertices` [vertices, 3]: the surface's own positions as a tensor.
        """
        shape, device = surface.tables.shape, next(self.parameters()).device
        asked = [
            vertex_numbers(
                as_array(route, "routes", InvalidQueryError), len(shape.node_of), "routes", InvalidQueryError
            )
            for route in routes
        ]
        if any(route.ndim != 1 for route in asked) or not any(len(route) > 1 for route in asked):
            raise InvalidQueryError(
                "`routes` must be lists of vertex numbers, at least one of them with a step."
            )
        if vertices is not None and vertices.shape != surface.vertices.shape:
            raise InvalidQueryError(f"`vertices` must have the shape {surface.vertices.shape}.")
        space = surface.tables_of(metric).space
        if not len(space.graph.neighbors):
            raise InvalidQueryError("This shape has no links to walk along.")
        node_of, vertex_of = indices(shape.node_of, device), indices(shape.vertex_of, device)
        moved = None if vertices is None else vertices.to(device, torch.float64)[vertex_of]
        terrain = Terrain(space, self.network.architecture, device, moved)
        embedding = embed_nodes(
            self.network, LinkedNodes(surface.tables.edge_graph, shape.positions, device, moved)
        )

        sizes = [max(len(route) - 1, 0) for route in asked]
        stops, lasts = np.concatenate(asked), np.cumsum([len(route) for route in asked]) - 1
        starts = spans(lasts - sizes, np.array(sizes))
        here, after, sources, targets = (
            indices(stops[places], device)
            for places in (starts, starts + 1, (lasts - sizes).repeat(sizes), lasts.repeat(sizes))
        )
        nodes, journeys = node_of[here], terrain.journeys(node_of[sources], node_of[targets])
        still = terrain if moved is None else Terrain(space, self.network.architecture, device)
        numbers, listed = still.shortlist(  # a choice of candidates that moved with the vertices would jump
            nodes, still.journeys(node_of[sources], node_of[targets]), still.links_from(nodes)
        )
        steps, following = terrain.steps(nodes, journeys, numbers), terrain.neighbors[numbers]
        features, situation = selector_features(steps, self.network.architecture)
        logits = self.network.selector(
            features, embedding[following], situation, self._descriptors(embedding[nodes], sizes)
        )
        return Choices(
            routes=torch.repeat_interleave(torch.tensor(sizes, device=device)),
            vertices=here,
            candidates=torch.where(listed, vertex_of[following], -1),
            lengths=steps.lengths * listed,
            probabilities=step_probabilities(logits, listed),
            logits=logits,
            taken=listed & (following == node_of[after][:, None]),
        )
