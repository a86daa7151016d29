"""`graphwalks neighborhood`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graphwalks.errors import InvalidQueryError

from . import options


@options.grouped
def neighborhood(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    radius: Annotated[float | None, Option(help="Every vertex within this distance.")] = None,
    k: Annotated[int | None, Option("--k", "-k", help="This many nearest vertices.")] = None,
    source: Annotated[str | None, options.vertex_option("at the centre")] = None,
    source_point: Annotated[str | None, options.point_option("at the centre")] = None,
    polar: Annotated[
        bool, Option("--polar", help="Add each vertex's angle at the centre, in radians.")
    ] = False,
    output: Annotated[
        list[Path] | None, options.output_option(".csv, .json, .npy, .ply, .vtp or .shape.gii")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the vertices around a place, nearest first."""
    import numpy as np

    from graphwalks.formats.writing import plain
    from graphwalks.kernels.arrays import Arrays

    from . import inputs, report

    if radius is None and k is None:
        raise InvalidQueryError("give --radius or --k")
    result = report.Report(shape, output, (".csv", ".json", ".npy", *report.FIELD_OUTPUTS), as_json, [source])
    with inputs.opened(shape) as surface:
        centre = inputs.location(surface, "--source", source, source_point)
        keywords: dict[str, Any] = {**query.keywords(), "polar": polar}
        found = surface.neighborhood(centre, radius, k, **keywords)
        context = report.context(surface, query, [centre])

    field = np.full(len(surface.vertices), np.inf)
    field[found.vertices] = found.distances
    columns: Arrays = {"vertex": found.vertices, "distance": found.distances}
    maps = {"distance": field}
    if polar:
        columns["angle"], maps["angle"] = found._asdict()["angles"], np.full(len(field), np.nan)
        maps["angle"][found.vertices] = columns["angle"]
    writers: report.Writers = {".csv": lambda: plain.as_csv(columns)}
    lines = report.facts({**context, "vertices": len(found.vertices)}) + report.table(columns)
    result.deliver({**context, **found._asdict()}, lines, writers, lambda file: surface.save(file, **maps))
