"""`graphwalks loop`, `isolines` and `boundary`, and the reading of their lines as sources."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graphwalks.errors import InvalidFileError, InvalidQueryError

from . import options

SourceLines = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Lines to measure from: the .json of path, loop or isolines. Repeatable."),
]


def read_lines(files: list[Path] | None) -> list[Any]:
    """The paths, loops and isolines in files that their commands wrote."""
    import numpy as np
    import orjson

    from graphwalks.measure_results import line_through

    lines = []
    for file in files or []:
        try:
            answer = orjson.loads(file.read_bytes())
            for line in answer.get("lines") or answer.get("paths") or [answer]:
                points, vertices = np.array(line["points"], np.float64), line.get("vertices")
                if points.shape[1:] != (3,):
                    raise ValueError
                lines.append(line_through(points, None if vertices is None else np.array(vertices, np.int32)))
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
            raise InvalidFileError(
                f"{file} holds no line; give the .json of path, loop or isolines"
            ) from None
    return lines


@options.grouped
def loop(
    shape: options.ShapeOptions,
    via: Annotated[list[str] | None, options.vertices_option("Three or more places, in order")] = None,
    via_point: Annotated[list[str] | None, options.points_option("One of those places")] = None,
    metric: Annotated[options.Metric | None, Option(help="Across faces by default.")] = None,
    output: Annotated[
        list[Path] | None, options.output_option(".obj, .vtp, .geojson, .csv, .npy or .json")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Lay a loop through some places and pull it taut, as a tape is for a girth."""
    from graphwalks.formats import PATH_OUTPUTS

    from . import inputs, report

    result = report.Report(shape, output, PATH_OUTPUTS, as_json, [via])
    with inputs.opened(shape) as surface:
        places = inputs.locations(surface, "--via", via, via_point)
        context = report.context(surface, options.QueryOptions(metric), places)
        taut = surface.loop(places, context["metric"])
    lines = report.facts({"length": taut.length, "cost": taut.cost, **context, "points": len(taut.points)})
    result.deliver(
        {**context, **taut._asdict()}, lines, {}, lambda file: taut.save(file, surface.metadata.get("crs"))
    )


@options.grouped
def isolines(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    levels: Annotated[list[str], Option(metavar="NUMBERS", help="Such as 10,20,30. Repeatable.")],
    values: Annotated[str | None, Option(metavar="FILE", help="A number for each vertex.")] = None,
    source: Annotated[list[str] | None, options.vertices_option("Or measure from these vertices")] = None,
    source_point: Annotated[list[str] | None, options.points_option("A source")] = None,
    output: Annotated[list[Path] | None, options.output_option(".obj, .vtp, .geojson, .csv or .json")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Trace the lines along which values, or the distances from a source, equal given levels."""
    import numpy as np

    from graphwalks.formats import LINE_OUTPUTS, save_lines

    from . import inputs, report

    if bool(values) == bool(source or source_point):
        raise InvalidQueryError("give either --values, or sources with --source or --source-point")
    heights = inputs.numbers(",".join(levels), "--levels")
    result = report.Report(shape, output, (*LINE_OUTPUTS, ".json"), as_json, (values, source))
    with inputs.opened(shape) as surface:
        sources = inputs.locations(surface, "--source", source, source_point)
        field = values.removeprefix("@") if values else surface.distances(sources, **query.keywords())
        found = surface.isolines(field, heights)
    columns = {
        name: np.array([getattr(line, name) for line in found]) for name in ("level", "closed", "length")
    }

    def save(file: Path) -> None:
        save_lines(file, [line.points for line in found], columns, surface.metadata.get("crs"))

    lines = report.facts({"lines": len(found)}) + (report.table(columns) if found else [])
    result.deliver({"lines": [asdict(line) for line in found]}, lines, {}, save)


@options.grouped
def boundary(
    shape: options.ShapeOptions,
    output: Annotated[list[Path] | None, options.output_option(".txt, .npy or .json")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the vertices on the boundary. `--source @FILE` reads such a list."""
    from graphwalks.formats.writing import plain

    from . import inputs, report

    result = report.Report(shape, output, (".txt", ".npy", ".json"), as_json)
    with inputs.opened(shape) as surface:
        vertices = surface.boundary
    writers: report.Writers = {
        ".npy": lambda: plain.as_npy(vertices),
        ".txt": lambda: plain.as_text(map(str, vertices)),
    }
    lines = report.facts({"vertices": len(vertices)}) + (
        report.table({"vertex": vertices}) if len(vertices) else []
    )
    result.deliver({"vertices": vertices}, lines, writers)
