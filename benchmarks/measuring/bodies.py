"""Girths beside potpourri3d, and a training step with and without kept routes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from graphwalks import InvalidQueryError, Surface

from .timing import timed

_LIMBS, _RINGS, _WAYPOINTS, _FEWEST_FACES = 5, 16, 4, 24
_TRIES, _MISPLACED = 5, 0.02
"""Each narrow place gets this many sets of waypoints, each off by about this share of its girth."""
_SAME_LENGTH = 1e-4
_PAIRS = 256


def _rings(body: Surface) -> Iterator[list[int]]:
    """Vertices round the rings at even distances from the head, the hands and the feet."""
    for tip in body.samples(_LIMBS + 1)[1:]:
        field = body.distances(tip)
        for ring in body.isolines(field, np.linspace(0, field[field < np.inf].max(), _RINGS + 2)[1:-1]):
            if ring.closed and len(ring.faces) >= _FEWEST_FACES:
                yield body.faces[
                    ring.faces[np.arange(_WAYPOINTS) * len(ring.faces) // _WAYPOINTS], 0
                ].tolist()


def _length(points: np.ndarray) -> float:
    return float(np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1).sum())


def _peer_loop(solver: Any, stops: list[int]) -> np.ndarray:
    """No points if it shrinks to nothing."""
    try:
        return solver.find_geodesic_loop(stops)
    except RuntimeError:
        return np.empty((0, 3))


def _narrow_places(body: Surface, solver: Any) -> Iterator[list[int]]:
    """Vertices as a user would pick them: near the loops at which the peer comes to rest from the rings."""
    random, tree = np.random.default_rng(0), KDTree(body.vertices)
    loops = {round(_length(loop), 9): loop for loop in map(partial(_peer_loop, solver), _rings(body))}
    for length, loop in loops.items():
        for _ in range(_TRIES if len(loop) >= _FEWEST_FACES else 0):
            along = np.cumsum(np.linalg.norm(loop - np.roll(loop, 1, axis=0), axis=1)) / length
            places = loop[np.searchsorted(along, (np.arange(_WAYPOINTS) + random.random()) / _WAYPOINTS)]
            yield tree.query(places + random.normal(0, _MISPLACED * length, places.shape))[1].tolist()


def _our_length(body: Surface, stops: list[int]) -> float:
    try:
        return body.loop(stops).length
    except InvalidQueryError:
        return 0


def girths(name: str, body: Surface) -> None:
    import potpourri3d

    solver = potpourri3d.EdgeFlipGeodesicSolver(np.array(body.vertices), np.array(body.faces))
    for place, starts in (("near narrow places", _narrow_places(body, solver)), ("anywhere", _rings(body))):
        chosen = [stops for stops in starts if len(_peer_loop(solver, stops)) >= _FEWEST_FACES]
        _our_length(body, chosen[0])
        loops, peer = timed(partial(list, map(partial(_peer_loop, solver), chosen)))
        lengths, seconds = timed(partial(list, map(partial(_our_length, body), chosen)))
        excess = np.divide(lengths, list(map(_length, loops))) - 1
        longer, each = np.sort(excess[excess > _SAME_LENGTH]), 1 / len(chosen)
        print(f"{len(chosen)} loops on {name}, {place}, each {seconds.times(each).against(peer.times(each))}")
        print(
            f"  the same to {_SAME_LENGTH:g}: {np.sum(np.abs(excess) <= _SAME_LENGTH)}; "
            f"ours shorter: {np.sum((excess < -_SAME_LENGTH) & (excess > -1))}; "
            f"slipped off: {np.sum(excess == -1)}; "
            f"longer: {len(longer)} {[f'{share:.2%}' for share in longer]}"
        )


def training_step(poses: list[Surface]) -> None:
    """The poses share their faces. Routes are kept from the first."""
    import torch

    from graphwalks.gradients import path_lengths

    rest = poses[0]
    rest.prepare()
    pairs = np.random.default_rng(0).integers(len(rest.vertices), size=(_PAIRS, 2))
    moved = np.stack([pose.vertices for pose in poses])
    batch = torch.tensor(moved, dtype=torch.float32, requires_grad=True)

    def step(keep_routes: bool) -> np.ndarray:
        lengths = path_lengths(rest, pairs, vertices=batch * 1.01, keep_routes=keep_routes)
        lengths.sum().backward()
        return lengths.detach().numpy()

    step(keep_routes=True)
    (kept, seconds), (anew, before) = timed(partial(step, True)), timed(partial(step, False))
    excess = kept / anew - 1
    print(f"A step on {len(poses)} poses with {_PAIRS} pairs, kept routes: {seconds.against(before)}")
    print(f"  kept routes are {excess.mean():.2%} longer on average, and at most {excess.max():.1%}")
