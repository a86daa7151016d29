"""Sweeps and searches on a card, in Triton."""
