"""Errors, progress, threads and the limits of the machine."""
