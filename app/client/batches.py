"""The queries of a remote shape that may be too large for one request."""

import math
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from graphwalks import Path
from graphwalks.inputs.options import Keywords, checked_options
from graphwalks.inputs.tensors import as_asked, with_device
from graphwalks.kernels.arrays import Array, Floats
from graphwalks.queries.matrix_output import checked_output, make_symmetric, release_pages
from graphwalks.work import slices

from ..array_files import paths_from_arrays, read_npy_header
from ..media_types import NPY, NPZ
from .connection import ServerError
from .requests import Requests, in_pieces, load_array, load_arrays

_MOST_JSON_BYTES_PER_PAIR = 160
_NPY_BYTES_PER_PAIR = 8
_HEADER_BYTES = 256
_PATH_POINTS_AT_ONCE = 500_000
_BYTES_AT_ONCE = 8 << 20


def _read_rows(pieces: Iterator[bytes], out: Array) -> None:
    """Fill `out` from a `.npy` file as it arrives."""
    data = bytearray()
    while len(data) < _HEADER_BYTES and (piece := next(pieces, None)) is not None:
        data += piece
    shape, _, dtype, start = read_npy_header(data)
    if shape != out.shape:
        raise ServerError(f"the answer has the shape {shape}, not {out.shape}")
    del data[:start]
    row_bytes = out.shape[1] * dtype.itemsize
    for rows in slices(len(out), max(_BYTES_AT_ONCE // row_bytes, 1)):
        size = (rows.stop - rows.start) * row_bytes
        while len(data) < size:
            if (piece := next(pieces, None)) is None:
                raise ServerError("the answer was cut short")
            data += piece
        out[rows] = np.frombuffer(data, dtype, size // dtype.itemsize).reshape(-1, out.shape[1])
        release_pages(out)
        del data[:size]
    next(pieces, None)  # A connection is used again only if its answer was read to the end.


class Batches(Requests):
    def _pairs_at_once(self, bytes_per_pair: int) -> int:
        limits = self._connection.limits
        fitting = (limits["max_request_bytes"] - _HEADER_BYTES) // bytes_per_pair
        return min(limits["max_pairs"], limits["max_answer_items"], fitting)

    def paths(self, pairs: Any, **keywords: Unpack[Keywords]) -> list[Path]:
        """The shortest path for each of many pairs, in as many requests as the server's limits call for.

        Args:
            pairs: Rows of a source and a target.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            A `Path` for each pair, in order.

        Example:
            >>> first, second = surface.paths([(0, 500), (7, 9)])
        """
        checked_options(keywords)
        pairs = self._pairs(pairs)

        def ask(rows: slice) -> list[Path]:
            body = {"mesh_id": self.id, "pairs": pairs[rows], **keywords}
            return paths_from_arrays(
                load_arrays(self._connection.send("POST", "/paths", body=body, accept=NPZ))
            )

        brief = _PATH_POINTS_AT_ONCE // math.isqrt(self._vertex_count)
        size = min(self._pairs_at_once(_MOST_JSON_BYTES_PER_PAIR), brief)
        return [path for piece in in_pieces(len(pairs), size, ask) for path in piece]

    def pair_distances(self, pairs: Any, **keywords: Unpack[Keywords]) -> Floats:
        """The distance of each of any number of pairs. They cross the network as arrays, both ways.

        Args:
            pairs: Rows of a source and a target.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            A distance for each pair; `inf` where there is no way.

        Example:
            >>> surface.pair_distances([(0, 500), (7, 9)]).shape
            (2,)
        """
        options = with_device(checked_options(keywords), pairs)
        pairs = self._pairs(pairs)
        has_points = pairs.dtype == object

        def ask(rows: slice) -> Array:
            if has_points:
                return load_array(self._post("distances", {"pairs": pairs[rows], **keywords}, NPY))
            path = f"/distances/{self.id}/pairs"
            return load_array(
                self._connection.send("POST", path, array=pairs[rows], params=keywords, accept=NPY)
            )

        size = self._pairs_at_once(_MOST_JSON_BYTES_PER_PAIR if has_points else _NPY_BYTES_PER_PAIR)
        return as_asked(np.concatenate(list(in_pieces(len(pairs), size, ask))), options)

    def distance_matrix(
        self,
        sources: Any,
        targets: Any = None,
        *,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        **keywords: Unpack[Keywords],
    ) -> Array:
        """The distance from each source to each target. The rows are written as they arrive.

        Args:
            sources: The locations of the rows.
            targets: The locations of the columns; by default the sources.
            dtype: `float32`, which halves what is sent, or `float64`.
            out: The array to fill. A memory map lets a matrix be larger than the memory.
            keywords: `metric`, `method`, `tolerance` and `beam_width`; see `Surface`.

        Returns:
            The matrix, which is `out` if that was given.

        Example:
            >>> out = np.lib.format.open_memmap("matrix.npy", "w+", np.float32, (100, 100))
            >>> _ = surface.distance_matrix(range(100), out=out)
        """
        options = with_device(checked_options(keywords), sources, targets)
        sources = self._list(sources, "sources")
        targets = sources if targets is None else self._list(targets, "targets")
        matrix = checked_output((len(sources), len(targets)), dtype, out)
        is_square = np.array_equal(sources, targets)

        def ask(rows: slice) -> None:
            is_whole = is_square and rows == slice(0, len(sources))
            body = {"sources": sources[rows], "targets": None if is_whole else targets, **keywords}
            body["dtype"] = matrix.dtype.name
            with self._connection.stream("POST", f"/distances/{self.id}", body=body, accept=NPY) as answer:
                _read_rows(answer.iter_bytes(), matrix[rows])

        if matrix.size:
            list(in_pieces(len(sources), self._connection.limits["max_matrix_cells"] // len(targets), ask))
        if is_square:  # Rows that were computed apart differ from the columns by rounding.
            make_symmetric(matrix)
        return as_asked(matrix, options) if out is None else matrix
