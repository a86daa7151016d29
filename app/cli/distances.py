"""`graphwalks distances`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from graphwalks.errors import InvalidQueryError

from . import options
from .lines import SourceLines, read_lines


@options.grouped
def distances(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    source: Annotated[list[str] | None, options.vertices_option("Vertices to measure from")] = None,
    source_point: Annotated[list[str] | None, options.points_option("A source")] = None,
    source_line: SourceLines = None,
    target: Annotated[list[str] | None, options.vertices_option("Vertices to measure to")] = None,
    target_point: Annotated[list[str] | None, options.points_option("A target")] = None,
    matrix: Annotated[
        bool, Option("--matrix", help="A row per source. With no targets, the sources against themselves.")
    ] = False,
    output: Annotated[
        list[Path] | None,
        options.output_option(".csv, .npy, .json or, for all vertices, .ply, .vtp or .shape.gii"),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure from the nearest source to every vertex, or to some targets."""
    import numpy as np

    from graphwalks.formats.writing import plain

    from . import inputs, report

    if source_line and matrix:
        raise InvalidQueryError("the rows of a matrix are vertices or points; leave out --source-line")
    if not source and not source_point and not source_line:
        raise InvalidQueryError("give vertices with --source, or points with --source-point x,y,z")
    overlays = () if target or target_point or matrix else report.FIELD_OUTPUTS
    result = report.Report(
        shape, output, (".csv", ".npy", ".json", *overlays), as_json, (source, target, *(source_line or []))
    )
    nearest = {}
    with inputs.opened(shape) as surface:
        sources = inputs.locations(surface, "--source", source, source_point) + read_lines(source_line)
        targets = inputs.locations(surface, "--target", target, target_point)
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
    writers: report.Writers = {".npy": lambda: plain.as_npy(lengths)}
    if matrix:
        writers[".csv"] = lambda: plain.as_matrix_csv(lengths)
        lines += report.grid(lengths)
    else:
        numbers = np.array(targets) if target else np.arange(len(lengths))
        columns = {"point" if target_point else "vertex": numbers, "distance": lengths, **nearest}
        writers[".csv"] = lambda: plain.as_csv(columns)
        lines += report.table(columns) if targets else []

    def save(file: Path) -> None:
        # Workbench would take the sources' numbers for a second map of distances.
        surface.save(file, distance=lengths, **({} if file.suffix.lower() == ".gii" else nearest))

    result.deliver({**context, "distances": lengths, **nearest}, lines, writers, save)
