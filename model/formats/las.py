"""LAS and LAZ, through laspy, with the file's scale and offset applied in double precision."""

import io
import struct

import laspy
import lazrs
import numpy as np

from ..errors import InvalidFileError
from .content import Geometry, ReadLimits, check_room, cloud, refusing_damage

_BYTES_AT_ONCE = 1 << 22
_RECORD_HEADER_SIZE = 54
# The layers of a compressed chunk, by point format. Each extra byte adds one.
_LAYERS = {6: 9, 7: 10, 8: 11, 9: 10, 10: 12}


def read(data: bytes, limits: ReadLimits) -> Geometry:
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
            decompression_selection=laspy.DecompressionSelection.base().decompress_z(),
        )
        count, size = reader.header.point_count, reader.header.point_format.size
        if not reader.header.are_points_compressed:
            check_room(count, "points", (len(data) - points_start) // size)
        limits.check_vertices(count)
        if count and reader.header.are_points_compressed:
            limits.check_bytes(count * size)
            _check_chunk_table(data, points_start)
            _check_layers(data, reader.header)
        pieces = [
            np.column_stack([points.x, points.y, points.z])
            for points in reader.chunk_iterator(_BYTES_AT_ONCE // size)
        ]
    return cloud(np.concatenate([np.empty((0, 3)), *pieces]))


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
