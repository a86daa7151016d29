"""The network in torch, which is the reference for every kernel, and its weights, which need no torch."""
