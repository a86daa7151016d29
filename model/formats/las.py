"""LAS and LAZ, through laspy, with the file's scale and offset applied in double precision."""

import io
import struct
from collections.abc import Iterator

import laspy
import lazrs
import numpy as np

from ..errors import InvalidFileError
from . import georeference
from .content import ReadLimits, ShapeFile, check_room, cloud, refusing_damage

_BYTES_AT_ONCE = 1 << 22
_RECORD_HEADER_SIZE = 54
# The layers of a compressed chunk, by point format. Each extra byte adds one.
_LAYERS = {6: 9, 7: 10, 8: 11, 9: 10, 10: 12}
_GEO_KEYS, _WKT = 34735, 2112
_USES_WKT = 1 << 4  # in the global encoding
_EXTENDED_RECORDS_AT = 235
# Degrees need a far finer step than heights do, and lengths have no use for one.
_FINEST_STEP, _FINER_THAN_HEIGHTS = 2e-6, 500


def read(data: bytes, limits: ReadLimits) -> ShapeFile:
    if not data.startswith(b"LASF"):
        raise InvalidFileError("the file does not start with 'LASF', as LAS and LAZ files do")
    with refusing_damage("LAS or LAZ"):
        # laspy trusts these counts, and would loop or allocate as they say.
        points_start, record_count = struct.unpack_from("<II", data, 96)
        check_room(points_start, "bytes before the points", len(data))
        check_room(record_count, "header records", points_start // _RECORD_HEADER_SIZE)
        reader = laspy.LasReader(
            io.BytesIO(data),
            laz_backend=laspy.LazBackend.Lazrs,
            read_evlrs=False,
            decompression_selection=laspy.DecompressionSelection.base()
            .decompress_z()
            .decompress_classification(),
        )
        count, size = reader.header.point_count, reader.header.point_format.size
        if not reader.header.are_points_compressed:
            check_room(count, "points", (len(data) - points_start) // size)
        limits.check_vertices(count)
        if count and reader.header.are_points_compressed:
            limits.check_bytes(count * size)
            _check_chunk_table(data, points_start)
            _check_layers(data, reader.header)
        pieces, classes = [np.empty((0, 3))], [np.empty(0, np.uint8)]
        for points in reader.chunk_iterator(_BYTES_AT_ONCE // size):
            pieces.append(np.column_stack([points.x, points.y, points.z]))
            classes.append(np.array(points.classification, np.uint8))
        system = _system(data)
    vertices, faces = cloud(np.concatenate(pieces))
    georeference.check_lengths(system, vertices)
    step, _, height_step = reader.header.scales
    is_fine = step < min(_FINEST_STEP, height_step / _FINER_THAN_HEIGHTS) and georeference.fits_degrees(
        vertices
    )
    if not system.plan_unit and (is_fine or georeference.looks_like_degrees(vertices)):
        raise georeference.in_degrees("as their range and precision beside the heights' show")
    return ShapeFile(vertices, faces, classes=np.concatenate(classes), metadata=system.metadata)


def metadata(data: bytes) -> dict[str, str]:
    with refusing_damage("LAS or LAZ"):
        return _system(data).metadata


def _system(data: bytes) -> georeference.System:
    records = dict(_projection_records(data))
    (encoding,) = struct.unpack_from("<H", data, 6)
    if _WKT in records and (encoding & _USES_WKT or _GEO_KEYS not in records):
        return georeference.from_wkt(records[_WKT].decode(errors="replace"))
    return georeference.from_geo_keys(records.get(_GEO_KEYS, b""))


def _projection_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """From before the points and after them. laspy would allocate as the latter declare."""
    header_size, _, count = struct.unpack_from("<HII", data, 94)
    lists = [(header_size, count, struct.Struct("<2x16sHH32x"))]
    if data[25] >= 4:  # the minor version
        start, count = struct.unpack_from("<QI", data, _EXTENDED_RECORDS_AT)
        lists.append((start, count, struct.Struct("<2x16sHQ32x")))
    for start, count, layout in lists:
        while count and start + layout.size <= len(data):
            user, number, size = layout.unpack_from(data, start)
            start, count = start + layout.size + size, count - 1
            if user.startswith(b"LASF_Projection"):
                yield number, data[start - size : start][: 1 << 16]


def _check_chunk_table(data: bytes, points_start: int) -> None:
    """lazrs reserves memory for the declared chunks, and ends the process if it gets none."""
    (table,) = struct.unpack_from("<q", data, points_start)
    if table <= points_start:  # written to a stream: the position is at the end
        (table,) = struct.unpack_from("<q", data, len(data) - 8)
    if not points_start < table <= len(data) - 8:
        raise InvalidFileError("the file is truncated or damaged: the LAZ chunk table is missing")
    check_room(struct.unpack_from("<I", data, table + 4)[0], "chunks", table - points_start)


def _check_layers(data: bytes, header: laspy.LasHeader) -> None:
    """lazrs also fills as much memory as each layer declares.

    A chunk is one plain point, its count of points, the size of each layer, and the layers.
    """
    form = header.point_format
    # The record ends in the type, size and version of each part of a point.
    declared = header.vlrs[header.vlrs.index("LasZipVlr")].record_data[34:]
    expected = bytes(lazrs.LazVlr.new_for_compression(form.id, form.num_extra_bytes).record_data())[34:]
    if [part[:2] for part in struct.iter_unpack("<3H", declared)] != [
        part[:2] for part in struct.iter_unpack("<3H", expected)
    ]:
        raise InvalidFileError("the file is damaged: its LAZ record does not match its point format")
    if form.id not in _LAYERS:
        return
    sizes = struct.Struct(f"<{form.size}x{1 + _LAYERS[form.id] + form.num_extra_bytes}I")
    start, remaining = header.offset_to_point_data + 8, header.point_count
    while remaining > 0:
        count, *layers = sizes.unpack_from(data, start)
        start, remaining = start + sizes.size + sum(layers), remaining - count
        check_room(start, "bytes", len(data))
