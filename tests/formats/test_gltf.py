import base64
import json

import numpy as np
import pytest
import trimesh

from graphwalks.errors import InvalidFileError, LimitExceededError
from graphwalks.formats import packed, read, read_file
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


def test_buffers_beside_a_file_are_read_and_packed(tmp_path):
    document, buffer = gltf_parts()
    document["accessors"][0]["count"] *= 1.0
    document["buffers"].append({"uri": "animations.bin", "byteLength": 9})
    (tmp_path / "in").mkdir()
    file = tmp_path / "in" / "a.gltf"
    for name in ("in/my data.bin", "out.bin"):
        (tmp_path / name).write_bytes(buffer)
    document["buffers"][0]["uri"] = "my%20data.bin"
    file.write_text(json.dumps(document))
    np.testing.assert_array_equal(read_file(file).vertices, VERTICES)
    np.testing.assert_array_equal(read(packed(file), "a.gltf").faces, FACES)
    for uri in ("../out.bin", "%2E%2E/out.bin", str(tmp_path / "out.bin"), (tmp_path / "out.bin").as_uri()):
        document["buffers"][0]["uri"] = uri
        file.write_text(json.dumps(document))
        with pytest.raises(InvalidFileError, match="in or below"):
            read_file(file)


JOINTS = np.tile(np.array([0, 1, 0, 0], np.uint8), (len(VERTICES), 1))
WEIGHTS = np.tile(np.array([0.25, 0.75, 0, 0], np.float32), (len(VERTICES), 1))
# The first joint doubles, and the second undoes its own bind matrix and moves by 8.
SKINNED = 0.25 * 2 * VERTICES + 0.75 * (VERTICES + np.array([8, 0, 0]))


def skinned_parts():
    document, buffer = gltf_parts()
    binds = np.array([np.eye(4), np.diag([100, 100, 100, 1])], "<f4")
    for array, kind, component in ((JOINTS, "VEC4", 5121), (WEIGHTS, "VEC4", 5126), (binds, "MAT4", 5126)):
        view = {"bufferView": len(document["bufferViews"]), "count": len(array)}
        document["accessors"].append(view | {"componentType": component, "type": kind})
        document["bufferViews"].append({"buffer": 0, "byteOffset": len(buffer), "byteLength": array.nbytes})
        buffer += array.tobytes()
    document["meshes"][0]["primitives"][0]["attributes"] |= {"JOINTS_0": 2, "WEIGHTS_0": 3}
    document["skins"] = [{"joints": [1, 2], "inverseBindMatrices": 4}]
    document["nodes"] = [
        {"mesh": 0, "skin": 0, "scale": [7, 7, 7]},
        {"scale": [2, 2, 2]},
        {"scale": [0.01, 0.01, 0.01], "translation": [8, 0, 0]},
    ]
    return document, buffer


def test_a_skinned_mesh_is_placed_by_its_joints_alone():
    np.testing.assert_allclose(read(glb(*skinned_parts()), "a.glb").vertices, SKINNED, atol=1e-9)


def test_morph_targets_have_their_default_weights():
    document, buffer = gltf_parts()
    document["meshes"][0]["weights"] = [0.5]
    document["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": 0}]
    np.testing.assert_array_equal(read(glb(document, buffer), "a.glb").vertices, 1.5 * VERTICES)


def test_draco_is_decoded_with_its_skin_and_within_the_limits():
    draco = pytest.importorskip("DracoPy")
    stream = draco.encode(
        VERTICES, FACES, 20, preserve_order=True, generic_attributes={5: JOINTS, 6: WEIGHTS}
    )
    document, buffer = skinned_parts()
    for accessor in document["accessors"][:4]:
        del accessor["bufferView"]
    document["bufferViews"][0] = {"buffer": 0, "byteOffset": len(buffer), "byteLength": len(stream)}
    extension = {"bufferView": 0, "attributes": {"POSITION": 7, "JOINTS_0": 5, "WEIGHTS_0": 6}}
    document["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": extension}
    vertices, faces = read(glb(document, buffer + stream), "a.glb", max_bytes=10**6)
    np.testing.assert_allclose(vertices, SKINNED, atol=1e-4)
    np.testing.assert_array_equal(faces, FACES)
    with pytest.raises(LimitExceededError, match="1,000 bytes"):
        read(stream, "a.drc", max_bytes=1000)
