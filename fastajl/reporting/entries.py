"""A scorer's expressions, as the page's scripts read them."""

import base64
import gzip
import itertools
import json
import logging
import re
from typing import Any, NamedTuple

import numpy as np

from fastajl.lang import en
from fastajl.lang.kinds import KINDS
from fastajl.models import ranking
from fastajl.models.scorer import Score, Scorer, Wanted, as_lemmas
from fastajl.models.verdicts import CLASSES, EXPLAINED
from fastajl.phrases.typed import lemma_options
from fastajl.tagging.dictionary import Dictionary

log = logging.getLogger(__name__)

MAX_PHRASES = 50_000  # the surest go on the page
NEIGHBOURS, AMONG = 6, 20_000  # neighbours are sought among this many of the surest
BLOCK = 250  # entries that the browser unpacks at once
REASONS = 6  # pieces of evidence in an entry
_SHARES = {
    "plural": "plural",
    "modified": "with a modifier",
    "passive": "passive",
    "gap": "with words in between",
}
_ARTICLES = {"none": "no article", "possessive": "a possessive", "other": "another determiner"}


class Listed(NamedTuple):
    scores: list[Score]  # the surest first
    vectors: np.ndarray
    total: int  # with those that were left out


def listed(scorer: Scorer) -> Listed:
    """The head of the list that `fastajl idioms` gives."""
    if scorer.sentence_models == [scorer]:  # which need not spell all its rows
        (model,) = scorer.sentence_models
        rows = model.ranked_rows(Wanted())
        total, rows = len(rows), rows[:MAX_PHRASES]
        scores, vectors = model.scores_of(rows, True), model.expressions.vectors_of(rows)
    else:
        scores = scorer.surest(Wanted(), None, True)
        total, scores = len(scores), scores[:MAX_PHRASES]
        space = scorer.contexts or scorer
        vectors = space.embed([as_lemmas(one.words, one.kind) for one in scores]).vectors
    if total > len(scores):
        log.warning(
            f"the page lists the {len(scores):,} surest of {total:,} expressions; "
            "`fastajl idioms` lists them all"
        )
    return Listed(scores, vectors, total)


def without_folders(place: str) -> str:
    """A file may have been named on another system than this. A web address is no folder."""
    return place if re.match("https?://", place) else re.split(r"[/\\]", place)[-1]


def index(scorer: Scorer, scores: list[Score], dictionary: Dictionary) -> dict[str, Any]:
    """What the list shows, and what searching it needs. A wording is empty if it is the last.

    A row that the dictionary has ends with its meaning, which may be empty.
    """
    code, rows = scorer.summary.get("language"), []
    language = scorer.language
    for one in scores:
        form = one.details["form"]
        wordings = ["", " ".join(one.words), one.phrase, one.expression]
        rows.append(
            [
                *(own * (own != last) for last, own in itertools.pairwise([*wordings, form])),
                KINDS.index(one.kind),
                CLASSES.index(one.details["class"]),
                round(one.details["confidence"], 2),
                round(one.score, 3),
                one.count,
                *_meaning(dictionary, one.expression),
            ]
        )
    found = {
        "rows": rows,
        "language": code or "",
        "explained": EXPLAINED,
        "kinds": KINDS,
        "classes": CLASSES,
        "block": BLOCK,
        **_forms(scorer, scores),
        "fillers": sorted(language.articles | language.possessives | {*language.slots}),
        "grammatical": sorted(language.grammatical),
    }
    if language is en.LANGUAGE:
        found["irregular"] = [pair for forms in en.IRREGULAR.values() for pair in forms.items()]
        found["endings"] = sorted({pair for endings in en.ENDINGS.values() for pair in endings})
    return found


def _meaning(dictionary: Dictionary, expression: str) -> list[str]:
    """An entry in another wording makes a row known, but lends it no meaning."""
    if not (dictionary.entries and dictionary.has(expression)):
        return []
    entry = dictionary.find(expression)
    return [(entry and entry.meaning) or ""]


def _forms(scorer: Scorer, scores: list[Score]) -> dict[str, Any]:
    """The corpus's written forms of the page's lemmas, and those that are lemmas themselves."""
    lemmas = {word for one in scores for word in one.words}
    pairs = {
        (form, vocabulary.lemmas[at])
        for vocabulary in (model.vocabulary for model in scorer.sentence_models)
        for form, at in zip(vocabulary.forms, vocabulary.form_lemmas.tolist(), strict=True)
        if vocabulary.lemmas[at] in lemmas
    }
    known = set().union(*(model.vocabulary.numbers for model in scorer.sentence_models))
    own = {form for form, _ in pairs if form in known and scorer.lemmas_of(form) == [form]}
    return {"forms": sorted(pairs), "lemmas": sorted(own)} if pairs else {}


def packed(scores: list[Score], vectors: np.ndarray) -> list[str]:
    """Whole entries, in blocks of gzipped JSON: they are most of the file, and few get opened."""
    near = ranking.nearest_rows(vectors, AMONG, NEIGHBOURS).tolist()
    blocks = []
    for start in range(0, len(scores), BLOCK):
        part = slice(start, start + BLOCK)
        text = json.dumps([*map(_entry, scores[part], near[part])], separators=(",", ":"))
        blocks.append(base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode())
    return blocks


def _entry(one: Score, neighbours: list[int]) -> dict[str, Any]:
    details = one.details
    reasons = details.get("evidence", [])[:REASONS]
    return {
        "neighbours": neighbours,
        "examples": [
            [_cut(example, one.words), without_folders(example["source"])]
            for example in details.get("examples", ())
        ],
        "pro": [piece["says"] for piece in reasons if piece["confidence"] > piece["score"]],
        "contra": [piece["says"] for piece in reasons if piece["confidence"] <= piece["score"]],
        "wording": _wording(details.get("fixedness", {})),
        "subjects": details.get("subjects", []),
        "keeps": details.get("keeps", ""),
    }


def _wording(fixedness: dict[str, Any]) -> list[str]:
    articles = fixedness.get("article", {}).items()
    shares = {_ARTICLES.get(name, f"“{name}”"): share for name, share in articles}
    shares |= {said: fixedness[name] for name, said in _SHARES.items() if name in fixedness}
    return [f"{said} {share:.0%}" for said, share in shares.items()]


def _cut(example: dict[str, Any], words: tuple[str, ...]) -> list[str]:
    """A sentence in pieces, every second one a run of the expression's words."""
    text = example["text"]
    spans = example.get("spans") or _spans_by_spelling(text, words)
    edges = [0]
    for start, end in spans:
        if len(edges) > 1 and not text[edges[-1] : start].strip():
            edges[-1] = end
        else:
            edges += start, end
    return [text[start:end] for start, end in itertools.pairwise([*edges, len(text)])]


def _spans_by_spelling(text: str, words: tuple[str, ...]) -> list[tuple[int, int]]:
    """A model of pairs keeps sentences without spans. Each word's first form will do."""
    missing, spans = " ".join(words).split(), []
    for token in re.finditer(r"\w+(?:-\w+)*", text):
        if found := [
            lemma for lemma in lemma_options(token[0], en.dictionary_forms) if lemma in missing
        ]:
            missing.remove(found[0])
            spans.append(token.span())
    return spans
