"""Smoothing, parcel distances and a dense matrix on a folded, cortex-like sphere with a masked wall."""

import tempfile

import numpy as np
import trimesh

import graphwalks

directions = (sphere := trimesh.creation.icosphere(4)).vertices
millimetres = directions * (50 + 6 * np.sin(9 * directions).prod(axis=1, keepdims=True))
wall = directions[:, 0] > 0.75
cortex = graphwalks.Surface(millimetres, sphere.faces, avoid=wall)

scans = np.random.default_rng(0).normal(size=(len(wall), 20))  # a time series
scans[wall] = scans[::50] = np.nan  # no signal on the wall, and some dropouts
smooth = cortex.smooth(cortex.dilate(scans, radius=10), fwhm=12)
print(f"smoothing leaves {np.nanstd(smooth):.0%} of the noise")
assert np.array_equal(np.isnan(smooth[:, 0]), wall)

parcels = cortex.nearest_sources(cortex.samples(30)).nearest_source  # -1 on the wall
between = cortex.region_distances(np.where(wall, np.nan, parcels), reduce="center")
print(f"the centres of {len(between)} parcels are up to {between.max():.0f} mm apart")

with tempfile.TemporaryFile() as file:
    out = np.memmap(file, np.float32, "w+", shape=(np.sum(~wall),) * 2)
    assert cortex.distance_matrix(~wall, out=out).max() >= between.max()
