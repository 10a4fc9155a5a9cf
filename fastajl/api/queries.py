"""Questions to a model, an LSA space or an ensemble of them."""

import contextlib
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fastajl.io import hdf5
from fastajl.io.files import as_list
from fastajl.io.hdf5 import KeptOpen
from fastajl.io.outputs import Location
from fastajl.lang.kinds import KINDS, VERB_OBJECT
from fastajl.models import ranking, ready
from fastajl.models.ensemble import Ensemble
from fastajl.models.examples import sentences_hash
from fastajl.models.expression_model import open_model
from fastajl.models.lsa import LatentSpace
from fastajl.models.scorer import Score, Scorer
from fastajl.support.errors import FastajlError, SettingError, check_choice, check_range
from fastajl.tagging.dictionary_files import Dictionaries
from fastajl.tagging.known import dictionary_for, with_entry, without_listed

log = logging.getLogger(__name__)

Models = Location | Scorer | Iterable[Location | Scorer]
Files = Location | Iterable[Location]
MAX_SUGGESTED = 20  # phrases of one query that get suggestions


def load(
    model: Models | None = None, *, composition: str | None = None, corpus: Files | None = None
) -> Any:
    """Open a `Model` or an LSA space; several make an ensemble.

    Every function that takes a model also takes what this returns, and so reads the file once.

    Args:
        model: A path, "en" for the ready English model, what `load` returned, or a list of these.
            By default model.h5, or "en" if there is no such file.
        composition: How an LSA space scores, such as "additive".
        corpus: The corpus file that the model was trained on, or several, for its examples. By
            default, the file of that name beside the model or in the current folder.
    """
    return _load(model, composition, corpus, None)


@contextlib.contextmanager
def opened(
    model: Models | None, composition: str | None = None, corpus: Files | None = None
) -> Iterator[Scorer]:
    """`load` for one query, which then reads only the arrays that it needs."""
    with contextlib.closing(contextlib.ExitStack()) as files:
        yield _load(model, composition, corpus, files)


def _load(
    model: Models | None,
    composition: str | None,
    corpus: Files | None,
    files: contextlib.ExitStack | None,
) -> Scorer:
    if corpus:
        return _with_corpora(_load(model, composition, None, files), as_list(corpus))
    if model is None:
        model = ready.default_model()
    if isinstance(model, Scorer):
        return model.composing(composition)
    if isinstance(model, str | os.PathLike):
        reading, name = hdf5.read(ready.path_of(model), "model", "lsa"), os.fspath(model)
        if files is None:
            with reading as stored:
                return _scorer_in(stored, name).composing(composition)
        with (kept := KeptOpen(**vars(files.enter_context(reading)))).checking():
            return _scorer_in(kept, name).composing(composition)
    if not isinstance(model, Iterable):
        raise SettingError(f"a model is a path or what fastajl.load returned, not {model!r}")
    members = [_load(member, composition, None, files) for member in model]
    if not members:
        raise SettingError("name at least one model")
    return members[0] if len(members) == 1 else Ensemble(members)


def _scorer_in(stored: hdf5.Stored, name: str) -> Scorer:
    return (LatentSpace.load if stored.kind == "lsa" else open_model)(stored, name)


def _with_corpora(scorer: Scorer, files: list[Location]) -> Scorer:
    given = {sentences_hash(file): file for file in files}
    wanted = [one for member in scorer.members for one in member.summary.get("corpora", ())]
    if not wanted:
        log.warning(f"{scorer.name} takes no examples from a corpus, so --corpus is not used")
    elif wrong := given.keys() - {one["hash"] for one in wanted}:
        raise FastajlError(
            f"{given[min(wrong)]} has other sentences than {scorer.name} was trained on; "
            f"name the corpus that was called {wanted[0]['name']} then"
        )
    return scorer.with_corpora({key: Path(file).absolute() for key, file in given.items()})


def info(file: Location) -> dict[str, Any]:
    """What a corpus, model, checkpoint or LSA space holds, and how it was made.

    Args:
        file: Its path, or "en" for the ready English model.
    """
    return hdf5.summary(ready.path_of(file))


def texts_of(name: str, given: str | Iterable[str] | None) -> list[str]:
    """One text, or several."""
    texts = (
        []
        if given is None
        else [given]
        if isinstance(given, str) or not isinstance(given, Iterable)
        else list(given)
    )
    if wrong := [text for text in texts if not isinstance(text, str)]:
        raise SettingError(f"{name} must be text, not {wrong[0]!r}; leave out any missing values")
    return texts


def score(
    phrases: str | Iterable[str] = (),
    model: Models | None = None,
    *,
    explain: bool = False,
    dictionary: Dictionaries = None,
    corpus: Files | None = None,
    composition: str | None = None,
    uses: Location | None = None,
    encoding: str = "utf-8",
) -> list[dict[str, Any]]:
    """How literal each phrase is, from 0 to 1. An unseen one gets a warning and suggestions.

    Args:
        phrases: As a person would type them, such as "spilled the beans".
        model: As for `load`.
        explain: Add each piece of evidence, how fixed the phrase is, and examples.
        dictionary: The expressions that are known beforehand: a file, "en" for the bundled one, a
            list of these, or "none". By default, the bundled one for the model's language.
        corpus, composition: As for `load`.
        uses: In place of `phrases`, a table with the columns phrase and sentence. Each row is
            scored as it is used in its sentence.
        encoding: Of that table, and of the dictionaries.
    """
    typed = texts_of("a phrase", phrases)
    if uses is not None:
        from fastajl.io.marked import read_uses
        from fastajl.tagging.scoring_uses import score_uses

        if typed:
            raise SettingError("give phrases or --uses, not both")
        return score_uses(
            load(model), read_uses(uses, encoding), str(uses), explain, dictionary, encoding
        )
    with opened(model, composition, corpus) as scorer:
        scores = scorer.score(typed, explain) if typed else []
        ranking.add_classes(scorer, scores)
        entries = dictionary_for(scorer, dictionary, encoding)
        scores = [with_entry(one, text, entries) for one, text in zip(scores, typed, strict=True)]
        _note_doubts(scores, scorer)
    return [
        one.as_json() | {"typed": text, "unknown": list(one.unknown)}
        for text, one in zip(typed, scores, strict=True)
    ]


def _note_doubts(scores: list[Score], scorer: Scorer) -> None:
    for one in [one for one in scores if "ignored" in one.details][:MAX_SUGGESTED]:
        words = ", ".join(map(repr, one.details["ignored"]))
        log.warning(f"{one.phrase}: scored without {words}, which may make it another phrase")
    doubtful = [
        one for one in scores if one.basis != "dictionary" and not (one.covered and one.count)
    ]
    seen = [word for one in doubtful[:MAX_SUGGESTED] for word in one.words]
    known = [" ".join(own) for own in scorer.listed_with(seen)] if doubtful else []
    for one in doubtful[:MAX_SUGGESTED]:
        guesses = ranking.similar_spellings(one.phrase, known, bool(one.unknown))
        one.details["suggestions"] = guesses
        doubt = _doubt(one, bool(scorer.sentence_models))
        log.warning(doubt + (f"; nearest known: {', '.join(guesses)}" if guesses else ""))
    if len(doubtful) > MAX_SUGGESTED:
        log.warning(f"{len(doubtful) - MAX_SUGGESTED:,} more phrases are unseen or too rare")


def _doubt(one: Score, has_kinds: bool) -> str:
    if one.unknown:
        return f"{one.phrase}: unknown word {', '.join(map(repr, one.unknown))}"
    if has_kinds and one.basis == "none":
        return f"{one.phrase}: no kind of phrase that this model scores, so it has no score"
    return f"{one.phrase}: " + (f"too rare (seen {one.count}×)" if one.count else "no count of it")


def rank(
    model: Models | None = None,
    *,
    verb: str | Iterable[str] | None = None,
    object: str | Iterable[str] | None = None,
    kind: str | None = None,
    min_count: int = 0,
    exclude: Location | Iterable[Location] | None = None,
    by: str = "phrase",
    min_phrases: int | None = None,
    literal_first: bool = False,
    top: int | None = None,
    corpus: Files | None = None,
    composition: str | None = None,
    encoding: str = "utf-8",
) -> list[dict[str, Any]]:
    """The model's verb-object phrases, or another kind, from most idiomatic to most literal.

    Args:
        model: As for `load`.
        verb: Only phrases that start with this word, or with one of these.
        object: Only phrases that end with this word, or with one of these.
        kind: Such as "noun-noun". An LSA space lists all its kinds by default.
        min_count: Only phrases seen this often.
        exclude: A file of phrases to hide, or several files.
        by: "phrase", or "verb" for each verb's mean.
        min_phrases: How many a verb needs for that; by default 31.
        literal_first: Reverse the order.
        top: Only this many.
        corpus, composition: As for `load`.
        encoding: Of the files to exclude.
    """
    check_choice("by", by, ("phrase", "verb"))
    check_choice("kind", kind or KINDS[0], KINDS)
    check_range("top", 1 if top is None else top, 1, 2**31)
    scorer = load(model, composition=composition, corpus=corpus)
    if scorer.sentence_models:
        kind = kind or VERB_OBJECT
    scores = scorer.candidates(kind=kind)
    for place, name, given in ((0, "verb", verb), (-1, "object", object)):
        if words := list(filter(None, texts_of(name, given))):
            scores = ranking.with_words(scorer, scores, words, place)
    kept = [one for one in scores if one.count >= min_count and kind in (None, one.kind)]
    kept = without_listed(kept, as_list(exclude or ()), scorer, encoding)
    ordered = ranking.by_verb(kept, min_phrases) if by == "verb" else ranking.ranked(kept)
    if not ordered:
        log.warning("no phrase is left; loosen the filters, or lower --phrase-threshold")
    shown = (ordered[::-1] if literal_first else ordered)[:top]
    if by == "phrase":  # examples and subjects are slow to gather, so they come after the cut
        shown = scorer.explained(shown)
    for one in shown:
        one.details.pop("evidence", None)
    return [one.as_json() for one in shown]


def neighbors(phrase: str, model: Models | None = None, *, top: int = 10) -> list[dict[str, Any]]:
    """The nearest phrases to a phrase of any kind or to a clause, or the nearest words to a word.

    Args:
        phrase: Such as "fruit", "bear fruit", "red tape" or "plan bear fruit".
        model: As for `load`.
        top: How many.
    """
    if not isinstance(phrase, str):
        raise SettingError(f"a phrase must be text, not {phrase!r}")
    check_range("top", top, 1, 2**31)
    return ranking.nearest(load(model), phrase, top)
