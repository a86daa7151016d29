"""What the linker is trained for. Lengths are in spacings, and those at a point in its unit."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ...kernels.arrays import Array, Flags, Longs
from ...network.linker.frames import Frames, dot, projected
from ...network.linker.module import Inferred
from .scans import STRAY, Scan

_LEAP_DETOUR = 1.5
"""The detour, in units, above which a link is a leap."""
_CORNER_DETOUR = 0.03
"""A link's odds of cutting a corner are its detour, as a share of its length, over this."""
_ADJACENT = 8
"""Fields use the links to so many nearest neighbours, even if they cut a corner."""
_HEAVIEST_LEAP = 6.0
"""One leap spoils more than many missing links do, and more the longer its detour."""
_SOURCES = 6
_SHORTEST_FIELD = 4.0
_SMOOTHING = 0.01


class Losses(NamedTuple):
    offset: Tensor
    """How far the moved points lie from the surface."""
    normal: Tensor
    leap: Tensor
    corner: Tensor
    field: Tensor
    """The relative error of distances over the true links."""

    def total(self) -> Tensor:
        return 4 * self.offset + 0.5 * self.normal + 2 * self.leap + 0.5 * self.corner + 8 * self.field


def _surface_losses(frames: Frames, clean: Tensor, normals: Tensor) -> tuple[Tensor, Tensor]:
    """Points with no normal should stay where they are; the others may slide a little along the surface."""
    errors, has_normal = ((frames.positions - clean) / frames.units).float(), dot(normals, normals)
    squares = dot(errors, normals).square() + (1 - 0.9 * has_normal) * dot(errors, errors)
    tilts = has_normal - dot(normals, projected(frames.projectors, normals))
    return (squares + _SMOOTHING**2).sqrt().mean(), (tilts.relu() + _SMOOTHING).sqrt().mean()


def _field_loss(scan: Scan, positions: Tensor, nearest: Longs, is_level: Flags) -> Tensor:
    """Differentiated along Dijkstra's tree, whose branches are summed by pointer doubling."""
    count, moved, clean = len(scan.points), positions.detach().cpu().numpy(), scan.truth.clean
    tails, heads = np.nonzero(is_level.T)[0], nearest.T[is_level.T]
    lengths = np.linalg.norm(moved[:, tails] - moved[:, heads], axis=0)
    offsets = np.append(0, np.cumsum(is_level.sum(axis=0))).astype(np.int32)
    graph = csr_array((lengths, heads.astype(np.int32), offsets), (count, count))
    sources, points = np.linspace(0, count - 1, _SOURCES).astype(int), np.arange(count)
    found, parents = dijkstra(graph, False, sources, return_predecessors=True)
    truth = np.linalg.norm(clean[sources, None] - clean, axis=2) + scan.detours(sources[:, None], points)
    counted = (truth > _SHORTEST_FIELD) & (np.abs(found - truth) < 0.3 * truth)

    ancestors = torch.tensor(np.where(parents < 0, points, parents), device=positions.device).long()
    steps = positions[:, ancestors] - positions[:, None]
    distances = (dot(steps, steps) + 1e-12).sqrt()
    for _ in range(count.bit_length()):
        distances, ancestors = distances + distances.gather(1, ancestors), ancestors.gather(1, ancestors)
    errors = (distances - distances.new_tensor(truth)) * distances.new_tensor(counted / (truth + 1))
    return errors.abs().sum().float() / max(counted.sum(), count)


def losses_of(scan: Scan, inferred: Inferred) -> Losses:
    last, odds, nearest = inferred.frames[-1], inferred.odds, inferred.nearest.cpu().numpy()
    clean, normals = (odds.new_tensor(values.T) for values in scan.truth[:2])
    offsets, tilts = zip(
        *(_surface_losses(frames, clean, normals) for frames in inferred.frames), strict=True
    )

    points, units = np.arange(len(scan.points)), last.units.cpu().numpy()
    detours = scan.detours(points, nearest)
    lengths = np.linalg.norm(scan.truth.clean[nearest] - scan.truth.clean, axis=2) + units / 4
    corners = detours / (detours + _CORNER_DETOUR * lengths)
    detours /= np.minimum(units, units[nearest])
    is_link, is_leap = nearest != points, detours > _LEAP_DETOUR
    is_usable = is_link & ~is_leap & ((corners < 0.6) | (np.arange(len(nearest)) < _ADJACENT)[:, None])
    weights = is_link * np.where(is_leap, (detours / _LEAP_DETOUR / 2).clip(0.5, _HEAVIEST_LEAP), 1)
    weights[:, scan.truth.sheets == STRAY] = 1

    def cross_entropy(logits: Tensor, labels: Array, weights: Array) -> Tensor:
        return binary_cross_entropy_with_logits(logits, odds.new_tensor(labels), odds.new_tensor(weights))

    return Losses(
        offset=offsets[-1] + 0.3 * sum(offsets[:-1]),
        normal=torch.stack(tilts).mean(),
        leap=cross_entropy(odds[0], is_leap, weights),
        corner=cross_entropy(odds[1], corners, is_link & ~is_leap),
        field=_field_loss(scan, last.positions, nearest, is_usable),
    )
