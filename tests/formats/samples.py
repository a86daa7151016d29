"""One small shape, saved in every format by a library or by hand from the format's specification."""

import io
import json
import struct
import zlib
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


def legacy_vtk(is_binary):
    counted = np.insert(FACES, 0, 3, axis=1)
    parts = [
        b"# vtk DataFile Version 3.0\nsample\n%s\nDATASET POLYDATA\n"
        % (b"BINARY" if is_binary else b"ASCII"),
        f"POINTS {len(VERTICES)} float\n".encode(),
        VERTICES.astype(">f4").tobytes() + b"\n" if is_binary else rows("{} {} {}").encode(),
        f"POLYGONS {len(FACES)} {counted.size}\n".encode(),
        counted.astype(">i4").tobytes() + b"\n" if is_binary else rows("{} {} {} {}", counted).encode(),
    ]
    return b"".join(parts)


def vtp(points=VERTICES, faces=FACES, is_packed=True):
    """With its arrays appended and compressed, as ParaView saves it, or as text."""
    appended, tags = b"", []
    for name, array in {
        "Points": points,
        "connectivity": faces,
        "offsets": 3 + 3 * np.arange(len(faces)),
    }.items():
        place = (
            f'"appended" offset="{len(appended)}">'
            if is_packed
            else '"ascii">' + rows("{}", array.reshape(-1, 1))
        )
        tags.append(f'<DataArray type="{array.dtype.name.title()}" Name="{name}" format={place}</DataArray>')
        block = zlib.compress(array.tobytes())
        appended += struct.pack("<4I", 1, array.nbytes, 0, len(block)) + block
    head = (
        '<VTKFile type="PolyData" byte_order="LittleEndian" compressor="vtkZLibDataCompressor"><PolyData>\n'
        f'<Piece NumberOfPoints="{len(points)}" NumberOfPolys="{len(faces)}">\n'
        f"<Points>{tags[0]}</Points>\n<Polys>{tags[1]}{tags[2]}</Polys></Piece></PolyData>\n"
    )
    tail = b'<AppendedData encoding="raw">_' + appended + b"</AppendedData>" if is_packed else b""
    return head.encode() + tail + b"</VTKFile>"


def ptx(points=VERTICES, shift=(0, 0, 0)):
    pose = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n{} {} {} 1\n".format(*shift)
    return f"{len(points) // 2}\n2\n{pose}" + rows("{} {} {} 0.5", points)


COUNTS = f"{len(VERTICES)} {len(FACES)}\n"
GRID = "ncols 7\nnrows 6\nxllcorner 1000.5\nyllcorner 2000\ncellsize 2.5\nNODATA_value -9999\n" + rows(
    "{} " * 7, VERTICES[:, 2].reshape(6, 7)
)
MESHES = {
    "text.vtk": legacy_vtk(is_binary=False),
    "binary.vtk": legacy_vtk(is_binary=True),
    "packed.vtp": vtp(),
    "text.vtp": vtp(is_packed=False),
    "lh.pial.asc": ("#!ascii version\n" + COUNTS + rows("{} {} {} 0") + rows("{} {} {} 0", FACES)).encode(),
    "counted.txt": (COUNTS + rows("{} {} {}") + rows("{} {} {}", FACES + 1)).encode(),
    "wrapped.off": (f"OFF {COUNTS} 0 " + rows("{} {}\n{}") + rows("3 {}\n{} {}", FACES)).encode(),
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
    "scans.ptx": (ptx(VERTICES[:20]) + ptx(VERTICES[20:] - 100, (100, 100, 100))).encode(),
    "scans.pts": (
        "20\n" + rows("{} {} {} 7", VERTICES[:20]) + "22\n" + rows("{} {} {} 7", VERTICES[20:])
    ).encode(),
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
FILES = MESHES | SOUPS | CLOUDS | {"grid.asc": GRID.encode()}
