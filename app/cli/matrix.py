"""`graphwalks matrix`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from graphwalks.errors import InvalidInputError

from . import options

_ROWS_AT_ONCE = 256


class Precision(StrEnum):
    float32 = "float32"
    float64 = "float64"


@options.grouped
def matrix(
    shape: options.ShapeOptions,
    query: options.QueryOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Write .npy or .dconn.nii.")],
    source: Annotated[list[str] | None, options.vertices_option("The rows, if not every vertex")] = None,
    target: Annotated[list[str] | None, options.vertices_option("The columns, if not the rows")] = None,
    dtype: Annotated[Precision, Option(help="The precision of a .npy file.")] = Precision.float32,
    structure: Annotated[
        str | None, Option(help="For CIFTI, such as CortexLeft. By default the file's own, or Other.")
    ] = None,
) -> None:
    """Write a matrix of distances between vertices to disk, in little memory however large it is."""
    import numpy as np

    from graphwalks.formats.writing.matrices import CIFTI_EXTENSION, CIFTI_UNREACHED, cifti_matrix, npy_matrix
    from graphwalks.queries.matrix_output import release_pages
    from graphwalks.work import slices

    from . import inputs, report

    is_cifti = output.name.lower().endswith(CIFTI_EXTENSION)
    report.Report(
        shape, [output], [".nii"] if is_cifti else [".npy", CIFTI_EXTENSION], False, (source, target)
    )
    if is_cifti and dtype != Precision.float32:
        raise InvalidInputError("CIFTI is written as float32; leave --dtype out")
    with inputs.opened(shape) as surface:
        tables, count = surface.tables, len(surface.vertices)
        # CIFTI names its rows, and so can leave out the vertices that are not in use.
        every = (
            np.flatnonzero(np.isin(tables.shape.node_of, tables.used_nodes)) if is_cifti else np.arange(count)
        )
        rows = np.array(inputs.locations(surface, "--source", source)) if source else every
        columns = np.array(inputs.locations(surface, "--target", target)) if target else rows
        surface.snap_distances(np.concatenate([rows, columns]))  # refuses a vertex that the shape lacks
        if not is_cifti:
            file = npy_matrix(output, (len(rows), len(columns)), str(dtype))
        elif len(rows) and all(len(np.unique(each)) == len(each) for each in (rows, columns)):
            file = cifti_matrix(
                output, rows, columns, count, structure or surface.metadata.get("structure", "Other")
            )
        else:
            raise InvalidInputError("a CIFTI file needs at least one vertex, and lists each only once")
        with file as out:
            surface.distance_matrix(rows, columns, out=out, **query.keywords())
            pieces = np.unique(tables.components[tables.shape.node_of[np.concatenate([rows, columns])]])
            may_miss = len(pieces) > 1 or query.method == options.Method.walk
            for block in slices(len(out) if is_cifti and may_miss else 0, _ROWS_AT_ONCE):
                np.nan_to_num(out[block], copy=False, posinf=CIFTI_UNREACHED)
                release_pages(out)
        summary = {**report.context(surface, query, []), "distances": f"{len(rows)} x {len(columns)}"}
    typer.echo("\n".join([*report.facts(summary), f"Wrote {output}"]))
