"""An estimate is the same through the library, HTTP, the client and the command line."""

import json

import httpx
import numpy as np
import pytest

from graphwalks import InvalidInputError, Point
from graphwalks.app.cli import main
from graphwalks.app.client import Client
from graphwalks.formats import write_ply
from tests.servers import Server


def test_through_a_server(hand, rng, tmp_path):
    pairs, point = rng.integers(len(hand.vertices), size=(5000, 2)), Point(0, 2, 1)
    with Server(tmp_path, device="cpu", max_pairs=2000) as server, Client(server.url) as client:
        remote = client.surface(hand.vertices, hand.faces)
        for ask in (
            lambda surface: surface.pair_distances(pairs, method="estimate"),
            lambda surface: surface.pair_distances([(point, 900), (4, 4)], method="estimate", metric="edges"),
            lambda surface: surface.distances(point, pairs[:100, 0], method="estimate"),
            lambda surface: surface.distance_matrix(pairs[:30, 0], pairs[:50, 1], method="estimate"),
        ):
            assert np.array_equal(ask(remote), ask(hand))
        with pytest.raises(InvalidInputError, match="search"):
            remote.path(0, 900, method="estimate")
        body = {"source": 0, "targets": [900, 2000], "method": "estimate"}
        answer = httpx.post(f"{server.url}/distances/{remote.id}", json=body, trust_env=False)
        assert answer.json()["distances"] == hand.distances(0, [900, 2000], method="estimate").tolist()
    assert any("surface-portals" in file.name for file in tmp_path.rglob("*"))


def test_on_the_command_line(hand, tmp_path, capsys):
    (tmp_path / "hand.ply").write_bytes(write_ply(hand.vertices, hand.faces))
    main(f"distances {tmp_path / 'hand.ply'} --source 0 --target 900,2000 --method estimate --json".split())
    expected = hand.distances(0, [900, 2000], method="estimate")
    np.testing.assert_allclose(json.loads(capsys.readouterr().out)["distances"], expected, rtol=1e-6)
    assert not np.allclose(expected, hand.distances(0, [900, 2000], method="search"), rtol=1e-6)
    with pytest.raises(SystemExit):
        main(f"path {tmp_path / 'hand.ply'} --source 0 --target 900 --method estimate".split())
    assert "search" in capsys.readouterr().err
