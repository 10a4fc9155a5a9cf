"""Runs the extractor on sentences, and names what it finds by lemmas."""

import threading
from collections import Counter
from dataclasses import dataclass

import numpy as np

from fastajl.kernels.cache import CacheEntry
from fastajl.kernels.jit import signature_of
from fastajl.kernels.reading import extraction as x
from fastajl.kernels.reading import grammar as g
from fastajl.kernels.reading.binding import bound
from fastajl.kernels.reading.interpreted import interpreted
from fastajl.kernels.reading.links import STACK
from fastajl.phrases import kinds
from fastajl.reading.options import Reading
from fastajl.reading.sentences import Lexicon, Sentences

INTERPRETED = 3000  # tokens, below which plain Python is done before compiled code has loaded
SHORT = 200  # tokens in a sentence; some rules take the square of its length
# These write a separable verb as one word where it is not separated: "stellt ein", "einstellen".
JOINING = ("de", "nl", "af", "hu")
_ROOM = 4 * g.MAX_FOUND
_extract = bound(x.extract)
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
        self.lexicon, self.reading, self.tokens = lexicon, reading, 0
        self.patience = 0  # tokens to interpret, rather than wait for a first compiling
        self._threads = threading.local()
        barred = g.NAME * (not reading.proper_nouns) | g.PERSONAL * (not reading.pronouns)
        table = [
            (
                kind.relations,
                kind.heads & ~barred,
                kind.dependents & ~barred,
                kind.markers,
                kind.noun == kinds.HEAD,
                kinds.PARTICLE in kind.slots,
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
        slots = range(kinds.HEAD, kinds.DEPENDENT + 1)
        self._unused = -np.array([[s not in k.slots for s in slots] for k in kinds.TABLE], np.int32)
        self._has_verb = np.array([kind.heads == g.VERB for kind in kinds.TABLE])

    def __call__(self, sentences: Sentences) -> Extracted:
        traits = self.lexicon.traits.take(sentences.words, axis=0)
        roles = self.lexicon.roles(sentences.labels, traits[:, g.CLASS])
        occurrences, tuples, counts = self._run(
            x.Parsed(sentences.starts, traits, sentences.heads, roles)
        )
        skipped = +Counter({reason: int(counts[at]) for at, reason in _SKIPPED.items()})
        naming = _Naming(self.lexicon, sentences, traits)
        if (be := naming.is_be(occurrences[:, g.HEAD], occurrences[:, g.SENTENCE])).any():
            occurrences = occurrences[~(be & self._has_verb[occurrences[:, g.KIND]])]
        if (be := naming.is_be(tuples[:, x.VERB], tuples[:, x.IN_SENTENCE])).any():
            tuples, skipped["tuples with the verb be"] = tuples[~be], int(be.sum())
        keys = np.empty((len(occurrences), 5), np.int32)
        keys[:, kinds.KEY_KIND] = occurrences[:, g.KIND]
        keys[:, kinds.HEAD :] = naming.lemmas.take(occurrences[:, g.HEAD : g.DEPENDENT + 1])
        naming.join_markers(keys[:, kinds.MARKER], occurrences[:, g.MARKER], occurrences[:, g.MORE])
        keys[:, kinds.HEAD :] |= self._unused.take(occurrences[:, g.KIND], axis=0)
        naming.join_particles(
            keys[:, kinds.HEAD], keys[:, kinds.PARTICLE], occurrences[:, g.SENTENCE]
        )
        words = naming.lemmas.take(tuples[:, : x.PARTICLE + 1])
        naming.join_markers(
            words[:, x.PREPOSITION], tuples[:, x.PREPOSITION], tuples[:, x.PREPOSITION_MORE]
        )
        spaced = self.reading.particles == "join"
        naming.join_particles(
            words[:, x.VERB], words[:, x.PARTICLE], tuples[:, x.IN_SENTENCE], spaced
        )
        return Extracted(sentences, traits, occurrences, keys, words[:, : x.PARTICLE], skipped)

    def _run(self, parsed: x.Parsed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own = self._threads
        if not hasattr(own, "found"):
            shapes = (g.MAX_TOKENS + 2, 8), STACK, (g.MAX_FOUND + 1, 5)
            own.scratch = x.Scratch(*(np.zeros(shape, np.int32) for shape in shapes))
            rows = np.zeros((_ROOM, g.OCCURRENCE_COLUMNS), np.int32)
            own.found = x.Found(rows, np.zeros((_ROOM, 8), np.int32), np.zeros(6, np.int64))
        self.tokens += len(parsed.heads)
        found, done, occurrences, tuples = own.found, 0, list[np.ndarray](), list[np.ndarray]()
        longest = np.diff(parsed.starts).max(initial=0)
        little = self.tokens < INTERPRETED and longest <= SHORT
        if not little and self.tokens < self.patience and longest <= 5 * SHORT:
            signature = signature_of((parsed, done, self.rules, own.scratch, found))
            little = not CacheEntry(x.extract.function, signature).is_sound()
            self.patience *= little
        kernel = interpreted(x.extract) if little else _extract
        found.counts[:] = 0
        while not tuples or done < len(parsed.starts) - 1:
            found.counts[: x.TOO_MANY] = 0
            done = kernel(parsed, done, self.rules, own.scratch, found)
            occurrences.append(found.occurrences[: found.counts[x.OCCURRENCES]].copy())
            tuples.append(found.tuples[: found.counts[x.TUPLES]].copy())
        return np.concatenate(occurrences), np.concatenate(tuples), found.counts


class _Naming:
    """Where a word of a phrase is more than one token's lemma."""

    def __init__(self, lexicon: Lexicon, sentences: Sentences, traits: np.ndarray) -> None:
        self.lexicon, self.traits = lexicon, traits
        sources, self.which = np.unique(sentences.sources, return_inverse=True)
        self.languages = [*map(lexicon.language, sources.tolist())]
        self.lemmas = np.append(traits[:, g.LEMMA], np.int32(-1))  # an absent token picks the last

    def _in(self, languages: tuple[str | None, ...], sentences: np.ndarray) -> np.ndarray:
        return np.array([one in languages for one in self.languages], bool)[self.which[sentences]]

    def is_be(self, verbs: np.ndarray, sentences: np.ndarray) -> np.ndarray:
        """English "be" makes no phrase. Norwegian "be" means "ask"."""
        be = self.lemmas.take(verbs) == self.lexicon.lemmas.numbers.get("be", -2)
        if len(rows := np.flatnonzero(be)):
            spelled = self.traits[verbs[rows], g.FLAGS] & g.ENGLISH_BE > 0
            unsure = self._in((None,), sentences[rows])
            be[rows] = self._in(("en",), sentences[rows]) | (unsure & spelled)
        return be

    def join_markers(self, lemmas: np.ndarray, markers: np.ndarray, more: np.ndarray) -> None:
        """Write "out of" in place of "out"."""
        if len(rows := np.flatnonzero(more)):
            spelled, own = self.lexicon.lemmas.strings, memoryview(self.lemmas)  # type: ignore[arg-type]
            tokens = map(marked, markers[rows].tolist(), more[rows].tolist())
            joined = [" ".join([spelled[own[token]] for token in some]) for some in tokens]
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
