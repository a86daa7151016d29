"""`graphwalks smooth`, `dilate` and `regions`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

from graphwalks.errors import InvalidQueryError

from . import options

if TYPE_CHECKING:
    from graphwalks import Surface

Values = Annotated[str, Option(metavar="FILE", help="One or more numbers for each vertex. NaN is missing.")]
Output = Annotated[list[Path] | None, options.output_option(".func.gii, .npy, .csv, .json, .ply or .vtp")]


class Reduce(StrEnum):
    min = "min"
    mean = "mean"
    centers = "center"  # `str` has a method of that name


def _map_values(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    file: str,
    output: list[Path] | None,
    as_json: bool,
    change: Callable[["Surface", str], Any],
) -> None:
    import numpy as np

    from . import inputs, report

    if not output and not as_json:
        raise InvalidQueryError("name a file for the values with --output, or print them with --json")
    result = report.Report(shape, output, (".npy", ".csv", ".json", *report.FIELD_OUTPUTS), as_json, [file])
    with inputs.opened(shape) as surface:
        values = change(surface, file.removeprefix("@"))
        context = report.context(surface, query, [])
    summary = {
        **context,
        "values": " x ".join(map(str, values.shape)),
        "missing": int(np.isnan(values).sum()),
    }
    result.deliver(
        {**context, "values": values}, report.facts(summary), {}, lambda out: surface.save(out, value=values)
    )


@options.grouped
def smooth(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    values: Values,
    sigma: Annotated[float | None, Option(help="The Gaussian's standard deviation.")] = None,
    fwhm: Annotated[float | None, Option(help="Or its full width at half maximum.")] = None,
    output: Output = None,
    as_json: options.AsJson = False,
) -> None:
    """Smooth values for the vertices with a Gaussian in geodesic distance."""
    if (sigma is None) == (fwhm is None):
        raise InvalidQueryError("give either --sigma or --fwhm")
    _map_values(
        shape,
        query,
        values,
        output,
        as_json,
        lambda surface, file: surface.smooth(file, sigma, fwhm, **query.keywords()),
    )


@options.grouped
def dilate(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    values: Values,
    radius: Annotated[float, Option(help="The furthest that a value is carried.")],
    output: Output = None,
    as_json: options.AsJson = False,
) -> None:
    """Fill each missing value from the nearest vertex that has one."""
    _map_values(
        shape,
        query,
        values,
        output,
        as_json,
        lambda surface, file: surface.dilate(file, radius, **query.keywords()),
    )


@options.grouped
def regions(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    labels: Annotated[
        str, Option(metavar="FILE", help="A label for each vertex, such as an .annot or .label.gii.")
    ],
    reduce: Annotated[
        Reduce, Option(help="The least or the mean distance, or that between centres.")
    ] = Reduce.min,
    output: Annotated[list[Path] | None, options.output_option(".csv, .npy or .json")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure between each two regions of a label map, in the rising order of their labels."""
    import numpy as np

    from graphwalks.formats import read_labels
    from graphwalks.formats.writing import plain

    from . import inputs, report

    result = report.Report(shape, output, (".csv", ".npy", ".json"), as_json, [labels])
    with inputs.opened(shape) as surface:
        numbers = read_labels(labels.removeprefix("@"), len(surface.vertices))
        matrix = surface.region_distances(numbers, cast(Any, str(reduce)), **query.keywords())
        context = report.context(surface, query, [])
    distinct = np.unique(numbers)
    lines = report.facts({**context, "labels": np.array2string(distinct, threshold=20)}) + report.grid(matrix)
    writers: report.Writers = {
        ".npy": lambda: plain.as_npy(matrix),
        ".csv": lambda: plain.as_matrix_csv(matrix),
    }
    result.deliver({**context, "labels": distinct, "distances": matrix}, lines, writers)
