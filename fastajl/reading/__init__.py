"""Text in, one table of counted tuples out."""
