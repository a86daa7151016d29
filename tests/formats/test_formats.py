import gzip
import struct
import subprocess
import sys
import zipfile
from io import BytesIO

import numpy as np
import pytest
import trimesh

from graphwalks.errors import InvalidFileError, LimitExceededError, UnsupportedFormatError
from graphwalks.formats import is_supported, read, write_ply
from tests.formats import samples
from tests.formats.samples import CLOUDS, FACES, FILES, MESHES, SOUPS, VERTICES

TEXT_FILES = ["trimesh.obj", "trimesh.off", "text.ply", "text.stl", "text.pcd", "plain.xyz", "named.csv"]
TEXT_FILES += ["text.vtk", "lh.pial.asc", "counted.txt", "wrapped.off", "scans.ptx", "scans.pts", "grid.asc"]
TEXT_VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "indented": lambda text: text.replace("\n", " \n\t").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "upper case": lambda text: text.upper().encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "end of file mark": lambda text: text.encode() + b"\x1a",
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ",").encode(),
}
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
PLY_POINTS = (
    "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
)


def assert_same(found, expected):
    np.testing.assert_array_equal(found[0], expected[0])
    np.testing.assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize("name", MESHES)
def test_meshes_keep_their_numbering(name):
    geometry = read(MESHES[name], name)
    assert_same(geometry, (VERTICES, FACES))
    assert (geometry.vertices.dtype, geometry.faces.dtype) == (np.float64, np.int32)


@pytest.mark.parametrize("name", SOUPS)
def test_stl_numbers_equal_corners_once(name):
    vertices, faces = read(SOUPS[name], name)
    assert len(vertices) == len(VERTICES)
    np.testing.assert_array_equal(vertices[faces], VERTICES[FACES])


def test_binary_stl_may_start_with_solid():
    data = b"solid part".ljust(80) + SOUPS["binary.stl"][80:]
    assert_same(read(data, "a.stl"), read(SOUPS["binary.stl"], "a.stl"))


@pytest.mark.parametrize("name", CLOUDS)
def test_clouds_keep_their_order(name):
    vertices, faces = read(CLOUDS[name], name)
    np.testing.assert_allclose(vertices, VERTICES, rtol=0, atol=1e-12)
    assert faces.shape == (0, 3)


@pytest.mark.parametrize("name", FILES)
def test_gzip_and_letter_case_change_nothing(name):
    assert_same(read(gzip.compress(FILES[name]), f"{name}.gz".upper()), read(FILES[name], name))


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
@pytest.mark.parametrize("name", TEXT_FILES)
def test_text_variants_read_the_same(name, variant):
    assert_same(read(TEXT_VARIANTS[variant](FILES[name].decode()), name), read(FILES[name], name))


@pytest.mark.parametrize("name", FILES)
def test_the_vertex_limit_is_exact(name):
    assert len(read(FILES[name], name, max_vertices=len(VERTICES)).vertices) == len(VERTICES)
    with pytest.raises(LimitExceededError, match="vertices"):
        read(FILES[name], name, max_vertices=len(VERTICES) - 1)


def test_survey_coordinates_keep_their_millimetres():
    points = VERTICES + np.array([512345.678, 5412345.321, 312.987])
    text = PLY_POINTS.format(len(points)) + "end_header\n" + samples.rows("{} {} {}", points)
    files = {
        "a.laz": samples.las(compress=True, points=points),
        "a.ply": text.encode(),
        "b.ply": write_ply(points, FACES),
        "a.pcd": samples.pcd("ascii", points),
    }
    for name, data in files.items():
        np.testing.assert_allclose(read(data, name).vertices, points, rtol=0, atol=1e-8)


@pytest.mark.parametrize("faces", [FACES, FACES[:0]])
def test_trimesh_reads_what_write_ply_writes(faces):
    loaded = trimesh.load(BytesIO(write_ply(VERTICES, faces)), "ply", process=False)
    assert_same((loaded.vertices, getattr(loaded, "faces", FACES[:0])), (VERTICES, faces))


def test_strips_restart_and_keep_their_winding():
    text = PLY_POINTS.format(6) + "element tristrips 1\nproperty list int int vertex_indices\nend_header\n"
    text += "0 0 0\n0 1 0\n1 0 0\n1 1 0\n2 0 0\n2 1 0\n9 0 1 2 3 -1 2 3 4 5\n"
    assert read(text.encode(), "a.ply").faces.tolist() == [[0, 1, 2], [2, 1, 3], [2, 3, 4], [4, 3, 5]]


@pytest.mark.parametrize("seed", range(20))
def test_triangles_of_a_concave_polygon_cover_it_once(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(4, 14))
    angles = (np.arange(size) + random.uniform(0, 0.8, size)) * 2 * np.pi / size
    flat = np.exp(1j * angles) * random.uniform(0.2, 1, size)
    rotation = np.linalg.qr(random.normal(size=(3, 3)))[0]
    points = np.column_stack([flat.real, flat.imag, np.zeros(size)]) @ rotation
    text = samples.rows("v {} {} {}", points) + "f " + " ".join(map(str, range(1, size + 1)))
    a, b, c = flat[read(text.encode(), "a.obj").faces].T
    areas = ((b - a).conj() * (c - a)).imag
    assert areas.min() > 0
    assert areas.sum() == pytest.approx((flat.conj() * np.roll(flat, -1)).imag.sum())


@pytest.mark.parametrize("point_format", range(11))
def test_every_laz_point_format_in_several_chunks(point_format):
    points = np.tile(VERTICES, (1200, 1))
    data = samples.las(compress=True, point_format=point_format, points=points)
    np.testing.assert_allclose(read(data, "a.laz").vertices, points, rtol=0, atol=1e-9)


def test_freesurfer_names_need_no_extension():
    assert all(map(is_supported, ["subject/surf/rh.sphere.reg", "lh.pial.T1", "brain.white"]))
    assert_same(read(MESHES["trimesh.obj"], "lh.pial.obj"), (VERTICES, FACES))


@pytest.mark.parametrize(
    "arrays",
    [
        {"V": VERTICES.astype(">f4"), "F": FACES.astype(float)},
        {"pos": VERTICES, "face": FACES.T},
        {"points": np.asfortranarray(np.hstack([VERTICES, VERTICES])), "triangles": FACES.astype(np.uint16)},
        {"arr_0": VERTICES[None], "arr_1": FACES[None]},
        {"points": VERTICES, "faces": np.insert(FACES, 0, 3, axis=1)},
        {
            "vertices": np.rec.fromarrays(VERTICES.T[::-1], names="Z,Y,X"),
            "faces": FACES,
            "notes": np.array([{}]),
        },
    ],
)
def test_arrays_as_people_save_them(arrays):
    assert_same(read(samples.npz(**arrays), "a.npz"), (VERTICES, FACES))


def patched(data, offset, layout, value):
    return data[:offset] + struct.pack(layout, value) + data[offset + struct.calcsize(layout) :]


def bzipped():
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("vertices.npy", samples.npy(VERTICES))
    return stream.getvalue()


BAD_FILES = [
    ("a.obj", TRIANGLE + "f 0 1 2", "line 4: vertex index '0'"),
    ("a.obj", TRIANGLE + "f 1 2 \\\n3\nf -4 1 2", "line 6: vertex index '-4'"),
    ("a.obj", TRIANGLE + "f 1 2", "line 4: .*three corners"),
    ("a.obj", TRIANGLE + "v 1 2", "line 4: .*three coordinates"),
    ("a.obj", TRIANGLE + "v 1 two 3", "line 4: 'two' is not a number"),
    ("a.obj", "v-1 2 3\n" + TRIANGLE, "line 1: a space"),
    ("a.obj", TRIANGLE + "surf 0 1 0 1 1 2 3", "line 4: free-form"),
    ("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 3", "line 6: vertex index 3"),
    ("a.off", "OFF\n3 0 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2", "line 6: .*more data"),
    ("a.ply", PLY_POINTS.format(1) + "end_header\n0 1e999 0", "line 8: .*infinite"),
    ("a.ply", PLY_POINTS.format("many") + "end_header\n", "line 3"),
    ("a.stl", SOUPS["text.stl"].replace(b"endsolid", b""), "endsolid"),
    ("a.pcd", CLOUDS["text.pcd"].replace(b"\n0 0 ", b"\n0 0 nan ", 1), "line 12: .*NaN"),
    ("a.pcd", CLOUDS["packed.pcd"].replace(b"POINTS 42", b"POINTS 2000000000"), "declares 2,000,000,000"),
    ("a.las", patched(CLOUDS["plain.las"], 107, "<I", 2 * 10**9), "declares 2,000,000,000 points"),
    ("a.las", patched(CLOUDS["plain.las"], 100, "<I", 2 * 10**9), "declares 2,000,000,000 header"),
    ("a.laz", patched(CLOUDS["old.laz"], 107, "<I", 2 * 10**9), "truncated"),
    ("lh.curv", b"\xff\xff\xff" + struct.pack(">3i", 9000, 17000, 1) + bytes(36000), "no surface"),
    ("a.gii", MESHES["text.gii"].replace(b"POINTSET", b"SHAPE"), "not a map of values"),
    ("a.gii", MESHES["text.gii"].replace(b'"ASCII"', b'"ExternalFileBinary"'), "another file"),
    ("a.gii", samples.gifti(vertices=np.zeros((10**5, 3))).replace(b'"100000"', b'"42"'), "unpacks to more"),
    ("a.npy", samples.npy(np.array([{}])), "pickled"),
    ("a.npy", samples.npy(VERTICES[:, :1]), r"shape \(42, 1\)"),
    ("a.npy", CLOUDS["points.npy"].replace(b"(42, 3), }        ", b"(2000000000, 3), }"), "6,000,000,000"),
    ("a.npz", samples.npz(a=VERTICES, b=FACES), "name its arrays"),
    ("a.npz", samples.npz(v=VERTICES, f=FACES + 1), "vertex index 42"),
    ("a.npz", samples.npz(v=VERTICES, f=FACES / 2), "whole number"),
    ("a.npz", bzipped(), "savez"),
    ("a.obj.gz", gzip.compress(MESHES["trimesh.obj"])[:-9], "gzip"),
]


@pytest.mark.parametrize(
    ("name", "data", "cause"), BAD_FILES, ids=[f"{bad[0]} {bad[2]}" for bad in BAD_FILES]
)
def test_bad_files_name_the_cause(name, data, cause):
    with pytest.raises(InvalidFileError, match=cause):
        read(data.encode() if isinstance(data, str) else data, name)


@pytest.mark.parametrize("name", ["a.obj.gz", "a.npz", "a.gii", "a.pcd", "a.laz", "a.vtp"])
def test_compressed_files_stop_at_the_limit(name):
    zeros = np.zeros((100_000, 3))
    data = {
        "a.obj.gz": lambda: gzip.compress(b"v 0 0 0\n" * 200_000),
        "a.npz": lambda: samples.npz(points=zeros),
        "a.gii": lambda: samples.gifti(vertices=zeros),
        "a.pcd": lambda: samples.pcd("binary_compressed", zeros),
        "a.vtp": lambda: samples.vtp(zeros),
        "a.laz": lambda: samples.las(compress=True, points=zeros),
    }[name]()
    assert len(data) < 100_000
    with pytest.raises(LimitExceededError, match="100,000 bytes"):
        read(data, name, max_bytes=100_000)


@pytest.mark.parametrize("name", ["a.fbx", "obj", "a.gz", ""])
def test_an_unknown_name_lists_the_extensions(name):
    with pytest.raises(UnsupportedFormatError, match=r"\.ply"):
        read(b"v 0 0 0", name)


def test_libraries_are_imported_only_when_needed():
    script = (
        "import sys, graphwalks.formats as formats; formats.read(b'v 0 0 0', 'a.obj');"
        "print(sorted({'laspy', 'nibabel', 'trimesh', 'lzf', 'mapbox_earcut'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
