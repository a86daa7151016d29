"""`graphwalks evaluate`."""

import json
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .options import AsJson

_COLUMNS = {
    "arrived": "{:.1%}",
    "convergence": "{:.1%}",
    "gde": "{:.5f}",
    "model_share": "{:.1%}",
    "worst_excess": "{:.3%}",
    "broken_bounds": "{:.0f}",
    "estimate_error": "{:.3%}",
    "estimate_worst": "{:.2%}",
}
_OVER_SHAPES: dict[str, Any] = {"worst_excess": max, "broken_bounds": sum, "estimate_worst": max}
"""Any other column is averaged."""


def _line(name: str, figures: dict[str, float]) -> str:
    return f"{name:24}" + "".join(f"{style.format(figures[key]):>16}" for key, style in _COLUMNS.items())


def evaluate(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="Meshes or clouds to walk on.")],
    pairs: Annotated[int, Option(min=1, help="Random pairs on each shape.")] = 500,
    beam_width: Annotated[int, Option(help="The routes that the beam search keeps.")] = 3,
    seed: Annotated[int, Option(min=0)] = 0,
    weights: Annotated[Path | None, Option(help="Weights to use in place of the shipped ones.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure walks against SciPy, estimates against search, and each method against exact geodesics."""
    import numpy as np

    from graphwalks import Engine, Surface
    from graphwalks.training import evaluation, geodesic_errors

    engine, files, shapes, errors = Engine(weights=weights), evaluation.shape_files(folder), {}, {}
    if not as_json:
        typer.echo(f"{'shape':24}" + "".join(f"{key:>16}" for key in _COLUMNS))
    for file in files:
        surface, name = Surface.load(file, engine=engine), file.name
        chosen = evaluation.connected_pairs(surface, pairs, np.random.default_rng(seed))
        truth = evaluation.shortest_paths(surface, chosen)
        figures = evaluation.evaluate(surface, chosen, truth, beam_width)._asdict()
        shapes[name] = figures.pop("walk")._asdict() | figures
        shapes[name] |= evaluation.score_estimates(surface, chosen)._asdict()
        errors[name] = geodesic_errors.geodesic_errors(
            surface, pairs, np.random.default_rng(seed), beam_width
        )
        if not as_json:
            typer.echo(_line(name, shapes[name]))
    overall: dict[str, Any] = {
        key: _OVER_SHAPES.get(key, fmean)([figures[key] for figures in shapes.values()]) for key in _COLUMNS
    }
    if not as_json:
        typer.echo(f"{_line('all', overall)}\n\n{geodesic_errors.table(errors)}".rstrip())
        return
    of_all = geodesic_errors.overall(list(errors.values()))
    for figures, by_method in zip([*shapes.values(), overall], [*errors.values(), of_all], strict=True):
        figures["geodesic"] = {method: each._asdict() for method, each in by_method.items()}
    typer.echo(json.dumps({"shapes": shapes, "all": overall}))
