"""The SIMD toolkit: how kernels see arrays, and explicit vectors."""
