import numpy as np
import pytest
import torch

from graphwalks import Engine, Point, Surface
from graphwalks.network.architecture import Architecture
from graphwalks.network.model import Network
from graphwalks.network.weights import Weights
from graphwalks.queries.locations import as_locations, locate
from graphwalks.walk import reference
from graphwalks.walk.cpu.beam import walk_routes
from graphwalks.walk.cpu.selector import selector_of
from graphwalks.walk.cpu.step import BeamSettings
from tests.geometry.meshes import bumpy_ball, soup


@pytest.fixture(scope="module", params=["shipped", "random"])
def engine(request):
    """Random weights let every input sway the choice, also those that training learns to ignore."""
    torch.manual_seed(0)
    return Engine(
        "cpu", weights=Weights.load() if request.param == "shipped" else Network(Architecture()).to_weights()
    )


@pytest.mark.parametrize("make", [lambda rng: bumpy_ball(rng, 400), lambda rng: soup(rng, 60, 40)])
def test_embeddings(engine, make):
    tables = Surface(*make(np.random.default_rng(0)), engine=engine).tables
    expected = reference.embed(
        Network.from_weights(engine.weights), tables.edge_graph, tables.shape.positions
    )
    assert expected.std() > 0.005
    np.testing.assert_allclose(tables.embedding, expected, atol=5e-3)  # std jumps from 0 to 0.003
    assert np.abs(tables.embedding - expected).mean() < 1e-5


@pytest.mark.parametrize(
    ("kind", "beam_width", "both_ways"),
    [
        ("edges", 1, False),
        ("edges", 3, True),
        ("edges", 32, False),
        ("surface", 3, True),
        ("cloud", 2, True),
        ("cost", 3, False),
    ],
)
def test_walks(engine, kind, beam_width, both_ways):
    rng = np.random.default_rng(1)
    vertices, faces = bumpy_ball(rng, 900)
    cost = rng.uniform(0.5, 2, 900) if kind == "cost" else None
    surface = Surface(vertices, None if kind == "cloud" else faces, cost=cost, engine=engine)
    tables, embedding = (
        surface.tables_of("surface" if kind == "surface" else "edges"),
        surface.tables.embedding,
    )
    points = [
        [Point(*place) for place in pair]
        for pair in vertices[faces[rng.integers(900, size=(20, 2))]].mean(axis=2)
    ]
    ends, _, _, ports = locate(
        tables, as_locations(rng.integers(900, size=(40, 2)).tolist() + points, "pairs"), "pairs"
    )

    search = reference.BeamSearch(Network.from_weights(engine.weights), tables.space, embedding, beam_width)
    expected = search.routes(ports, ends, both_ways)
    with surface.tables.scratches.borrow() as scratch:
        walker = BeamSettings(selector_of(engine.weights), embedding, beam_width, both_ways)
        routes = walk_routes(tables.space, walker, ports, ends, scratch)
        assert np.isinf(scratch.distances).all()
        assert np.isinf(scratch.far_distances).all()
    assert np.isfinite(routes.lengths).mean() > 0.1
    # Rounding may settle a near tie differently.
    assert np.isclose(routes.lengths, expected.lengths, rtol=1e-9).mean() >= 0.95
