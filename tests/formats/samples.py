"""One small shape, saved in every format by a library or by hand from the format's specification."""

import io
import json
import struct
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import lzf
import nibabel
import numpy as np
import trimesh

CASES = Path(__file__).parents[1] / "cases"

_SPHERE = trimesh.creation.icosphere(1)
# Multiples of 1/8, which every format holds exactly, in an order that no reader would make up.
_ORDER = np.random.default_rng(0).permutation(len(_SPHERE.vertices))
VERTICES = np.round(np.asarray(_SPHERE.vertices)[_ORDER] * 80) / 8 + 0.0
FACES = np.argsort(_ORDER)[_SPHERE.faces].astype(np.int32)


def rows(template, values=VERTICES):
    return "".join(template.format(*row, n=n) + "\n" for n, row in enumerate(values.tolist(), 1))


def exported(kind, **options):
    data = trimesh.Trimesh(VERTICES, FACES, process=False).export(file_type=kind, **options)
    return data.encode() if isinstance(data, str) else data


def gifti(encoding="GIFTI_ENCODING_B64GZ", vertices=VERTICES):
    arrays = [
        nibabel.gifti.GiftiDataArray(FACES, "triangle", encoding=encoding),
        nibabel.gifti.GiftiDataArray(vertices.astype(np.float32), "pointset", encoding=encoding),
    ]
    return nibabel.gifti.GiftiImage(darrays=arrays).to_bytes()


def freesurfer():
    with TemporaryDirectory() as folder:
        path = Path(folder, "lh.pial")
        nibabel.freesurfer.write_geometry(path, VERTICES, FACES, create_stamp="created by a test")
        return path.read_bytes()


def las(compress=False, point_format=3, points=VERTICES):
    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = np.full(3, 0.001), np.round(points[0])
    header.add_extra_dim(laspy.ExtraBytesParams("echo", "u2"))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = points.T
    stream = io.BytesIO()
    cloud.write(stream, do_compress=compress, laz_backend=laspy.LazBackend.Lazrs)
    return stream.getvalue()


def pcd(encoding, points=VERTICES):
    records = np.zeros(len(points), [("tag", "<u2", 2), ("x", "<f8"), ("y", "<f4"), ("z", "<f4")])
    records["x"], records["y"], records["z"] = points.T
    header = (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS tag x y z\nSIZE 2 8 4 4\nTYPE U F F F\nCOUNT 2 1 1 1\n"
        f"WIDTH {len(points)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\nDATA {encoding}\n"
    ).encode()
    if encoding == "ascii":
        return header + rows("0 0 {} {} {}", points).encode()
    if encoding == "binary":
        return header + records.tobytes()
    fields = b"".join(records[name].tobytes() for name in records.dtype.names)
    packed = lzf.compress(fields)
    return header + struct.pack("<II", len(packed), len(fields)) + packed


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def npz(**arrays):
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


def big_endian_ply():
    header = (
        f"ply\nformat binary_big_endian 1.0\nelement face {len(FACES)}\nproperty uchar flag\n"
        f"property list int ushort vertex_index\nelement vertex {len(VERTICES)}\n"
        "property float z\nproperty double x\nproperty float y\nend_header\n"
    )
    faces = b"".join(struct.pack(">Bi3H", 7, 3, *face) for face in FACES)
    return header.encode() + faces + b"".join(struct.pack(">fdf", z, x, y) for x, y, z in VERTICES)


def gltf_parts():
    """A document of one mesh, to be changed by a test, and its buffer."""
    points, corners = VERTICES.astype("<f4").tobytes(), FACES.astype("<u2").tobytes()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(VERTICES)},
            {"bufferView": 1, "componentType": 5123, "type": "SCALAR", "count": FACES.size},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": len(points)},
            {"buffer": 0, "byteOffset": len(points), "byteLength": len(corners)},
        ],
        "buffers": [{"byteLength": len(points + corners)}],
    }
    return document, points + corners


def glb(document, buffer):
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(buffer), b"BIN") + buffer
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


MESHES = {
    "trimesh.obj": exported("obj"),
    "relative.obj": (rows("v {} {} {}") + rows("f {}/1 {}/1 {}/1", FACES - len(VERTICES))).encode(),
    "trimesh.off": exported("off"),
    "text.ply": exported("ply", encoding="ascii"),
    "little.ply": exported("ply"),
    "big.ply": big_endian_ply(),
    "trimesh.glb": exported("glb"),
    "plain.glb": glb(*gltf_parts()),
    "packed.surf.gii": gifti(),
    "base64.gii": gifti("GIFTI_ENCODING_B64BIN"),
    "text.gii": gifti("GIFTI_ENCODING_ASCII"),
    "lh.pial": freesurfer(),
    "mesh.npz": npz(vertices=VERTICES, faces=FACES),
}
SOUPS = {"binary.stl": exported("stl"), "text.stl": exported("stl_ascii")}
CLOUDS = {
    "plain.xyz": rows("{} {} {}").encode(),
    "named.csv": ("id,x,y,z,note\n" + rows('{n},{},{},{},"a, b"')).encode(),
    "commas.txt": rows("{};{};{}").replace(".", ",").encode(),
    "plain.las": las(),
    "old.laz": las(compress=True),
    "layered.laz": las(compress=True, point_format=6),
    "text.pcd": pcd("ascii"),
    "binary.pcd": pcd("binary"),
    "packed.pcd": pcd("binary_compressed"),
    "points.npy": npy(VERTICES),
    "points.npz": npz(scan=VERTICES),
}
FILES = MESHES | SOUPS | CLOUDS
