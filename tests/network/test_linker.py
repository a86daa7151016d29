import numpy as np
import pytest
import torch

from graphwalks import Engine
from graphwalks.geometry.cloud.nearest import NEAREST, find_nearest
from graphwalks.gpu import linker as on_device
from graphwalks.gpu.memory import DeviceMemory
from graphwalks.network.linker.cpu import judge_cloud
from graphwalks.network.linker.layers import _Statistics
from graphwalks.network.linker.module import Linker
from graphwalks.network.linker_shapes import SHAPES
from graphwalks.network.weights import shipped_part
from graphwalks.shapes.generated import Mesh
from graphwalks.shapes.sheets import sheet
from graphwalks.training.linker.losses import losses_of
from graphwalks.training.linker.optimizer import Soap
from graphwalks.training.linker.patches import FAR, patch_of
from graphwalks.training.linker.scans import scan_of
from graphwalks.work import Workers

from ..geometry.clouds import grid, noisy_sphere


@pytest.fixture
def random():
    return np.random.default_rng(0)


def assert_same(found, expected):
    for name in ("positions", "units", "projectors"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=2e-3, err_msg=name)
    same = found.nearest == expected.nearest  # rounding may swap two neighbours that are equally far
    assert same.mean() > 0.99
    for name in ("leaps", "corners"):
        np.testing.assert_allclose(getattr(found, name)[same], getattr(expected, name)[same], atol=0.02)


@pytest.mark.parametrize("count", [2, 20, 500])
def test_the_kernels_match_torch(count, random):
    points, tensors = noisy_sphere(random, count, 0.5)[1], shipped_part("linker").tensors
    nearest = find_nearest(points, NEAREST)
    expected = Linker.of(tensors)(points, nearest).judged()
    assert_same(judge_cloud(tensors, Workers(1), points, nearest), expected)


def test_a_device_with_little_memory_takes_the_points_in_runs(random):
    points, tensors = noisy_sphere(random, 500, 0.5)[1], shipped_part("linker").tensors
    nearest, device = find_nearest(points, NEAREST), torch.device("cpu")
    found = on_device.judge_cloud(DeviceMemory(device, 10**7), tensors, points, nearest)
    assert_same(found, judge_cloud(tensors, Workers(1), points, nearest))
    with pytest.raises(MemoryError):
        on_device.judge_cloud(DeviceMemory(device, 10**6), tensors, points, nearest)


def test_threads_change_nothing(random):
    points, tensors = noisy_sphere(random, 9000, 0.5)[1], shipped_part("linker").tensors
    nearest = find_nearest(points, NEAREST)
    one, two = (judge_cloud(tensors, Workers(threads), points, nearest) for threads in (1, 2))
    np.testing.assert_equal(one, two)


def test_the_declared_shapes_are_the_modules():
    assert {name: tensor.shape for name, tensor in Linker().state_dict().items()} == SHAPES


def test_the_gradient_of_the_aggregations(random):
    messages = torch.tensor(random.normal(size=(5, 3, 2)), requires_grad=True)
    assert torch.autograd.gradcheck(_Statistics.apply, messages)


def test_a_patch_knows_the_way_over_a_crease(random):
    flat = grid(20, 20)
    corners = np.flatnonzero((flat[:, :2] < 19).all(axis=1))[:, None]
    faces = np.vstack([corners + np.array([0, 1, 21]), corners + np.array([0, 21, 20])])
    creased = np.column_stack([np.minimum(flat[:, 0], 10), flat[:, 1], np.maximum(flat[:, 0] - 10, 0)])
    patch = patch_of(Mesh(creased, faces), random, Engine("cpu", 1))
    x, y, z = patch.mesh.vertices[:400].T
    tails, heads = random.integers(400, size=(2, 2000))
    along = np.hypot((x + z)[tails] - (x + z)[heads], y[tails] - y[heads])
    straight = np.linalg.norm(patch.mesh.vertices[tails] - patch.mesh.vertices[heads], axis=1)
    errors = patch.detours[patch.landmark_of[tails], patch.landmark_of[heads]] - (along - straight)
    assert np.abs(errors).mean() < 0.1 < (along - straight).mean() < FAR


def test_training_lowers_the_loss(random):
    torch.manual_seed(0)
    scan, linker = scan_of([patch_of(sheet(random), random, Engine("cpu", 1))], random), Linker()
    optimizer, losses = Soap(linker.parameters(), 0.004), []
    for _ in range(15):
        optimizer.zero_grad()
        loss = losses_of(scan, linker(scan.points, scan.nearest)).total()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < 0.85 * losses[0]
