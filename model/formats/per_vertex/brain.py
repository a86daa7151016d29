"""Per-vertex files of FreeSurfer and GIFTI."""

import struct
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...errors import InvalidFileError
from ..content import ReadLimits, check_room, refusing_damage
from ..gifti_document import decode, intent, metadata_value
from ..markup import parse_xml
from ..words import Words, plain_text
from .content import VertexData

CURVATURE_MAGIC = b"\xff\xff\xff"
_CURVATURE_HEADER = struct.Struct(">3x3I")
_LABEL_COLUMNS = 5  # the vertex, x, y, z and a value
_MGH_HEADER_SIZE = 284
_MGH_TYPES = {0: "u1", 1: ">i4", 3: ">f4", 4: ">i2"}


def read_label(data: bytes) -> VertexData:
    text = plain_text(data)
    words = Words(text, text.index(b"\n", len(text) - len(text.lstrip())) if text.strip() else 0)
    if not len(words) or words.widths[0] != 1:
        raise InvalidFileError("a FreeSurfer label starts with a comment line and the number of its vertices")
    rows, (count,) = words.rows[1:], words.integers(words.rows[:1]).tolist()
    check_room(count, "vertices", len(rows))
    words.require_end(max(count, 0) + 1)
    rows = rows[:count]
    words.require(words.widths[1 : count + 1] == _LABEL_COLUMNS, rows, "a row of a label has five numbers")
    vertices = words.integers(rows)
    words.require(vertices >= 0, rows, "this label marks voxels, not the vertices of a surface")
    return VertexData(words.numbers(rows + _LABEL_COLUMNS - 1)[:, None], [""], vertices, is_region=True)


def read_annotation(data: bytes) -> VertexData:
    """A vertex's label is the place of its colour in the table, or -1, as FreeSurfer and nibabel have it."""
    from nibabel.freesurfer.io import read_annot

    with refusing_damage("a FreeSurfer annotation"), TemporaryDirectory() as folder:
        (count,) = struct.unpack_from(">I", data)
        check_room(count, "vertices", (len(data) - 4) // 8)
        # nibabel allocates the table as declared: an old one starts with its length, a new one has it next.
        first, second = struct.unpack_from(">2i", data, 8 + 8 * count)
        check_room(first if first > 0 else second, "labels", max(len(data), 1 << 16))
        copy = Path(folder, "labels")  # nibabel reads this format only from disk
        copy.write_bytes(data)
        colours, table, names = read_annot(copy, orig_ids=True)
        # A table may skip numbers, which have a row but no name.
        listed = np.flatnonzero(table[:, 4]) if len(names) < len(table) else np.arange(len(table))
        listed = listed if len(listed) == len(names) else np.union1d(listed, 0)
        labels = {
            int(key): bytes(name).decode(errors="replace") for key, name in zip(listed, names, strict=True)
        }
        keys = {int(table[key, 4]): key for key in reversed(labels)} | {0: -1}
        distinct, places = np.unique(colours, return_inverse=True)
        values = np.array([keys.get(colour, -1) for colour in distinct.tolist()], np.int64)[places]
    return VertexData(values[:, None], [""], labels={-1: "", **labels})


def read_curvature(data: bytes) -> VertexData:
    with refusing_damage("a FreeSurfer curvature file"):
        count, _, per_vertex = _CURVATURE_HEADER.unpack_from(data)
        if per_vertex != 1:
            raise InvalidFileError("the file is no FreeSurfer map of one value for each vertex")
        check_room(count, "values", (len(data) - _CURVATURE_HEADER.size) // 4)
        return VertexData(np.frombuffer(data, ">f4", count, _CURVATURE_HEADER.size)[:, None], [""])


def read_mgh(data: bytes) -> VertexData:
    """The vertices may be spread over all three axes of the volume. Each frame is a map."""
    with refusing_damage("MGH"):
        _, width, height, depth, frames, kind = struct.unpack_from(">6I", data)
        dtype, count = np.dtype(_MGH_TYPES[kind]), width * height * depth
        check_room(max(count, 1) * frames, "values", (len(data) - _MGH_HEADER_SIZE) // dtype.itemsize)
        values = np.frombuffer(data, dtype, count * frames, _MGH_HEADER_SIZE).reshape(frames, count)
        return VertexData(values.T, [""] * frames)


def read_gifti(data: bytes) -> VertexData:
    with refusing_damage("GIFTI"):
        root = parse_xml(data)
        maps, names, vertices, labels = [], [], None, None
        for array in root.findall("DataArray"):
            if intent(array) in ("POINTSET", "TRIANGLE"):
                raise InvalidFileError("the file is a surface, not a map of values or labels")
            values = decode(array, ReadLimits())
            if intent(array) == "NODE_INDEX":
                vertices = values.ravel()
                continue
            maps.append(values.reshape(-1, 1) if len(values) == 1 else values.reshape(len(values), -1))
            names += [metadata_value(array, "Name")] * maps[-1].shape[1]
            if intent(array) == "LABEL":
                entries = root.findall("LabelTable/Label")
                labels = {0: ""} | {
                    int(each.get("Key") or each.attrib["Index"]): (each.text or "").strip()
                    for each in entries
                }
        if not maps:
            raise InvalidFileError("the file holds no map of values or labels")
        return VertexData(np.hstack(maps), names, vertices, labels=labels)
