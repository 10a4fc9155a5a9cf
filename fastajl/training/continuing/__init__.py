"""`train --from`: a model of one corpus goes on to learn another."""
