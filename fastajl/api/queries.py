"""Questions to a model, an LSA space or an ensemble of them."""

import logging
import os
from collections.abc import Iterable
from typing import Any

from fastajl.evaluation import evaluate as evaluation
from fastajl.evaluation.lists import read_phrases
from fastajl.evaluation.ratings import read_ratings
from fastajl.latent.fitting import fit_and_report
from fastajl.latent.space import LatentSpace
from fastajl.model import browsing
from fastajl.model.ensemble import Ensemble
from fastajl.model.model import Model
from fastajl.model.scorer import KINDS, Score, Scorer
from fastajl.model.stored import Contents
from fastajl.support import hdf5
from fastajl.support.errors import FastajlError, SettingError, check_choice, check_range
from fastajl.support.outputs import Location
from fastajl.support.textfiles import as_list

log = logging.getLogger(__name__)

Models = Location | Scorer | Iterable[Location | Scorer]
MAX_SUGGESTED = 20  # phrases of one query that get suggestions


def load(model: Models = "model.h5", *, composition: str | None = None) -> Any:
    """Open a `Model` or an LSA space; several make an ensemble.

    Every function that takes a model also takes what this returns, and so reads the file once.
    `composition` picks how an LSA space scores.
    """
    if isinstance(model, str | os.PathLike):
        with hdf5.read(model, "model", "lsa") as stored:
            if stored.kind == "lsa":
                return LatentSpace.load(stored, os.fspath(model)).composing(composition)
            return Model(Contents.load(stored), os.fspath(model))
    if not isinstance(model, Iterable):
        return model.composing(composition) if isinstance(model, LatentSpace) else model
    members = [load(member, composition=composition) for member in model]
    if not members:
        raise SettingError("name at least one model")
    return members[0] if len(members) == 1 else Ensemble(members)


def info(file: Location) -> dict[str, Any]:
    """What a corpus, model, checkpoint or LSA space holds, and how it was made."""
    return hdf5.summary(file)


def score(
    phrases: str | Iterable[str],
    model: Models = "model.h5",
    *,
    explain: bool = False,
    composition: str | None = None,
) -> list[dict[str, Any]]:
    """How literal each phrase is. An unseen one gets a warning and suggestions."""
    scorer = load(model, composition=composition)
    typed = [phrases] if isinstance(phrases, str) else list(phrases)
    scores = scorer.score(typed, explain) if typed else []
    doubtful = [one for one in scores if not one.covered or not one.count]
    known = [" ".join(words) for words in scorer.listed()] if doubtful else []
    for one in doubtful[:MAX_SUGGESTED]:
        guesses = one.details["suggestions"] = browsing.similar_spellings(one.phrase, known)
        log.warning(_doubt(one) + (f"; nearest known: {', '.join(guesses)}" if guesses else ""))
    if len(doubtful) > MAX_SUGGESTED:
        log.warning(f"{len(doubtful) - MAX_SUGGESTED:,} more phrases are unseen or too rare")
    return [
        one.as_json() | {"typed": text, "unknown": list(one.unknown)}
        for text, one in zip(typed, scores, strict=True)
    ]


def _doubt(one: Score) -> str:
    if one.unknown:
        return f"{one.phrase}: unknown word {', '.join(map(repr, one.unknown))}"
    return f"{one.phrase}: " + (f"too rare (seen {one.count}×)" if one.count else "no count of it")


def rank(
    model: Models = "model.h5",
    *,
    verb: str | None = None,
    object: str | None = None,
    kind: str | None = None,
    min_count: int = 0,
    exclude: Location | None = None,
    by: str = "phrase",
    min_phrases: int | None = None,
    literal_first: bool = False,
    top: int | None = None,
    composition: str | None = None,
    encoding: str = "utf-8",
) -> list[dict[str, Any]]:
    """The model's phrases, or with by="verb" its verbs, from most idiomatic to most literal."""
    check_choice("by", by, ("phrase", "verb"))
    check_choice("kind", kind or KINDS[0], KINDS)
    check_range("top", 1 if top is None else top, 1, 2**31)
    scorer = load(model, composition=composition)
    scores = scorer.candidates(explain=by == "phrase")
    for place, word in enumerate((verb, object)):
        scores = browsing.with_word(scores, word, place) if word else scores
    listed = list(read_phrases(exclude, encoding)) if exclude else []
    hidden = {one.words for one in scorer.score(listed)} if listed else set()
    kept = [
        one
        for one in scores
        if one.count >= min_count and kind in (None, one.kind) and one.words not in hidden
    ]
    if exclude:
        log.info(f"{exclude} hides {sum(one.words in hidden for one in scores):,} phrase(s)")
    ordered = browsing.by_verb(kept, min_phrases) if by == "verb" else browsing.ranked(kept)
    if not ordered:
        log.warning("no phrase is left; loosen the filters, or lower --phrase-threshold")
    return [one.as_json() for one in (ordered[::-1] if literal_first else ordered)[:top]]


def neighbors(phrase: str, model: Models = "model.h5", *, top: int = 10) -> list[dict[str, Any]]:
    """The nearest phrases to a VO or SVO phrase, or the nearest nouns to a noun."""
    check_range("top", top, 1, 2**31)
    return browsing.nearest(load(model), phrase, top)


def evaluate(
    ratings: Location | Iterable[Location],
    model: Models = "model.h5",
    *,
    against: Models | None = None,
    aggregate: str = "mean",
    fit: bool = False,
    cutoff: float | None = None,
    save: Location | None = None,
    composition: str | None = None,
    encoding: str = "utf-8",
) -> list[dict[str, Any]]:
    """Agreement with human ratings, one result for each file.

    `against` adds a paired bootstrap test. `fit` is supervised: it fits on the odd rows and
    reports on the even ones, and `save` stores the fitted LSA scorer.
    """
    check_choice("aggregate", aggregate, ("mean", "median"))
    sources = as_list(ratings)
    if ((save or cutoff is not None) and not fit) or (save and len(sources) > 1):
        raise SettingError("--save and --cutoff go with --fit, and --save with one ratings file")
    files = [read_ratings(source, encoding) for source in sources]
    scorer, rival = load(model, composition=composition), load(against) if against else None
    if save and not isinstance(scorer, LatentSpace):
        raise FastajlError("only an LSA space has weights to fit and save; leave out --save")
    results = [evaluation.evaluate(scorer, file, aggregate, rival) for file in files]
    for result, file in zip(results, files, strict=True) if fit else ():
        result["fit"], fitted = fit_and_report(scorer, file, aggregate, cutoff)
        if save and isinstance(fitted, LatentSpace):
            with hdf5.claim(save, "lsa", [*sources, scorer.name]) as out:
                fitted.save(out)
    return results
