"""Meshes in unusual layouts, which must never pass for other shapes."""

import re

import nibabel
import numpy as np
import pytest
from nibabel.gifti import GiftiDataArray, GiftiImage

from graphwalks.errors import InvalidFileError
from graphwalks.formats import metadata_of, packed, read, read_file, read_shape_file
from tests.formats import samples
from tests.formats.samples import COUNTS, FACES, MESHES, SOUPS, VERTICES, rows

POINTS, TRIANGLES = rows("{} {} {}"), rows("{} {} {}", FACES)
FLAT = VERTICES * (1, 1, 0)


def assert_reads(content, name, vertices=VERTICES, faces=FACES):
    geometry = read(content.encode() if isinstance(content, str) else content, name)
    np.testing.assert_equal(tuple(geometry), (vertices, faces))


@pytest.mark.parametrize(
    "text",
    [
        COUNTS + POINTS + TRIANGLES,
        "Mesh of 2024\n\n# counts\n" + COUNTS + POINTS + "# faces\n" + TRIANGLES,
        (COUNTS + POINTS + TRIANGLES).replace(" ", ","),
        (COUNTS + POINTS + TRIANGLES).replace(" ", ";").replace(".", ","),
        "42 80 120\n" + POINTS + rows("3 {} {} {}", FACES),
        "42\n80\n" + POINTS + TRIANGLES,
        "42\n" + POINTS + "80\n" + TRIANGLES,
        COUNTS + rows("{n} {} {} {}") + rows("{n} {} {} {}", FACES + 1),
    ],
    ids=range(8),
)
def test_counts_vertices_and_triangles_make_a_mesh(text):
    assert_reads(text, "a.txt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (POINTS + TRIANGLES, "80 rows look like a mesh's faces"),
        (POINTS + rows("{} {} {}", FACES + 1), "faces"),
        ("80 42\n" + POINTS + TRIANGLES, "face"),
        (COUNTS + POINTS + rows("{} {} {}", FACES[:-9]), "truncated"),
        (COUNTS + POINTS + rows("{} {} {}", FACES + 5), "out of range"),
        (COUNTS + POINTS + rows("{} {} {}", FACES.clip(1)), "from 0 or from 1"),
        (COUNTS + POINTS + rows("{0} {1} {2} {0}", FACES), "no triangle"),
        ("20\n" + rows("{} {} {}", VERTICES[:20]) + "30\n" + rows("{} {} {}", VERTICES[20:]), "declare 50"),
    ],
    ids=lambda value: value[:12],
)
def test_faces_are_never_taken_for_points(text, cause):
    with pytest.raises(InvalidFileError, match=cause):
        read(text.encode(), "a.txt")


@pytest.mark.parametrize("seed", range(20))
def test_clouds_of_whole_numbers_stay_clouds(seed):
    random = np.random.default_rng(seed)
    points = random.integers(0, random.choice([4, 30, 200]), (random.choice([8, 60, 300]), 3))
    for title in ("", f"{len(points)}\n"):
        assert_reads(title + rows("{} {} {}", points), "a.xyz", points, FACES[:0])


@pytest.mark.parametrize("space", [" ", "\n"])
def test_lines_may_break_anywhere(space):
    for name, data in {"a.off": MESHES["trimesh.off"], "a.stl": SOUPS["text.stl"]}.items():
        assert_reads(space.join(data.decode().split()), name, *read(data, name))
    text = re.sub("(?<=<Data>)[^<]*", lambda data: space.join(data[0].split()), MESHES["text.gii"].decode())
    assert_reads(text, "a.gii")


def test_an_stl_solid_may_have_any_name():
    data = SOUPS["text.stl"].replace(b"solid", b"solid outer vertex shell")
    assert_reads(data, "a.stl", *read(SOUPS["text.stl"], "a.stl"))


@pytest.mark.parametrize("encoding", ["ASCII", "B64GZ"])
def test_column_major_gifti_by_the_specification_and_by_nibabel(encoding):
    arrays = {"pointset": VERTICES.astype(np.float32), "triangle": FACES}
    darrays = [GiftiDataArray(arrays[intent], intent, encoding=encoding, ordering="F") for intent in arrays]
    text = GiftiImage(darrays=darrays).to_bytes().decode()
    assert_reads(text, "a.gii")
    if encoding == "ASCII":
        for width in (1, 3, 6):
            columns = (rows("{} " * width, array.T.reshape(-1, width)) for array in arrays.values())
            assert_reads(re.sub("(?<=<Data>)[^<]*", lambda _, rest=columns: next(rest), text), "a.gii")


def test_external_gifti_data_is_read_only_from_the_shapes_folder(tmp_path):
    def document(name):
        text = re.sub("<Data>[^<]*", "<Data>", MESHES["base64.gii"].decode())
        text = text.replace("Base64Binary", "ExternalFileBinary").replace('FileName=""', f'FileName="{name}"')
        head, _, tail = text.rpartition('Offset="0"')
        (tmp_path / "in" / "a.gii").write_text(f'{head}Offset="{FACES.nbytes}"{tail}')
        return tmp_path / "in" / "a.gii"

    (tmp_path / "in" / "data").mkdir(parents=True)
    for name in ("in/data/a.dat", "out.dat"):
        (tmp_path / name).write_bytes(FACES.tobytes() + VERTICES.astype("<f4").tobytes())
    (tmp_path / "in" / "link.dat").symlink_to(tmp_path / "out.dat")
    assert_reads(packed(document("data/a.dat")), "a.gii")
    np.testing.assert_array_equal(nibabel.load(document("data/a.dat")).agg_data("pointset"), VERTICES)
    for name in ("../out.dat", tmp_path / "out.dat", "link.dat", "data", "missing.dat"):
        with pytest.raises(InvalidFileError, match="in or below"):
            read_file(document(name))


def test_a_hemisphere_comes_from_the_file_or_else_from_its_name(tmp_path):
    stated = GiftiImage.from_bytes(samples.gifti())
    stated.darrays[1].meta["AnatomicalStructurePrimary"] = "CortexRight"
    for name, data, structure in [
        ("lh.pial.gii", stated.to_bytes(), "CortexRight"),
        ("sub-1_hemi-L_pial.surf.gii", samples.gifti(), "CortexLeft"),
        ("rh.pial", MESHES["lh.pial"], "CortexRight"),
        ("left_hand.obj", MESHES["trimesh.obj"], None),
    ]:
        (tmp_path / name).write_bytes(data)
        assert read_shape_file(tmp_path / name).metadata == metadata_of(tmp_path / name)
        assert metadata_of(tmp_path / name).get("structure") == structure


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.obj", rows("v {} {}") + rows("f {} {} {}", FACES + 1)),
        ("a.off", "OFF\n42 80 0\n" + rows("{} {}") + rows("3 {} {} {}", FACES)),
        ("b.off", "nOFF\n2\n42 80 0\n" + rows("{} {}") + rows("3 {} {} {}", FACES)),
        ("a.txt", COUNTS + rows("{} {}") + TRIANGLES),
        ("a.npz", samples.npz(points=VERTICES[:, :2], simplices=FACES)),
        (
            "a.ply",
            "ply\nformat ascii 1.0\nelement vertex 42\nproperty float x\nproperty float y\nelement face 80\n"
            "property list uchar int vertex_indices\nend_header\n"
            + rows("{} {}")
            + rows("3 {} {} {}", FACES),
        ),
        ("a.csv", "Plan\nY (m);X (m)\n" + rows("{1};{0}").replace(".", ",")),
    ],
    ids=lambda value: str(value[:5]),
)
def test_vertices_in_a_plane_get_a_height_of_zero(name, content):
    assert_reads(content, name, FLAT, FACES[:0] if name == "a.csv" else FACES)
