"""Builds the portal table, cell by cell from the largest down."""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints, aligned_empty
from ...kernels.compiled import inlined, kernel
from ...work import Workers, checkpoint
from ..anchors import FAR, unit_for
from ..graph import Graph, label_components, tails_of
from ..lanes import LANES, relax_lanes
from ..ports import NO_PORTS
from ..scratch import Scratch, ScratchPool
from ..triangles import group_by
from .cuts import band_of, cut_in_two, induced, spread_portals
from .table import LARGEST_CODE, NO_BLOCK, SIDES, Portals, Shorts

MOST_SLOTS = 18
"""Each takes 68 bytes a node."""
_SMALLEST_LEAF, _MOST_LEAVES = 64, 512
_BAND_NODES_PER_PORTAL = 4
_SHARE_OF_SPARE_SLOTS = 1 / 3
"""What one cut may take of the slots that the cells below it do not need for a block each."""
_LARGEST_ROUNDING = 2 * LARGEST_CODE + LANES
"""Of a distance by its code, and of a sum by the lane in its key, in units."""


class _Cell(NamedTuple):
    nodes: Ints
    slot: int
    """The first that is free in its nodes' rows."""


class _Blocks(NamedTuple):
    """One cut's rows of the arrays that `Portals` has for each block."""

    units: Floats
    detours: Ints
    neighbors: Shorts
    gaps: Shorts


@kernel
def _encode(
    distances: Ints, scale: float, portal_count: int, nodes: Ints, column: int, codes: Shorts
) -> None:
    for row, node in enumerate(nodes):
        source, target = distances[row], codes[node, column : column + LANES]
        for lane in range(len(target)):
            target[lane] = min(np.ceil(np.sqrt(source[lane] * scale)), LARGEST_CODE)
        for lane in range(portal_count, LANES):
            target[lane] = LARGEST_CODE


@inlined
def _is_obtuse(first_code: int, second_code: int, opposite_code: int) -> bool:
    return float(opposite_code) ** 4 > float(first_code) ** 4 + float(second_code) ** 4


@kernel
def _neighbors_along_cut(between: Shorts, first_column: int) -> tuple[Shorts, Shorts]:
    """From the codes between portals: each one's nearest, and the nearest at an obtuse angle to that."""
    neighbors, gaps = (
        np.empty((between.shape[1], SIDES), np.int16),
        np.zeros((between.shape[1], SIDES), np.int16),
    )
    for portal in range(len(neighbors)):
        neighbors[portal, 0] = neighbors[portal, 1] = first_column + portal
    for portal, row in enumerate(between):
        for side in range(SIDES):
            first, least = neighbors[portal, 0] - first_column, LARGEST_CODE
            for other in range(len(between)):
                if 0 < row[other] < least and (
                    not side or _is_obtuse(row[first], row[other], between[first, other])
                ):
                    neighbors[portal, side], gaps[portal, side] = first_column + other, row[other]
                    least = row[other]
    return neighbors, gaps


def _detours(codes: Shorts, asides: Floats | float) -> Ints:
    """From the `codes` [places, lanes] of the places where routes cross, which they may miss by `asides`."""
    radii = np.zeros(codes.shape[1])
    np.maximum.at(radii, codes.argmin(axis=1), np.square(codes.min(axis=1), dtype=float) + asides)
    return (
        np.minimum(2 * (radii + _LARGEST_ROUNDING), np.iinfo(np.int32).max)
        .astype(np.int32)
        .reshape(-1, LANES)
    )


class _Builder:
    def __init__(self, graph: Graph, edges: Graph, components: Ints) -> None:
        self._graph, self._edges, largest = graph, edges, int(np.bincount(components).max())
        self._leaf_size = max(_SMALLEST_LEAF, largest // _MOST_LEAVES)
        self.slots = min(max(2 * self._levels_below(largest), 1), MOST_SLOTS)
        self.codes = aligned_empty((len(components), self.slots * LANES), np.int16)
        self.codes[:] = LARGEST_CODE
        self._groups, self._places = np.zeros_like(components), np.zeros_like(components)

    def _levels_below(self, size: int) -> int:
        return math.ceil(math.log2(size / self._leaf_size))

    def cells_among(self, nodes: Ints, labels: Ints, slot: int) -> list[_Cell]:
        """The groups of equal label that are to be cut further."""
        sizes = np.bincount(labels)
        grouped, stops = nodes[group_by(labels, len(sizes))], sizes.cumsum()
        large = np.flatnonzero((sizes > self._leaf_size) & (slot < self.slots))
        return [_Cell(grouped[stops[label] - sizes[label] : stops[label]], slot) for label in large]

    def begin_level(self, cells: list[_Cell]) -> None:
        self._groups[:] = -1
        for group, cell in enumerate(cells):
            self._groups[cell.nodes], self._places[cell.nodes] = group, np.arange(len(cell.nodes))

    def _block_count(self, cell: _Cell, band_size: int) -> int:
        spare = max(self.slots - cell.slot - self._levels_below(len(cell.nodes)), 0)
        wanted = math.ceil(band_size / _BAND_NODES_PER_PORTAL / LANES)
        return min(wanted, 1 + math.ceil(spare * _SHARE_OF_SPARE_SLOTS))

    def cut(self, cell: _Cell, scratch: Scratch) -> tuple[_Blocks, list[_Cell]]:
        """Fill the cell's slots of `codes`. Returns its blocks and the cells that it falls into."""
        edges = induced(self._edges, cell.nodes, self._groups, self._places)
        is_same = self._graph is self._edges
        graph = edges if is_same else induced(self._graph, cell.nodes, self._groups, self._places)
        cut = cut_in_two(edges, scratch)
        band, crossing_edges = band_of(edges, cut.sides)
        count = self._block_count(cell, len(band))
        portals = spread_portals(edges, cut.sides, band, count * LANES)
        if count > 1:  # portals that lie together settle in fewer passes
            places = cut.coordinates[:, portals]
            portals = portals[places[np.ptp(places, axis=1).argmax()].argsort()]

        reach = float(cut.coordinates.max())
        # No distance in the cell is more than twice the reach.
        link_unit, unit = unit_for(reach), 2 * reach / LARGEST_CODE**2 or 1.0
        distances, first = aligned_empty((len(cell.nodes), LANES), np.int32), cell.slot * LANES
        for start in range(0, len(portals), LANES):
            checkpoint()
            sources = portals[start : start + LANES]
            relax_lanes(graph, NO_PORTS, sources, cut.orders, 1 / link_unit, float(FAR), distances)
            _encode(distances, link_unit / unit, len(sources), cell.nodes, first + start, self.codes)

        columns, is_near = slice(first, first + count * LANES), cut.sides[band] == 0
        neighbors, gaps = _neighbors_along_cut(self.codes[cell.nodes[portals], columns], first)
        # A route along edges crosses at a node of the near side, and one across faces up to an edge away.
        asides = 0.0 if is_same else crossing_edges[is_near] / unit
        detours = _detours(self.codes[cell.nodes[band[is_near]], columns], asides)
        shape = (count, LANES, SIDES)
        blocks = _Blocks(np.full(count, unit), detours, neighbors.reshape(shape), gaps.reshape(shape))
        own = np.arange(len(cell.nodes), dtype=np.int32)
        pieces = label_components(induced(edges, own, cut.sides, own))
        return blocks, self.cells_among(cell.nodes, pieces, cell.slot + count)


def build_portals(
    graph: Graph, edges: Graph, components: Ints, scratches: ScratchPool, workers: Workers
) -> Portals:
    """Cells are cut along `edges`, and distances taken in `graph`, which has those links and maybe more."""
    builder, node_count = _Builder(graph, edges, components), len(components)
    owners = np.full((node_count, builder.slots), NO_BLOCK, np.int32)
    # The first block is nobody's, so that no array is empty.
    parts = [_Blocks(np.ones(1), np.zeros((1, LANES), np.int32), *np.zeros((2, 1, LANES, SIDES), np.int16))]
    cells, block_count = builder.cells_among(np.arange(node_count, dtype=np.int32), components, 0), 1

    def cut(cell: _Cell) -> tuple[_Blocks, list[_Cell]]:
        with scratches.borrow() as scratch:
            return builder.cut(cell, scratch)

    while level := cells:
        builder.begin_level(level)
        cells = []
        for cell, (blocks, children) in zip(level, workers.map(cut, level), strict=True):
            count = len(blocks.units)
            owners[cell.nodes, cell.slot : cell.slot + count] = np.arange(block_count, block_count + count)
            parts.append(blocks)
            cells += children
            block_count += count
    edge_lengths = np.bincount(tails_of(edges), edges.lengths, node_count) / np.diff(edges.offsets).clip(1)
    return Portals(builder.codes, owners, edge_lengths, *map(np.concatenate, zip(*parts, strict=True)))
