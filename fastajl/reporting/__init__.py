"""The HTML page in which to search, read and mark a model's expressions."""
