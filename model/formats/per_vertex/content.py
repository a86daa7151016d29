"""What a file of per-vertex data holds, before it is known what the numbers are for."""

from collections.abc import Mapping
from typing import NamedTuple

from ...kernels.arrays import Array


class VertexData(NamedTuple):
    values: Array
    """[k, maps]. With no columns, the file only lists `vertices`."""
    names: list[str]
    """Of the maps; a name may be empty."""
    vertices: Array | None = None
    """[k], the vertex of each row, where the file does not have a row for each."""
    may_be_list: bool = False
    """Whether the format leaves open that the values are vertex numbers."""
    is_region: bool = False
    """Whether `vertices` are what the file is about, whatever their values."""
    labels: Mapping[int, str] | None = None
    """The name of each value, in a file of labels."""
