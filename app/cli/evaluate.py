"""`graphwalks evaluate`."""

import json
from pathlib import Path
from typing import Annotated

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
}


def _line(name: str, figures: dict[str, float]) -> str:
    return f"{name:24}" + "".join(f"{style.format(figures[key]):>15}" for key, style in _COLUMNS.items())


def evaluate(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="Meshes or clouds to walk on.")],
    pairs: Annotated[int, Option(min=1, help="Random pairs on each shape.")] = 500,
    beam_width: Annotated[int, Option(help="The routes that the beam search keeps.")] = 3,
    seed: Annotated[int, Option(min=0)] = 0,
    weights: Annotated[
        Path | None, Option(envvar="GRAPHWALKS_WEIGHTS", help="Weights to use in place of the shipped ones.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the walk's convergence and GDE, and `auto`'s excess, along edges against SciPy."""
    import numpy as np

    from graphwalks import Engine, Surface
    from graphwalks.training import evaluation

    engine, files, shapes = Engine(weights=weights), evaluation.shape_files(folder), {}
    if not as_json:
        typer.echo(f"{'shape':24}" + "".join(f"{key:>15}" for key in _COLUMNS))
    for file in files:
        surface = Surface.load(file, engine=engine)
        chosen = evaluation.connected_pairs(surface, pairs, np.random.default_rng(seed))
        figures = evaluation.evaluate(
            surface, chosen, evaluation.shortest_paths(surface, chosen), beam_width
        )._asdict()
        shapes[file.name] = figures.pop("walk")._asdict() | figures
        if not as_json:
            typer.echo(_line(file.name, shapes[file.name]))
    columns = {key: np.array([figures[key] for figures in shapes.values()]) for key in _COLUMNS}
    overall = {key: float(np.mean(column)) for key, column in columns.items()}
    overall |= {
        "worst_excess": float(columns["worst_excess"].max()),
        "broken_bounds": int(columns["broken_bounds"].sum()),
    }
    typer.echo(json.dumps({"shapes": shapes, "all": overall}) if as_json else _line("all", overall))
