"""Builds the count-based model, by latent semantic analysis."""
