"""How far each method's lengths are from the exact geodesic, on a user's own mesh."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..inputs.options import METHODS
from ..kernels.arrays import Floats
from ..results import DEFAULT_BEAM_WIDTH
from ..surface import Surface

_SOURCES = 8
"""Each costs one exact field."""


class Errors(NamedTuple):
    """Relative to the exact length, too long or too short, over the pairs that got a finite answer."""

    mean: float
    worst: float


def _errors(found: Floats, truth: Floats) -> Errors:
    errors = np.abs(found / truth - 1)[np.isfinite(found)]
    return Errors(float(errors.mean()), float(errors.max())) if len(errors) else Errors(np.inf, np.inf)


def geodesic_errors(
    surface: Surface, count: int, random: np.random.Generator, beam_width: int = DEFAULT_BEAM_WIDTH
) -> dict[str, Errors]:
    """The errors on about `count` random pairs: of each method, of a default `field`, and along `edges`.

    There are none on a shape without a geodesic of some length, such as a cloud.
    """
    if not len(surface.faces):
        return {}
    shape = surface.tables.shape
    used = shape.vertex_of[surface.tables.used_nodes]
    pairs, truths, fields = [], [], []
    for source in random.choice(used, min(_SOURCES, count, len(used)), replace=False).tolist():
        field = surface.distances(source, method="exact")
        if len(apart := np.flatnonzero((field > 0) & (field < np.inf))):
            targets = random.choice(apart, -(-count // _SOURCES))
            pairs += [(source, target) for target in targets.tolist()]
            truths.append(field[targets])
            fields.append(surface.distances(source)[targets])
    if not pairs:
        return {}
    found: dict[str, Floats] = {
        method: surface.pair_distances(pairs, method=method, beam_width=beam_width)
        for method in METHODS
        if method != "exact"
    }
    found["field"] = np.concatenate(fields)
    found["edges"] = surface.pair_distances(pairs, metric="edges", method="search")
    return {name: _errors(lengths, np.concatenate(truths)) for name, lengths in found.items()}


def overall(shapes: Sequence[dict[str, Errors]]) -> dict[str, Errors]:
    """The mean of the shapes' means, and the worst of all."""
    measured = [errors for errors in shapes if errors]
    return {
        name: Errors(
            float(np.mean([errors[name].mean for errors in measured])),
            max(errors[name].worst for errors in measured),
        )
        for name in (measured[0] if measured else ())
    }


def table(shapes: dict[str, dict[str, Errors]]) -> str:
    """A line for each mesh and one for all, or nothing if there is no mesh."""
    rows = {name: errors for name, errors in shapes.items() if errors}
    if not rows:
        return ""
    every = overall(list(rows.values()))
    lines = [
        "Error against the exact geodesic: mean (worst)",
        f"{'shape':24}" + "".join(f"{name:>19}" for name in every),
    ]
    for name, errors in (*rows.items(), ("all", every)):
        lines.append(
            f"{name:24}" + "".join(f"{f'{mean:.3%} ({worst:.2%})':>19}" for mean, worst in errors.values())
        )
    return "\n".join(lines)
