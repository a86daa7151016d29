"""Geodesic paths, distances and neighbourhoods on meshes and point clouds."""
