"""The weights file: safetensors, with a format version, the architecture and a checksum in its metadata."""

import json
import os
from dataclasses import asdict, dataclass
from functools import cached_property
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..errors import InvalidWeightsError
from ..files import write_atomically
from ..inputs.environment import variable
from ..kernels.arrays import Arrays
from .architecture import CHANNELS, EMBEDDING_LAYERS, HIDDEN_LAYERS, VERTEX_FEATURES, WIDTH, Architecture

FORMAT = 1
_METADATA_KEY = "graphwalks"  # a single key, since safetensors writes several in any order


def _shapes() -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {
        f"embedding.layers.{layer}.project.weight": (CHANNELS, WIDTH if layer else VERTEX_FEATURES)
        for layer in range(EMBEDDING_LAYERS)
    }
    linear = {
        "descriptor.gate": (1, 2 * WIDTH),
        "selector.step": (WIDTH, 2 * WIDTH),
        "selector.situation": (WIDTH, 2 * WIDTH),
        **{f"selector.hidden.{layer}": (WIDTH, WIDTH) for layer in range(HIDDEN_LAYERS)},
        "selector.output": (1, WIDTH),
    }
    for name, shape in linear.items():
        shapes[f"{name}.weight"], shapes[f"{name}.bias"] = shape, shape[:1]
    del shapes["selector.step.bias"]
    return shapes


@dataclass(frozen=True)
class Weights:
    architecture: Architecture
    tensors: Arrays

    @cached_property
    def hash(self) -> str:
        digest = sha256(json.dumps(asdict(self.architecture), sort_keys=True).encode())
        for name in sorted(self.tensors):
            digest.update(name.encode() + self.tensors[name].tobytes())
        return digest.hexdigest()[:32]

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {"format": FORMAT, "architecture": asdict(self.architecture), "checksum": self.hash}
        # safetensors would scramble an array that is not contiguous.
        tensors = {name: np.ascontiguousarray(tensor) for name, tensor in self.tensors.items()}
        write_atomically(Path(path), save(tensors, {_METADATA_KEY: json.dumps(header)}))

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> "Weights":
        """Read a file, by default that of `GRAPHWALKS_WEIGHTS`, or else the shipped one."""
        path = path or variable("weights") or str(files("graphwalks.weights") / "graphwalks.safetensors")
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})[_METADATA_KEY])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            version = header["format"]
            if version != FORMAT:
                raise InvalidWeightsError(
                    f"{path} has weights format {version}. Upgrade GraphWalks to read it."
                )
            weights, checksum = cls(Architecture(**header["architecture"]), tensors), header["checksum"]
        except OSError as error:
            raise InvalidWeightsError(f"Cannot read the weights at {path}: {error}") from None
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise InvalidWeightsError(f"{path} is not a weights file that GraphWalks wrote.") from None
        fits = {name: tensor.shape for name, tensor in tensors.items()} == _shapes() and all(
            tensor.dtype == np.float32 and np.isfinite(tensor).all() for tensor in tensors.values()
        )
        if weights.hash != checksum or not fits:
            raise InvalidWeightsError(f"The weights at {path} are damaged. Copy or train them again.")
        return weights
