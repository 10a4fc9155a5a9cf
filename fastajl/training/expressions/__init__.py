"""From a corpus's sentences to its expressions, with all that is measured of each."""
