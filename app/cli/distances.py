"""`graphwalks distances`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from graphwalks.errors import InvalidQueryError

from . import options


@options.grouped
def distances(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    source: Annotated[list[str] | None, options.vertices_option("Vertices to measure from")] = None,
    source_point: Annotated[list[str] | None, options.points_option("A source")] = None,
    target: Annotated[list[str] | None, options.vertices_option("Vertices to measure to")] = None,
    target_point: Annotated[list[str] | None, options.points_option("A target")] = None,
    matrix: Annotated[
        bool, Option("--matrix", help="A row per source. With no targets, the sources against themselves.")
    ] = False,
    output: Annotated[
        list[Path] | None, options.output_option(".csv, .npy, .json or, for all vertices, .ply or .gii")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure from the nearest source to every vertex, or to some targets."""
    import numpy as np

    from . import exports, inputs, report

    sources = inputs.locations("--source", source, source_point)
    targets = inputs.locations("--target", target, target_point)
    if not sources:
        raise InvalidQueryError("give vertices with --source, or points with --source-point x,y,z")
    overlays = () if targets or matrix else (".ply", ".gii")
    result = report.Report(shape, output, (".csv", ".npy", ".json", *overlays), as_json)
    nearest = {}
    with inputs.opened(shape) as surface:
        if matrix:
            lengths = surface.distance_matrix(sources, targets or None, **query.keywords())
        elif len(sources) == 1:
            lengths = surface.distances(sources[0], targets or None, **query.keywords())
        else:
            lengths, nearest["nearest_source"] = surface.nearest_sources(
                sources, targets or None, **query.keywords()
            )
        context = report.context(surface, query, sources + targets)

    reached = lengths[np.isfinite(lengths)]
    summary = {
        **context,
        "distances": " x ".join(map(str, lengths.shape)),
        "unreachable": lengths.size - reached.size,
    }
    if reached.size > 1:
        summary |= {"mean": float(reached.mean()), "furthest": float(reached.max())}
    lines = report.facts(summary)
    writers = report.field_writers(surface, lengths)
    if matrix:
        writers[".csv"] = lambda: exports.as_matrix_csv(lengths)
        lines += report.grid(lengths)
    else:
        numbers = np.array(targets) if target else np.arange(len(lengths))
        columns = {"point" if target_point else "vertex": numbers, "distance": lengths, **nearest}
        writers[".csv"] = lambda: exports.as_csv(columns)
        lines += report.table(columns) if targets else []
    result.deliver({**context, "distances": lengths, **nearest}, lines, writers)
