"""A list of numbers as people type it or a spreadsheet saves it: vertices, a mask, or a value per vertex."""

import re
from contextlib import suppress

import numpy as np

from ...errors import InvalidFileError
from ...kernels.arrays import Floats
from ..table_header import UNIT, plain_names
from ..table_layout import BLANK, CAPTION, COMMENT, as_number, split, without_summary
from ..words import plain_text, quoted, require_text
from .content import VertexData

Rows = dict[int, list[str]]  # cells by line number

_BRACKETS = str.maketrans("[](){}", "      ")
_STARTS_NUMBER = re.compile(r"[\s\"']*+(?:[+-]?[.,]?\d|(?:nan?|n/a|inf|true|false)\b|#)", re.I)
_ONE_NUMBER = re.compile(
    r"[+-]?\d++(?:,\d++)?(?:e[+-]?\d++)?|[+-]?\d{1,3}(?:,\d{3})++(?:\.\d*+)?|nan|inf", re.I
)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:([,. '])\d{3})(?:\1\d{3})*+")
# As R prints a list, and as accountants write a negative number.
_MEANINGFUL_BRACKETS = re.compile(r"^ *+\[\d++\] ++\d|(?:^|[,;\t\"])(?:\(\d++\.\d++\)|(?<!\A)\(\d++\))", re.M)
_BARE_COLUMN = re.compile(r"\n*+[0-9][0-9.eE+\-\n]*+")
_WORDS = {"true": 1.0, "false": 0.0, "na": np.nan, "n/a": np.nan}
_VERTEX_COLUMN = re.compile(r"(?:vertex|vertices|vert|vtx|node|point)s?(?:id|ids|index|idx|number|no)?")
_ROW_NUMBERS = ("", "index", "idx", "id", "row", "n", "no")


def read_text(data: bytes, vertex_count: int, one_per_vertex: bool) -> VertexData:
    """`one_per_vertex` says that the caller expects values, which may be fractions."""
    text = without_summary(
        require_text(plain_text(data), "save the numbers as UTF-8 text or as .npy")
    ).decode()
    if _BARE_COLUMN.fullmatch(text) and (one_per_vertex or "." not in text):  # most files, and the longest
        with suppress(ValueError):
            return VertexData(np.array(text.split(), np.float64)[:, None], [""], may_be_list=True)
    if found := _MEANINGFUL_BRACKETS.search(text.strip()):
        raise InvalidFileError(
            f"the brackets in {quoted(found[0].encode())} may be a count or a minus; remove them"
        )
    lines = {
        number: line.partition(" #")[0]
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip(BLANK + "[](){}") and not COMMENT.match(line)
    }
    header, body = _header_and_body(lines)
    separator = _separator(header, body, vertex_count, one_per_vertex)
    rows = {number: _cells(line, separator) for number, line in body.items()}
    names = split(UNIT.sub("", header), separator) if separator else _cells(UNIT.sub("", header), None)
    widths = {len(_trimmed(cells)) for cells in rows.values()}
    may_be_table = len(names) > 1 and max(widths) > 1 and (len(rows) > 1 or widths == {len(names)})
    if may_be_table and (table := _named_columns(rows, names, vertex_count, one_per_vertex)):
        return table
    if one_per_vertex and max(widths) == 1 and _names_vertices(names[:1]):
        raise InvalidFileError("it lists vertices, but has no values for them")
    rows = {number: [cell for cell in cells if cell] for number, cells in rows.items()}
    values = _numbers([(number, cell) for number, cells in rows.items() for cell in cells], one_per_vertex)
    if len(rows) > 1 and len({len(cells) for cells in rows.values()}) == 1 and len(values) > len(rows):
        table_values = values.reshape(len(rows), -1)
        if len(rows) == vertex_count:
            table_values = table_values[:, 1:] if _counts_rows(table_values[:, 0]) else table_values
            return VertexData(table_values, [""] * table_values.shape[1], may_be_list=True)
        if _counts_rows(table_values[:, 0]) or table_values.shape[1] == 2:
            raise InvalidFileError(
                f"line {next(iter(rows))}: the rows have {table_values.shape[1]} columns; keep one, "
                "or add a header that names one `vertex`"
            )
    return VertexData(values[:, None], [""], may_be_list=True)


def _header_and_body(lines: dict[int, str]) -> tuple[str, dict[int, str]]:
    """Titles, a header and a row of units stand above the first number; nothing below it is skipped."""
    header = ""
    for number, line in lines.items():
        cells, names = _loose_cells(line.translate(_BRACKETS)), _loose_cells(header)
        is_caption = any(CAPTION.fullmatch(cell.strip()) for cell in cells) and not _names_vertices(cells)
        # pandas heads a column without a name ",0", and a row may start with the name of its vertex.
        is_pandas_header = re.fullmatch(r'(?:"")?[,;\t]0(?:[,;\t]\d+)*', line.rstrip()) and len(lines) > 1
        tested = cells if len(cells) == len(names) else cells[:1]
        # Below a column named for vertices even a damaged row is data, to be refused and not skipped.
        follows_header = (
            _names_vertices(names) and len(cells) == len(names) and not (is_caption or _names_vertices(cells))
        )
        if not is_pandas_header and (follows_header or any(map(_STARTS_NUMBER.match, tested))):
            return header, {
                below: text for below, text in lines.items() if below >= number and text != header
            }
        if not (is_caption and header):
            header = line
    number, line = next(iter(lines.items()), (1, ""))
    raise InvalidFileError(f"line {number}: {quoted(line.strip().encode())} is no number, and none follows")


def _loose_cells(line: str) -> list[str]:
    """Before the separator is known."""
    return re.split(r"[,;|\t]", re.sub('"[^"]*"', lambda cell: cell[0].replace(",", "."), line).strip(" |"))


def _names_vertices(cells: list[str]) -> bool:
    return any(map(_VERTEX_COLUMN.fullmatch, plain_names(cells)))


def _separator(header: str, body: dict[int, str], vertex_count: int, one_per_vertex: bool) -> str | None:
    """`None` stands for white space."""
    text = "\n".join(body.values())
    if mark := next((mark for mark in ";|" if mark in text), None):
        return mark
    if "\t" in text and ("\t" in header or not re.search(r",\s", text)):
        return "\t" if "\t" in header else None
    bare = {number: line.strip() for number, line in body.items()}
    if "," not in re.sub('"[^"]*"', "", text):
        spaced = [number for number, line in bare.items() if " " in line]
        if len(bare) > 1 and spaced and all(_THOUSANDS.fullmatch(bare[number]) for number in spaced):
            raise _ambiguous(spaced[0], bare[spaced[0]], "one number or several")
        return None
    if len(re.findall(r"[^,]+", header)) > 1 or header.startswith(",") or re.search(r",(?:\s|$)", text):
        return ","
    if all(_ONE_NUMBER.fullmatch(word) for word in text.split()):
        number, line = next((number, line) for number, line in bare.items() if "," in line)
        if len(text.split()) == vertex_count > 1 and one_per_vertex:
            whole = [word.partition(",")[0] for word in text.split()]
            if whole in ([str(row + first) for row in range(vertex_count)] for first in (0, 1)):
                raise _ambiguous(number, line, "a fraction or a row's number and its value")
            return None
        if len(text.split()) > 1 or re.search(r",0\d", line) or _is_vertex_in_thousands(line, vertex_count):
            raise _ambiguous(number, line, "one number or several")
    return ","


def _is_vertex_in_thousands(word: str, vertex_count: int) -> bool:
    return bool(_THOUSANDS.fullmatch(word)) and int(word.replace(",", "")) < vertex_count


def _ambiguous(line: int, text: str, readings: str) -> InvalidFileError:
    return InvalidFileError(
        f"line {line}: {quoted(text.encode())} may be {readings}; write one number to a line, "
        "with a decimal point and no thousands separators, or name the columns in a header"
    )


def _cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip("'") for cell in split(line.translate(_BRACKETS).strip(" "), separator)]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=0)]


def _named_columns(
    rows: Rows, names: list[str], vertex_count: int, one_per_vertex: bool
) -> VertexData | None:
    """`None` if the line above the rows is a title, and no header."""
    first = next(iter(rows.values()))
    if len(first) == len(names) + 1:  # R leaves the column of row numbers out of its header
        names = ["", *names]
    if len(_trimmed(first)) > len(names) or len(_trimmed(names)) > len(first):
        return None
    if wide := [number for number, cells in rows.items() if len(_trimmed(cells)) > len(names)]:
        raise InvalidFileError(f"line {wide[0]}: the row has more cells than the header")
    columns = {}
    for place in range(len(names)):
        cells = [(number, row[place] if place < len(row) else "") for number, row in rows.items()]
        if any(_STARTS_NUMBER.match(cell) for _, cell in cells):
            columns[place] = _numbers(cells, one_per_vertex)
    plain = plain_names(names)
    keys = [place for place in columns if _VERTEX_COLUMN.fullmatch(plain[place])]
    if len(keys) > 1:
        raise InvalidFileError(f"both {names[keys[0]]!r} and {names[keys[1]]!r} could be the vertices")
    numbering = [place for place in columns if plain[place] in _ROW_NUMBERS and _counts_rows(columns[place])]
    others = [place for place in columns if place not in keys + numbering] or ([] if keys else numbering[-1:])
    values = np.column_stack([np.empty((len(rows), 0)), *(columns[place] for place in others)])
    if not keys:
        return VertexData(values, [names[place] for place in others], may_be_list=True)
    is_region = len(rows) != vertex_count or not others
    return VertexData(values, [names[place] for place in others], columns[keys[0]], is_region=is_region)


def _counts_rows(column: Floats) -> bool:
    return column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _numbers(cells: list[tuple[int, str]], fractions: bool) -> Floats:
    """Cells with their line numbers. An empty one is NaN."""
    marked = [(line, cell) for line, cell in cells if re.search("[,.' ]", cell)]
    if marked and all(_THOUSANDS.fullmatch(cell) for _, cell in marked):
        # 1,200 and 1.200 are twelve hundred in one country, and 1.2 in another.
        if "." in marked[0][1]:
            if not fractions and len(marked) < len(cells):
                raise _ambiguous(*marked[0], "a fraction or thousands")
        elif "," in marked[0][1] and (fractions or all(cell.endswith("000") for _, cell in marked)):
            raise _ambiguous(*marked[0], "a fraction or thousands")
        else:
            cells = [(line, re.sub("[, ']", "", cell)) for line, cell in cells]
    fraction = next((cell for _, cell in marked if not _THOUSANDS.fullmatch(cell)), ".")
    mark = "," if fraction.rfind(",") > fraction.rfind(".") else "."
    return np.array([_number(line, cell, mark) for line, cell in cells])


def _number(line: int, cell: str, mark: str) -> float:
    if not cell or cell.lower() in _WORDS:
        return _WORDS.get(cell.lower(), np.nan)
    return as_number(cell, mark, line)
