"""A shape deformed by gradient descent until chosen geodesic distances match targets."""

import itertools

import torch
import trimesh

import graphwalks
from graphwalks.gradients import path_lengths

sphere = trimesh.creation.icosphere(subdivisions=3)
surface = graphwalks.Surface(sphere)

# The distances between eight landmarks, as measured on an egg. The optimiser sees only these numbers.
pairs = list(itertools.combinations(surface.samples(8), 2))
egg = graphwalks.Surface(sphere.vertices * [1.5, 1.0, 0.8], sphere.faces)
targets = torch.tensor(egg.pair_distances(pairs, method="search"))

# A length pulls only on the vertices along its path, so free vertices would crumple. Move them smoothly.
rest = torch.tensor(surface.vertices)
handles = rest[surface.samples(24).tolist()]
influence = torch.softmax(-4 * torch.cdist(rest, handles) ** 2, dim=1)
moves = torch.zeros_like(handles, requires_grad=True)

optimizer = torch.optim.Adam([moves], lr=0.05, betas=(0.8, 0.9))
schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.98)
for step in range(101):
    moved = rest + influence @ moves
    if step % 5 == 0:  # other routes may have become the shortest
        surface = graphwalks.Surface(moved, sphere.faces)
    errors = path_lengths(surface, pairs, vertices=moved, keep_routes=True) / targets - 1
    optimizer.zero_grad()
    errors.square().mean().backward()
    optimizer.step()
    schedule.step()
    if step % 20 == 0:
        print(f"step {step:2}: the distances are off by {errors.abs().mean():.2%} on average")

deformed = graphwalks.Surface(rest + influence @ moves, sphere.faces)
assert abs(deformed.pair_distances(pairs, method="search") / targets.numpy() - 1).max() < 0.01
