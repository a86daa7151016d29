"""Beam search under the network: in torch (the reference), on the CPU and on the GPU."""
