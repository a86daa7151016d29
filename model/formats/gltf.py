"""GLB and self-contained glTF: every mesh of the scene, placed by its node's transform.

trimesh is not used, since it ignores sparse accessors, drops triangle fans and bounds no allocation.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Floats, Ints
from .content import Geometry, ReadLimits, as_indices, mesh, refusing_damage
from .gltf_document import Document, Json
from .polygons import unstrip

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
# What a primitive counts for at least, so that the limit on bytes bounds the work too.
_PRIMITIVE_BYTES = 1024


def read(data: bytes, limits: ReadLimits) -> Geometry:
    with refusing_damage("GLB or glTF"):
        document = Document(data, limits)
        vertices, faces = [np.empty((0, 3))], [np.empty((0, 3), np.int32)]
        count = unpacked = 0
        for index, transform in _placed_meshes(document):
            placed: dict[int, tuple[int, int]] = {}  # primitives of one mesh may share their vertices
            for primitive in document.item("meshes", index)["primitives"]:
                accessor, mode = primitive["attributes"].get("POSITION"), primitive.get("mode", _TRIANGLES)
                size = 0
                if accessor is not None and mode in (_POINTS, _TRIANGLES, _STRIP, _FAN):
                    if accessor not in placed:
                        points = document.array(accessor, "VEC3")
                        placed[accessor] = count, len(points)
                        count += len(points)
                        limits.check_vertices(count)
                        vertices.append(points @ transform[:3, :3].T + transform[:3, 3])
                        size = points.nbytes
                    first, length = placed[accessor]
                    faces.append(_triangles(document, primitive, mode, length) + first)
                    size += faces[-1].nbytes
                unpacked += max(size, _PRIMITIVE_BYTES)
                limits.check_bytes(unpacked)
        return mesh(np.concatenate(vertices), np.concatenate(faces))


def _placed_meshes(document: Document) -> Iterator[tuple[int, Floats]]:
    """Each mesh's number and its 4 by 4 transform, depth first."""
    root = document.root
    nodes = root.get("nodes", [])
    if not nodes:
        yield from ((index, np.eye(4)) for index in range(len(root.get("meshes", ()))))
        return
    if root.get("scenes"):
        tops = document.item("scenes", root.get("scene", 0)).get("nodes", [])
    else:
        tops = sorted(set(range(len(nodes))).difference(*(node.get("children", ()) for node in nodes)))
    waiting, seen = [(index, np.eye(4)) for index in reversed(tops)], set()
    while waiting:
        index, outer = waiting.pop()
        if index in seen:
            raise InvalidFileError(f"nodes[{index}] has two parents or is its own ancestor")
        seen.add(index)
        node = document.item("nodes", index)
        if "EXT_mesh_gpu_instancing" in node.get("extensions", ()):
            raise InvalidFileError("the file uses EXT_mesh_gpu_instancing; export it without GPU instances")
        transform = outer @ _transform(node)
        if "mesh" in node:
            yield node["mesh"], transform
        waiting += [(child, transform) for child in reversed(node.get("children", ()))]


def _transform(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    transform = np.eye(4)
    if "rotation" in node:
        transform[:3, :3] = Rotation.from_quat(node["rotation"]).as_matrix()
    transform[:3, :3] *= node.get("scale", 1)
    transform[:3, 3] = node.get("translation", 0)
    return transform


def _triangles(document: Document, primitive: Json, mode: int, vertex_count: int) -> Ints:
    if mode == _POINTS:
        return np.empty((0, 3), np.int32)
    corners: Array = np.arange(vertex_count, dtype=np.int32)
    if (index := primitive.get("indices")) is not None:
        corners = as_indices(
            document.array(index, "SCALAR").ravel(), vertex_count, lambda _: f"accessors[{index}]"
        )
    if mode == _STRIP:
        return unstrip(corners)
    if mode == _FAN:
        return np.column_stack(np.broadcast_arrays(corners[:1], corners[1:-1], corners[2:]))
    if len(corners) % 3:
        raise InvalidFileError(f"a list of triangles has {len(corners):,} corners, which is no multiple of 3")
    return corners.reshape(-1, 3)
