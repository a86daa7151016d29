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
    output: Annotated[
        list[Path] | None, options.output_option(".obj, .vtp, .geojson, .csv, .npy or .json")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the shortest path between two places on a shape."""
    from graphwalks.formats import PATH_OUTPUTS

    from . import inputs, report

    result = report.Report(shape, output, PATH_OUTPUTS, as_json, (source, target, via))
    with inputs.opened(shape) as surface:
        start = inputs.location(surface, "--source", source, source_point)
        end = inputs.location(surface, "--target", target, target_point)
        waypoints = inputs.locations(surface, "--via", via, via_point)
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
    answer, crs = {**context, **route._asdict()}, surface.metadata.get("crs")
    result.deliver(answer, report.facts(summary), {}, lambda file: route.save(file, crs))
