"""Smoothing and the dense matrix, beside Connectome Workbench."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import nibabel
import numpy as np
import psutil

from graphwalks import Engine, Surface

from .timing import Seconds, timed

_FWHM = 6
_CHECKED_ROWS = 8


def _workbench(threads: int, *arguments: object) -> Seconds:
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    return timed(lambda: subprocess.run(["wb_command", *map(str, arguments)], env=environment, check=True))[1]


def patch_of(cortex: Surface, count: int, engine: Engine) -> Surface:
    """About `count` vertices that hang together."""
    near = cortex.neighborhood(len(cortex.vertices) // 2, k=count, metric="edges").vertices
    used, faces = np.unique(cortex.faces[np.isin(cortex.faces, near).all(axis=1)], return_inverse=True)
    patch = Surface(cortex.vertices[used], faces.reshape(-1, 3), engine=engine)
    patch.metadata = {"structure": "CortexLeft"}
    return patch


def smoothing(cortex: Surface, threads: int, folder: Path) -> None:
    noise = np.random.default_rng(0).normal(size=len(cortex.vertices)).astype(np.float32)
    shape, given, smooth = (
        folder / name for name in ("cortex.surf.gii", "noise.func.gii", "smooth.func.gii")
    )
    cortex.save(shape)
    cortex.save(given, noise=noise)
    _, set_up = timed(lambda: cortex.smooth(noise, sigma=1e-3))
    ours, seconds = timed(lambda: cortex.smooth(noise, fwhm=_FWHM))
    peer = _workbench(threads, "-metric-smoothing", shape, given, _FWHM, smooth, "-fwhm")
    correlation = np.corrcoef(ours, nibabel.load(smooth).agg_data())[0, 1]
    print(f"Smoothing white noise on {len(noise):,} vertices at {_FWHM} mm: {seconds.against(peer)}")
    print(f"  correlation {correlation:.4f}; our set-up before it took {set_up}")


def _peak_bytes(command: list[str]) -> int:
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
                process.wait(0.05)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return peak


def dense_matrix(patch: Surface, peer_rows: int, threads: int, folder: Path) -> None:
    """Ours is the whole command. Workbench computes `peer_rows` rows of the same mesh, and that is scaled."""
    count = len(patch.vertices)
    names = "patch.surf.gii", "rows.func.gii", "ours.dconn.nii", "theirs.dconn.nii"
    shape, region, ours, theirs = (folder / name for name in names)
    patch.save(shape)
    command = [
        str(Path(sys.executable).with_name("graphwalks")),
        "matrix",
        str(shape),
        "-o",
        str(ours),
        "--threads",
        str(threads),
    ]
    _peak_bytes([*command, "--source", ",".join(map(str, range(0, count, count // 40)))])  # compiles
    peak, seconds = timed(lambda: _peak_bytes(command))

    def run_peer(rows: np.ndarray) -> Seconds:
        patch.save(region, chosen=np.isin(np.arange(count), rows).astype(float))
        return _workbench(threads, "-surface-geodesic-distance-all-to-all", shape, theirs, "-roi", region)

    rows = np.sort(np.random.default_rng(0).choice(count, min(peer_rows, count), replace=False))
    start, some = run_peer(rows[:1]), run_peer(rows)
    peer = Seconds(*np.add(start, np.subtract(some, start) * count / len(rows)))
    exact = patch.distance_matrix(rows[:_CHECKED_ROWS], rows, method="exact")
    ours_read = np.array([nibabel.load(ours).dataobj[:, row][rows] for row in rows[:_CHECKED_ROWS].tolist()])
    errors = [
        np.abs(found[exact > 0] / exact[exact > 0] - 1).mean()
        for found in (ours_read, nibabel.load(theirs).dataobj[:, :_CHECKED_ROWS].T)
    ]
    print(f"Dense matrix of {count:,} vertices, to disk: {seconds.against(peer)}")
    print(
        f"  Workbench timed on {len(rows):,} rows; our peak memory {peak / 1e6:.0f} MB; "
        f"errors {errors[0]:.2%} and {errors[1]:.2%}"
    )
