"""Marks in spaCy's Docs, by the places of their tokens."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastajl.io.pipelines import language_code
from fastajl.io.spacy_docs import columns_of
from fastajl.lang.schemes import scheme_of
from fastajl.models.verdicts import CLASSES
from fastajl.support.errors import FastajlError
from fastajl.tagging.marks import KIND_NAMES
from fastajl.tagging.tagger import Tagger

if TYPE_CHECKING:
    from spacy.tokens import Doc


def expressions_in(
    docs: Sequence["Doc"], tagger: Tagger, labels: Sequence[str], with_literal: bool
) -> list[list[dict[str, Any]]]:
    """For each Doc. `labels` are all that its parser can give, if those are known."""
    if not all(doc.has_annotation("DEP") and doc.has_annotation("LEMMA") for doc in docs):
        raise FastajlError(
            "the fastajl component needs lemmas and a parse; add it after a lemmatizer and a "
            "parser, as at the end of en_core_web_sm"
        )
    columns, lexicon = columns_of(docs), tagger.lexicon
    source = lexicon.sources.add([f"{language_code(docs[0].lang_) or ''}\tthe Doc"])[0]
    scheme, nowhere = scheme_of(labels or columns.label_names), np.zeros(len(columns.lengths))
    marks = tagger(columns.sentences(lexicon, scheme, source, nowhere, nowhere))
    marks = marks if with_literal else marks[~marks.literal]
    found: list[list[dict[str, Any]]] = [[] for _ in docs]
    for at, tokens in enumerate(marks.tokens):
        found[columns.docs[tokens[0]]].append(
            {
                "phrase": tagger.phrase(marks, at),
                "kind": KIND_NAMES[marks.kinds[at]],
                "class": CLASSES[marks.classes[at]],
                "score": round(float(marks.scores[at]), 4),
                "literal": bool(marks.literal[at]),
                "tokens": columns.indices[tokens[tokens >= 0]].tolist(),
            }
        )
    return found
