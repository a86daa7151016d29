import numba
import numpy as np
import pytest
import torch

from graphwalks import Engine, Point, Surface
from graphwalks.geometry.anchors import goal_of
from graphwalks.geometry.ports import NO_PORTS
from graphwalks.kernels import simd
from graphwalks.kernels.vectors import at, magnitude, minus
from graphwalks.network.architecture import WIDTH, Architecture
from graphwalks.network.features import selector_features
from graphwalks.network.model import Network
from graphwalks.network.weights import Weights
from graphwalks.queries.locations import as_locations, locate
from graphwalks.walk import reference
from graphwalks.walk.cpu.beam import walk_routes
from graphwalks.walk.cpu.features import Journey, describe_situation, describe_step, look_out
from graphwalks.walk.cpu.selector import GROUP, advance_descriptor, score_group, selector_of, weigh_situation
from graphwalks.walk.cpu.step import BeamSettings, mean_link_at
from graphwalks.walk.terrain import Terrain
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
        ("surface", 1, False),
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
        tables,
        as_locations(rng.integers(900, size=(400 if beam_width == 1 else 40, 2)).tolist() + points, "pairs"),
        "pairs",
    )

    search = reference.BeamSearch(Network.from_weights(engine.weights), tables.space, embedding, beam_width)
    expected = search.routes(ports, ends, both_ways)
    with surface.tables.scratches.borrow() as scratch:
        walker = BeamSettings(selector_of(engine.weights), embedding, beam_width, both_ways)
        routes = walk_routes(tables.space, walker, ports, ends, scratch)
        assert np.isinf(scratch.distances).all()
        assert np.isinf(scratch.far_distances).all()
    arrived = np.isfinite(routes.lengths) | np.isfinite(expected.lengths)
    assert arrived.mean() > (0.9 if engine.weights.hash == Weights.load().hash else 0.2)
    # Rounding may settle a near tie differently.
    assert np.isclose(routes.lengths, expected.lengths, rtol=1e-9)[arrived].mean() >= (
        0.98 if beam_width == 1 else 0.95
    )


@numba.njit
def _probe(space, selector, embedding, source, target, node, links, before):
    """What `expand` works out for four links of a node."""
    x, y, z = heading = minus(at(space.positions, target), at(space.positions, source))
    scale = 1 / magnitude(heading)
    goal = goal_of(space.anchors, NO_PORTS, target)
    journey = Journey(goal, at(space.positions, target), (x * scale, y * scale, z * scale))
    context = look_out(space, journey, node, mean_link_at(space.graph, node) + space.anchors.unit)
    situation, features = np.zeros((2, WIDTH), np.float32), np.zeros((GROUP, WIDTH), np.float32)
    embeddings, logits = np.zeros((GROUP, WIDTH), np.float32), np.zeros(GROUP, np.float32)
    degree = space.graph.offsets[node + 1] - space.graph.offsets[node]
    describe_situation(space, journey, context, degree, situation)
    here = simd.load(embedding, node, WIDTH)
    simd.store(situation, 1, advance_descriptor(selector, simd.load(embedding, before, WIDTH), here))
    for row in range(GROUP):
        neighbor, length = space.graph.neighbors[links[row]], space.graph.lengths[links[row]]
        simd.store(features, row, describe_step(space, journey, context, neighbor, length))
        simd.store(embeddings, row, simd.load(embedding, neighbor, WIDTH))
    shared = weigh_situation(selector, situation)
    simd.store(logits, 0, score_group(selector, shared, features.copy(), embeddings))
    return features, situation[0], situation[1], logits


@pytest.mark.parametrize("kind", ["edges", "surface", "cost"])
def test_features_and_logits(engine, kind):
    rng, network = np.random.default_rng(2), Network.from_weights(engine.weights)
    cost = rng.uniform(0.5, 2, 900) if kind == "cost" else None
    surface = Surface(*bumpy_ball(rng, 900), cost=cost, engine=engine)
    space, embedding = (
        surface.tables_of("surface" if kind == "surface" else "edges").space,
        surface.tables.embedding,
    )
    terrain, embedded = Terrain(space, Architecture(), torch.device("cpu")), torch.tensor(embedding)
    sources, targets, nodes, before = torch.tensor(rng.permutation(900)[:200].reshape(4, -1))
    links = terrain.offsets[nodes, None] + torch.arange(GROUP) % terrain.degrees[nodes, None]
    steps = terrain.steps(nodes, terrain.journeys(sources, targets), links)
    features, situation = selector_features(steps, Architecture())
    with torch.no_grad():
        descriptors = network.describe(embedded[before], embedded[nodes])
        logits = network.selector(features, embedded[terrain.neighbors[links]], situation, descriptors)

    rows = zip(
        sources.tolist(), targets.tolist(), nodes.tolist(), links.numpy(), before.tolist(), strict=True
    )
    found = zip(*(_probe(space, selector_of(engine.weights), embedding, *row) for row in rows), strict=True)
    for own, expected in zip(found, (features, situation, descriptors, logits), strict=True):
        np.testing.assert_allclose(own, expected, atol=2e-3, rtol=2e-3)
