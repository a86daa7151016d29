"""Shapes as weighted graphs, and the classical algorithms on them. Nothing here imports torch."""
