"""Runs the extractor on sentences, and names what it finds by lemmas."""

import functools
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastajl.io.options import Reading
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.io.strings import SPACE, Strings
from fastajl.lang import en, kinds
from fastajl.lang import grammar as g
from fastajl.lang.language import SELF, Language, language_for, plain
from fastajl.phrases import rules as x
from fastajl.phrases.links import STACK

OVERFULL = f"sentences with over {g.MAX_FOUND:,} tuples or phrases"
_TAKES_PARTICLE = np.array([kinds.PARTICLE in kind.slots for kind in kinds.TABLE])
_SKIPPED = {
    x.TOO_MANY: OVERFULL,
    x.WITH_PARTICLE: "clauses with a particle",
    x.DITRANSITIVE: "ditransitive clauses",
    x.WITHOUT_NOUN: "clauses whose object is not a noun or personal pronoun",
}


@dataclass
class Extracted:
    sentences: Sentences
    traits: np.ndarray  # for each token, with its role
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
            own = occurrence[g.REFLEXIVE_TOKEN]
            if slot == kinds.PARTICLE and own not in (-1, *tokens, occurrence[g.DEPENDENT]):
                tokens.append(own)
        return tokens


def marked(token: int, more: int) -> list[int]:
    """The tokens of a marker."""
    return [token, *(token + 1 + bit for bit in range(more.bit_length()) if more >> bit & 1)]


class Extractor:
    """Any number of threads may call one at once."""

    def __init__(
        self,
        lexicon: Lexicon,
        reading: Reading,
        with_tuples: bool = False,
        with_wordings: bool = False,
    ) -> None:
        self.lexicon, self.reading, self.kernel = lexicon, reading, x.extract.runner()
        self._threads = threading.local()
        barred = g.NAME * (not reading.proper_nouns) | g.PERSONAL * (not reading.pronouns)
        allowed = np.array(
            [
                (one.relations, one.heads & ~barred, one.dependents & ~barred, one.markers)
                for one in kinds.TABLE
            ]
        )
        slots, bits = range(kinds.HEAD, kinds.DEPENDENT + 1), 1 << np.arange(len(kinds.TABLE))
        shapes = [(one.noun == kinds.HEAD, *(x in one.slots for x in slots)) for one in kinds.TABLE]
        self.rules = x.Rules(
            bits @ (allowed >> np.arange(g.CLASSES)[:, None, None] & 1),
            np.array(shapes, np.int64),
            int(bits @ [kind.heads == g.VERB for kind in kinds.TABLE]),
            int(with_wordings),
            (g.NOUN | g.NAME | g.PERSONAL) & ~barred if with_tuples else 0,
            reading.particles == "skip",
            reading.ditransitives == "skip",
            g.OBJECT_OF | g.INDIRECT_OF * (reading.ditransitives == "both"),
        )

    def __call__(self, sentences: Sentences) -> Extracted:
        lexicon, naming = self.lexicon, _Naming(self.lexicon, sentences)
        columns = sentences.starts, sentences.words, sentences.heads, sentences.labels
        parsed = x.Parsed(*columns, lexicon.traits, lexicon.label_roles, *naming.flags())
        occurrences, keys, tuples, counts, traits = self._run(parsed)
        skipped = +Counter({reason: int(counts[at]) for at, reason in _SKIPPED.items()})
        naming.traits = traits
        naming.join_markers(keys[:, kinds.MARKER], occurrences[:, g.MARKER], occurrences[:, g.MORE])
        naming.join_particles(
            keys[:, kinds.HEAD], keys[:, kinds.PARTICLE], occurrences[:, g.SENTENCE]
        )
        naming.add_reflexives(keys, occurrences)
        words = naming.lemmas_of(tuples[:, : x.PARTICLE + 1])
        if (be := traits[tuples[:, x.VERB], g.FLAGS] & g.COPULA > 0).any():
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
        room = 2 * len(parsed.heads) // 3 + g.MAX_FOUND  # ample, unless it is all conjuncts
        tables = [np.empty((room, width), np.int32) for width in (g.OCCURRENCE_COLUMNS, 5, 8)]
        counts, done = np.zeros(6, np.int64), 0
        found = x.Found._make([*tables, counts, np.empty((len(parsed.heads), 4), np.int32)])
        kernel = self.kernel.for_text(parsed.starts, parsed, done, self.rules, own.scratch, found)
        while (done := kernel(parsed, done, self.rules, own.scratch, found)) < len(
            parsed.starts
        ) - 1:
            found = x.Found._make([*(np.vstack([table, table]) for table in found[:3]), *found[3:]])
        rows, tuples = counts[x.OCCURRENCES], counts[x.TUPLES]
        return x.Found(
            found.occurrences[:rows], found.keys[:rows], found.tuples[:tuples], *found[3:]
        )


@functools.cache
def _singled_out(language: Language) -> tuple[Strings, list[int]]:
    """The lemmas that the rules treat apart, and their flags."""
    found = dict[str, int]()
    for flag, lemmas in (
        (g.COPULA, language.copulas),
        (g.MARKS_AGENT, language.agent_markers),
        (g.MARKS_OBLIQUE, language.oblique_markers),
        (g.PASSIVE_AUXILIARY, language.passive_auxiliaries),
        (g.DIRECTION, language.directions),
        (g.ADVERBIAL_NOUN, language.adverbial_nouns),
        (g.KEEPS_SUBJECT, language.subject_keepers),
        (g.REFLEXIVE, [word for word, slot in language.slots.items() if slot == SELF]),
    ):
        found |= {lemma: found.get(lemma, 0) | flag for lemma in lemmas}
    return Strings.of(found), list(found.values())


class _Naming:
    """What depends on a sentence's language, and where a word is more than one token's lemma."""

    traits: np.ndarray  # of the tokens, once the extractor has read them

    def __init__(self, lexicon: Lexicon, sentences: Sentences) -> None:
        self.lexicon = lexicon
        sources, which = np.unique(sentences.sources, return_inverse=True)
        named = [*map(lexicon.language, sources.tolist())]
        codes = [*dict.fromkeys([*named, "en"])]
        self.languages = [*map(language_for, codes)]
        self.which = np.array([*map(codes.index, named)], np.intp)[which]  # for each sentence
        if None in codes:
            unsure = self.which == codes.index(None)
            self.which[unsure & self._plainly_english(sentences)] = codes.index("en")

    def _plainly_english(self, sentences: Sentences) -> np.ndarray:
        """In a text too short to tell: the sentences with Penn's tags or an English copula."""
        traits = self.lexicon.traits.take(sentences.words, axis=0)
        signs = traits[:, g.FLAGS] & g.PENN_VERB > 0
        copulas = self.lexicon.lemmas.find(en.LANGUAGE.copulas)
        for at in np.flatnonzero(np.isin(traits[:, g.LEMMA], copulas)).tolist():
            signs[at] |= plain(self.lexicon.form(sentences.words[at])) in en.FORMS_OF_BE
        return np.logical_or.reduceat(signs, sentences.starts[:-1])

    def flags(self) -> tuple[np.ndarray, np.ndarray, int]:
        """What gives each token the flags that its own language has for it, and no other's."""
        lemmas = [self.lexicon.lemmas.find(_singled_out(one)[0]) for one in self.languages]
        size = 256
        while any(len(set(own[own >= 0] % size)) < np.count_nonzero(own >= 0) for own in lemmas):
            size *= 2
        table = np.zeros((len(lemmas), size, 2), np.int32)
        for rows, own, language in zip(table, lemmas, self.languages, strict=True):
            rows[own[own >= 0] % size] = np.column_stack([own, _singled_out(language)[1]])[own >= 0]
        # An English reflexive is an object like any other, and Penn's tags bring English rules.
        foreign = [g.REFLEXIVE if one.code == "en" else g.PENN_VERB for one in self.languages]
        languages = np.column_stack([np.arange(len(lemmas)) * size, foreign])
        return languages.take(self.which, axis=0), table.reshape(-1, 2), size - 1

    def lemmas_of(self, tokens: np.ndarray) -> np.ndarray:
        return self.traits.take(4 * tokens + g.LEMMA, mode="clip") | tokens >> 31

    def add_reflexives(self, keys: np.ndarray, occurrences: np.ndarray) -> None:
        """Keep "se rendre compte" apart from "rendre compte", in whatever person it stands."""
        if not len(rows := np.flatnonzero(occurrences[:, g.REFLEXIVE_TOKEN] >= 0)):
            return
        rows = rows[_TAKES_PARTICLE[keys[rows, kinds.KEY_KIND]]]
        tokens, which = occurrences[rows, g.REFLEXIVE_TOKEN], occurrences[rows, g.SENTENCE]
        lemmas = np.where(tokens == occurrences[rows, g.HEAD], -1, self.lemmas_of(tokens))
        for at in np.unique(self.which[which]).tolist():
            if cited := self.languages[at].cited_slots.get(SELF):
                lemmas[self.which[which] == at] = self.lexicon.lemmas.add([cited])
        alone = tokens == occurrences[rows, g.DEPENDENT]
        keys[rows[alone], kinds.DEPENDENT] = lemmas[alone]
        free = ~alone & (keys[rows, kinds.PARTICLE] < 0)
        keys[rows[free], kinds.PARTICLE] = lemmas[free]

    def join_markers(self, lemmas: np.ndarray, markers: np.ndarray, more: np.ndarray) -> None:
        """Write "out of" in place of "out"."""
        rows = np.flatnonzero(more)
        if len(rows := rows[lemmas[rows] >= 0]):
            steps = np.arange(int(more[rows].max()).bit_length() + 1)
            belongs = (2 * more[rows, None].astype(np.int64) + 1) >> steps & 1 > 0
            words = self.lemmas_of(np.where(belongs, markers[rows, None] + steps, -1))
            endings = np.full(np.count_nonzero(words >= 0), SPACE)
            endings[np.cumsum((words >= 0).sum(axis=1)) - 1] = 0
            joined = self.lexicon.lemmas.strings[words[words >= 0]].gathered(endings)
            lemmas[rows] = self.lexicon.lemmas.add(Strings.parted(joined))

    def join_particles(
        self, verbs: np.ndarray, particles: np.ndarray, sentences: np.ndarray, spaced: bool = False
    ) -> None:
        """Make "einstellen" of "stellen" and "ein", and if `spaced`, "give up" of its two words."""
        if (
            not (joining := np.array([one.separable_verbs for one in self.languages])).any()
            | spaced
        ):
            return
        rows, spelled = np.flatnonzero(particles >= 0), self.lexicon.lemmas.strings
        joining = joining[self.which[sentences[rows]]]
        rows, joining = rows[joining | spaced], joining[joining | spaced]
        words = []
        for verb, particle, joins in zip(
            spelled[verbs[rows]], spelled[particles[rows]], joining.tolist(), strict=True
        ):
            whole = verb if verb.startswith((f"{particle}_", f"{particle}|")) else particle + verb
            words.append(whole if joins else f"{verb} {particle}")
        verbs[rows], particles[rows] = self.lexicon.lemmas.add(words), -1


COLUMNS = ("phrase", "kind", "sentence", "positions", "source")


def _cited(found: Extracted, row: int, words: list[str], lexicon: Lexicon) -> str:
    """The lemmas, with a possessor's ending, and with a reflexive where its language cites it."""
    occurrence = found.occurrences[row]
    kind = kinds.TABLE[occurrence[g.KIND]]
    if kind.relations == g.COMPOUND_OF and occurrence[g.MARKER] >= 0:
        ending = lexicon.form(found.sentences.words[occurrence[g.MARKER]])
        return f"{words[0]}{' ' * ending.isalpha()}{ending} {words[1]}"
    if kind.is_verbal and occurrence[g.REFLEXIVE_TOKEN] >= 0:
        language = language_for(lexicon.language(found.sentences.sources[occurrence[g.SENTENCE]]))
        if words[1] == language.cited_slots.get(SELF):
            return language.cite(words[0], " ".join(words[2:]), reflexive=True)
    return " ".join(words)


def occurrence_rows(stream: Iterable[Extracted], lexicon: Lexicon) -> Iterator[dict[str, Any]]:
    """Sentences count from 1 across all inputs, and positions from 1 in each, as CoNLL-U's do."""
    before = 0
    for found in stream:
        sentences, spelled = found.sentences, lexicon.lemmas.strings
        starts, numbers = sentences.starts.tolist(), found.occurrences[:, g.SENTENCE].tolist()
        places = [*map(lexicon.place, sentences.sources.tolist(), sentences.lines.tolist())]
        ids = [*map(lexicon.identifier, sentences.sources.tolist())]
        for row, (key, sentence) in enumerate(zip(found.keys.tolist(), numbers, strict=True)):
            words = [spelled[lemma] for lemma in kinds.words_of(key)]
            yield {
                "phrase": _cited(found, row, words, lexicon),
                "words": words,
                "kind": kinds.NAMES[key[kinds.KEY_KIND]],
                "sentence": before + sentence + 1,
                "positions": [token - starts[sentence] + 1 for token in found.positions(row)],
                "source": places[sentence],
            } | ({} if ids[sentence] is None else {"id": ids[sentence]})
        before += len(places)
