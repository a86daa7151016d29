"""Prints an answer and writes its files."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import typer

from graphwalks import Surface
from graphwalks.errors import InvalidInputError
from graphwalks.files import write_atomically
from graphwalks.formats.writing import plain
from graphwalks.kernels.arrays import Array, Floats
from graphwalks.results import Location, Point

from .options import QueryOptions, ShapeOptions

Writers = dict[str, Callable[[], bytes]]
"""By extension."""

FIELD_OUTPUTS = (".ply", ".vtp", ".gii")
"""The formats that need a value for each vertex."""

_PRINTED_ROWS = 20


class Report:
    """Checks the output files when it is made, so that a mistake in them comes to light before the work.

    `reads` are the values of the command's own options that may name a file, with or without @.
    """

    def __init__(
        self,
        shape: ShapeOptions,
        files: list[Path] | None,
        extensions: Collection[str],
        as_json: bool,
        reads: Iterable[list[str] | str | Path | None] = (),
    ) -> None:
        self.files = files or []
        self.as_json = as_json
        options = [each if isinstance(each, list) else [each] for each in (shape.cost, shape.avoid, *reads)]
        names = [str(name).removeprefix("@") for option in options for name in option if name]
        inputs = [
            str(shape.file),
            *map(os.path.expanduser, names),
            *(name.rpartition(":")[0] for name in names),
        ]
        for file in self.files:
            plain.output_extension(file, extensions)
            if file.exists() and any(os.path.exists(read) and file.samefile(read) for read in inputs):
                raise InvalidInputError(f"{file} is an input; choose another name for the output")

    def deliver(
        self,
        answer: Mapping[str, Any],
        lines: Sequence[str],
        writers: Writers,
        save: Callable[[Path], None] | None = None,
    ) -> None:
        """`save` writes the files for which there is no writer."""
        writers = {".json": lambda: plain.as_json(answer), **writers}
        for file in self.files:
            if save and file.suffix.lower() not in writers:
                save(file)
            else:
                write_atomically(file, writers[file.suffix.lower()]())
        if self.as_json:
            typer.echo(plain.as_json(answer), nl=False)
        else:
            typer.echo("\n".join([*lines, *(f"Wrote {file}" for file in self.files)]))


def context(surface: Surface, query: QueryOptions, asked: Sequence[Location]) -> dict[str, Any]:
    """What every answer states: its metric, and how far a point had to move to reach the shape."""
    metric = query.keywords().get("metric", surface.summary.metrics[0])
    points = [each for each in asked if isinstance(each, Point)]
    if not points:
        return {"metric": metric}
    return {"metric": metric, "snap_distance": float(surface.snap_distances(points, metric).max())}


def readable(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.7g}" if math.isfinite(value) else "unreachable"
    return str(value)


def facts(values: Mapping[str, Any]) -> list[str]:
    """A line for each value that is not `None`."""
    return [
        f"{name.replace('_', ' '):<15}{readable(value)}"
        for name, value in values.items()
        if value is not None
    ]


def table(columns: Mapping[str, Array]) -> list[str]:
    """The first rows, after an empty line."""
    count = len(next(iter(columns.values())))
    cells = np.array(
        [[name, *map(readable, column[:_PRINTED_ROWS].tolist())] for name, column in columns.items()]
    )
    widths = np.char.str_len(cells).max(axis=1)
    lines = ["", *("  ".join(np.char.rjust(row, widths)) for row in cells.T)]
    if count > _PRINTED_ROWS:
        lines.append(f"... and {count - _PRINTED_ROWS} more; --json and --output give them all")
    return lines


def grid(matrix: Floats) -> list[str]:
    """A matrix, with the middle of a large one left out."""
    return ["", np.array2string(matrix, precision=6, max_line_width=120, threshold=100)]
