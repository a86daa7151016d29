"""Lengths of shortest paths as tensors, differentiable with respect to vertex positions and costs.

Paths are found on the shape as it is now, and measured again in torch with each of their points fixed
in its edge or face. Sliding those points changes a shortest path's length only to second order, so the
gradient is that of the true length.
"""

from dataclasses import replace
from typing import NamedTuple, Unpack

import numpy as np
import torch
from torch import Tensor

from .errors import InvalidGeometryError
from .geometry.faces.shortcuts import ports_of
from .geometry.ports import Ports
from .geometry.routes import Routes
from .geometry.shape import Shape
from .inputs.options import Keywords
from .kernels.arrays import Array, Floats, Ints, Longs, offsets_of, spans
from .queries.routing import Polylines, solve
from .surface import Pairs, Surface


class _Blend(NamedTuple):
    """Points as weighted means of nodes."""

    nodes: Ints
    """[points, k]"""
    weights: Floats
    """[points, k]"""


def path_lengths(
    surface: Surface,
    pairs: Pairs,
    *,
    vertices: Tensor | None = None,
    cost: Tensor | None = None,
    **keywords: Unpack[Keywords],
) -> Tensor:
    """The length [n] of the shortest path for each pair, or with costs its cost; `inf` if there is none.

    `vertices` [v, 3] and `cost` [v] stand in for the surface's own, and may have moved any distance from
    them. Welded vertices stay welded, and a `Point` moves with the place on `surface` that is nearest.
    The other keywords are those of any query, but `method` is `search` unless given.
    """
    shape, definition = surface.tables.shape, surface.tables.definition
    _check(vertices, "vertices", definition.vertices.shape)
    _check(cost, "cost", definition.vertices.shape[:1])
    like = next(
        (given for given in (vertices, cost) if given is not None), torch.empty(0, dtype=torch.float64)
    )
    if cost is not None and cost.device != like.device:
        raise InvalidGeometryError(f"`vertices` is on {like.device} and `cost` on {cost.device}. Move one.")

    current = _changed(surface, vertices, cost)
    tables = current.tables_of(keywords.get("metric"))
    _, located, options = surface._pairs(pairs, {"method": "search", **keywords, "metric": tables.metric})
    carried = _inside_triangles(shape, located.ports)
    if len(carried.nodes):
        now, triangles = current.tables.shape, located.ports.triangles
        places = np.einsum("pk,pkx->px", carried.weights, now.positions[carried.nodes])
        ports = Ports(*ports_of(now.positions, now.triangles, triangles, places), places, triangles)
        located = located._replace(ports=ports)

    positions = like.new_tensor(shape.positions) if vertices is None else _node_positions(surface, vertices)
    if cost is None and definition.cost is not None:
        cost = like.new_tensor(definition.cost)
    costs = None if cost is None else _node_means(shape, cost)
    lengths, done = [positions[:0, 0]], 0
    for lines, _, _ in solve(tables, located, options):
        if isinstance(lines, Routes):
            sizes, blend = (
                np.diff(lines.offsets),
                _Blend(lines.nodes[:, None], np.ones((len(lines.nodes), 1))),
            )
        else:
            sizes = lines.stops - lines.starts
            blend = _along_polylines(current, lines, located.ends[done : done + len(sizes)], carried)
        lengths.append(_measure(positions, costs, blend, sizes))
        done += len(sizes)
    return torch.cat(lengths)


def _check(tensor: Tensor | None, name: str, shape: tuple[int, ...]) -> None:
    if tensor is not None and not (isinstance(tensor, Tensor) and tensor.is_floating_point()):
        raise InvalidGeometryError(f"`{name}` must be a torch tensor of floating-point numbers.")
    if tensor is not None and tensor.shape != shape:
        raise InvalidGeometryError(f"`{name}` must have the shape {shape}, not {tuple(tensor.shape)}.")


def _node_means(shape: Shape, values: Tensor) -> Tensor:
    """Welded vertices share their gradient equally, so that a step keeps them together."""
    node_of = torch.tensor(shape.node_of, device=values.device).long()
    sums = values.new_zeros((len(shape.positions), *values.shape[1:])).index_add(0, node_of, values)
    return sums / torch.bincount(node_of).reshape(-1, *[1] * (values.ndim - 1))


def _node_positions(surface: Surface, vertices: Tensor) -> Tensor:
    shape = surface.tables.shape
    return _node_means(
        shape, vertices + vertices.new_tensor(shape.positions[shape.node_of] - surface.vertices)
    )


def _changed(surface: Surface, vertices: Tensor | None, cost: Tensor | None) -> Surface:
    """The surface with these positions and costs, and with the nodes and triangles that it has now."""
    own = surface.definition
    given = {
        name: tensor.detach().cpu().double().numpy()
        for name, tensor in (("vertices", vertices), ("cost", cost))
        if tensor is not None
    }
    if all(name in own and np.array_equal(own[name], array) for name, array in given.items()):
        return surface
    changed = Surface.from_definition(own | given, surface.tables.engine)
    positions = _node_positions(surface, torch.tensor(changed.vertices)).numpy()
    changed.tables.on_shape(replace(surface.tables.shape, positions=positions))
    return changed


def _inside_triangles(shape: Shape, ports: Ports) -> _Blend:
    nodes = shape.triangles.corners.reshape(-1, 3)[ports.triangles]
    corners = shape.positions[nodes]
    shares = ((ports.points - corners[:, 0])[:, None] @ np.linalg.pinv(corners[:, 1:] - corners[:, :1]))[:, 0]
    weights = np.column_stack([1 - shares.sum(axis=1), shares])
    # In a triangle of no area the solution is one of many, and may lie outside it.
    outside = (weights < -1e-9).any(axis=1)
    weights[outside] = _on_edges(corners[outside], ports.points[outside])
    return _Blend(nodes, weights)


def _on_edges(corners: Floats, points: Floats) -> Floats:
    """The weights [p, 3] of points [p, 3] that each lie on an edge of their triangle [p, 3, 3]."""
    offsets, edges = points[:, None] - corners, np.roll(corners, -1, axis=1) - corners
    shares = (np.vecdot(offsets, edges) / np.vecdot(edges, edges).clip(np.finfo(float).tiny)).clip(0, 1)
    rows, sides = (
        np.arange(len(points)),
        np.linalg.norm(offsets - shares[..., None] * edges, axis=2).argmin(axis=1),
    )
    weights = np.zeros((len(points), 3))
    weights[rows, sides], weights[rows, (sides + 1) % 3] = 1 - shares[rows, sides], shares[rows, sides]
    return weights


def _along_polylines(surface: Surface, lines: Polylines, pairs: Ints, carried: _Blend) -> _Blend:
    """The points of all lines, end to end. Those between a line's ends lie on edges."""
    shape, sizes = surface.tables.shape, lines.stops - lines.starts
    rows = spans(lines.starts, sizes)
    nodes = shape.node_of[surface.faces[lines.faces[rows]]]
    weights = _on_edges(shape.positions[nodes], lines.points[rows])
    offsets = offsets_of(sizes)
    places, ends = np.column_stack([offsets[:-1], offsets[1:] - 1])[sizes > 0], pairs[sizes > 0]
    at_node, inside = ends >= 0, ends < 0
    nodes[places[at_node]], weights[places[at_node]] = ends[at_node, None], (1, 0, 0)
    nodes[places[inside]], weights[places[inside]] = (
        carried.nodes[~ends[inside]],
        carried.weights[~ends[inside]],
    )
    return _Blend(nodes, weights)


def _measure(positions: Tensor, costs: Tensor | None, blend: _Blend, sizes: Longs) -> Tensor:
    """The lengths of lines that have `sizes` points each."""

    def indices(array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.long, device=positions.device)

    segments = (sizes - 1).clip(0)
    nodes, tails = indices(blend.nodes), indices(spans(offsets_of(sizes)[:-1], segments))
    points = (positions[nodes] * positions.new_tensor(blend.weights)[..., None]).sum(dim=1)
    lengths = torch.linalg.vector_norm(points[tails + 1] - points[tails], dim=1)
    if costs is not None:
        lengths = lengths * (costs[nodes[tails, 0]] + costs[nodes[tails + 1, 0]]) / 2
    lines = indices(np.repeat(np.arange(len(sizes)), segments))
    return lengths.new_tensor(np.where(sizes > 0, 0, np.inf)).index_add(0, lines, lengths)
