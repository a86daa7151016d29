"""Trains the decoder of `method="estimate"` on pairs that `search` labels."""
