from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from graphwalks import Engine, InvalidInputError, InvalidWeightsError
from graphwalks.network.weights import Part, Weights, read_parts, write_parts


def test_a_format_1_file_opens():
    weights = Weights.load(Path(__file__).with_name("format_1.safetensors"))
    assert weights.hash == "2538f34df6852a3db8b73d8c06ba2aff"


def test_a_file_holds_any_parts_and_the_shipped_ones_stand_in(tmp_path):
    shipped = Weights.load()
    decoder = Part({name: 2 * tensor for name, tensor in shipped.part("decoder").tensors.items()})
    write_parts(tmp_path / "w", {"decoder": decoder})
    weights = Weights.load(tmp_path / "w")
    assert weights.hash == shipped.hash
    assert weights.part("decoder").hash == decoder.hash != shipped.part("decoder").hash
    weights.save(tmp_path / "both")
    assert {name: part.hash for name, part in read_parts(tmp_path / "both").items()} == {
        "walker": shipped.hash,
        "decoder": decoder.hash,
    }
    old = Weights.load(Path(__file__).with_name("format_1.safetensors"))
    assert old.part("decoder").hash == shipped.part("decoder").hash


def test_arrays_that_are_not_contiguous_survive(tmp_path, monkeypatch):
    shipped = Weights.load()
    doubled = {name: np.asfortranarray(2 * tensor) for name, tensor in shipped.tensors.items()}
    Weights(shipped.architecture, doubled).save(tmp_path / "w")
    monkeypatch.setenv("GRAPHWALKS_WEIGHTS", str(tmp_path / "w"))
    engine = Engine()
    assert engine.weights_hash != shipped.hash
    assert all((engine.weights.tensors[name] == doubled[name]).all() for name in doubled)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "Cannot read"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "not a weights file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4] + b"\0\0\0@"), "damaged"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b'format\\": 2', b'format\\": 9')),
            "Upgrade",
        ),
        (lambda path: write_parts(path, {"decoder": Weights.load().part("walker")}), "damaged"),
        (lambda path: write_parts(path, {"painter": Weights.load().part("walker")}), "Upgrade"),
        (lambda path: save_file({"other": np.ones(3)}, path), "not a weights file"),
    ],
)
def test_bad_files_are_refused(tmp_path, spoil, cause):
    Weights.load().save(path := tmp_path / "w")
    spoil(path)
    with pytest.raises(InvalidWeightsError, match=cause):
        Weights.load(path)


@pytest.mark.parametrize(("variable", "value"), [("DEVICE", "tpu"), ("THREADS", "0"), ("THREADS", "many")])
def test_bad_settings_are_refused(monkeypatch, variable, value):
    monkeypatch.setenv(f"GRAPHWALKS_{variable}", value)
    with pytest.raises(InvalidInputError, match=value):
        Engine()
