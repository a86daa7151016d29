"""Clouds as scanners make them, sampled afresh from patches, with the truth about every point."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ...geometry.cloud.nearest import NEAREST, find_nearest
from ...geometry.cloud.thinning import thin
from ...kernels.arrays import Array, Floats, Ints, Longs
from ...shapes.generated import waves
from .patches import FAR, PATCH_POINTS, Patch

STRAY = -1
_SCAN_POINTS = 640
_PATTERNS = {"area": 0.52, "even": 0.1, "uneven": 0.12, "lines": 0.1, "partial": 0.08, "patchy": 0.08}
_OVERSAMPLING = {"area": 1, "even": 4, "uneven": 5, "lines": 12, "partial": 2, "patchy": 30}
_BARE_SHARE, _CLEAN_SHARE, _TOUCHING_SHARE, _STRAY_SHARE = 0.5, 0.3, 0.35, 0.2
_PARALLEL_SHARE, _SOLID_SHARE, _TINY_SHARE = 0.06, 0.01, 0.02
_MOST_NOISE = 1.4


class _Samples(NamedTuple):
    clean: Floats
    normals: Floats
    landmarks: Array
    sheets: Longs
    """The number of each point's patch within its scan, or `STRAY`."""

    def at(self, chosen: Array | slice) -> "_Samples":
        return _Samples(self.clean[chosen], self.normals[chosen], self.landmarks[chosen], self.sheets[chosen])


class Scan(NamedTuple):
    points: Floats
    nearest: Ints
    truth: _Samples
    tables: list[Array]
    """The detours of each patch."""

    def detours(self, tails: Longs, heads: Longs) -> Floats:
        """How much longer the way between two points is than the straight line, without their noise."""
        _, _, landmarks, sheets = self.truth
        tails, heads = np.broadcast_arrays(tails, heads)
        detours = np.full(tails.shape, FAR)
        for sheet, table in enumerate(self.tables):
            within = (sheets[tails] == sheet) & (sheets[heads] == sheet)
            detours[within] = table[landmarks[tails[within]], landmarks[heads[within]]]
        return detours


def _joined(*parts: _Samples) -> _Samples:
    return _Samples(*map(np.concatenate, zip(*parts, strict=True)))


def _thinned_out(samples: _Samples, pattern: str, random: np.random.Generator) -> Array:
    """Which of the oversampled points to keep."""
    points, direction = samples.clean, Rotation.from_quat(random.normal(size=4)).as_matrix()[0]
    chance = random.random(len(points))
    if pattern == "even":
        cells = np.floor(points / 1.1).astype(np.int64) @ [1, 1 << 20, 1 << 40]
        order = np.argsort(np.linalg.norm(points / 1.1 % 1 - 0.5, axis=1))
        return order[np.unique(cells[order], return_index=True)[1]]
    if pattern == "uneven":
        return chance < np.exp(waves(random, points, 0.15) - 2)
    if pattern == "patchy":
        is_dense = np.linalg.norm(points - points[chance.argmin()] / 3, axis=1) < random.uniform(1.5, 6)
        return chance < np.where(is_dense, np.exp(random.uniform(-2, 0)), np.exp(random.uniform(-5, -3.4)))
    if pattern == "lines":
        return points @ direction / random.uniform(1.2, 3.5) % 1 < 0.09
    if pattern == "partial":
        return chance < samples.normals @ direction * np.sign(samples.normals.sum(axis=0) @ direction)
    return chance < 1


def _sampled(patch: Patch, pattern: str, random: np.random.Generator) -> _Samples:
    vertices, faces = patch.mesh
    if pattern == "bare" and patch.bare:
        normals, used = np.zeros_like(vertices), np.unique(faces[patch.areas > 0])
        np.add.at(normals, faces, patch.normals[:, None])
        used = used[used < patch.bare]
        normals = normals[used] / (np.linalg.norm(normals[used], axis=1)[:, None] + 1e-9)
        return _Samples(vertices[used], normals, patch.landmark_of[used], np.zeros_like(used))
    count = PATCH_POINTS * _OVERSAMPLING.get(pattern, 1)
    chosen = np.repeat(np.arange(len(faces)), random.multinomial(count, patch.areas / patch.areas.sum()))
    weights = random.dirichlet(np.ones(3), count)
    points = np.einsum("pk,pkx->px", weights, vertices[faces[chosen]])
    landmarks = patch.landmark_of[faces[chosen, weights.argmax(axis=1)]]
    samples = _Samples(points, patch.normals[chosen], landmarks, np.zeros_like(chosen))
    kept = samples.at(_thinned_out(samples, pattern, random))
    return kept if len(kept.clean) > 2 * NEAREST else samples.at(slice(None, None, count // PATCH_POINTS))


def _touching(first: _Samples, second: _Samples, noise: float, random: np.random.Generator) -> _Samples:
    """Both, face to face at the origin: apart by a few spacings, touching, or slightly through each other."""
    placed, gap = [], random.uniform(-0.8, 2.5) + 2.5 * noise * random.random()
    for sheet, (samples, side) in enumerate(((first, 1), (second, -1))):
        points, normals = samples.clean, samples.normals
        middle = np.linalg.norm(points, axis=1).argmin()
        tilted = normals[middle] + random.normal(size=3) * 0.1
        turn = Rotation.from_rotvec([0, 0, random.uniform(0, 2 * np.pi)])
        turn *= Rotation.align_vectors([0, 0, side], tilted)[0]
        points = turn.apply(points - points[middle])
        summit = (side * points[np.linalg.norm(points, axis=1) < 5, 2]).max()
        points[:, 2] -= side * (summit + gap / 2)
        placed.append(_Samples(points, turn.apply(normals), samples.landmarks, samples.sheets + sheet))
    return _joined(*placed)


def _strays(clean: Floats, noise: float, random: np.random.Generator) -> _Samples:
    count = int(len(clean) * random.uniform(0.005, 0.06))
    points = random.choice(clean, count) + random.normal(size=(count, 3)) * random.uniform(2, 8)
    points = points[KDTree(clean).query(points)[0] > 1.3 + 2.5 * noise]
    return _Samples(points, np.zeros_like(points), *np.full((2, len(points)), STRAY))


def _solid(random: np.random.Generator) -> Scan:
    """Points that fill a volume, as in foliage. They stay where they are, and no link is a leap."""
    points, zeros = random.random((_SCAN_POINTS, 3)) * 11, np.zeros(_SCAN_POINTS, np.int64)
    truth = _Samples(points, np.zeros_like(points), zeros, zeros)
    return Scan(points, find_nearest(points, NEAREST), truth, [np.zeros((1, 1))])


def scan_of(patches: Sequence[Patch], random: np.random.Generator) -> Scan:
    """One patch or two, in some pattern, with some noise, and thinned as any cloud is before it is linked."""
    if random.random() < _SOLID_SHARE:
        return _solid(random)
    chosen = [patches[index] for index in random.integers(len(patches), size=2)]
    pattern = str(random.choice(list(_PATTERNS), p=list(_PATTERNS.values())))
    noise = random.uniform(0, _MOST_NOISE) * (random.random() > _CLEAN_SHARE)
    if chosen[0].bare and random.random() < _BARE_SHARE:
        pattern, noise = "bare", noise * random.choice([0, 0, 0.5])
    noise *= {"uneven": 0.5, "patchy": 0.2}.get(pattern, 1)
    samples = _sampled(chosen[0], pattern, random)
    if random.random() < _PARALLEL_SHARE:
        chosen[1], twin = chosen[0], _sampled(chosen[0], pattern, random)
        lifted = twin.clean + twin.normals * (random.uniform(0.7, 3) + 3 * noise)
        samples = _joined(samples, twin._replace(clean=lifted, sheets=twin.sheets + 1))
    elif random.random() < _TOUCHING_SHARE:
        samples = _touching(samples, _sampled(chosen[1], pattern, random), noise, random)
    count = random.integers(4, 2 * NEAREST) if random.random() < _TINY_SHARE else _SCAN_POINTS
    samples = samples.at(np.argsort(np.linalg.norm(samples.clean, axis=1))[:count])

    errors = random.normal(size=samples.clean.shape) * noise
    if random.random() < 0.7:
        errors = errors[:, :1] * samples.normals
    else:
        errors *= 0.7
    points = samples.clean + errors
    if random.random() < _STRAY_SHARE:
        strays = _strays(samples.clean, noise, random)
        points, samples = np.vstack([points, strays.clean]), _joined(samples, strays)
    kept, _, nearest = thin(points, find_nearest(points, NEAREST))
    return Scan(points[kept], nearest, samples.at(kept), [patch.detours for patch in chosen])
