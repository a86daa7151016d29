"""The geometry that the linker sees, in torch. Coordinates come first and points last in every tensor.

Nothing here needs an eigenvector or an oriented normal, and what reaches the layers is invariant.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from .architecture import BEND_GAIN, BEND_MEMORY, FLOOR, RIDGE, SATURATION


class Frames(NamedTuple):
    """What is known of the surface at each of N points, in that point's unit."""

    positions: Tensor
    """[3, N], as moved so far, in the cloud's own units."""
    units: Tensor
    """[N]"""
    projectors: Tensor
    """[3, 3, N], of trace 1: on the normal of a sheet, or across a line."""
    centres: Tensor
    """[3, N], the offset of the neighbours' weighted mean."""
    bends: Tensor
    """[3, N], towards the hollow side of the sheet, as far as the neighbours agree on one."""
    shifts: Tensor
    """[3, N], how far the point has moved."""


def dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(0)


def gathered(values: Tensor, nearest: Tensor) -> Tensor:
    """[..., N] at `nearest` [K, n] to [..., K, n]."""
    rows = values.reshape(-1, values.shape[-1])
    picked = rows.gather(1, nearest.reshape(1, -1).expand(len(rows), -1))
    return picked.view(*values.shape[:-1], *nearest.shape)


def steps_to(frames: Frames, nearest: Tensor, run: slice) -> Tensor:
    """[3, K, n], from each point of `run` to its neighbours."""
    positions = frames.positions.detach()
    return ((gathered(positions, nearest) - positions[:, None, run]) / frames.units[run]).float()


def closeness(squares: Tensor) -> Tensor:
    return 1 / (1 + 4 * squares)


@torch.no_grad()
def invariants_of(frames: Frames, nearest: Tensor, run: slice, steps: Tensor) -> Tensor:
    """[INVARIANTS, K, n]"""
    own = Frames(*(values[..., None, run] for values in frames))
    other = Frames(frames.positions, *(gathered(values, nearest) for values in frames[1:]))
    squares = dot(steps, steps)
    lengths, outer = (squares + FLOOR).sqrt(), (steps[:, None] * steps).flatten(0, 1)
    own_projectors, other_projectors = own.projectors.flatten(0, 1), other.projectors.flatten(0, 1)
    rises = [(dot(outer, ends).relu() + FLOOR).sqrt() for ends in (own_projectors, other_projectors)]
    tilts, slips = own_projectors - other_projectors, own.shifts - other.shifts
    invariants = torch.stack(
        [
            lengths,
            2 * closeness(squares),
            *(3 * rise for rise in rises),
            *(2 * rise / lengths for rise in rises),
            2 * (dot(tilts, tilts) + FLOOR).sqrt(),
            *(2 * dot(steps, ends.centres) for ends in (own, other)),
            *(3 * dot(steps, ends.bends) for ends in (own, other)),
            dot(own.bends, other.bends),
            *(4 * dot(steps, ends.shifts) for ends in (own, other)),
            3 * (dot(slips, slips) + FLOOR).sqrt(),
            (4 * (other.units - own.units) / (other.units + own.units)).float(),
        ]
    )
    return invariants.clamp_(-SATURATION, SATURATION)


def fit_planes(steps: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Projectors [3, 3, n], centres [3, n] and descriptors [DESCRIPTORS, n], for `weights` [K, n].

    The projector is the squared inverse of the neighbours' covariance, scaled to trace 1.
    """
    total = weights.sum(0) + FLOOR
    weighted = steps * (weights / total)
    centres = weighted.sum(1)
    covariance = (weighted[:, None] * steps).sum(2) - centres[:, None] * centres
    identity = torch.eye(3, device=steps.device)[..., None]
    spread = (covariance * identity).sum((0, 1)) + FLOOR
    covariance = covariance / spread + RIDGE * identity
    adjugate = torch.linalg.cross(covariance.roll(-1, 0), covariance.roll(-2, 0), dim=1)
    squared = (adjugate[:, :, None] * adjugate[:, None]).sum(0)
    breadth = (adjugate * identity).sum((0, 1))
    thickness = dot(covariance[0], adjugate[0]) / breadth
    descriptors = torch.stack([4 * thickness.sqrt(), 4 * breadth, spread.sqrt(), 2 * total / len(weights)])
    return squared / (squared * identity).sum((0, 1)), centres, descriptors


def projected(projectors: Tensor, vectors: Tensor) -> Tensor:
    return (projectors * vectors).sum(1)


@torch.no_grad()
def bends_of(projectors: Tensor, centres: Tensor, around: Tensor) -> Tensor:
    """`around` [3, n] is the weighted mean of the neighbours' bends."""
    bends = projected(projectors, BEND_GAIN * centres + BEND_MEMORY * around)
    return bends / (1 + dot(bends, bends)).sqrt()
