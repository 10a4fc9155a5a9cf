"""What fastajl knows of grammar, and of each language."""
