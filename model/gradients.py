"""Lengths of shortest paths as tensors, differentiable with respect to vertex positions and costs.

Paths are found on the shape as it is now, and measured again in torch with each of their points fixed
in its edge or face. Sliding those points changes a shortest path's length only to second order, so the
gradient is that of the true length.
"""

from dataclasses import replace
from typing import Unpack

import numpy as np

from .errors import InvalidGeometryError, InvalidQueryError
from .extras import needing
from .geometry.shape import Shape
from .inputs.definition import Definition, checked_vertices
from .inputs.options import Keywords, Options
from .kernels.arrays import Array, Floats, offsets_of, spans
from .queries.locations import Located
from .queries.traces import Traces, found_anew, kept, moved_tables
from .results import Metric
from .surface import Surface
from .surface_base import Pairs

with needing("torch", "Differentiating lengths"):
    import torch
    from torch import Tensor


def path_lengths(
    surface: Surface,
    pairs: Pairs,
    *,
    vertices: Tensor | None = None,
    cost: Tensor | None = None,
    keep_routes: bool = False,
    **keywords: Unpack[Keywords],
) -> Tensor:
    """The length of the shortest path for each pair, or with costs its cost; `inf` if there is none.

    Args:
        surface: The shape. Its welded vertices stay welded, and a `Point` moves with its nearest place.
        pairs: Rows of a source and a target.
        vertices: [v, 3], or a batch [b, v, 3], in place of the surface's own, however far from them.
        cost: [v] or [b, v], in place of the surface's own.
        keep_routes: Find the routes on `surface`, and only pull them taut on the moved vertices. This is much
            quicker, and too long where another route has become the shortest.
        keywords: Those of any query, but `method` is `search` unless given.

    Returns:
        [n], or for a batch [b, n].

    Example:
        >>> moved = torch.tensor(surface.vertices, requires_grad=True)
        >>> path_lengths(surface, [(0, 500)], vertices=moved).sum().backward()
    """
    shape, definition = surface.tables.shape, surface.tables.definition
    batch = _batch_shape(vertices, cost, len(definition.vertices))
    like = next(
        (given for given in (vertices, cost) if given is not None), torch.empty(0, dtype=torch.float64)
    )
    metric = keywords.get("metric") or (None if cost is None else "edges")
    tables, located, options = surface._pairs(pairs, {"method": "search", **keywords, "metric": metric})
    if tables.metric == "hops":
        raise InvalidQueryError("A number of hops has no gradient. Ask for `surface` or `edges`.")

    count = batch[0] if batch else 1
    positions = like.new_tensor(shape.positions) if vertices is None else _node_positions(surface, vertices)
    positions = positions.expand(count, *shape.positions.shape)
    own_vertices, own_costs = _each(vertices, batch, 2), _each(cost, batch, 1)
    definitions = [_changed(definition, *own) for own in zip(own_vertices, own_costs, strict=True)]
    if keep_routes:
        if options.method != "search":
            raise InvalidQueryError("With `keep_routes` the routes are searched for. Leave `method` out.")
        traces = kept(tables, located, _as_array(positions)) if count else []
    else:
        traces = _found_anew(surface, definitions, tables.metric, located, options)

    if cost is None and definition.cost is not None:
        cost = like.new_tensor(definition.cost)
    costs = (
        None if cost is None else _node_means(shape, cost[..., None]).expand(count, len(shape.positions), 1)
    )
    return _measure(positions, costs, traces, len(located.ends)).reshape(*batch, len(located.ends))


def _batch_shape(vertices: Tensor | None, cost: Tensor | None, count: int) -> tuple[int, ...]:
    """`(b,)` if either is a batch, and otherwise `()`."""
    batches = set()
    for name, tensor, shape in (("vertices", vertices, (count, 3)), ("cost", cost, (count,))):
        if tensor is None:
            continue
        if not (isinstance(tensor, Tensor) and tensor.is_floating_point()):
            raise InvalidGeometryError(f"`{name}` must be a torch tensor of floating-point numbers.")
        if shape not in (tensor.shape, tensor.shape[1:]):
            raise InvalidGeometryError(
                f"`{name}` must have the shape {shape}, or be a batch of such, not {tuple(tensor.shape)}."
            )
        batches |= set(tensor.shape[: -len(shape)])
    if len(batches) > 1:
        raise InvalidGeometryError(
            f"`vertices` and `cost` are batches of different sizes, {sorted(batches)}."
        )
    if vertices is not None and cost is not None and cost.device != vertices.device:
        raise InvalidGeometryError(
            f"`vertices` is on {vertices.device} and `cost` on {cost.device}. Move one."
        )
    return tuple(batches)


def _as_array(tensor: Tensor) -> Floats:
    return tensor.detach().cpu().double().contiguous().numpy()


def _each(tensor: Tensor | None, batch: tuple[int, ...], axes: int) -> list[Floats | None]:
    """An argument's value for each shape of the batch."""
    value = None if tensor is None else _as_array(tensor)
    return list(value) if value is not None and value.ndim > axes else [value] * (batch[0] if batch else 1)


def _changed(definition: Definition, vertices: Floats | None, cost: Floats | None) -> Definition:
    """With these positions and costs, which are checked. If they are its own, `definition` itself."""
    if vertices is not None and not np.array_equal(vertices, definition.vertices):
        definition = replace(definition, vertices=checked_vertices(vertices))
    if cost is not None and (definition.cost is None or not np.array_equal(cost, definition.cost)):
        definition = replace(definition, cost=None).varied(None, cost)
    return definition


def _found_anew(
    surface: Surface, definitions: list[Definition], metric: Metric, pairs: Located, options: Options
) -> list[Traces]:
    given, traces = surface.tables, []
    for index, definition in enumerate(definitions):
        # A path names the user's faces, which say which triangle is meant only if none was split.
        if definition is given.definition and not given.shape.t_junctions:
            tables = surface.tables_of(metric)
        else:
            positions = _node_positions(surface, torch.tensor(definition.vertices)).numpy()
            tables = moved_tables(given, definition, positions, metric)
        traces += found_anew(given, tables, pairs, options, index)
    return traces


def _indices(array: Array, like: Tensor) -> Tensor:
    return torch.tensor(array, dtype=torch.long, device=like.device)


def _node_means(shape: Shape, values: Tensor) -> Tensor:
    """[..., nodes, k]. Welded vertices share their gradient equally, so that a step keeps them together."""
    if len(shape.vertex_of) == len(shape.node_of):
        return values.index_select(-2, _indices(shape.vertex_of, values))
    node_of = _indices(shape.node_of, values)
    sums = values.new_zeros((*values.shape[:-2], len(shape.positions), values.shape[-1]))
    return sums.index_add(-2, node_of, values) / torch.bincount(node_of)[:, None]


def _node_positions(surface: Surface, vertices: Tensor) -> Tensor:
    shape = surface.tables.shape
    is_cloud = not len(surface.faces)
    if is_cloud or len(shape.vertex_of) < len(shape.node_of):
        vertices = vertices + vertices.new_tensor(shape.positions[shape.node_of] - surface.vertices)
    positions = _node_means(shape, vertices)
    return _with_turned_shifts(surface, positions) if is_cloud else positions


def _with_turned_shifts(surface: Surface, positions: Tensor) -> Tensor:
    """A cloud's points were shifted onto its surface. The shifts turn and stretch with their neighbours."""
    shifts = surface.tables.cloud.shifts
    nodes, neighbors = _indices(shifts.nodes, positions), _indices(shifts.neighbors, positions)
    changes = positions - positions.new_tensor(surface.tables.shape.positions)
    steps = changes[..., neighbors, :] - changes[..., nodes, None, :]
    return positions.index_add(-2, nodes, (steps * positions.new_tensor(shifts.weights)[..., None]).sum(-2))


def _measure(positions: Tensor, costs: Tensor | None, traces: list[Traces], pair_count: int) -> Tensor:
    """The lengths [shapes * pairs], from `positions` [shapes, nodes, 3] and `costs` [shapes, nodes, 1]."""
    if not traces:
        return positions.flatten()[:0]
    sizes = np.concatenate([part.sizes for part in traces])
    lines = np.concatenate([part.shape * pair_count + part.pairs for part in traces])
    nodes = np.concatenate([part.blend.nodes + np.int64(part.shape * positions.shape[1]) for part in traces])
    weights = positions.new_tensor(np.concatenate([part.blend.weights for part in traces]))
    columns = [_indices(column, positions) for column in nodes.T]

    def blended(values: Tensor) -> Tensor:
        rows = values.flatten(0, 1)
        first, *others = (
            rows.index_select(0, column) * weights[:, [at]] for at, column in enumerate(columns)
        )
        return sum(others, first)

    segments = (sizes - 1).clip(0)
    tails = _indices(spans(offsets_of(sizes)[:-1], segments), positions)
    lengths = torch.linalg.vector_norm(blended(positions).diff(dim=0).index_select(0, tails), dim=1)
    if costs is not None:
        at_points = blended(costs)[:, 0]
        lengths = lengths * (at_points[tails] + at_points[tails + 1]) / 2
    totals = np.empty(len(lines))
    totals[lines] = np.where(sizes > 0, 0, np.inf)
    return lengths.new_tensor(totals).index_add(0, _indices(lines.repeat(segments), positions), lengths)
