"""Where a glTF scene puts a mesh's vertices: by morph targets, and by nodes or the joints of a skin."""

from itertools import count

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Floats
from .content import ReadLimits, as_indices
from .gltf_document import Document, Json

_PASS_BYTES = 1024


class Scene:
    def __init__(self, document: Document, limits: ReadLimits) -> None:
        self._document, self._limits, self._deformed_bytes = document, limits, 0
        nodes = document.root.get("nodes", [])
        roots = sorted(set(range(len(nodes))).difference(*(node.get("children", ()) for node in nodes)))
        scenes = document.root.get("scenes")
        shown = self._placed(
            document.item("scenes", document.root.get("scene", 0)).get("nodes", []) if scenes else roots
        )
        # Some exporters leave a skeleton out of the scene.
        self._transforms = (self._placed(roots) if document.root.get("skins") else {}) | shown
        self._skins: dict[int, Floats] = {}
        self.nodes: list[tuple[Json, Floats]] = [(nodes[index], shown[index]) for index in shown]
        """Each with its 4 by 4 transform, depth first."""
        if not nodes:
            self.nodes = [
                ({"mesh": index}, np.eye(4)) for index in range(len(document.root.get("meshes", ())))
            ]

    def _placed(self, tops: list[int]) -> dict[int, Floats]:
        waiting, transforms = [(index, np.eye(4)) for index in reversed(tops)], {}
        while waiting:
            index, outer = waiting.pop()
            if index in transforms:
                raise InvalidFileError(f"nodes[{index}] has two parents or is its own ancestor")
            node = self._document.item("nodes", index)
            transforms[index] = outer @ _transform(node)
            waiting += [(child, transforms[index]) for child in reversed(node.get("children", ()))]
        return transforms

    def posed(self, points: Array, primitive: Json, node: Json, transform: Floats) -> Floats:
        """As a viewer shows them before any animation plays."""
        document, attributes = self._document, primitive["attributes"]
        if "EXT_mesh_gpu_instancing" in node.get("extensions", ()):
            raise InvalidFileError("the file uses EXT_mesh_gpu_instancing; export it without GPU instances")
        weights = node.get("weights") or document.item("meshes", node["mesh"]).get("weights", ())
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                self._count(points)
                points = points + weight * document.array(target["POSITION"], "VEC3").astype(np.float64)
        if "skin" not in node:
            return _moved(points, transform)
        # The specification has the joints place a skinned mesh, and its own node's transform ignored.
        matrices = self._joint_matrices(node["skin"])
        sums, totals = np.zeros(points.shape), np.zeros((len(points), 1))
        for number in count():
            if f"JOINTS_{number}" not in attributes:
                break
            self._count(points)
            joints, shares = (
                document.attribute(primitive, f"{name}_{number}") for name in ("JOINTS", "WEIGHTS")
            )
            joints = as_indices(np.where(shares > 0, joints, 0), len(matrices), lambda _: "a skin's joints")
            for joint, share in zip(joints.T, shares.T[..., None], strict=True):
                sums += share * (
                    np.einsum("nij,nj->ni", matrices[joint, :3, :3], points) + matrices[joint, :3, 3]
                )
                totals += share
        return np.where(totals > 0, sums / totals, _moved(points, matrices[0]))

    def _count(self, points: Array) -> None:
        """Each pass over the points counts as unpacked, so that the limit on bytes bounds the work too."""
        self._deformed_bytes += max(points.nbytes, _PASS_BYTES)
        self._limits.check_bytes(self._deformed_bytes)

    def _joint_matrices(self, index: int) -> Floats:
        if index not in self._skins:
            skin = self._document.item("skins", index)
            matrices = np.array([self._transforms[joint] for joint in skin["joints"]])
            if "inverseBindMatrices" in skin:
                binds = self._document.array(skin["inverseBindMatrices"], "MAT4")[: len(matrices)]
                matrices = matrices @ binds.reshape(len(matrices), 4, 4).transpose(0, 2, 1)
            self._skins[index] = matrices
        return self._skins[index]


def _moved(points: Array, transform: Floats) -> Floats:
    return points @ transform[:3, :3].T + transform[:3, 3]


def _transform(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    transform = np.eye(4)
    if "rotation" in node:
        transform[:3, :3] = Rotation.from_quat(node["rotation"]).as_matrix()
    transform[:3, :3] *= node.get("scale", 1)
    transform[:3, 3] = node.get("translation", 0)
    return transform
