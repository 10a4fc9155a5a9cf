"""A trained model, and the scorer protocol that baselines and ensembles share with it."""
