"""torch, numba and Triton must agree."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

from graphwalks import Engine, Surface
from graphwalks.geometry.ports import NO_PORTS
from graphwalks.gpu.embedding import embed
from graphwalks.gpu.layout import Scales, rows_of
from graphwalks.gpu.walk import launch
from graphwalks.gpu.walk.features import Journey, describe
from graphwalks.gpu.walk.selector import advance_descriptors, selector_on, surprises
from graphwalks.inputs.options import Options
from graphwalks.network.architecture import Architecture
from graphwalks.network.features import selector_features
from graphwalks.network.model import Network
from graphwalks.shapes.hills import hills
from graphwalks.startup.self_check import are_routes
from graphwalks.walk import reference
from graphwalks.walk.terrain import Terrain
from tests.gpu.shapes import CPU, fan, islands, on_cpu, random_pairs

pytestmark = pytest.mark.triton


def walked(card, surface, metric, pairs, width):
    space, options = surface.tables_of(metric).space, Options("walk", 0.01, width)
    return card.propose(space, surface.tables.embedding, pairs, options, False)


def walked_on_cpu(surface, metric, pairs, width):
    space, tables = surface.tables_of(metric).space, surface.tables
    with tables.scratches.borrow() as scratch:
        return CPU.walk(space, tables.embedding, NO_PORTS, pairs, width, True, scratch)


@pytest.mark.parametrize(
    ("metric", "width"), [("edges", 1), ("edges", 3), ("edges", 7), ("surface", 2), ("edges", 32)]
)
def test_three_implementations_walk_alike(card, metric, width):
    surface, pairs = on_cpu(*hills(70, width)), random_pairs(70, 4, width)
    space = surface.tables_of(metric).space
    routes, _, unfinished = walked(card, surface, metric, pairs, width)
    search = reference.BeamSearch(Network.from_weights(card.weights), space, surface.tables.embedding, width)
    assert are_routes(space, pairs, routes)
    assert not unfinished.any()
    for other in (walked_on_cpu(surface, metric, pairs, width), search.routes(NO_PORTS, pairs, True)):
        assert np.isclose(routes.lengths, other.lengths, rtol=1e-12).sum() >= len(pairs) - 1  # one near tie


@pytest.mark.parametrize("metric", ["edges", "surface"])
def test_the_selector_steers_the_kernels_walk(card, metric):
    """Random weights choose poorly, so only a kernel that scores as the CPU's does can follow its detours."""
    torch.manual_seed(1)
    card.weights = Network(Architecture()).to_weights()
    surface = Surface(*hills(600), engine=Engine("cpu", 1, card.weights))
    tables, pairs = surface.tables_of(metric), random_pairs(600, 3, 5)
    with surface.tables.scratches.borrow() as scratch:
        arguments = tables.space, surface.tables.embedding, NO_PORTS, pairs, 1, True, scratch
        expected, trained = tables.engine.walk(*arguments), CPU.walk(*arguments)
    assert (expected.lengths > 1.005 * trained.lengths).sum() >= 2
    np.testing.assert_array_equal(walked(card, surface, metric, pairs, 1).routes.nodes, expected.nodes)


@triton.jit
def _probe(
    space,
    selector,
    numbers,
    nodes,
    following,
    degrees,
    mean_links,
    lengths,
    buffer,
    costs,
    advanced,
    BEAMS: tl.constexpr,
):
    beams, steps = tl.arange(0, BEAMS)[:, None], tl.arange(0, BEAMS)[:, None] * 4 + tl.arange(0, 4)[None, :]
    scales = Scales(tl.load(numbers), 1 / tl.load(numbers), tl.load(numbers + 1))
    heading = (
        tl.load(numbers + 2).to(tl.float32),
        tl.load(numbers + 3).to(tl.float32),
        tl.load(numbers + 4).to(tl.float32),
    )
    here, there = tl.load(nodes + beams), tl.load(following + steps)
    features, situation = describe(
        space, scales, Journey(tl.program_id(0), heading), here, tl.load(degrees + beams),
        tl.load(mean_links + beams), there, tl.load(lengths + steps), buffer,
    )  # fmt: skip
    descriptors = advance_descriptors(
        selector,
        rows_of(space.embedding, tl.arange(0, BEAMS), 16),
        rows_of(space.embedding, tl.ravel(here), 16),
    )
    tl.store(advanced + beams * 16 + tl.arange(0, 16)[None, :], descriptors)
    tl.store(
        costs + steps,
        surprises(selector, features, rows_of(space.embedding, there, 16), situation, descriptors),
    )


@pytest.mark.parametrize(("scale", "with_costs"), [(1, False), (1e-9, True), (1e12, False)])
def test_features_and_scores_are_the_references(card, scale, with_costs):
    (vertices, faces), beams, upload = hills(400), 16, card.memory.upload
    cost = np.random.default_rng(0).uniform(2, 3, 400) if with_costs else None
    edges = on_cpu((vertices + 100) * scale, faces, cost=cost).tables_of("edges")
    tables = edges.shared
    torch.manual_seed(0)
    network, space, embedding = Network(Architecture()), edges.space, torch.tensor(tables.embedding)
    terrain = Terrain(space, Architecture(), torch.device("cpu"))
    nodes = torch.arange(beams) * 23 + 5
    journeys = terrain.journeys(nodes * 0 + 399, nodes * 0)
    links = terrain.offsets[nodes, None] + torch.arange(4) % terrain.degrees[nodes, None]
    steps, following = terrain.steps(nodes, journeys, links), terrain.neighbors[links]
    features, situation = selector_features(steps, Architecture())
    with torch.no_grad():
        descriptors = network.describe(embedding[:beams], embedding[nodes])
        logits = network.selector(features, embedding[following], situation, descriptors)

    heading = space.positions[0] - space.positions[399]
    buffer, costs, advanced = (
        upload(np.zeros(shape, np.float32)) for shape in ((2, 16, beams, 4), (beams, 4), (beams, 16))
    )
    _probe[(1,)](
        launch.resident_space(card.memory, space, tables.embedding),
        selector_on(card.memory, network.to_weights()),
        upload(np.array([steps.unit, steps.stretch, *heading / np.linalg.norm(heading)])),
        *(upload(part.int().numpy()) for part in (nodes, following, steps.degree)),
        *(upload((part / steps.unit).float().numpy()) for part in (steps.mean_link, steps.lengths)),
        buffer, costs, advanced, beams, enable_fp_fusion=True,
    )  # fmt: skip
    written = buffer.cpu().permute(0, 2, 3, 1).clamp(1e-4, 4)
    torch.testing.assert_close(written[0], features**2, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(written[1, :, 0], situation**2, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(advanced.cpu(), descriptors)
    torch.testing.assert_close(costs.cpu(), torch.nn.functional.softplus(-logits), atol=1e-4, rtol=0)


def test_the_tip_of_a_fan_shortlists_among_all_its_links(card):
    surface = on_cpu(*fan(60))
    pairs = surface.tables.shape.node_of[np.array([[3, 35], [0, 60]])]
    routes = walked(card, surface, "edges", pairs, 1).routes
    assert are_routes(surface.tables_of("edges").space, pairs, routes)
    np.testing.assert_allclose(routes.lengths, walked_on_cpu(surface, "edges", pairs, 1).lengths, rtol=1e-12)


def test_equal_and_unconnected_ends(card):
    surface = on_cpu(*islands())
    pairs = surface.tables.shape.node_of[np.array([[4, 4], [4, 30], [40, 40], [40, 2]])]
    routes = walked(card, surface, "edges", pairs, 3).routes
    assert routes.lengths.tolist() == [0, np.inf, 0, np.inf]
    assert routes.nodes.tolist() == pairs[[0, 2], 0].tolist()


def test_routes_longer_than_expected_are_kept(card, monkeypatch):
    monkeypatch.setattr(launch, "_expected_route_size", lambda _: 1)
    surface, pairs = on_cpu(*hills(20)), np.array([[0, 19], [7, 7]], np.int32)
    routes = walked(card, surface, "edges", pairs, 3).routes
    assert len(routes.nodes) > 2
    assert are_routes(surface.tables_of("edges").space, pairs, routes)


@pytest.mark.parametrize("workspace", [2**24, 128 * 41 + 512 * 40])
def test_three_implementations_embed_alike(card, workspace):
    tables, card.memory.workspace = on_cpu(*islands()).tables, workspace
    arguments = tables.edge_graph, tables.shape.positions
    embedded = embed(card.memory, card.weights, *arguments)
    for other in (tables.embedding, reference.embed(Network.from_weights(card.weights), *arguments)):
        assert np.mean(np.abs(embedded - other) < 1e-4) > 0.99
