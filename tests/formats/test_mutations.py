"""However a file is damaged, a reader returns sound geometry or refuses it with a message."""

import random
import re
from contextlib import suppress

import numpy as np
import pytest

from graphwalks.errors import InvalidInputError
from graphwalks.formats import read
from tests.formats.samples import CASES, FILES

ROUNDS = 120
ORIGINALS = FILES | {
    name: (CASES / name).read_bytes()
    for name in (
        "obj_ngons.obj",
        "off_mixed.off",
        "ply_mixed_ascii.ply",
        "ply_mixed_binary.ply",
        "glb_nodes.glb",
        "gltf_skinned.gltf",
        "degrees_geokeys.las",
        "organised_nan_ascii.pcd",
        "column_major_threes.surf.gii",
    )
}
WORDS = [
    b"",
    b"0",
    b"-1",
    b"nan",
    b"1e999",
    b"1e308",
    b"2147483648",
    b"9" * 30,
    b"0.5",
    b"x",
    b'"',
    b"\\\n",
    b"/",
]
WORDS += [b"\n", b"\0", b"\xff\xff\xff\x7f", b",", b"#", b"list", b"\xc2\xb2", b"[]"]
# These declare their size, so that no cut can pass for a whole file.
SIZED = [
    name for name in FILES if not name.endswith((".obj", ".xyz", ".csv", ".txt", "text.vtk", "ptx", "pts"))
]


def mutate(data, chance):
    # Half of the changes go to the header, where a byte matters most.
    at = chance.randrange(min(len(data), chance.choice([400, len(data)])))
    match chance.randrange(7):
        case 0:
            return data[: at + 1]
        case 1:
            return data[:at] + bytes([chance.randrange(256)]) + data[at + 1 :]
        case 2:
            return data[:at] + chance.choice(WORDS) + data[at:]
        case 3:
            word = chance.choice(WORDS)
            return data[:at] + word + data[at + len(word) :]
        case 4:
            return data[: at + 1] + data[at + chance.randrange(2, 40) :]
        case 5:
            return data[:at] + re.sub(rb"[\w.-]+", lambda _: chance.choice(WORDS), data[at:], count=1) + b"\n"
    lines = data.split(b"\n")
    lines.insert(chance.randrange(len(lines)), chance.choice(lines))
    return b"\n".join(lines)


def assert_sound_or_refused(data, name):
    with suppress(InvalidInputError):
        vertices, faces = read(data, name, max_bytes=1 << 24, max_vertices=10**6)
        assert len(vertices)
        assert vertices.shape[1] == faces.shape[1] == 3
        assert (np.isfinite(vertices).all(axis=1) | np.isnan(vertices).all(axis=1)).all()
        assert ((faces >= 0) & (faces < len(vertices))).all()


@pytest.mark.parametrize("name", ORIGINALS)
def test_mutated_files(name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        data = ORIGINALS[name]
        for _ in range(chance.randint(1, 3)):
            data = mutate(data, chance)
        assert_sound_or_refused(data, name)


@pytest.mark.parametrize("name", FILES)
def test_files_under_another_name(name):
    for data in FILES.values():
        assert_sound_or_refused(data, name)


@pytest.mark.parametrize("name", SIZED)
def test_truncated_files_are_refused(name):
    data = FILES[name]
    for length in range(0, len(data) - 24, len(data) // 40):
        with pytest.raises(InvalidInputError):
            read(data[:length], name)
