"""Fine-tune the walker to keep off rough ground, then walk a field that it has not seen."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from scipy.spatial import Delaunay
from torch.nn.functional import binary_cross_entropy_with_logits

import graphwalks

random = np.random.default_rng(0)
torch.set_num_threads(1)  # the tensors are small


def field(centre):
    """A sheet with a rough patch, and pairs whose straight way leads across it."""
    points = np.column_stack(np.divmod(np.arange(30 * 30), 30)) + random.uniform(-0.3, 0.3, (900, 2))
    rough = np.linalg.norm(points - centre, axis=1) < 2.5
    vertices = np.column_stack([points, rough * random.choice([-0.3, 0.3], 900)])
    angles = random.uniform(0, 2 * np.pi, 40)
    spokes = 10 * np.column_stack([np.cos(angles), np.sin(angles)])
    pairs = np.column_stack([np.round(centre + side * spokes) @ [30, 1] for side in (1, -1)]).astype(int)
    return (vertices, Delaunay(points).simplices), rough, pairs


def example():
    """Routes across a patch, the distances left to their targets, and how near each vertex is to it."""
    mesh, rough, pairs = field(random.uniform(12, 17, 2))
    pairs[::2, 0] = random.choice(len(rough), len(pairs) // 2)  # some from anywhere
    surface = graphwalks.Surface(*mesh)
    routes = [path.vertices for path in surface.paths(pairs, metric="edges")]
    left = surface.distance_matrix(pairs[:, 1], np.arange(len(rough)), metric="edges")
    danger = (3 - surface.distances(np.flatnonzero(rough))).clip(min=0)
    return surface, routes, torch.tensor(left), torch.tensor(danger)


walker, examples = graphwalks.Walker(), [example() for _ in range(24)]
optimizer = torch.optim.Adam(walker.parameters(), 0.01)
for step in range(500):
    surface, routes, left, danger = examples[step % len(examples)]
    choices = walker(surface, routes)
    route, here, there = choices.routes[:, None], choices.vertices[:, None], choices.candidates
    detours = choices.lengths + left[route, there] - left[route, here]
    worth = (-0.5 * detours - 1.5 * danger[there]).exp()  # our own idea of a good step
    loss = binary_cross_entropy_with_logits(choices.logits[there >= 0], worth[there >= 0].float())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

mesh, rough, pairs = field(np.array([15.0, 14.0]))


def rough_steps(weights):
    surface = graphwalks.Surface(*mesh, engine=graphwalks.Engine(weights=weights))
    paths = surface.paths(pairs, metric="edges", method="walk")
    assert np.mean([path.arrived for path in paths]) >= 0.9
    return np.mean([rough[path.vertices].sum() for path in paths if path.arrived])


with tempfile.TemporaryDirectory() as folder:
    walker.save(tuned := Path(folder, "cautious.safetensors"))  # serve it with GRAPHWALKS_WEIGHTS
    before, after = rough_steps(None), rough_steps(tuned)
print(f"steps on rough ground, per walk: {before:.1f} before fine-tuning, {after:.1f} after")
assert after < 0.75 * before
