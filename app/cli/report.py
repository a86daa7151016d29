"""Prints an answer and writes its files."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import typer

from graphwalks import Surface
from graphwalks.errors import InvalidInputError
from graphwalks.kernels.arrays import Array, Floats
from graphwalks.results import Location, Point

from . import exports
from .options import QueryOptions, ShapeOptions

Writers = dict[str, Callable[[], bytes]]
"""By extension."""

_PRINTED_ROWS = 20


class Report:
    """Checks the output files when it is made, so that a mistake in them comes to light before the work."""

    def __init__(
        self, shape: ShapeOptions, files: list[Path] | None, extensions: Collection[str], as_json: bool
    ) -> None:
        self.files = files or []
        self.as_json = as_json
        for file in self.files:
            if file.suffix.lower() not in extensions:
                raise InvalidInputError(
                    f"cannot write this answer as {file.name!r}; use {', '.join(extensions)}"
                )
            if not file.parent.is_dir():
                raise InvalidInputError(f"cannot write {file}: the folder {file.parent} does not exist")
            if file.exists() and any(file.samefile(read) for read in (shape.file, shape.cost) if read):
                raise InvalidInputError(f"{file} is an input; choose another name for the output")

    def deliver(self, answer: Mapping[str, Any], lines: Sequence[str], writers: Writers) -> None:
        writers = {".json": lambda: exports.as_json(answer), **writers}
        for file in self.files:
            file.write_bytes(writers[file.suffix.lower()]())
        if self.as_json:
            typer.echo(exports.as_json(answer), nl=False)
        else:
            typer.echo("\n".join([*lines, *(f"Wrote {file}" for file in self.files)]))


def field_writers(surface: Surface, field: Floats) -> Writers:
    """The formats that hold one distance for each vertex."""
    return {
        ".npy": lambda: exports.as_npy(field),
        ".ply": lambda: exports.as_coloured_ply(surface.vertices, surface.faces, field),
        ".gii": lambda: exports.as_gifti(field),
    }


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
