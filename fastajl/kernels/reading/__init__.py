"""Kernels that read parses, and find and count the phrases in them."""
