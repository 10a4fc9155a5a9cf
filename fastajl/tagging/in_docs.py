"""Marks in spaCy's Docs, by the places of their tokens."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastajl.io.pipelines import language_code
from fastajl.io.spacy_docs import columns_of
from fastajl.lang.schemes import scheme_of
from fastajl.support.errors import FastajlError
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
    marks = tagger(columns.sentences(lexicon, scheme, source, nowhere, nowhere)).shown()
    marks = marks if with_literal else marks[~marks.literal]
    found: list[list[dict[str, Any]]] = [[] for _ in docs]
    for own, tokens in zip(marks.as_json(), marks.tokens, strict=True):
        places = columns.indices[tokens[tokens >= 0]].tolist()
        found[columns.docs[tokens[0]]].append(own | {"tokens": places})
    return found
