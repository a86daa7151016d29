"""Whether survey coordinates are lengths in one unit, as a file's coordinate system or its numbers tell."""

import math
import re
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Floats
from . import epsg_feet
from .packing import read_beside

_FOOT = 0.3048
# GeoTIFF's keys, which LAS shares.
_MODEL, _GEOGRAPHIC, _PROJECTED, _PLAN_UNIT, _VERTICAL, _HEIGHT_UNIT = 1024, 2048, 3072, 3076, 4096, 4099
_GEOGRAPHIC_MODEL = 2
_NO_CODES = (0, 32767)  # undefined, and defined by the user
_VERTICAL_DATUMS = range(5001, 5200)  # GeoTIFF 1.0 put these where a system belongs; they have no unit
_UNITS = {9001: 1.0, 9002: _FOOT, 9003: _FOOT, 9005: _FOOT, 9036: 1000.0, 1025: 0.001, 1033: 0.01}
_SAME_UNIT = 1e-4  # the kinds of foot differ by less
_WEB_MERCATOR = (3857, 3785)
_EARTH_RADIUS = 6378137.0
_MOST_STRETCH = 1.005
_BRACKET = re.compile(r'"[^"]*+"|[\[\]()]')
_PROJECT = "project the points first, as to UTM, with PDAL, GDAL or QGIS"

# No survey's heights span this many times its width, unless the width is in degrees.
_TOO_TALL = 100
# Such a survey also lies this many of its widths from the origin, and a pole or a pipe does not.
_FAR_OFF = 20


class System(NamedTuple):
    """Units are in metres, and `None` where the file does not say."""

    in_degrees: bool = False
    plan_unit: float | None = None
    height_unit: float | None = None
    code: int | None = None
    """The EPSG code of the projection."""

    @property
    def metadata(self) -> dict[str, str]:
        return {} if self.code is None else {"crs": f"EPSG:{self.code}"}


def from_geo_keys(record: bytes) -> System:
    entries = list(struct.iter_unpack("<4H", record[: len(record) // 8 * 8]))[1:]
    keys = {key: value for key, place, _, value in entries if place == 0 and value not in _NO_CODES}
    code, vertical = keys.get(_PROJECTED), keys.get(_VERTICAL)
    plan = height = None
    if code:
        plan = _FOOT if epsg_feet.is_among(code, epsg_feet.PROJECTED) else 1.0
    if vertical and vertical not in _VERTICAL_DATUMS:
        height = _FOOT if epsg_feet.is_among(vertical, epsg_feet.VERTICAL) else 1.0
    model = keys.get(_MODEL, _GEOGRAPHIC_MODEL if _GEOGRAPHIC in keys else None)
    return System(
        model == _GEOGRAPHIC_MODEL,
        _UNITS.get(keys.get(_PLAN_UNIT, 0), plan),
        _UNITS.get(keys.get(_HEIGHT_UNIT, 0), height),
        code,
    )


def from_wkt(text: str) -> System:
    """Well-known text of either version."""
    projected = _node(text, "PROJCS|PROJCRS|PROJECTEDCRS")
    geographic = _node(text, "GEOGCS|GEOGCRS|GEOGRAPHICCRS|GEODCRS")
    vertical = _node(text, "VERT_CS|VERTCS|VERTCRS|VERTICALCRS")
    plan = projected.replace(vertical, "")  # some writers nest the heights' system in the projection
    code = re.search(r'(?:AUTHORITY|ID)\["EPSG",\s*+"?(\d{1,6})"?\][\s,]*+\]$', plan)
    in_degrees = bool(geographic) and not projected and "cartesian" not in geographic.lower()
    return System(in_degrees, _unit(plan), _unit(vertical), int(code[1]) if code else None)


def system_beside(file: Path) -> System:
    """The coordinate system in the `.prj` file of the same name."""
    name = Path(file.name.removesuffix(".gz")).with_suffix(".prj").name
    text = (read_beside(file, name, 1 << 16) or b"").decode(errors="replace")
    if re.match(r"\s*Projection\s+GEOGRAPHIC", text, re.I):  # ArcInfo's own form
        return System(in_degrees=True)
    return from_wkt(text)


def _node(text: str, keywords: str) -> str:
    """The first node of one of these kinds, with all that it holds."""
    start, depth = re.search(rf"\b(?:{keywords})\s*+[\[(]", text, re.I), 0
    for bracket in _BRACKET.finditer(text, start.start()) if start else ():
        depth += (bracket[0] in "[(") - (bracket[0] in "])")
        if start and not depth:
            return text[start.start() : bracket.end()]
    return ""


def _unit(node: str) -> float | None:
    """A system's own unit comes after those of its datum and its parameters."""
    units = re.findall(r'UNIT\s*+[\[(]\s*+"([^"]*+)"\s*+,\s*+(\d++\.?\d*+(?:e-?\d++)?)', node, re.I)
    return float(units[-1][1]) if units and "degree" not in units[-1][0].lower() else None


def fits_degrees(points: Floats) -> bool:
    return bool(np.abs(points[:, 0]).max() <= 360 and np.abs(points[:, 1]).max() <= 90)


def looks_like_degrees(points: Floats) -> bool:
    """For a file that names no coordinate system."""
    if not fits_degrees(points[:1]) or not fits_degrees(points):
        return False
    *plan, height = (np.ptp(column) for column in points.T)
    return bool(0 < _TOO_TALL * max(plan) < height and np.abs(points[0, :2]).max() > _FAR_OFF * max(plan))


def in_degrees(evidence: str) -> InvalidFileError:
    return InvalidFileError(
        f"x and y are longitude and latitude, {evidence}; degrees are angles, not lengths, so {_PROJECT}"
    )


def check_lengths(system: System, points: Floats) -> None:
    # Programs that reproject points often leave the old system in the header.
    if system.in_degrees and fits_degrees(points):
        raise in_degrees("as the file's coordinate system says")
    plan, height = system.plan_unit, system.height_unit
    if plan and height and not math.isclose(plan, height, rel_tol=_SAME_UNIT):
        raise InvalidFileError(
            f"the file's coordinate system has x and y in units of {plan:g} m but heights in units of "
            f"{height:g} m; multiply the heights by {height / plan:.6g} and correct the header, or {_PROJECT}"
        )
    if system.code in _WEB_MERCATOR:
        stretch = np.cosh(np.abs(points[:, 1]).max() / _EARTH_RADIUS)
        if stretch > _MOST_STRETCH:
            raise InvalidFileError(
                f"x and y are in Web Mercator, which makes lengths {stretch - 1:.0%} too long; {_PROJECT}"
            )
