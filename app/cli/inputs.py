"""Turns what was typed into locations and a `Surface`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from graphwalks import Engine, Surface
from graphwalks.errors import InvalidFileError, InvalidInputError
from graphwalks.formats import read_vertices
from graphwalks.results import Location, Point
from graphwalks.work import supervised

from .options import ShapeOptions


def numbers(text: str, flag: str) -> list[float]:
    """As typed on a command line, where a comma always separates."""
    try:
        return [float(word) for word in re.findall(r"[^\s,;()\[\]]+", text)]
    except ValueError as error:
        raise InvalidInputError(f"{flag} takes only numbers; {str(error)[:100]}") from error


def _whole_numbers(text: str, flag: str, expected: str) -> list[int]:
    with suppress(InvalidInputError):
        if (typed := numbers(text, flag)) and all(number.is_integer() for number in typed):
            return [int(number) for number in typed]
    raise InvalidInputError(f"{flag} cannot be {text[:40]!r}; it takes {expected}")


def _vertices(surface: Surface, text: str, flag: str) -> list[int]:
    if not text.startswith("@"):
        hint = "" if flag == "--avoid" else f", and {flag}-point takes coordinates"
        return _whole_numbers(text, flag, f"whole vertex numbers or @FILE{hint}")
    try:
        vertices = read_vertices(text[1:], len(surface.vertices))
    except InvalidFileError as error:
        raise InvalidFileError(f"{flag} {error}") from None
    if not len(vertices) and flag != "--avoid":
        raise InvalidInputError(f"{flag} {text!r} names no vertex")
    return vertices.tolist()


def _point(surface: Surface, text: str, flag: str) -> Point:
    coordinates = numbers(text, flag)
    if len(coordinates) != 3 and not (len(coordinates) == 2 and "terrain" in surface.definition):
        raise InvalidInputError(
            f"{flag} takes three coordinates as x,y,z, or on a terrain x,y, not {len(coordinates)}"
        )
    return Point(*coordinates)


def locations(
    surface: Surface, flag: str, vertices: list[str] | None, points: list[str] | None = None
) -> list[Location]:
    """The values of a repeatable option such as `--via`, or of its twin `--via-point`."""
    if vertices and points:
        # The parser does not tell in which order two different options came.
        raise InvalidInputError(f"give {flag} or {flag}-point, not both")
    if points:
        return [_point(surface, text, f"{flag}-point") for text in points]
    return [vertex for text in vertices or [] for vertex in _vertices(surface, text, flag)]


def location(surface: Surface, flag: str, vertex: str | None, point: str | None) -> Location:
    found = locations(surface, flag, [vertex] if vertex else None, [point] if point else None)
    if len(found) != 1:
        raise InvalidInputError(f"give one vertex with {flag}, or one point with {flag}-point x,y,z")
    return found[0]


def _preparation(shape: ShapeOptions) -> dict[str, Any]:
    options: dict[str, Any] = {
        "neighbors": shape.neighbors,
        "max_link": shape.max_link,
        "terrain": shape.terrain,
    }
    if shape.weld is not None:
        try:
            options["weld"] = None if shape.weld.lower() == "off" else float(shape.weld)
        except ValueError as error:
            raise InvalidInputError(f"--weld takes a number or 'off', not {shape.weld!r}") from error
    if shape.classes:
        options["classes"] = _whole_numbers(",".join(shape.classes), "--classes", "LAS classes, such as 2,9")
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
        if shape.avoid or shape.cost:
            surface = surface.variant(locations(surface, "--avoid", shape.avoid) or None, shape.cost_file)
        bar.update(task, description="Measuring")
        with supervised(progress=lambda done, total: bar.update(task, completed=done, total=total)):
            yield surface
