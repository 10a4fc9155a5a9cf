"""The table of tuples as a corpus to train on: split, candidate phrases and their features."""
