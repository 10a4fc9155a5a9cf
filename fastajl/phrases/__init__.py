"""Phrases in sentences: the extractor proposes them, and the matcher finds known ones."""
