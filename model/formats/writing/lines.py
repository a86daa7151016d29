"""Paths and other polylines."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ... import results
from ...errors import InvalidInputError, InvalidQueryError
from ...files import write_atomically
from ...kernels.arrays import Array, Arrays, Floats, offsets_of
from .plain import as_columns, as_csv, as_json, as_npy, as_obj, checked_values, output_extension
from .vtp import as_vtp

LINE_OUTPUTS = (".obj", ".vtp", ".geojson", ".csv")
PATH_OUTPUTS = (*LINE_OUTPUTS, ".npy", ".json")


def save_path(file: str | PathLike[str], path: results.Path, crs: str | int | None = None) -> None:
    """Write a path as one polyline. `crs`, such as "EPSG:32633", tells a GIS where GeoJSON lies."""
    target = Path(file)
    extension = output_extension(target, PATH_OUTPUTS)
    if not path.arrived and extension != ".json":
        raise InvalidQueryError("This path did not arrive, so it has no points to write.")
    numbers: Arrays = {} if path.vertices is None else {"vertex": path.vertices}
    match extension:
        case ".json":
            content = as_json(path._asdict())
        case ".npy":
            content = as_npy(path.points)
        case ".csv":
            content = as_csv(_coordinates(path.points) | numbers)
        case ".geojson":
            facts = {"length": path.length} | ({} if path.cost is None else {"cost": path.cost})
            content = _as_geojson([path.points], [facts], crs)
        case _:
            steps = np.linalg.norm(np.diff(path.points, axis=0, prepend=path.points[:1]), axis=1)
            content = _as_polylines(extension, [path.points], {"distance": np.cumsum(steps), **numbers})
    write_atomically(target, content)


def save_lines(
    file: str | PathLike[str],
    lines: Sequence[Floats],
    values: Mapping[str, Any] | None = None,
    crs: str | int | None = None,
) -> None:
    """Write polylines, each [k, 3], with named `values` of one number a line, which OBJ leaves out."""
    target = Path(file)
    extension = output_extension(target, LINE_OUTPUTS)
    per_line = as_columns(checked_values(values or {}, len(lines), "lines"), beside=("line", *"xyz"))
    sizes = np.array([len(line) for line in lines], np.int64)
    per_point = {
        name: np.repeat(column, sizes)
        for name, column in {"line": np.arange(len(lines), dtype=np.int32), **per_line}.items()
    }
    if extension == ".geojson":
        facts = [{name: column[line] for name, column in per_line.items()} for line in range(len(lines))]
        content = _as_geojson(lines, facts, crs)
    elif extension == ".csv":
        content = as_csv(_coordinates(_joined(lines)) | per_point)
    else:
        content = _as_polylines(extension, lines, per_point)
    write_atomically(target, content)


def _joined(lines: Sequence[Floats]) -> Floats:
    return np.concatenate([np.empty((0, 3)), *lines])


def _coordinates(points: Floats) -> Arrays:
    return dict(zip("xyz", points.T, strict=True))


def _two_or_more(items: Array) -> Array:
    """Every format asks two points of a line, and a path from a place to itself has one."""
    return np.repeat(items, 2, axis=0) if len(items) == 1 else items


def _as_polylines(extension: str, lines: Sequence[Floats], values: Arrays) -> bytes:
    starts = offsets_of(np.array([len(line) for line in lines], np.int64))
    cells = [_two_or_more(start + np.arange(len(line))) for start, line in zip(starts, lines, strict=False)]
    if extension == ".obj":
        return as_obj(_joined(lines), "l", cells)
    sizes, corners = np.array([len(cell) for cell in cells]), np.concatenate([np.empty(0), *cells])
    return as_vtp(_joined(lines), "Lines", sizes, corners, values)


def _as_geojson(lines: Sequence[Floats], facts: Sequence[Mapping[str, Any]], crs: str | int | None) -> bytes:
    """Coordinates stay as they are. The `crs` member is from GeoJSON of 2008, and GDAL and QGIS honour it."""
    document: dict[str, Any] = {"type": "FeatureCollection"}
    if crs is not None:
        if not (code := re.fullmatch(r"(?:EPSG:)?(\d+)", str(crs), re.I)):
            raise InvalidInputError(f"`crs` must be an EPSG code such as 'EPSG:32633', not {crs!r}.")
        document["crs"] = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{code[1]}"}}
    document["features"] = [
        {
            "type": "Feature",
            "properties": properties,
            "geometry": {"type": "LineString", "coordinates": _two_or_more(line)},
        }
        for line, properties in zip(lines, facts, strict=True)
    ]
    return as_json(document)
