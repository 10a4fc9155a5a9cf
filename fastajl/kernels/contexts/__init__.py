"""Kernels over the words around an occurrence."""
