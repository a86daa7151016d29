import subprocess
import sys

import numpy as np
import pytest

from graphwalks import InvalidQueryError, Surface
from graphwalks.work import supervised
from tests.geometry.meshes import grid
from tests.library.truth import along_edges


@pytest.mark.parametrize(("rows", "columns"), [(700, None), (40, 900), (900, 40), (0, 3)])
@pytest.mark.parametrize("mode", ["r+", "c"])
def test_a_matrix_fills_a_memory_map(ball, tmp_path, rows, columns, mode):
    file, shape, seen = tmp_path / "matrix.npy", (rows, columns or rows), []
    np.save(file, np.zeros(shape, np.float32))
    out = np.load(file, mmap_mode=mode)
    with supervised(progress=lambda done, total: seen.append(done / total)):
        result = ball.surface.distance_matrix(
            range(rows), columns and range(columns), out=out, metric="edges"
        )
    assert result is out
    assert seen[-1:] == ([1] if rows else [])
    np.testing.assert_allclose(
        np.load(file) if mode == "r+" else out, ball.edges[:rows, : shape[1]], rtol=1e-6
    )
    assert columns or (out == out.T).all()


@pytest.mark.parametrize("dtype", ["float32", np.float64])
def test_a_type_and_a_view(ball, dtype):
    whole = ball.surface.distance_matrix(range(300), dtype=dtype)
    assert whole.dtype == dtype
    assert (whole == whole.T).all()
    out = np.zeros((300, 600), dtype, order="F")
    ball.surface.distance_matrix(range(300), out=out[:, ::2])
    assert np.array_equal(out[:, ::2], whole)
    assert not out[:, 1::2].any()


@pytest.mark.parametrize("gap", [1e-2, 1e-7, 1e-13])
def test_a_large_float32_matrix_is_symmetric_and_keeps_short_distances(ball, gap):
    speck, speck_faces = grid(3, 3, gap, gap)
    vertices, faces = (
        np.r_[ball.surface.vertices, speck, [[9, 9, 9]]],
        np.r_[ball.surface.faces, speck_faces + 1500],
    )
    matrix = Surface(vertices, faces).distance_matrix(range(1510), dtype="f4", metric="edges")
    assert (matrix == matrix.T).all()
    np.testing.assert_allclose(matrix[:1500, :1500], ball.edges, rtol=1e-5)
    np.testing.assert_allclose(matrix[1500:], along_edges(vertices, faces, range(1500, 1510)), rtol=1e-5)


PEAK_GROWTH = """
import sys, numpy as np, psutil, graphwalks
from graphwalks.work import supervised
from tests.geometry.meshes import grid
sheet, peak = graphwalks.Surface(*grid(80, 80), engine=graphwalks.Engine(threads=1)), []
sheet.distance_matrix(range(0, 6400, 50), dtype="f4", metric="edges")
out = np.lib.format.open_memmap(sys.argv[1], "w+", "f4", (6400, 6400))
with supervised(lambda: peak.append(psutil.Process().memory_info().rss)):
    sheet.distance_matrix(range(6400), out=out, metric="edges")
print((max(peak) - peak[0]) / out.nbytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count mapped pages otherwise")
def test_a_mapped_matrix_does_not_stay_in_memory(tmp_path):
    command = [sys.executable, "-c", PEAK_GROWTH, tmp_path / "matrix.npy"]
    assert float(subprocess.run(command, capture_output=True, check=True).stdout) < 0.5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"dtype": int}, "float32 or float64"),
        ({"dtype": "single precision"}, "float32 or float64"),
        ({"out": np.zeros((2, 2), np.float16)}, "float32 or float64"),
        ({"out": np.zeros((2, 2)), "dtype": "f4"}, "Leave one out"),
        ({"out": np.zeros((2, 3))}, r"shape \(2, 2\)"),
        ({"out": np.broadcast_to(0.0, (2, 2))}, "read-only"),
        ({"out": "matrix.npy"}, "NumPy array"),
        ({"dtype": "f4", "metric": "edges"}, "range of float32"),
    ],
)
def test_bad_outputs(arguments, cause):
    vertices, faces = grid(2, 2)
    with pytest.raises(InvalidQueryError, match=cause):
        Surface(vertices * 1e25, faces, cost=np.full(4, 1e25)).distance_matrix([0, 3], **arguments)
