"""Numba kernels: arrays in, arrays out. Nothing here reads a corpus or a model."""
