import numpy as np
import pytest
import torch

from graphwalks import Engine, InvalidQueryError, Surface, Walker
from tests.geometry.meshes import bumpy_ball


@pytest.fixture(scope="module")
def surface():
    return Surface(*bumpy_ball(np.random.default_rng(0), 500))


@pytest.fixture(scope="module")
def routes(surface):
    pairs = [(source, source + 100) for source in range(20)] + [(3, 3)]
    return [path.vertices for path in surface.paths(pairs, metric="edges", method="search")]


def test_the_walker_mostly_chooses_shortest_steps(surface, routes):
    choices = Walker()(surface, routes)
    assert choices.vertices.tolist() == [vertex for route in routes for vertex in route[:-1]]
    assert choices.routes.bincount().tolist() == [len(route) - 1 for route in routes[:-1]]
    torch.testing.assert_close(choices.probabilities.sum(1), torch.ones(len(choices.vertices)))
    assert choices.taken.gather(1, choices.probabilities.argmax(1, keepdim=True)).float().mean() > 0.7


@pytest.mark.parametrize("metric", ["edges", "surface"])
def test_gradients_reach_every_weight_and_match_finite_differences(surface, routes, metric):
    walker, vertices = Walker(), torch.tensor(surface.vertices, requires_grad=True)

    def expected_length(positions):
        choices = walker(surface, routes, positions, metric)
        return (choices.probabilities * choices.lengths).sum()

    expected_length(vertices).backward()
    assert all(weight.grad.isfinite().all() for weight in walker.parameters())
    assert all(weight.grad.any() for name, weight in walker.named_parameters() if "output.bias" not in name)
    direction = vertices.grad / vertices.grad.norm()
    with torch.no_grad():
        slope = (
            expected_length(vertices + 1e-5 * direction) - expected_length(vertices - 1e-5 * direction)
        ) / 2e-5
    assert slope.item() == pytest.approx(vertices.grad.norm().item(), rel=0.05)


def test_saved_weights_are_served(tmp_path):
    walker = Walker()
    with torch.no_grad():
        walker.network.selector.output.bias += 1
    walker.save(tmp_path / "tuned.safetensors")
    assert Engine(weights=tmp_path / "tuned.safetensors").weights_hash == walker.network.to_weights().hash
    assert walker.network.to_weights().hash != Engine().weights_hash


@pytest.mark.parametrize("routes", [[], [[1]], [[0, 500]], [0, 1]])
def test_bad_routes_are_refused(surface, routes):
    with pytest.raises(InvalidQueryError):
        Walker()(surface, routes)
