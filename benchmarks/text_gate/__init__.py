"""The gate on lemma text: a phrase's gated vector predicts the words around it."""
