"""The options that the commands on a file share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


class Metric(StrEnum):
    surface = "surface"
    edges = "edges"
    hops = "hops"


class Method(StrEnum):
    auto = "auto"
    walk = "walk"
    search = "search"
    exact = "exact"
    estimate = "estimate"


def vertex_option(role: str) -> Any:
    return Option(metavar="VERTEX", help=f"The vertex {role}, counted from 0.")


def point_option(role: str) -> Any:
    return Option(metavar="X,Y,Z", help=f"The point {role}.")


def vertices_option(text: str) -> Any:
    return Option(
        metavar="VERTICES", help=f"{text}: 5, or 5,8,13, or @FILE with a list, a mask or a label. Repeatable."
    )


def points_option(text: str) -> Any:
    return Option(metavar="X,Y,Z", help=f"{text}, by coordinates. Repeatable.")


def output_option(extensions: str) -> Any:
    return Option("--output", "-o", metavar="FILE", help=f"Write {extensions}. Repeatable.")


AsJson = Annotated[bool, Option("--json", help="Print the whole answer as JSON.")]


@dataclass
class ShapeOptions:
    """Which file to read, how to prepare it, and where to compute."""

    file: Annotated[Path, Argument(metavar="FILE", help="A mesh or a point cloud.")]
    weld: Annotated[
        str | None,
        Option(metavar="SHARE|off", help="Join boundary vertices within this share of an edge's length."),
    ] = None
    neighbors: Annotated[int | None, Option(help="For a cloud: the neighbours that each point links to.")] = (
        None
    )
    max_link: Annotated[float | None, Option(help="For a cloud or a terrain: the longest gap to bridge.")] = (
        None
    )
    classes: Annotated[
        list[str] | None,
        Option(metavar="NUMBERS", help="For LAS: the classes to keep, such as 2 for the ground."),
    ] = None
    terrain: Annotated[bool, Option("--terrain", help="Triangulate the points as seen from above.")] = False
    avoid: Annotated[list[str] | None, vertices_option("Vertices to remove with their faces")] = None
    cost: Annotated[str | None, Option(metavar="FILE", help="A positive cost for each vertex.")] = None
    device: Annotated[
        str | None, Option(help="auto, cpu or cuda. By default GRAPHWALKS_DEVICE, or auto.")
    ] = None
    threads: Annotated[int | None, Option(min=1, help="By default GRAPHWALKS_THREADS, or every core.")] = None
    weights: Annotated[
        Path | None, Option(help="The model's weights. By default GRAPHWALKS_WEIGHTS, or the shipped ones.")
    ] = None

    @property
    def cost_file(self) -> str | None:
        """With or without the @ that a file of vertices needs."""
        return self.cost and self.cost.removeprefix("@")


@dataclass
class QueryOptions:
    """The keywords that every query takes. The library's defaults hold for those left out."""

    metric: Annotated[
        Metric | None, Option(help="Across faces (the default on a mesh), along edges, or in edges counted.")
    ] = None
    method: Annotated[
        Method,
        Option(
            help="The model checked by search, the model's walk alone, search alone, "
            "the exact geodesic across faces, or the model's estimate of a distance."
        ),
    ] = Method.auto
    tolerance: Annotated[
        float | None, Option(help="The excess over the shortest route that `auto` accepts.")
    ] = None
    beam_width: Annotated[int | None, Option(help="The routes that the model's beam search keeps.")] = None

    def keywords(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        return {name: str(value) if isinstance(value, StrEnum) else value for name, value in given.items()}


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Offer each field of the command's dataclass parameters as an option, which Typer cannot do itself."""
    own = inspect.signature(command).parameters
    groups = {name: own[name].annotation for name in own if is_dataclass(own[name].annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    parameters = [own[name] for name in own if name not in groups]
    parameters += [member for group in members.values() for member in group.values()]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        filled = {name: groups[name](**{key: values.pop(key) for key in members[name]}) for name in groups}
        command(**filled, **values)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])
    vars(run)["__signature__"] = signature
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
