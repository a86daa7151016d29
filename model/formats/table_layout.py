"""Works out from a table's first lines how it is laid out: separator, header, columns and decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise, product
from typing import NamedTuple

from ..errors import InvalidFileError
from .table_header import UNIT, find_axes, plain_names, refuse_mixed_units, refuse_other_names
from .words import quoted

BLANK = " \t\n,;|\"'"
# A spreadsheet's error values, such as #REF!, stand for lost numbers and are no comments.
COMMENT = re.compile(r"\s*+(?:#(?![A-Z/0]++[!?]|N/A|##++[,;\t])|//|%|```)")
_SEPARATORS = (";", "|", ",", "\t", None)  # None is any run of white space
_SAMPLE_LINES = 200
_SAMPLE_LENGTH = 4096
_MOST_UNNAMED = 16
_NUMBER = re.compile(
    r"[+-]?(?:(?:\d(?:[\d.,']| (?=\d{3}[ .,]))*+|[.,]\d++)(?:e[+-]?\d++)?(?<!,)|nan?|inf|infinity)",
    re.I | re.A,
)
CAPTION = re.compile(
    r"[-=:+_\u2013\u2014]++|[\[(]?(?:[-\u2013\u2014]|[mckuµμn]?m|met(?:er|re)s?|ft|feet|in|float\d*|double)[])]?",
    re.I,
)
_SPACED_CELL = re.compile(r'"([^"]*+)"|(\S++)')
_SUMMARY_ROW = re.compile(rb"^[ \t,;|\"]*(?:grand )?(?:totals?|sum|mean|average):?\"?[ \t,;|].*", re.I | re.M)
_TAIL = 1024
SWAP_MARKS = str.maketrans(",.", ".,")
_GROUPED = re.compile(r"[+-]?\d{1,3}(?:[ ']\d{3})++(?:\.\d*+)?|[+-]?\d{1,3}(?:,\d{3})++\.\d*+")

Rows = dict[int, list[str]]  # cells by line number


class Layout(NamedTuple):
    separator: str | None
    first_line: int
    columns: list[int]  # x, y and z; or four, of which the first may number the points
    width: int  # the fewest cells of a row
    decimal_mark: str
    header: list[str]


def split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return (
            [inside or bare for inside, bare in _SPACED_CELL.findall(line)] if '"' in line else line.split()
        )
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def without_summary(text: bytes) -> bytes:
    """A spreadsheet's closing rows of totals or means are no data."""
    start = text.find(b"\n", max(len(text) - _TAIL, 0)) + 1
    summary = _SUMMARY_ROW.search(text, start)
    if summary and not _SUMMARY_ROW.sub(b"", text[summary.start() :]).strip(BLANK.encode()):
        return text[: summary.start()]
    return text


def as_number(cell: str, decimal_mark: str, line: int) -> float:
    plain = cell.translate(SWAP_MARKS) if decimal_mark == "," else cell
    try:
        return float(re.sub("[ ',]", "", plain) if _GROUPED.fullmatch(plain) else plain.replace("_", "x"))
    except ValueError:
        hint = f" with {decimal_mark!r} as the decimal mark, like the first numbers"
        problem = f"{quoted(cell.encode())} is not a number{hint if set(cell) & set('.,') else ''}"
        raise InvalidFileError(f"line {line}: {problem}") from None


def find_layout(lines: Iterable[str]) -> Layout:
    filled = ((number, line[:_SAMPLE_LENGTH]) for number, line in enumerate(lines, 1) if line.strip(BLANK))
    sample = dict(islice(filled, _SAMPLE_LINES))
    body = {number: line for number, line in sample.items() if not COMMENT.match(line)}
    separator, rows = max(
        ((mark, {number: split(line, mark) for number, line in body.items()}) for mark in _SEPARATORS),
        key=lambda choice: sum(len(_numeric(cells)) >= 3 for cells in choice[1].values()),
    )
    full = {number: cells for number, cells in rows.items() if len(_numeric(cells)) >= 3}
    if len(full) <= len(rows) // 2 and (layout := _plane_layout(sample, body)):
        return layout
    if not full:
        number, line = list(body.items())[len(body) // 2] if body else (1, "")
        raise InvalidFileError(
            f"line {number}: {quoted(line.strip().encode())} does not hold three numbers, x, y and z, "
            "and nor do the lines around it; points in a plane need the header x,y"
        )
    numeric = list(Counter(tuple(_numeric(cells)) for cells in full.values()).most_common(1)[0][0])
    alike = [number for number, cells in full.items() if _numeric(cells) == numeric]
    # A title may hold numbers too, but is not followed by more.
    typical = next((line for line, below in pairwise(rows) if line in alike and below in full), alike[0])

    header: list[str] = []
    for number in reversed([number for number in sample if number < typical]):
        names = _names(sample[number], separator)
        if columns := find_axes(names, number):
            header, axes = names, [names[column] for column in columns]
            rows = {line: cells for line, cells in rows.items() if line > number}
            columns = _align(columns, names, rows[typical], separator, number)
            first_line = next(
                line for line, cells in rows.items() if line == typical or not _is_caption(cells, columns)
            )
            captions = [cells for line, cells in rows.items() if line < first_line]
            units = [cell for cells in captions for column, cell in enumerate(cells) if column in columns]
            refuse_mixed_units(sample[number], axes, units, number)
            break
    else:
        first_line = _first_point(rows, numeric, typical)
        columns = _unnamed_columns(rows, numeric, first_line)
        if all(full[typical][column].isdigit() for column in numeric[1:]) and separator == ",":
            _refuse_split_decimals({line: cells for line, cells in full.items() if line >= first_line})

    rows = {number: cells for number, cells in rows.items() if number >= first_line}
    # Between spaces a missing value leaves no gap, and would shift those after it.
    width = max(columns if separator else [*columns, *_first_run(numeric)]) + 1
    return Layout(separator, first_line, columns, width, _decimal_mark(rows, columns), header)


def _plane_layout(sample: dict[int, str], body: dict[int, str]) -> Layout | None:
    """Two columns could be anything, so only the header `x,y` makes them points."""
    for (number, line), separator in product(sample.items(), _SEPARATORS):
        names = _names(line, separator, 2)
        plain = plain_names(names)
        if "z" not in plain and plain.count("x") == plain.count("y") == 1:
            columns = [plain.index(axis) for axis in "xy"]
            rows = {below: split(text, separator) for below, text in body.items() if below > number}
            rows = {below: cells for below, cells in rows.items() if not _is_caption(cells, columns)}
            sound = [_numeric(cells) == sorted(columns) for cells in rows.values()]
            if 2 * sum(sound) > len(sound) and all(len(_numeric(cells)) < 3 for cells in rows.values()):
                width = max(columns) + 1
                return Layout(separator, min(rows), columns, width, _decimal_mark(rows, columns), names)
    return None


def _numeric(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]


def _first_run(columns: list[int]) -> list[int]:
    return [column for place, column in enumerate(columns) if column - place == columns[0]]


def _names(line: str, separator: str | None, fewest: int = 3) -> list[str]:
    """A header may be a comment, and may be separated otherwise than the rows."""
    line = UNIT.sub("", re.sub(r"^ *[#/%]+ *(?:\w+: )?", "", line))
    names = split(line, separator)
    return names if len(names) >= fewest else re.split(r"[\s,;|]+", line.strip())


def _align(
    columns: list[int], names: list[str], cells: list[str], separator: str | None, line: int
) -> list[int]:
    """The header's columns as columns of the rows, which may be wider or narrower."""
    extra = len(cells) - len(names)
    while extra > 0 and not cells[len(names) + extra - 1]:
        extra -= 1
    # R and pandas number the rows in a column that the header leaves out.
    numbered = extra == 1 and cells[0] in ("0", "1")
    if numbered and all("." in cell for cell in cells[1:4]):
        return [column + 1 for column in columns]
    split_decimals = separator == "," and extra > 0 and not any("." in cell for cell in cells)
    shifted = separator is None and extra != 0 and sorted(columns) != [0, 1, 2]
    if numbered or split_decimals or shifted:
        raise InvalidFileError(
            f"line {line}: the header names {len(names)} columns but the rows have {len(cells)}; give each "
            "column a name of one word, and separate numbers that have decimal commas with semicolons"
        )
    return columns


def _is_caption(cells: list[str], columns: list[int]) -> bool:
    """Whether a row below the header holds units or a rule where the coordinates belong."""
    return all(
        CAPTION.fullmatch(cell) for column, cell in enumerate(cells) if column in columns or len(cells) == 1
    )


def _first_point(rows: Rows, numeric: list[int], typical: int) -> int:
    """The first row that looks like a point. A damaged one is thus refused, not skipped as a title."""
    for number, cells in rows.items():
        found = set(_numeric(cells)) & set(numeric[:3])
        is_point = len(found) >= 2 and (numeric[0] in found or len(cells) == len(rows[typical]))
        loose = re.split(r"[\s,;|]+", " ".join(cells).strip())
        otherwise_separated = len(_numeric(loose)) == len(loose) >= 3
        if (is_point or otherwise_separated) and not _is_column_count(rows, number):
            return number
    return typical


def _is_column_count(rows: Rows, number: int) -> bool:
    """pandas heads unnamed columns 0, 1, 2, and unlike that row writes each of its floats with a mark."""
    cells, below = rows[number], [cells for line, cells in rows.items() if line > number]
    names = cells if cells[0] else cells[1:]
    counts = names == [str(column) for column in range(len(names))]
    return (
        counts and bool(below) and not any(cell.isdigit() for row in below for cell in row[-len(names) :][:3])
    )


def _unnamed_columns(rows: Rows, numeric: list[int], first_line: int) -> list[int]:
    above = [number for number in rows if number < first_line]
    if above and len(names := rows[above[-1]]) == len(rows[first_line]) and not _numeric(names):
        refuse_other_names(names, len(numeric), above[-1])
    if len(numeric) > _MOST_UNNAMED:
        raise InvalidFileError(
            f"line {first_line}: rows of {len(numeric)} numbers may be a grid of heights, or points that lie "
            "on their side; add a header, an ESRI grid's or one that names x, y and z"
        )
    leading = (
        cells[numeric[0]] for line, cells in rows.items() if line >= first_line and len(cells) > numeric[0]
    )
    may_number_points = len(numeric) > 3 and all(cell.isdigit() for cell in leading)
    if len(numeric) > 3 and numeric[1] - numeric[0] != numeric[2] - numeric[1]:
        if may_number_points and numeric[3] - numeric[1] == 2:
            return numeric[1:4]
        raise InvalidFileError(f"line {first_line}: it is unclear which columns are x, y and z; add a header")
    return numeric[: 4 if may_number_points else 3]


def _refuse_split_decimals(rows: Rows) -> None:
    """Refuse whole numbers that look like the two halves of numbers with decimal commas."""
    if any("." in cell for cells in rows.values() for cell in cells):
        return
    width = min(map(len, rows.values()))
    for number, cells in rows.items():
        if len(cells) > width or (
            len(cells) >= 6 and any(re.fullmatch(r"0\d+", cell) for cell in cells[1:6:2])
        ):
            raise InvalidFileError(
                f"line {number}: commas seem to mark both columns and decimals; use semicolons for columns"
            )


def _decimal_mark(rows: Rows, columns: list[int]) -> str:
    """The mark of the first fraction, or none if all are whole so far."""
    coordinates = (cells[column] for cells in rows.values() for column in columns if column < len(cells))
    return next((max(".,", key=cell.rfind) for cell in coordinates if "." in cell or "," in cell), "")
