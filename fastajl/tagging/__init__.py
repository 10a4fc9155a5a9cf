"""Expressions in a text: which are there, and which of them are meant literally."""
