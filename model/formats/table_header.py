"""Finds x, y and z among the names of a table's columns."""

import re

from ..errors import InvalidFileError

UNIT = re.compile(r"\([^()]{0,20}\)|\[[^\[\]]{0,20}\]")
_SYNONYMS = (
    ("x", "easting", "eastings", "east", "e", "points0"),
    ("y", "northing", "northings", "north", "n", "points1"),
    ("z", "elevation", "elev", "height", "altitude", "alt", "depth", "level", "h", "points2"),
)
_NOT_POSITIONS = re.compile(r"^n[xyz]$|^[xyz]n$|norm")
_DEGREES = {"lat", "latitude", "lon", "long", "lng", "longitude"}
_NAME_WITH_UNIT = re.compile(r"([^\s,;|\"#/%()\[\]]++) *+[(\[]([^()\[\]]{1,20})[)\]]")
_UNIT_NAMES = {
    "m": r"m|met(?:er|re)s?",
    "ft": r"(?:us)?(?:ft|f(?:ee|oo)t)(?:us)?",
    "degrees": r"deg(?:rees?)?|°",
    **{unit: unit for unit in ("mm", "cm", "km", "in", "um", "nm")},
}


def plain_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", UNIT.sub("", cell[:80].lower())) for cell in cells]


def find_axes(cells: list[str], line: int) -> list[int] | None:
    """The columns of x, y and z, if `cells` name all three."""
    names = plain_names(cells)
    places = {name: place for place, name in enumerate(names)}
    chosen = [next((name for name in synonyms if name in places), "") for synonyms in _SYNONYMS]
    if not all(chosen):
        # Names that differ only in the axis, such as pos_x, pos_y and pos_z.
        triples = [
            [name[:at] + axis + name[at + 1 :] for axis in "xyz"]
            for name in places
            for at, letter in enumerate(name)
            if letter == "x" and not _NOT_POSITIONS.search(name)
        ]
        triples = [triple for triple in triples if all(name in places for name in triple)]
        if not triples:
            return None
        if len(triples) > 1:
            raise InvalidFileError(
                f"line {line}: both {triples[0][0]!r} and {triples[1][0]!r} could be x; "
                "name the columns of the coordinates x, y and z"
            )
        chosen = triples[0]
    for name in chosen:
        if names.count(name) > 1:
            raise InvalidFileError(f"line {line}: several columns are named {name!r}")
    return [places[name] for name in chosen]


def refuse_other_names(cells: list[str], number_count: int, line: int) -> None:
    """Refuse a header without x, y and z, unless its three columns of numbers can be nothing else."""
    names = set(plain_names(cells))
    if len(names & _DEGREES) > 1:
        raise InvalidFileError(
            f"line {line}: latitude and longitude are angles, not lengths; project them, as to UTM"
        )
    if number_count > 3 or names & {"id", "index"}:
        raise InvalidFileError(f"line {line}: the header does not name x, y and z; rename their columns")


def refuse_mixed_units(header: str, axes: list[str], unit_cells: list[str], line: int) -> None:
    """Of the columns named `axes`, by the brackets in their `header` or their cells in a row of units."""
    pairs = _NAME_WITH_UNIT.findall(header)
    written = [unit for name, unit in pairs if plain_names([name])[0] in plain_names(axes)] + unit_cells
    units = sorted(
        unit
        for unit, spelling in _UNIT_NAMES.items()
        if any(re.fullmatch(spelling, text.strip("()[] "), re.I) for text in written)
    )
    if "degrees" in units:
        raise InvalidFileError(f"line {line}: degrees are angles, not lengths; project the points, as to UTM")
    if len(units) > 1:
        raise InvalidFileError(
            f"line {line}: the coordinates are in {' and '.join(units)}; convert them to one unit"
        )
