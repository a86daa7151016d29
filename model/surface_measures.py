"""Measurements that are built on a surface's distances."""

from .surface_base import SurfaceBase


class Measures(SurfaceBase):
    """The methods of `Surface` that go beyond paths, distances and neighbourhoods."""
