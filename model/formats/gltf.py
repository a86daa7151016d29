"""GLB and glTF: every mesh of the scene, where a viewer shows it.

trimesh is not used, since it ignores sparse accessors, drops triangle fans and bounds no allocation.
"""

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Ints
from .content import Geometry, ReadLimits, as_indices, mesh, refusing_damage
from .gltf_document import Document, Json, pack
from .gltf_pose import Scene
from .polygons import unstrip

__all__ = ["pack", "read"]

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
# What a primitive counts for at least, so that the limit on bytes bounds the work too.
_PRIMITIVE_BYTES = 1024


def read(data: bytes, limits: ReadLimits) -> Geometry:
    with refusing_damage("GLB or glTF"):
        document = Document(data, limits)
        vertices, faces = [np.empty((0, 3))], [np.empty((0, 3), np.int32)]
        count = unpacked = 0
        scene = Scene(document, limits)
        for node, transform in (each for each in scene.nodes if "mesh" in each[0]):
            placed: dict[int, tuple[int, int]] = {}  # primitives of one mesh may share their vertices
            for primitive in document.item("meshes", node["mesh"])["primitives"]:
                accessor, mode = primitive["attributes"].get("POSITION"), primitive.get("mode", _TRIANGLES)
                size = 0
                if accessor is not None and mode in (_POINTS, _TRIANGLES, _STRIP, _FAN):
                    if accessor not in placed or document.decoded(primitive):
                        points = document.attribute(primitive, "POSITION")
                        placed[accessor] = count, len(points)
                        count += len(points)
                        limits.check_vertices(count)
                        vertices.append(scene.posed(points, primitive, node, transform))
                        size = points.nbytes
                    first, length = placed[accessor]
                    faces.append(_triangles(document, primitive, mode, length) + first)
                    size += faces[-1].nbytes
                unpacked += max(size, _PRIMITIVE_BYTES)
                limits.check_bytes(unpacked)
        return mesh(np.concatenate(vertices), np.concatenate(faces))


def _triangles(document: Document, primitive: Json, mode: int, vertex_count: int) -> Ints:
    if mode == _POINTS:
        return np.empty((0, 3), np.int32)
    if decoded := document.decoded(primitive):
        return as_indices(decoded["faces"], vertex_count, lambda _: "a compressed primitive")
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
