"""The kernels against their torch references, and the GPU's path on CPU tensors where there is no card."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from graphwalks import Engine, Surface
from graphwalks.geometry.anchors import Anchors
from graphwalks.geometry.portals import lookup
from graphwalks.geometry.portals.evidence import RATIOS
from graphwalks.geometry.portals.table import Portals
from graphwalks.gpu import estimates
from graphwalks.gpu.accelerator import Accelerator, Thresholds
from graphwalks.gpu.memory import DeviceMemory
from graphwalks.network.decoder import Decoder
from graphwalks.network.decoder_kernel import layers_of, run_decoder
from graphwalks.network.weights import Weights
from graphwalks.queries.estimates import traits_of
from tests.geometry.meshes import bumpy_ball, shifted, together, tube

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


@pytest.mark.parametrize("count", [1, 6, 400])
def test_the_decoders_kernel_matches_torch(rng, count):
    ratios = (rng.normal(size=(count, RATIOS)) * 10 ** rng.uniform(-4, 1, (count, RATIOS))).astype(np.float32)
    for tensors in (Weights.load().part("decoder").tensors, Decoder().to_tensors()):
        expected = Decoder.from_tensors(tensors).double()(torch.tensor(ratios).double()).detach()
        np.testing.assert_allclose(run_decoder(layers_of(tensors), ratios), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("metric", ["surface", "edges"])
def test_the_evidence_in_torch_matches_the_kernel(rng, metric):
    mesh = together(
        bumpy_ball(rng, 3000), shifted(tube(8, 0.1, 3, rings=60), 4), shifted(bumpy_ball(rng, 30), 9)
    )
    tables, pairs = (
        Surface(*mesh).tables_of(metric),
        rng.integers(len(mesh[0]), size=(6000, 2), dtype=np.int32),
    )
    pairs[:20, 1] = pairs[:20, 0]
    space, traits = tables.space, traits_of(tables)
    expected = lookup.look_up(space, tables.portals, traits, pairs)
    there = space._replace(
        anchors=Anchors(torch.tensor(space.anchors.table), space.anchors.unit),
        components=torch.tensor(space.components),
        positions=torch.tensor(space.positions),
    )
    found = estimates.look_up(
        there, Portals(*map(torch.tensor, tables.portals)), traits, torch.tensor(pairs).long()
    )
    assert 0.6 < expected.ratios.any(axis=1).mean() < 0.9
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-7)


def on_device(hand, budget):
    engine, memory = Engine("cpu", 1), DeviceMemory(DEVICE, budget)
    engine.gpu = Accelerator(engine.weights, engine.workers, None)
    engine.gpu.use(SimpleNamespace(memory=memory, job=nullcontext), Thresholds())
    return Surface(hand.vertices, hand.faces, engine=engine), memory


def test_tensors_are_answered_from_tables_on_their_device(hand, rng):
    surface, memory = on_device(hand, 2**26)
    pairs = rng.integers(len(hand.vertices), size=(5000, 2))
    expected = surface.pair_distances(pairs, method="estimate")
    assert not memory.held
    found = surface.pair_distances(torch.tensor(pairs, device=DEVICE), method="estimate")
    assert memory.held > surface.tables_of(None).portals.codes.nbytes
    assert found.device.type == DEVICE.type
    assert np.isclose(found.cpu(), expected, rtol=1e-6).mean() > 0.999  # a doubt may lie on the threshold
    np.testing.assert_allclose(found.cpu(), expected, rtol=0.02)


def test_the_cpu_answers_if_the_tables_do_not_fit(hand):
    surface, memory = on_device(hand, 2**16)
    found = surface.pair_distances(torch.tensor([[0, 900]], device=DEVICE), method="estimate")
    assert found.tolist() == hand.pair_distances([(0, 900)], method="estimate").tolist()
    assert not memory.held


def test_tensors_in_give_tensors_out(hand):
    vertices = torch.tensor([4, 900, 2000], device=DEVICE)
    for ask in (
        lambda given: hand.pair_distances(given[[0, 1, 1, 2]].reshape(2, 2), method="estimate"),
        lambda given: hand.distances(7, given, method="estimate"),
        lambda given: hand.distance_matrix(given, method="estimate"),
    ):
        found, expected = ask(vertices), ask(vertices.cpu().numpy())
        assert isinstance(expected, np.ndarray)
        assert found.device == vertices.device
        assert found.tolist() == expected.tolist()
    out = np.empty((3, 3), np.float32)
    assert hand.distance_matrix(vertices, method="estimate", out=out) is out
