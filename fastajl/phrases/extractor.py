"""Runs the extractor on sentences, and names what it finds by lemmas."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastajl.io.options import Reading
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.phrases import rules as x
from fastajl.phrases.links import STACK

# These write a separable verb as one word where it is not separated: "stellt ein", "einstellen".
JOINING = ("de", "nl", "af", "hu")
OVERFULL = f"sentences with over {g.MAX_FOUND:,} tuples or phrases"
_SKIPPED = {
    x.TOO_MANY: OVERFULL,
    x.WITH_PARTICLE: "clauses with a particle",
    x.DITRANSITIVE: "ditransitive clauses",
    x.WITHOUT_NOUN: "clauses whose object is not a noun or personal pronoun",
}


@dataclass
class Extracted:
    sentences: Sentences
    traits: np.ndarray  # for each token
    occurrences: np.ndarray  # with the columns that `grammar` names
    keys: np.ndarray  # for each occurrence
    tuples: np.ndarray  # subject, verb, object, preposition and noun, as lemmas or -1
    skipped: Counter[str]

    def positions(self, row: int) -> list[int]:
        """The tokens of an occurrence, in the order in which its phrase is cited."""
        occurrence, tokens = self.occurrences[row].tolist(), []
        for slot in kinds.TABLE[occurrence[g.KIND]].slots:
            if (token := occurrence[g.HEAD + slot - kinds.HEAD]) >= 0:
                tokens += marked(token, occurrence[g.MORE] * (slot == kinds.MARKER))
        return tokens


def marked(token: int, more: int) -> list[int]:
    """The tokens of a marker."""
    return [token, *(token + 1 + bit for bit in range(more.bit_length()) if more >> bit & 1)]


class Extractor:
    """Any number of threads may call one at once."""

    def __init__(self, lexicon: Lexicon, reading: Reading, with_tuples: bool = False) -> None:
        self.lexicon, self.reading, self.kernel = lexicon, reading, x.extract.runner()
        self._threads = threading.local()
        barred = g.NAME * (not reading.proper_nouns) | g.PERSONAL * (not reading.pronouns)
        table = [
            (
                kind.relations,
                kind.heads & ~barred,
                kind.dependents & ~barred,
                kind.markers,
                kind.noun == kinds.HEAD,
                *(slot in kind.slots for slot in range(kinds.HEAD, kinds.DEPENDENT + 1)),
            )
            for kind in kinds.TABLE
        ]
        self.rules = x.Rules(
            np.array(table, np.int64),
            (g.NOUN | g.NAME | g.PERSONAL) & ~barred if with_tuples else 0,
            reading.particles == "skip",
            reading.ditransitives == "skip",
            g.OBJECT_OF | g.INDIRECT_OF * (reading.ditransitives == "both"),
        )
        self._has_verb = np.array([kind.heads == g.VERB for kind in kinds.TABLE])

    def __call__(self, sentences: Sentences) -> Extracted:
        traits = self.lexicon.traits.take(sentences.words, axis=0)
        roles = self.lexicon.roles(sentences.labels, traits)
        occurrences, keys, tuples, counts = self._run(
            x.Parsed(sentences.starts, traits, sentences.heads, roles)
        )
        skipped = +Counter({reason: int(counts[at]) for at, reason in _SKIPPED.items()})
        naming = _Naming(self.lexicon, sentences, traits)
        be = naming.is_be(keys[:, kinds.HEAD], occurrences[:, g.HEAD], occurrences[:, g.SENTENCE])
        be[be] = self._has_verb[keys[be, kinds.KEY_KIND]]
        if be.any():
            occurrences, keys = occurrences.compress(~be, axis=0), keys.compress(~be, axis=0)
        naming.join_markers(keys[:, kinds.MARKER], occurrences[:, g.MARKER], occurrences[:, g.MORE])
        naming.join_particles(
            keys[:, kinds.HEAD], keys[:, kinds.PARTICLE], occurrences[:, g.SENTENCE]
        )
        words = naming.lemmas_of(tuples[:, : x.PARTICLE + 1])
        if (
            be := naming.is_be(words[:, x.VERB], tuples[:, x.VERB], tuples[:, x.IN_SENTENCE])
        ).any():
            tuples, words = tuples[~be], words[~be]
            skipped["tuples with the verb be"] = int(be.sum())
        naming.join_markers(
            words[:, x.PREPOSITION], tuples[:, x.PREPOSITION], tuples[:, x.PREPOSITION_MORE]
        )
        spaced = self.reading.particles == "join"
        naming.join_particles(
            words[:, x.VERB], words[:, x.PARTICLE], tuples[:, x.IN_SENTENCE], spaced
        )
        return Extracted(sentences, traits, occurrences, keys, words[:, : x.PARTICLE], skipped)

    def _run(self, parsed: x.Parsed) -> x.Found:
        own = self._threads
        if not hasattr(own, "scratch"):
            shapes = (g.MAX_TOKENS + 2, 8), STACK, (g.MAX_FOUND + 1, 5)
            own.scratch = x.Scratch(*(np.zeros(shape, np.int32) for shape in shapes))
        room = len(parsed.heads) + g.MAX_FOUND  # ample, unless the text is all conjuncts
        tables = [np.empty((room, width), np.int32) for width in (g.OCCURRENCE_COLUMNS, 5, 8)]
        counts, done = np.zeros(6, np.int64), 0
        found = x.Found._make([*tables, counts])
        kernel = self.kernel.for_text(parsed.starts, parsed, done, self.rules, own.scratch, found)
        while (done := kernel(parsed, done, self.rules, own.scratch, found)) < len(
            parsed.starts
        ) - 1:
            found = x.Found._make([*(np.vstack([table, table]) for table in found[:3]), counts])
        rows, tuples = counts[x.OCCURRENCES], counts[x.TUPLES]
        return x.Found(found.occurrences[:rows], found.keys[:rows], found.tuples[:tuples], counts)


class _Naming:
    """Where a word of a phrase is more than one token's lemma."""

    def __init__(self, lexicon: Lexicon, sentences: Sentences, traits: np.ndarray) -> None:
        self.lexicon, self.traits = lexicon, traits
        sources, self.which = np.unique(sentences.sources, return_inverse=True)
        self.languages = [*map(lexicon.language, sources.tolist())]

    def lemmas_of(self, tokens: np.ndarray) -> np.ndarray:
        return np.where(tokens < 0, -1, self.traits[tokens, g.LEMMA])

    def _in(self, languages: tuple[str | None, ...], sentences: np.ndarray) -> np.ndarray:
        return np.array([one in languages for one in self.languages], bool)[self.which[sentences]]

    def is_be(self, lemmas: np.ndarray, verbs: np.ndarray, sentences: np.ndarray) -> np.ndarray:
        """English "be" makes no phrase. Norwegian "be" means "ask"."""
        be = lemmas == self.lexicon.lemmas.numbers.get("be", -2)
        if len(rows := np.flatnonzero(be)):
            spelled = self.traits[verbs[rows], g.FLAGS] & g.ENGLISH_BE > 0
            unsure = self._in((None,), sentences[rows])
            be[rows] = self._in(("en",), sentences[rows]) | (unsure & spelled)
        return be

    def join_markers(self, lemmas: np.ndarray, markers: np.ndarray, more: np.ndarray) -> None:
        """Write "out of" in place of "out"."""
        rows = np.flatnonzero(more)
        if len(rows := rows[lemmas[rows] >= 0]):
            spelled, own = self.lexicon.lemmas.strings, memoryview(self.traits)  # type: ignore[arg-type]
            tokens = map(marked, markers[rows].tolist(), more[rows].tolist())
            joined = [" ".join([spelled[own[token, g.LEMMA]] for token in some]) for some in tokens]
            lemmas[rows] = self.lexicon.lemmas.add(joined)

    def join_particles(
        self, verbs: np.ndarray, particles: np.ndarray, sentences: np.ndarray, spaced: bool = False
    ) -> None:
        """Make "einstellen" of "stellen" and "ein", and if `spaced`, "give up" of its two words."""
        rows, spelled = np.flatnonzero(particles >= 0), self.lexicon.lemmas.strings
        joining = self._in(JOINING, sentences[rows])
        rows, joining = rows[joining | spaced], joining[joining | spaced]
        words = []
        for row, joins in zip(rows.tolist(), joining.tolist(), strict=True):
            verb, particle = spelled[verbs[row]], spelled[particles[row]]
            whole = verb if verb.startswith((f"{particle}_", f"{particle}|")) else particle + verb
            words.append(whole if joins else f"{verb} {particle}")
        verbs[rows], particles[rows] = self.lexicon.lemmas.add(words), -1


COLUMNS = ("phrase", "kind", "sentence", "positions", "source")


def occurrence_rows(stream: Iterable[Extracted], lexicon: Lexicon) -> Iterator[dict[str, Any]]:
    """Sentences count from 1 across all inputs, and positions from 1 in each, as CoNLL-U's do."""
    before = 0
    for found in stream:
        sentences, spelled = found.sentences, lexicon.lemmas.strings
        starts, numbers = sentences.starts.tolist(), found.occurrences[:, g.SENTENCE].tolist()
        places = [*map(lexicon.place, sentences.sources.tolist(), sentences.lines.tolist())]
        for row, (key, sentence) in enumerate(zip(found.keys.tolist(), numbers, strict=True)):
            words = [spelled[lemma] for lemma in kinds.words_of(key)]
            yield {
                "phrase": " ".join(words),
                "words": words,
                "kind": kinds.NAMES[key[kinds.KEY_KIND]],
                "sentence": before + sentence + 1,
                "positions": [token - starts[sentence] + 1 for token in found.positions(row)],
                "source": places[sentence],
            }
        before += len(places)
