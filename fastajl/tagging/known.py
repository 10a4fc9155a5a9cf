"""A model's answers beside what is known already: a dictionary, or a list that was dealt with."""

import contextlib
import logging
from collections.abc import Sequence

from fastajl.io.lists import read_listed
from fastajl.io.outputs import Location
from fastajl.lang import kinds
from fastajl.lang.language import plain
from fastajl.models.scorer import Score, Scorer
from fastajl.phrases.resolving import typed_pattern
from fastajl.phrases.typed import Typed
from fastajl.support.errors import FastajlError
from fastajl.tagging.dictionary import Dictionary, Entry
from fastajl.tagging.dictionary_files import Dictionaries, load_dictionary

log = logging.getLogger(__name__)


def dictionary_for(scorer: Scorer, names: Dictionaries, encoding: str) -> Dictionary:
    """In the scorer's language, and knowing the forms of its words."""
    vocabulary = next((model.vocabulary for model in scorer.sentence_models), None)
    return load_dictionary(names, scorer.language, vocabulary, encoding)


def origin(entry: Entry | None, is_in_corpus: bool = True) -> dict[str, str | None]:
    """The keys `meaning` and `origin` of a row."""
    names = ("dictionary", "both") if entry else (None, "corpus")
    return {"meaning": entry.meaning if entry else None, "origin": names[is_in_corpus]}


def with_entry(one: Score, typed: str, dictionary: Dictionary) -> Score:
    """The answer to a typed phrase. With no evidence of its own, its entry speaks for it."""
    entry, has_evidence = dictionary.find(typed), one.basis == "phrase"
    if has_evidence:
        its_own = dictionary.find(one.expression)
        # A row for "put up" or "in the way" is no evidence on "put up with" or "in a way".
        is_whole = "ignored" not in one.details
        if not entry or (is_whole and (entry == its_own or _same(typed, one, dictionary))):
            one.details |= origin(entry or its_own)
            return one
    elif not entry and one.basis == "words":
        is_clause = len(typed_pattern(typed, dictionary.language).words) > len(one.words)
        entry = dictionary.find(one.phrase) if is_clause else None  # "the beans were spilled"
    if not entry:
        one.details |= origin(None, False)
        return one
    details = {"expression": entry.text, "class": entry.verdict} | origin(entry, False)
    if one.basis == "words" or (one.count and not has_evidence):  # too rare, but counted
        return Score(one.words, one.kind, entry.score, "dictionary", one.count, details=details)
    words = dictionary.pattern(entry).words
    return Score(words, kinds.OTHER, entry.score, "dictionary", 0, details=details, name=entry.text)


def _same(typed: str, one: Score, dictionary: Dictionary) -> bool:
    """Whether they differ at most in their forms, a last preposition or the choice of article."""
    own = Dictionary([Entry(one.expression)], dictionary.language, dictionary.vocabulary)
    return own.find(typed) is not None


def without_listed(
    scores: list[Score],
    files: Sequence[Location],
    scorer: Scorer,
    encoding: str,
    dictionary: Dictionary | None = None,
) -> list[Score]:
    """Those that none of the files has, in any wording, whether as accepted or as rejected."""

    def key(text: str, kind: str | None) -> tuple[str, str | None]:
        return " ".join(plain(text).split()), kind

    def keys(one: Score) -> set[tuple[str, str | None]]:
        return {key(one.expression, kind) for kind in (one.kind, None)}

    if not files:
        return scores
    lines = [one for file in files for one in read_listed(file, encoding, with_rejected=True)]
    hidden = {key(one.phrase, one.kind) for one in lines}
    # What is written just as a row is shown means that row, and not its twin: "take one's place".
    shown = set().union(*map(keys, scores))
    for text, kind in hidden - shown:
        if entry := dictionary and dictionary.find(text):  # as a glossary names it
            hidden.add(key(entry.text, None))
        with contextlib.suppress(FastajlError):  # what is no phrase can hide none
            (found,) = scorer.score([Typed(text, kind)])
            if found.basis == "phrase" and "ignored" not in found.details:
                hidden.add(key(found.expression, found.kind))
                if key(found.expression, found.kind) not in shown:  # "pave the way" lacks "for"
                    longer = (f"{found.expression} {last}" for last in scorer.language.grammatical)
                    hidden.update(key(one, found.kind) for one in longer)
    kept = [one for one in scores if hidden.isdisjoint(keys(one))]
    log.info(f"{' with '.join(map(str, files))} hides {len(scores) - len(kept):,} phrase(s)")
    return kept
