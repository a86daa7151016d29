"""Small shapes whose distances have closed forms."""

import numpy as np

from graphwalks.formats import write_ply
from tests.cli.sheet import FACES, VERTICES

SHEET = write_ply(VERTICES, FACES)

# A plate of twelve faces, as a CAD program writes it.
PLATE_CORNERS = np.array([(x, y, z) for z in (-0.5, 0) for y in (0, 8) for x in (0, 8)], float)
_SIDES = np.array([(4, 5, 7, 6), (0, 2, 3, 1), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)])
PLATE = write_ply(PLATE_CORNERS, _SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def ball(count):
    """Points spread evenly over the unit sphere."""
    rank = np.arange(count) + 0.5
    height, turn = 1 - 2 * rank / count, rank * np.pi * (3 - np.sqrt(5))
    return np.column_stack(
        [np.sqrt(1 - height**2) * np.cos(turn), height, np.sqrt(1 - height**2) * np.sin(turn)]
    )


def hourglass(sides, rings=9):
    """A tube along y. Its waist, of radius 1, is the middle ring."""
    height, turn = np.meshgrid(np.linspace(-2, 2, rings), np.arange(sides) * 2 * np.pi / sides, indexing="ij")
    radius = 1 + height**2 / 4
    vertices = np.stack([radius * np.sin(turn), height, radius * np.cos(turn)], axis=-1).reshape(-1, 3)
    here = np.arange(len(vertices)).reshape(rings, sides)[:-1]
    beside = np.roll(here, -1, axis=1)
    faces = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], axis=-1)
    return write_ply(vertices, faces.reshape(-1, 3))


def scaled_sheet(factor):
    """A sheet with an id of its own."""
    return write_ply(VERTICES * factor, FACES)


def store(server, name, content):
    return server.client.post("/meshes", files={"file": (name, content)}).raise_for_status().json()["id"]


def stored_names(server):
    return [record["name"] for record in server.client.get("/meshes?limit=1000").json()["meshes"]]
