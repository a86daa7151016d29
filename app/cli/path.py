"""`graphwalks path`."""

from pathlib import Path
from typing import Annotated

from graphwalks.errors import InvalidQueryError

from . import options


@options.grouped
def path(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    source: Annotated[str | None, options.vertex_option("to start from")] = None,
    source_point: Annotated[str | None, options.point_option("to start from")] = None,
    target: Annotated[str | None, options.vertex_option("to go to")] = None,
    target_point: Annotated[str | None, options.point_option("to go to")] = None,
    via: Annotated[list[str] | None, options.vertices_option("Waypoints, in order")] = None,
    via_point: Annotated[list[str] | None, options.points_option("A waypoint")] = None,
    output: Annotated[list[Path] | None, options.output_option(".obj, .csv, .npy or .json")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the shortest path between two places on a shape."""
    from . import exports, inputs, report

    start = inputs.location("--source", source, source_point)
    end = inputs.location("--target", target, target_point)
    waypoints = inputs.locations("--via", via, via_point)
    result = report.Report(shape, output, (".obj", ".csv", ".npy", ".json"), as_json)
    with inputs.opened(shape) as surface:
        route = surface.path(start, end, via=waypoints, **query.keywords())
        context = report.context(surface, query, [start, end, *waypoints])

    if not route.arrived and (not as_json or any(file.suffix.lower() != ".json" for file in result.files)):
        raise InvalidQueryError(
            "the model's walk did not arrive; --method auto finds a path wherever there is one"
            if query.method == options.Method.walk
            else "the target is unreachable: no path on the shape joins it to the source"
        )
    summary = {"length": route.length, "cost": route.cost, **context, "method": route.method}
    summary |= {"route_bound": route.route_bound, "points": len(route.points)}
    columns = dict(zip("xyz", route.points.T, strict=True))
    writers: report.Writers = {
        ".obj": lambda: exports.as_polyline(route.points),
        ".csv": lambda: exports.as_csv(
            columns if route.vertices is None else {**columns, "vertex": route.vertices}
        ),
        ".npy": lambda: exports.as_npy(route.points),
    }
    result.deliver({**context, **route._asdict()}, report.facts(summary), writers)
