"""Scores for given phrases in given sentences. It needs no parser."""

import functools
import logging
from typing import Any

import numpy as np

from fastajl.io.files import normal
from fastajl.io.uses import Use
from fastajl.lang import grammar as g
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Scorer
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.errors import FastajlError, bad_line
from fastajl.tagging import use_evidence
from fastajl.tagging.locating import Pattern, tokens_of
from fastajl.tagging.marks import WIDEST
from fastajl.tagging.use_evidence import Meanings, Uses, Weights

log = logging.getLogger(__name__)

BATCH = 2000  # uses
UNDECIDED = 0.5


def sentence_models(scorer: Scorer) -> list[SentenceModel]:
    if models := scorer.sentence_models:
        return models
    raise FastajlError(
        f"{scorer.name} was not trained on sentences, so it cannot judge a phrase in one; train on "
        "a parse or raw text, or use the ready English model with -m en"
    )


def genitive_of(model: SentenceModel) -> int:
    """The language's commonest preposition: "of"."""
    return int(np.append(np.flatnonzero(model.vocabulary.main_class == g.ADPOSITION), -2)[0])


def evidence_of(model: SentenceModel, rows: list[Use], name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's evidence, and the share of its phrase's words that its sentence has."""
    meanings, numbers, genitive = (
        Meanings(model.expressions.words),
        model.vocabulary.numbers,
        genitive_of(model),
    )
    pattern_of = functools.cache(lambda phrase: Pattern(phrase, model))

    @functools.cache
    def read(token: str) -> tuple[str, set[str], int, bool]:
        word = model.resolver.word(normal(token))
        lemma = min((numbers[one] for one in word.lemmas if one in numbers), default=-1)
        return word.text, set(word.lemmas), lemma, bool(word.word_class & CONTENT)

    parts, shares = [np.zeros((0, len(use_evidence.PIECES)), np.float32)], []
    for start in range(0, len(rows), BATCH):
        content, facts, tokens = [-1], [], []
        for row in rows[start : start + BATCH]:
            try:
                pattern = pattern_of(row.phrase)
            except FastajlError as error:
                raise bad_line(name, row.line, str(error)) from None
            texts, lemmas, own, is_content = zip(
                *map(read, tokens_of(row.sentence) or ["."]), strict=True
            )
            found, first = next(iter(pattern.locate(texts, lemmas)), None), len(content)
            content += [
                lemma if counts else -1 for lemma, counts in zip(own, is_content, strict=True)
            ]
            shares.append(len(found.needed) / len(pattern.words) if found else 0)
            places = found.tokens[:WIDEST] if found else []
            tokens.append([first + at for at in places] + [-1] * (WIDEST - len(places)))
            leads_on = bool(found) and own[places[-1] + 1 : places[-1] + 2] == (genitive,)
            leads_on = leads_on and model.vocabulary.lemmas[genitive] not in pattern.allowed
            wording = (found.inserted, found.reworded) if found else (0, 0)
            facts.append((first, len(content), pattern.usual, *wording, leads_on))
        table = np.array(facts)
        uses = Uses(meanings, np.array(content), table[:, :2], np.array(tokens), *table[:, 2:].T)
        parts.append(use_evidence.measure(uses))
    return np.vstack(parts), np.array(shares, float)


def score_uses(
    scorer: Scorer,
    rows: list[Use],
    name: str,
    explain: bool = False,
    weights: Weights | None = None,
) -> list[dict[str, Any]]:
    """One result for each row, in order. Several models' scores are averaged."""
    weights = weights or use_evidence.default_weights()
    measured = [evidence_of(model, rows, name) for model in sentence_models(scorer)]
    scores = np.mean(
        [use_evidence.literalness(evidence, weights) for evidence, _ in measured], axis=0
    )
    evidence, shares = measured[0]
    scores, found = np.where(shares > 0, scores, UNDECIDED), shares == 1
    if lost := [row for row, whole in zip(rows, found, strict=True) if not whole]:
        log.warning(
            f"{name}: {len(lost):,} sentence(s) lack a word of their phrase and are scored by what "
            f"is there ({UNDECIDED} if nothing is), such as line {lost[0].line}"
        )
    results = [
        {"phrase": row.phrase, "score": score, "sentence": row.sentence, "found": whole}
        for row, score, whole in zip(rows, scores.tolist(), found.tolist(), strict=True)
    ]
    weighted = evidence * [weights[piece] for piece in use_evidence.PIECES]
    weighted = np.column_stack([weighted, np.full(len(rows), weights["bias"])])
    parts = np.where(shares[:, None] > 0, weighted, 0).round(4).tolist()
    for result, own in zip(results, parts, strict=True) if explain else ():
        result["parts"] = dict(zip((*use_evidence.PIECES, "bias"), own, strict=True))
    return results
