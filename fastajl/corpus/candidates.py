"""The phrases of every kind that will be scored: the frequent ones, and those a user lists."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastajl.io.hdf5 import Stored
from fastajl.io.sentences import Lexicon
from fastajl.lang import kinds
from fastajl.lang.language import language_for
from fastajl.phrases.resolving import Resolver
from fastajl.phrases.typed import Typed
from fastajl.phrases.vocabulary import vocabulary_of

if TYPE_CHECKING:
    from fastajl.phrases.phrase_counts import PhraseCounts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Candidates:
    lemmas: list[str]
    keys: np.ndarray  # from the most frequent
    counts: np.ndarray
    listed: list[str]  # the user's phrases that are no pair of the extractor's

    def by_kind(self) -> dict[str, int]:
        sizes = np.bincount(self.keys[:, kinds.KEY_KIND], minlength=len(kinds.TABLE))
        return dict(zip(kinds.EXTRACTED, sizes.tolist(), strict=True))

    def contents(self) -> dict[str, Any]:
        contents = {f"candidates/{name}": getattr(self, name) for name in self.__dataclass_fields__}
        return contents | {"candidates/kinds": kinds.EXTRACTED}

    @classmethod
    def load(cls, stored: Stored) -> "Candidates":
        lemmas = stored.words("candidates/lemmas")
        keys = stored.ids("candidates/keys", (0, len(kinds.TABLE)), *[(-1, len(lemmas))] * 4)
        listed = stored.words("candidates/listed") if "candidates/listed" in stored else []
        return cls(lemmas, keys, stored.array("candidates/counts", np.int32, len(keys)), listed)


def choose_candidates(
    lexicon: Lexicon,
    type_counts: np.ndarray,
    counts: "PhraseCounts",
    threshold: int,
    listed: list[str],
) -> tuple[Candidates, list[str]]:
    """The candidates, and those of the listed phrases that are a verb and its object."""
    keys, pairs, others = counts.above(threshold)[0], list[str](), list[str]()
    if listed:
        named, pairs, others = _listed_keys(lexicon, type_counts, counts, listed)
        keys = np.unique(np.vstack([keys, named]), axis=0)
    seen, spelled = counts.of(keys), lexicon.lemmas.strings
    used = sorted(np.unique(keys[:, kinds.HEAD :]).tolist(), key=lambda at: spelled[at] * (at >= 0))
    used = [lemma for lemma in used if lemma >= 0]
    numbers = np.full(len(spelled) + 1, -1, np.int32)
    numbers[used] = np.arange(len(used))
    keys[:, kinds.HEAD :] = numbers[keys[:, kinds.HEAD :]]
    order = np.lexsort([*keys.T, -seen])
    return Candidates([spelled[lemma] for lemma in used], keys[order], seen[order], others), pairs


def _listed_keys(
    lexicon: Lexicon, type_counts: np.ndarray, counts: "PhraseCounts", listed: list[str]
) -> tuple[np.ndarray, list[str], list[str]]:
    """Their keys; those that are a verb and its object; and those that have no key."""
    numbers = lexicon.lemmas.numbers

    def seen_keys(words: tuple[str, ...]) -> dict[tuple[int, ...], int]:
        known = all(word in numbers for word in words)
        keys = list(kinds.keys_for([numbers[word] for word in words])) if known else []
        found = counts.of(np.array(keys, np.int32)).tolist() if keys else []
        return {key: count for key, count in zip(keys, found, strict=True) if count}

    def by_kind(words: tuple[str, ...]) -> dict[str, int]:
        return {kinds.NAMES[key[kinds.KEY_KIND]]: count for key, count in seen_keys(words).items()}

    vocabulary = vocabulary_of(lexicon, type_counts, 1, np.arange(len(numbers)))
    code = next(filter(None, map(lexicon.language, range(len(lexicon.sources)))), None)
    resolver = Resolver(vocabulary, by_kind, language_for(code) if code else None)
    keys, pairs, others, unseen = [], list[str](), list[str](), []
    for phrase in listed:
        found, text = resolver.resolve(phrase), " ".join(phrase.split())
        words, kind = found.words, found.kind
        if not found.unknown and (found.dropped or not found.occurrences):
            others.append(text)
        if not found.occurrences:
            unseen += [text] * bool(found.unknown or kind)
            continue
        keys += [key for key in seen_keys(words) if kinds.NAMES[key[kinds.KEY_KIND]] == kind]
        if kind == kinds.VERB_OBJECT:
            pairs.append(Typed(f"{' '.join(words[:-1])}\t{words[-1]}", kind, True))
    if unseen:
        log.warning(
            f"{len(unseen):,} of {len(listed):,} listed phrase(s) never occur, and will be scored "
            f"by their words alone: {', '.join(unseen[:5])}"
        )
    return np.array(keys, np.int32).reshape(-1, 5), pairs, others
