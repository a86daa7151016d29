"""The weights file: safetensors that holds any of the model's parts, each with a checksum in its metadata."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..errors import InvalidWeightsError
from ..files import write_atomically
from ..inputs.environment import variable
from ..kernels.arrays import Arrays
from .architecture import Architecture

FORMAT = 2
PartName = Literal["walker", "decoder", "linker"]
SHIPPED_FILES: dict[PartName, str] = {
    "walker": "graphwalks.safetensors",
    "decoder": "decoder.safetensors",
    "linker": "linker.safetensors",
}
_METADATA_KEY = "graphwalks"  # a single key, since safetensors writes several in any order


@dataclass(frozen=True)
class Part:
    """The weights of one network. `{name}_shapes.py`, beside this module, declares the tensors' `SHAPES`."""

    tensors: Arrays
    architecture: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def hash(self) -> str:
        """What a table that this part builds is keyed on."""
        digest = sha256(json.dumps(dict(self.architecture), sort_keys=True).encode())
        for name in sorted(self.tensors):
            digest.update(name.encode() + self.tensors[name].tobytes())
        return digest.hexdigest()[:32]


Parts = Mapping[PartName, Part]


def _fits(name: PartName, part: Part) -> bool:
    # Imported by name, so that a change to one part leaves the others' cached tables and kernels valid.
    shapes = import_module(f".{name}_shapes", __package__).SHAPES
    return {key: tensor.shape for key, tensor in part.tensors.items()} == shapes and all(
        tensor.dtype == np.float32 and np.isfinite(tensor).all() for tensor in part.tensors.values()
    )


def write_parts(path: str | os.PathLike[str], parts: Parts) -> None:
    entries = {
        name: {"architecture": dict(part.architecture), "checksum": part.hash} for name, part in parts.items()
    }
    # safetensors would scramble an array that is not contiguous.
    tensors = {
        f"{name}/{key}": np.ascontiguousarray(tensor)
        for name, part in parts.items()
        for key, tensor in part.tensors.items()
    }
    header = json.dumps({"format": FORMAT, "parts": entries}, sort_keys=True)
    write_atomically(Path(path), save(tensors, {_METADATA_KEY: header}))


def read_parts(path: str | os.PathLike[str]) -> dict[PartName, Part]:
    """The parts that a file holds."""
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[_METADATA_KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] == 1:
            header["parts"] = {"walker": header.copy()}
            tensors = {f"walker/{key}": tensor for key, tensor in tensors.items()}
        elif header["format"] != FORMAT or set(header["parts"]) - set(SHIPPED_FILES):
            raise InvalidWeightsError(f"{path} has a newer weights format. Upgrade GraphWalks to read it.")
        parts = {name: Part({}, dict(entry["architecture"])) for name, entry in header["parts"].items()}
        for key, tensor in tensors.items():
            owner, own_key = key.split("/")
            parts[owner].tensors[own_key] = tensor
        if "walker" in parts:
            Architecture(**parts["walker"].architecture)
        checksums = {name: entry["checksum"] for name, entry in header["parts"].items()}
    except InvalidWeightsError:
        raise
    except OSError as error:
        raise InvalidWeightsError(f"Cannot read the weights at {path}: {error}") from None
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError):
        raise InvalidWeightsError(f"{path} is not a weights file that GraphWalks wrote.") from None
    if not parts or any(
        part.hash != checksums[name] or not _fits(name, part) for name, part in parts.items()
    ):
        raise InvalidWeightsError(f"The weights at {path} are damaged. Copy or train them again.")
    return parts


@cache
def shipped_part(name: PartName) -> Part:
    return read_parts(str(files("graphwalks.weights") / SHIPPED_FILES[name]))[name]


@dataclass(frozen=True)
class Weights:
    """The walker's `architecture` and `tensors`, and any `others` that replace the shipped parts."""

    architecture: Architecture
    tensors: Arrays
    others: Parts = field(default_factory=dict)

    @cached_property
    def _own(self) -> Parts:
        return {"walker": Part(self.tensors, asdict(self.architecture)), **self.others}

    def part(self, name: PartName) -> Part:
        return self._own.get(name) or shipped_part(name)

    @property
    def hash(self) -> str:
        """The walker's hash. Each other part has its own."""
        return self.part("walker").hash

    def save(self, path: str | os.PathLike[str]) -> None:
        write_parts(path, self._own)

    @classmethod
    def of(cls, parts: Parts) -> "Weights":
        """These parts, with the shipped ones standing in for the rest."""
        others = dict(parts)
        walker = others.pop("walker", None) or shipped_part("walker")
        return cls(Architecture(**walker.architecture), walker.tensors, others)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> "Weights":
        """Read a file, by default that of `GRAPHWALKS_WEIGHTS`, or else the shipped ones."""
        path = path or variable("weights")
        return cls.of(read_parts(path) if path else {})
