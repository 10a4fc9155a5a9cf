"""The vocabulary of a base and a corpus together."""

import numpy as np

from fastajl.phrases.vocabulary import Vocabulary


def joined_vocabulary(base: Vocabulary, own: Vocabulary) -> Vocabulary:
    """The base's lemmas first, all of which `own` must have. Who saw more of one sets its class."""
    lemmas = list(dict.fromkeys(base.lemmas + own.lemmas))
    places, size = own.numbered(lemmas), len(base.lemmas)
    counts, main_class, classes = own.counts[places], own.main_class[places], own.classes[places]
    theirs = np.flatnonzero(base.counts >= counts[:size])
    main_class[theirs], classes[theirs] = base.main_class[theirs], base.classes[theirs]
    counts[:size] += base.counts
    forms = dict.fromkeys(zip(base.forms, base.form_lemmas.tolist(), strict=True))
    forms |= dict.fromkeys(
        zip(own.forms, np.argsort(places)[own.form_lemmas].tolist(), strict=True)
    )
    owners = np.array([lemma for _, lemma in forms], np.int32)
    return Vocabulary(lemmas, counts, main_class, classes, [form for form, _ in forms], owners)
