"""The exact method over HTTP, from the client and the command line, and in gradients."""

import json
from contextlib import suppress

import numpy as np
import pytest

from graphwalks import InvalidQueryError, Point, Surface
from graphwalks.app.cli import main
from graphwalks.app.client import Client
from graphwalks.formats import write_ply
from graphwalks.training.geodesic_errors import geodesic_errors, table
from tests.exact.checks import EXACT, close
from tests.geometry.meshes import bumpy_ball, grid
from tests.library.truth import across_faces, polyline_length
from tests.servers import Server


@pytest.fixture(scope="module")
def mesh():
    return bumpy_ball(np.random.default_rng(3), 400)


@pytest.fixture(scope="module")
def truth(mesh):
    return across_faces(*mesh, range(3))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("exact"), device="cpu") as server:
        yield server


@pytest.fixture(scope="module")
def remote(server, mesh):
    with Client(server.url) as client:
        yield client.surface(*mesh)


def test_a_path_over_http(server, remote, truth):
    request = {"mesh_id": remote.id, "source": 1, "target": 300, **EXACT}
    (answer,) = server.client.post("/paths", json=request).json()["paths"]
    close([answer["length"], polyline_length(answer["points"])], truth[1, 300])
    assert (answer["method"], answer["route_bound"]) == ("exact", 0)
    refusal = server.client.post("/paths", json=request | {"metric": "edges"})
    assert refusal.status_code == 422
    assert "`search`" in refusal.text


def test_every_query_from_the_client(remote, mesh, truth):
    pairs = [(0, 50), (2, 399), (0, 7)]
    close(remote.pair_distances(pairs, **EXACT), truth[*np.transpose(pairs)])
    close([path.length for path in remote.paths(pairs, **EXACT)], truth[*np.transpose(pairs)])
    close(remote.distances(0, **EXACT), truth[0])
    close(remote.distances(Point(*mesh[0][1]), [5, 6], **EXACT), truth[1, [5, 6]])
    close(remote.distance_matrix(range(3), range(400), **EXACT), truth)
    assert np.array_equal(remote.nearest_sources(range(3), **EXACT).nearest_source, truth.argmin(axis=0))
    close(remote.neighborhoods(range(3), k=30, **EXACT).distances, np.sort(truth)[:, :30].ravel())
    assert remote.path(0, 1, via=[2], **EXACT).method == "exact"
    with pytest.raises(InvalidQueryError, match="costs"):
        remote.variant(cost=np.ones(400)).distances(0, **EXACT)


def test_the_command_line(mesh, truth, tmp_path, capsys):
    file = tmp_path / "ball.ply"
    file.write_bytes(write_ply(*mesh))

    def run(command, options):
        with suppress(SystemExit):
            main([command, str(file), *options.split(), "--method", "exact", "--json"])
        return json.loads(capsys.readouterr().out)

    path = run("path", "--source 0 --target 200")
    assert (path["length"], path["method"]) == (pytest.approx(truth[0, 200], rel=1e-9), "exact")
    close(run("distances", "--source 1")["distances"], truth[1])
    close(run("neighborhood", "--source 2 -k 20")["distances"], np.sort(truth[2])[:20])


def test_gradients_are_those_of_the_true_length(mesh, truth):
    torch = pytest.importorskip("torch")
    from graphwalks.gradients import path_lengths

    (vertices, faces), pairs, step = mesh, [(0, 200), (1, 77), (0, 31)], 1e-6
    moving = torch.tensor(vertices, requires_grad=True)
    lengths = path_lengths(Surface(*mesh), pairs, vertices=moving, **EXACT)
    close(lengths.detach(), truth[*np.transpose(pairs)])
    lengths.sum().backward()
    push = np.random.default_rng(0).normal(size=vertices.shape)
    ahead, behind = (
        across_faces(vertices + sign * step * push, faces, range(2))[*np.transpose(pairs)].sum()
        for sign in (1, -1)
    )
    assert (moving.grad.numpy() * push).sum() == pytest.approx((ahead - behind) / (2 * step), rel=1e-5)


def test_the_errors_of_other_methods():
    vertices, faces = grid(12, 12)
    errors = geodesic_errors(Surface(vertices, faces), 400, np.random.default_rng(0))
    assert errors["search"].worst < 1e-9  # a taut path on a plane is straight
    assert 0 < errors["field"].mean < errors["field"].worst < 0.02
    assert errors["edges"].worst == pytest.approx(np.sqrt(2) - 1)
    assert geodesic_errors(Surface(vertices), 10, np.random.default_rng(0)) == {}
    assert "41.42%" in table({"sheet": errors, "cloud": {}}).splitlines()[-1]
