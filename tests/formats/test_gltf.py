import base64
import json

import numpy as np
import pytest
import trimesh

from graphwalks.errors import InvalidFileError, LimitExceededError
from graphwalks.formats import read
from tests.formats.samples import FACES, VERTICES, glb, gltf_parts


def test_nested_transforms_agree_with_trimesh():
    document, buffer = gltf_parts()
    document["nodes"] = [
        {"children": [1], "rotation": [0.1, 0.7, 0.1, 0.7], "scale": [1, 2, 3], "translation": [5, 6, 7]},
        {"mesh": 0, "matrix": [0, 0, 1, 0, 0, 1, 0, 0, -1, 0, 0, 0, 4, 0, 0, 1]},
        {"mesh": 0},  # in no scene
    ]
    data = glb(document, buffer)
    expected = trimesh.load_scene(trimesh.util.wrap_as_stream(data), "glb").to_mesh()
    np.testing.assert_allclose(read(data, "a.glb").vertices, expected.vertices, atol=1e-9)


def test_primitives_share_their_vertices():
    document, buffer = gltf_parts()
    document["meshes"][0]["primitives"] *= 2
    vertices, faces = read(glb(document, buffer), "a.glb")
    assert len(vertices) == len(VERTICES)
    np.testing.assert_array_equal(faces, np.vstack([FACES, FACES]))


@pytest.mark.parametrize(
    ("mode", "faces"), [(0, []), (5, [[0, 1, 2], [2, 1, 3]]), (6, [[0, 1, 2], [0, 2, 3]])]
)
def test_points_strips_and_fans(mode, faces):
    document, buffer = gltf_parts()
    document["accessors"][0]["count"] = 4
    document["meshes"][0]["primitives"] = [{"attributes": {"POSITION": 0}, "mode": mode}]
    assert read(glb(document, buffer), "a.glb").faces.tolist() == faces


def test_interleaved_quantised_and_sparse_positions():
    document, buffer = gltf_parts()
    records = np.zeros((len(VERTICES), 6), "<i2")
    records[:, 2:5] = VERTICES * 8
    extra = records.tobytes() + np.array([5, 1, 2, 3], "<i2").tobytes()
    document["bufferViews"] += [
        {"buffer": 0, "byteOffset": len(buffer), "byteLength": records.nbytes, "byteStride": 12},
        {"buffer": 0, "byteOffset": len(buffer) + records.nbytes, "byteLength": 8},
    ]
    indices, values = {"bufferView": 3, "componentType": 5123}, {"bufferView": 3, "byteOffset": 2}
    document["accessors"][0] |= {"bufferView": 2, "byteOffset": 4, "componentType": 5122, "normalized": True}
    document["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": values}
    expected = VERTICES * 8
    expected[5] = 1, 2, 3
    np.testing.assert_allclose(read(glb(document, buffer + extra), "a.glb").vertices, expected / 32767)


def test_a_buffer_is_read_from_the_document_but_never_from_disk(tmp_path):
    document, buffer = gltf_parts()
    document["buffers"][0]["uri"] = (
        "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    )
    np.testing.assert_array_equal(read(json.dumps(document).encode(), "a.gltf").vertices, VERTICES)
    (tmp_path / "a.bin").write_bytes(buffer)
    document["buffers"][0]["uri"] = str(tmp_path / "a.bin")
    with pytest.raises(InvalidFileError, match="another file"):
        read(glb(document, b""), "a.glb")


def test_instances_count_towards_the_limits():
    document, buffer = gltf_parts()
    document["nodes"] *= 1000
    del document["scenes"]
    assert len(read(glb(document, buffer), "a.glb").faces) == 1000 * len(FACES)
    with pytest.raises(LimitExceededError):
        read(glb(document, buffer), "a.glb", max_bytes=100_000)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda document: document["nodes"][0].update(children=[0]), "own ancestor"),
        (lambda document: document["nodes"][0].update(mesh=-1), r"meshes\[-1\]"),
        (lambda document: document["accessors"][0].pop("bufferView"), "compressed"),
        (lambda document: document["accessors"][0].update(count=2 * 10**9), "declares 2,000,000,000"),
        (lambda document: document["accessors"][0].update(count=41), "vertex index 41"),
    ],
)
def test_bad_documents_name_the_cause(change, cause):
    document, buffer = gltf_parts()
    change(document)
    with pytest.raises(InvalidFileError, match=cause):
        read(glb(document, buffer), "a.glb")
