"""Points as rows of text: XYZ, CSV, TXT and their kin. Grids and meshes go by the same extensions."""

import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Floats
from . import counted, esri_grid, georeference
from .content import Geometry, ReadLimits, ShapeFile, cloud
from .packing import unpacked
from .table_layout import BLANK, COMMENT, SWAP_MARKS, Layout, as_number, find_layout, split, without_summary
from .words import plain_text, quoted, require_text

_LINES_AT_ONCE = 4096
# DSAA starts a grid of Surfer's.
_OTHER_FORMAT = re.compile(
    rb"\s*+(?:(?P<ply>ply\s++format)|(?P<vtk># vtk DataFile)|(?P<stl>solid.*+\s++facet)|DSAA\s)"
)
_OBJ_VERTEX = re.compile(rb"^v [^\n]*+\nv [^\n]*+\nv ", re.M)
# Fewer rows than this may count up by chance.
_SURE_COUNT = 8


def read(data: bytes, limits: ReadLimits) -> Geometry | ShapeFile:
    text = require_text(plain_text(data), "save the points as CSV or as lines of x y z")
    _refuse_other_formats(text)
    if esri_grid.is_grid(text):
        return esri_grid.read(text, limits)
    if geometry := counted.read_mesh(text, limits):
        return geometry
    text, declared = counted.without_scan_counts(text)
    geometry = _read_points(without_summary(text), limits)
    if declared not in (None, len(geometry.vertices)):
        raise InvalidFileError(f"the scans declare {declared:,} points, but have {len(geometry.vertices):,}")
    return geometry


def pack(file: Path, limits: ReadLimits) -> None:
    """Nothing is taken in, but the `.prj` file beside a grid may show that it cannot be measured."""
    system = georeference.system_beside(file)
    if system != georeference.System():
        text = plain_text(unpacked(file.read_bytes(), limits))
        if esri_grid.is_grid(text):
            with np.errstate(all="ignore"):
                georeference.check_lengths(system, esri_grid.read(text, limits).vertices)


def _refuse_other_formats(text: bytes) -> None:
    """Their rows of numbers would pass for points."""
    if found := _OTHER_FORMAT.match(text):
        remedy = f"end its name in .{found.lastgroup}" if found.lastgroup else "save it as an ESRI grid"
        raise InvalidFileError(f"the file is a mesh or a grid, and no table of points; {remedy}")
    if text.find(b"\nf ") >= 0 and _OBJ_VERTEX.search(text):
        raise InvalidFileError("the file is a mesh, and no table of points; end its name in .obj")


def _read_points(text: bytes, limits: ReadLimits) -> Geometry:
    layout = find_layout(_lines(text))
    if not layout.decimal_mark:
        layout = layout._replace(decimal_mark="." if layout.separator == "," or b"." in text else ",")
    lines = islice(_lines(text), layout.first_line - 1, None)
    pieces, line, count = [], layout.first_line, 0
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        values, used = _read_plain(batch, layout), len(batch)
        if values is None:
            values, used = _read_by_row(batch, lines, line, layout)
        pieces.append(values)
        line, count = line + used, count + len(values)
        limits.check_vertices(count)
    geometry = cloud(_without_point_numbers(np.concatenate(pieces), layout.first_line))
    if not layout.header:
        counted.refuse_faces(geometry.vertices)
    if georeference.looks_like_degrees(geometry.vertices):
        raise georeference.in_degrees("as their range beside the heights' shows")
    return geometry


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8")


def _read_plain(batch: list[str], layout: Layout) -> Floats | None:
    """The batch's values, if each line is empty or a sound row."""
    text = "".join(batch)
    if text.isspace():
        return np.empty((0, len(layout.columns)))
    if layout.columns[0] and any(mark in text for mark in "#/%"):
        return None
    if layout.decimal_mark == ",":
        if layout.separator == ",":
            return None
        batch = text.translate(SWAP_MARKS).split("\n")
    quote = '"' if '"' in text else None
    if quote and any(line.count(quote) % 2 for line in batch):
        return None
    # The last cell is read only to prove that the row is whole.
    last = [] if layout.width - 1 in layout.columns else [layout.width - 1]
    fields = [("values", "f8", len(layout.columns)), ("last", "U1", (len(last),))]
    columns = layout.columns + last
    try:
        rows = np.loadtxt(batch, fields, None, layout.separator, usecols=columns, quotechar=quote, ndmin=1)
    except ValueError:
        return None
    return rows["values"] if np.isfinite(rows["values"]).all() else None


def _read_by_row(batch: list[str], rest: Iterator[str], first: int, layout: Layout) -> tuple[Floats, int]:
    """The batch's values and the lines used, which are more if a quoted cell runs on into `rest`."""
    lines, values, used = chain(batch, rest), [], 0
    for line in lines:
        number, used = first + used, used + 1
        if line.strip(BLANK) and not COMMENT.match(line):
            if layout.separator:
                reader = csv.reader(
                    chain([line], lines, ["\0"]), delimiter=layout.separator, skipinitialspace=True
                )
                try:
                    cells = [cell.strip() for cell in next(reader)]
                except csv.Error:
                    cells = ["\0"]
                if cells[-1].endswith("\0"):
                    raise InvalidFileError(f"line {number}: a quotation mark is never closed")
                used += reader.line_num - 1
            else:
                cells = split(line, None)
            if cells != layout.header:
                values.append(_row_values(cells, number, layout))
        if used >= len(batch):
            break
    return np.array(values).reshape(-1, len(layout.columns)), used


def _row_values(cells: list[str], line: int, layout: Layout) -> list[float]:
    if len(cells) < layout.width:
        raise InvalidFileError(
            f"line {line}: {quoted(' '.join(cells).encode())} is no point: a row has {layout.width} values"
        )
    values = []
    for cell in (cells[column] for column in layout.columns):
        if not cell:
            raise InvalidFileError(f"line {line}: a coordinate is missing")
        values.append(as_number(cell, layout.decimal_mark, line))
        if not math.isfinite(values[-1]):
            raise InvalidFileError(f"line {line}: a coordinate is NaN or infinite")
    return values


def _without_point_numbers(values: Floats, line: int) -> Floats:
    """Of four unnamed columns, the last three if the first counts the rows, and otherwise the first three."""
    if values.shape[1] <= 3:
        return values
    counts_up = (np.diff(values[:, 0]) == 1).all()
    if counts_up and len(values) >= _SURE_COUNT:
        return values[:, 1:]
    if len(values) > 2 and (values[:, 1:] % 1).any() and len(np.unique(values[:, 0])) == len(values):
        raise InvalidFileError(
            f"line {line}: the first column may be x or a point's number; add a header such as 'id,x,y,z'"
        )
    return values[:, :3]
