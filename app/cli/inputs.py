"""Turns what was typed into locations and a `Surface`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from graphwalks import Engine, Surface
from graphwalks.errors import InvalidInputError
from graphwalks.kernels.arrays import Array
from graphwalks.results import Location, Point
from graphwalks.work import supervised

from .options import ShapeOptions


def _numbers(text: str, origin: str) -> Array:
    try:
        return np.array([float(word) for word in re.findall(r"[^\s,;()\[\]]+", text)])
    except ValueError as error:
        raise InvalidInputError(f"{origin} takes only numbers; {str(error)[:100]}") from error


def _numbers_in(file: Path, flag: str) -> Array:
    try:
        if file.suffix.lower() != ".npy":
            return _numbers(file.read_text(encoding="utf-8-sig"), f"{flag} ({file})")
        numbers = np.load(file)
    except InvalidInputError:
        raise
    except (ValueError, EOFError) as error:
        raise InvalidInputError(f"{flag}: {file} is neither UTF-8 text nor a plain .npy array") from error
    if np.asarray(numbers).dtype.kind not in "biuf" or np.squeeze(numbers).ndim > 1:
        raise InvalidInputError(f"{flag}: {file} must hold one list of numbers")
    return numbers.ravel()


def _vertices(text: str, flag: str) -> list[int]:
    numbers = _numbers_in(Path(text[1:]).expanduser(), flag) if text.startswith("@") else _numbers(text, flag)
    if numbers.dtype == bool:
        return np.flatnonzero(numbers).tolist()
    if len(numbers) == 0:
        raise InvalidInputError(f"{flag} {text!r} names no vertex")
    if not all(float(number).is_integer() for number in numbers):
        hint = "" if flag == "--avoid" else f"; for coordinates use {flag}-point"
        raise InvalidInputError(f"{flag} takes whole vertex numbers{hint}")
    if text.startswith("@") and len(numbers) > 2 and np.isin(numbers, (0, 1)).all():
        raise InvalidInputError(
            f"{flag}: {text[1:]} looks like a mask of 0 and 1; list vertex numbers, or save a boolean .npy"
        )
    return [int(number) for number in numbers]


def _point(text: str, flag: str) -> Point:
    numbers = _numbers(text, flag)
    if len(numbers) != 3:
        raise InvalidInputError(f"{flag} takes three coordinates as x,y,z, not {len(numbers)}")
    return Point(*numbers.tolist())


def locations(flag: str, vertices: list[str] | None, points: list[str] | None) -> list[Location]:
    """The values of a repeatable option such as `--via`, or of its twin `--via-point`."""
    if vertices and points:
        # The parser does not tell in which order two different options came.
        raise InvalidInputError(f"give {flag} or {flag}-point, not both")
    if points:
        return [_point(text, f"{flag}-point") for text in points]
    return [vertex for text in vertices or [] for vertex in _vertices(text, flag)]


def location(flag: str, vertex: str | None, point: str | None) -> Location:
    found = locations(flag, [vertex] if vertex else None, [point] if point else None)
    if len(found) != 1:
        raise InvalidInputError(f"give one vertex with {flag}, or one point with {flag}-point x,y,z")
    return found[0]


def _preparation(shape: ShapeOptions) -> dict[str, Any]:
    options: dict[str, Any] = {"neighbors": shape.neighbors, "max_link": shape.max_link}
    if shape.weld is not None:
        try:
            options["weld"] = None if shape.weld.lower() == "off" else float(shape.weld)
        except ValueError as error:
            raise InvalidInputError(f"--weld takes a number or 'off', not {shape.weld!r}") from error
    if shape.avoid:
        options["avoid"] = locations("--avoid", shape.avoid, None)
    if shape.cost:
        options["cost"] = _numbers_in(shape.cost, "--cost")
    return options


@contextmanager
def opened(shape: ShapeOptions) -> Iterator[Surface]:
    """The file's surface. On a terminal, a bar follows the work that is done inside the block."""
    options = _preparation(shape)
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)
        engine = Engine(shape.device, shape.threads, shape.weights)
        surface = Surface.load(shape.file, engine=engine, **options)
        bar.update(task, description="Measuring")
        with supervised(progress=lambda done, total: bar.update(task, completed=done, total=total)):
            yield surface
