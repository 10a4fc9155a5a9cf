"""Scores for given phrases in given sentences. It needs no parser."""

import itertools
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastajl.io.lists import Listed
from fastajl.io.marked import Use
from fastajl.lang.grammar import MAX_TOKENS
from fastajl.lang.language import plain
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Scorer
from fastajl.phrases.pattern import BadPattern, pattern_of
from fastajl.support.errors import FastajlError, bad_line
from fastajl.tagging import judge
from fastajl.tagging.dictionary_files import Dictionaries
from fastajl.tagging.search import ALL_CLASSES, Expression, Search, Sought

log = logging.getLogger(__name__)

BATCH = 5000  # uses
UNDECIDED = 0.5
_LETTER = r"[^\W_]"
_STOPS = (".", "!", "?")


class Judged(NamedTuple):
    """For each row of a table of uses."""

    expressions: list[Expression]
    evidence: np.ndarray
    scores: np.ndarray  # NaN where its phrase's rarest word is lacking, or unknown
    is_whole: np.ndarray


def sentence_models(scorer: Scorer) -> list[SentenceModel]:
    if models := scorer.sentence_models:
        return models
    raise FastajlError(
        f"{scorer.name} was not trained on sentences, so it cannot judge a phrase in one; train on "
        "a parse or raw text, or use the ready English model with -m en"
    )


def judged(search: Search, rows: Sequence[Use], name: str) -> Judged:
    """Each row's phrase, located in its sentence by the matcher and scored by the judge."""
    assert search.model
    language, lines = search.model.language, {row.phrase: row.line for row in reversed(rows)}
    for phrase, line in lines.items():
        try:
            pattern_of(phrase, language)
        except BadPattern as error:
            raise bad_line(name, line, str(error)) from None
    listed = [Listed(line, phrase) for phrase, line in lines.items()]
    sought = Sought(replace(search, phrases=listed, classes=ALL_CLASSES), language, search.model)
    assert sought.meanings
    places = {pattern[1:]: at for at, pattern in enumerate(sought.listed)}
    numbers = {phrase: places[pattern_of(phrase, language)[1:]] for phrase in lines}
    expressions = [*filter(None, sought.expressions(range(len(places))))]
    clitics = "|".join(re.escape(one) for one in language.clitics if len(one) > 1) or "(?!)"
    token = re.compile(rf"(?:{clitics})\b|{_LETTER}+?(?=(?:{clitics})\b)|{_LETTER}+|\S", re.I)
    evidence = np.zeros((len(rows), len(judge.PIECES)), np.float32)
    scores, is_whole = np.full(len(rows), np.nan), np.zeros(len(rows), bool)
    for first in range(0, len(rows), BATCH):
        some = rows[first : first + BATCH]
        texts = [token.findall(row.sentence.replace("’", "'"))[:MAX_TOKENS] for row in some]
        patterns = [numbers[one.phrase] for one in some]
        uses = sought.matcher.locate([[*map(plain, one)] for one in texts], patterns)
        own, forms = first + uses.sentences, [*itertools.chain(*texts)]
        starts = _sentence_starts(texts, forms, uses.tokens)
        uses = replace(uses, sentences=starts.searchsorted(uses.tokens[:, 0], "right") - 1)
        words = sought.meanings.read(forms)
        evidence[own], scores[own] = sought.judged(expressions, uses.patterns, words, starts, uses)
        is_whole[own] = uses.lacking == 0
    return Judged([expressions[numbers[row.phrase]] for row in rows], evidence, scores, is_whole)


def _sentence_starts(texts: list[list[str]], forms: list[str], tokens: np.ndarray) -> np.ndarray:
    """A cell may hold several sentences, and only a use's own is its context."""
    opens = np.zeros(len(forms) + 1, bool)
    opens[1:-1] = [a in _STOPS and b[0].isupper() for a, b in itertools.pairwise(forms)]
    for first, last in zip(tokens[:, 0].tolist(), tokens.max(axis=1).tolist(), strict=True):
        opens[first + 1 : last + 1] = False
    opens[np.cumsum([0, *map(len, texts)])] = True
    return np.flatnonzero(opens)


def score_uses(
    scorer: Scorer,
    rows: list[Use],
    name: str,
    explain: bool = False,
    dictionaries: Dictionaries = None,
    encoding: str = "utf-8",
) -> list[dict[str, Any]]:
    """One result for each row, in order. Several models' scores are averaged."""
    searches = [
        Search(one, None, dictionaries, encoding=encoding) for one in sentence_models(scorer)
    ]
    first, *others = (judged(search, rows, name) for search in searches)
    scores = np.nan_to_num([one.scores for one in (first, *others)], nan=UNDECIDED).mean(axis=0)
    if lost := [row for row, whole in zip(rows, first.is_whole, strict=True) if not whole]:
        log.warning(
            f"{name}: {len(lost):,} sentence(s) lack a word of their phrase and are scored by what "
            f"is there ({UNDECIDED} if its rarest word is not), such as line {lost[0].line}"
        )
    results = [
        {"phrase": row.phrase, "score": score, "sentence": row.sentence, "found": whole}
        | {"class": one.verdict, "meaning": one.meaning}
        for row, score, whole, one in zip(
            rows, scores.tolist(), first.is_whole.tolist(), first.expressions, strict=True
        )
    ]
    if explain:
        classes = [one.verdict for one in first.expressions]
        parts = judge.parts_of(first.evidence, classes, searches[0].weights)
        parts[np.isnan(first.scores)] = 0
        for result, own, values in zip(results, parts, first.evidence, strict=True):
            result |= judge.explained(own, values)
    return results
