"""The facts that evidence is made of, from the counted uses and from the words."""

import itertools
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fastajl.io.strings import Strings
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.language import SELF
from fastajl.models import evidence
from fastajl.models.evidence import Facts, mean_of
from fastajl.models.expression_table import OTHER, Expressions, content_words, in_half_bytes
from fastajl.models.tuple_model import Model
from fastajl.models.words import LONGEST, SHORTEST, Words, quantised
from fastajl.phrases.phrase_counts import ValueCounts
from fastajl.phrases.vocabulary import CONTENT, Vocabulary
from fastajl.support.parallel import Threads, in_order, in_pieces, side_by_side, slices_of
from fastajl.training.base_model import with_words_of
from fastajl.training.expressions import contexts, joined_rows
from fastajl.training.expressions import use_signs as u
from fastajl.training.expressions.contexts import Contexts, Recurrence
from fastajl.training.expressions.counting import Counted
from fastajl.training.expressions.headwords import Headwords
from fastajl.training.expressions.observing import TAKES_ARTICLE, Observed
from fastajl.training.expressions.spelling import Spelling
from fastajl.training.expressions.word_vectors import ContentText

NEIGHBOURS, AMONG = 10, 8000  # a word's stand-ins are sought among the commonest of its class
ELSEWHERE = 100  # contexts of a word, below which a small corpus cannot show its usual company
PARTS = 12
_CLAUSAL = g.PERSONAL | g.PRONOUN | g.AUXILIARY
_CLASSES = g.NOUN | g.VERB | g.ADJECTIVE


@dataclass
class Measuring:
    observed: Observed
    rows: Headwords
    counted: Counted
    threads: Threads
    base: Expressions | None = None  # whose words keep their traits

    def __post_init__(self) -> None:
        self.keys, self.counts = self.rows.keys, self.counted.counts.astype(float)
        self.kinds, vocabulary = self.keys[:, kinds.KEY_KIND], self.observed.vocabulary
        is_content = np.append(vocabulary.main_class & CONTENT > 0, False)
        is_content[vocabulary.numbered(self.observed.spelling.language.grammatical)] = False
        self.content = np.where(is_content[self.rows.lemmas], self.rows.lemmas, -1)
        heads, dependents = content_words(self.keys)
        is_own = (self.content == heads[:, None]) | (self.content == dependents[:, None])
        self.own = np.column_stack([heads, dependents, np.where(is_own, -1, self.content).max(1)])

    def facts(
        self, text: ContentText, vectors: np.ndarray, tuples: Model
    ) -> tuple[Facts, np.ndarray]:
        """Also the direction of each expression's mean context, in half bytes."""
        observed, drawn, (heads, dependents, _) = self.observed, self.counted.drawn, self.own.T
        found = contexts.contexts_of(drawn, self.own, vectors, text, self.threads)
        usual = contexts.word_contexts(vectors, text, self.threads)
        least = 0 if self.base is None else ELSEWHERE
        recurring = contexts.Recurring(text, observed.documents, self.threads)
        spread = self._spread()
        *parts, first, second = side_by_side(
            self.threads.count,
            partial(self._count_facts, vectors),
            partial(
                contexts.context_facts, found, self.own, usual, vectors, least, self.threads.count
            ),
            self._wording_facts,
            partial(tuples.gate_facts, observed.vocabulary.lemmas, self.keys),
            partial(recurring.of_phrases, drawn, spread.sum(axis=1), heads, dependents),
            partial(recurring.of_phrases, drawn, spread.sum(axis=1), dependents, heads),
        )
        measured = {name: values for part in parts for name, values in part.items()}
        measured["evenness"] = _evenness(spread)
        measured["recurrence"] = mean_of(first.log_rate, second.log_rate)
        measured["burstiness"] = first.burstiness
        words = words_of(
            observed.spelling,
            vectors,
            usual,
            recurring.words,
            self.keys,
            measured,
            self.threads.count,
        )
        if self.base is not None:
            words = with_words_of(self.base.words, words)
            del measured["habit"]
        concrete, learned = (direction_of(vectors, x) for x in (words.concrete, words.learnedness))
        around = usual.along(concrete)
        measured["usual_setting"] = mean_of(*(Words.pick(around, one) for one in self.own.T))
        slices, threads = slices_of(len(self.keys), 4096), self.threads.count
        sums = in_order(
            lambda x: found.counts[x].astype(np.float32) @ found.means[x], slices, threads
        )
        total = np.sum([*sums], axis=0, dtype=float)
        centre = (total / max(found.counts.sum(), 1)).astype(np.float32)

        def last(rows: slice) -> tuple[np.ndarray, ...]:
            own = Contexts(found.means[rows], found.counts[rows])
            return own.along(concrete), own.along(learned), in_half_bytes(own.means - centre)

        results = zip(*in_order(last, slices, threads), strict=True)
        measured["setting"], measured["tone"], directions = map(np.concatenate, results)
        return Facts(words, self.kinds, heads, dependents, measured, self.own[:, 2]), directions

    def _wording_facts(self) -> dict[str, np.ndarray]:
        share, frames = self.counted.share, self.counted.signs[:, : evidence.FRAMES]
        usual = self.observed.usual_frames
        usual = usual if self.base is None else joined_rows.add_frames(self.base, usual)

        def diverging(rows: slice) -> np.ndarray:
            own, counts = usual[self.keys[rows, kinds.DEPENDENT]], self.counts[rows]
            smoothed = (frames[rows] + own) / (counts + 1)[:, None]
            return (smoothed * np.log(smoothed / own)).sum(axis=1) - 2 / counts

        divergence = np.concatenate([*map(diverging, slices_of(len(frames)))])
        has_frame = np.append(TAKES_ARTICLE, False)[self.kinds]
        lemmas = self.observed.vocabulary.lemmas
        owned = share(2 * evidence.OWNED) + share(2 * evidence.OWNED + 1)
        is_object = self.kinds == kinds.NAMES.index(kinds.VERB_OBJECT)
        language, vocabulary = self.observed.spelling.language, self.observed.vocabulary
        own = [language.cited_slots[SELF]] if language.reflexive_citation else []
        is_pronominal = is_object & np.isin(self.keys[:, kinds.DEPENDENT], vocabulary.numbered(own))
        verbs = vocabulary.counts[self.keys[:, kinds.HEAD]]
        is_odd = np.zeros(len(lemmas) + 1, bool)
        some = np.flatnonzero(Strings.of(lemmas).holding(lambda text: text - ord("a") >= 26))
        is_odd[some] = [not _is_word(lemmas[at]) for at in some.tolist()]
        return {
            "divergence": np.where(has_frame, np.maximum(divergence, 0), np.nan),
            "modified": share(u.MODIFIED),
            "gapped": share(u.GAPPED),
            "followed": share(u.FOLLOWED),
            "as_cited": share(u.AS_CITED),
            "leans": share(u.LEANS),
            "closes": share(u.CLOSES),
            "owned": owned,
            "pronominal": is_pronominal * self.counts / np.maximum(verbs, self.counts),
            "owned_object": owned * is_object * (self.rows.lemmas[:, 2] < 0),
            "definite": share(2 * evidence.FIRST),
            "named": np.maximum(share(u.NAMED), is_odd[self.rows.lemmas].any(axis=1)),
        }

    def _count_facts(self, vectors: np.ndarray) -> dict[str, np.ndarray]:
        counts, vocabulary = self.counts, self.observed.vocabulary
        found, chances = zip(
            *(self._stand_ins(vectors, slot).T for slot in (kinds.HEAD, kinds.DEPENDENT)),
            strict=True,
        )
        ratios = np.log((np.array(found) + 1) / (counts * np.minimum(chances, 30) + 1))
        totals = np.append(vocabulary.counts, vocabulary.counts.sum()) + 1.0
        rarest = totals[self.rows.lemmas].min(axis=1)
        inner, outer, _ = self.counted.nested.T
        sizes = (self.content >= 0).sum(axis=1)
        is_core = sizes[inner] >= np.maximum(sizes[outer] - 1, 2)
        cores = counts.copy()
        np.maximum.at(cores, outer[is_core], counts[inner[is_core]])
        return {
            "count": counts,
            "documents": self.counted.documents,
            "pronouns": (np.append(vocabulary.main_class, 0)[self.rows.lemmas] & _CLAUSAL).any(1),
            "stand_ins": mean_of(*ratios),
            "attraction": np.log(counts / np.maximum(self._rest_counts(rarest), counts)),
            "of_core": np.log(counts / cores),
            "length": sizes + (self.rows.lemmas >= 0).sum(axis=1) / 2,
        }

    def _spread(self) -> np.ndarray:
        """[expression, part of the corpus]: its drawn uses."""
        counts, size = (
            ValueCounts(len(self.keys) * PARTS),
            len(self.observed.documents) // PARTS + 1,
        )

        def add(some: np.ndarray) -> None:
            counts.add(some[:, 0] * PARTS + some[:, 1] // size)

        list(in_order(add, self.counted.drawn, self.threads.count))
        return counts.first(len(self.keys) * PARTS).reshape(-1, PARTS)

    def _rest_counts(self, rarest: np.ndarray) -> np.ndarray:
        """How often the dependent, with any preposition before it, is in a phrase of this kind."""
        observed, is_other = self.observed, self.kinds == OTHER
        totals = observed.dependent_counts[self.keys[:, kinds.DEPENDENT], self.kinds * ~is_other]
        marked = evidence.is_among(self.kinds, lambda kind: kind.relations == g.PREPOSITIONAL)
        rest = self.keys[marked]
        rest[:, : kinds.MARKER] = kinds.NAMES.index("preposition-noun"), -1, -1
        totals[marked] = observed.count_of(rest)
        if self.base is not None:  # in a small corpus alone, any word seems bound to its phrases
            totals = totals + joined_rows.rest_counts(self.base, self.keys)
        return np.where(is_other, rarest, totals)

    def _stand_ins(self, vectors: np.ndarray, slot: int) -> np.ndarray:
        """How often the phrase occurs with a near neighbour of one word in that word's place,
        and how common those neighbours are against the word."""
        vocabulary, words = self.observed.vocabulary, self.keys[:, slot]
        nearest = np.full((len(vectors), NEIGHBOURS), -1, np.int32)
        allowed = np.array([*(kind.classes(slot) & _CLASSES for kind in kinds.TABLE), 0])[
            self.kinds
        ]
        own = np.where(
            np.bitwise_count(allowed) > 1, vocabulary.main_class[words] & allowed, allowed
        )
        result = np.full((len(words), 2), np.nan)

        def count(rows: np.ndarray) -> None:
            keys, others = self.keys[rows].repeat(NEIGHBOURS, axis=0), nearest[words[rows]]
            keys[:, slot] = others.ravel()
            result[rows, 0] = self.observed.count_of(keys).reshape(-1, NEIGHBOURS).sum(axis=1)
            result[rows, 1] = vocabulary.counts[others].sum(axis=1) / vocabulary.counts[words[rows]]

        for word_class in (g.NOUN, g.VERB, g.ADJECTIVE):
            rows = np.flatnonzero((own == word_class) & (words >= 0) & (words < len(vectors)))
            among = np.flatnonzero(vocabulary.classes[: len(vectors)] & word_class)[:AMONG]
            if len(among) > NEIGHBOURS:
                asked = np.unique(words[rows])
                nearest[asked] = _nearest(vectors, asked, among, self.threads)
                self.threads.share(lambda _, some: count(some), in_pieces(rows, 4096))
        return result


def _evenness(parts: np.ndarray) -> np.ndarray:
    """The log of how many parts of the corpus each expression is spread over (Simpson 1949)."""
    totals, squares = parts.sum(axis=1), np.einsum("ij,ij->i", parts, parts)
    return np.log((totals * (totals - 1) + PARTS / 2) / (squares - totals + 1))


def _is_word(lemma: str) -> bool:
    ends = lemma.lstrip("'")[:1] + lemma[-1]
    return all(unicodedata.category(letter)[0] in "LM" for letter in ends)


def _nearest(
    vectors: np.ndarray, asked: np.ndarray, among: np.ndarray, threads: Threads
) -> np.ndarray:
    """For each word of `asked`, its nearest others of `among`, which is sorted."""
    nearest, others = np.empty((len(asked), NEIGHBOURS), np.int32), vectors[among].T

    def search(_thread: int, start: int) -> None:
        some = asked[start : start + 256]
        alike, rows = vectors[some] @ others, np.arange(len(some))
        places = among.searchsorted(some) % len(among)
        alike[rows[among[places] == some], places[among[places] == some]] = -2
        for rank in range(NEIGHBOURS):
            best = alike.argmax(axis=1)
            nearest[start + rows, rank], alike[rows, best] = among[best], -2

    threads.share(search, range(0, len(asked), 256))
    return nearest


COMMONEST = 20_000  # lemmas from which the direction of learned words is drawn
NOUNS = 4000  # and that of eventive nouns
STEM, RELATED = 4, 0.4  # the letters that a noun shares with its verb, and their least cosine
SPREAD = 4  # brings a trait's spread near 1
PRIOR = 6  # the weight, against a word's own phrases, of having no habit


def words_of(
    spelling: Spelling,
    vectors: np.ndarray,
    usual: Contexts,
    recurrence: Recurrence,
    keys: np.ndarray,
    measured: dict[str, np.ndarray],
    threads: int,
) -> Words:
    """All that is known of each word. The `measured` facts gain their nouns' habits."""
    vocabulary, (heads, dependents) = spelling.vocabulary, content_words(keys)
    oddness, typical = np.log(0.05 + measured["divergence"]), measured["named"] < 0.5
    weights = typical * np.isfinite(oddness) * np.log1p(measured["documents"])
    oddness = np.nan_to_num(oddness)
    for kind in np.unique(keys[weights > 0, 0]):
        own = keys[:, 0] == kind
        oddness[own] -= np.average(oddness[own], weights=weights[own])
    size = max(len(vocabulary.lemmas), len(vectors))  # an empty vocabulary still has one vector
    habit, measured["habit"] = habits(heads, dependents, oddness, weights, size)
    verbal = typical & (keys[:, 0] == kinds.NAMES.index(kinds.VERB_OBJECT))
    learned, events, fits, *small = side_by_side(
        threads,
        partial(learnedness, vocabulary, vectors),
        partial(eventive, vocabulary, vectors),
        partial(np.einsum, "ij,ij->i", usual.means, vectors),
        *(partial(quantised, some) for some in in_pieces(vectors, 4096)),
    )
    words = Words(
        vocabulary,
        np.vstack(small),
        np.where(usual.counts > 0, 10 * fits, np.nan),
        learned,
        habit[: len(vectors)],
        events,
        lightness(heads[verbal], measured["gate"][verbal], len(vectors)),
        recurrence.log_rate,
        recurrence.burstiness,
        np.zeros(0),
    )
    return replace(words, concrete=words.concreteness(spelling.language).clip(-3, 3))


def direction_of(vectors: np.ndarray, trait: np.ndarray) -> np.ndarray:
    """The direction in which a trait of the commonest words grows, or zero if none has it."""
    known = np.flatnonzero(np.isfinite(trait))[:COMMONEST]
    return _direction(vectors[known], trait[known]) if len(known) else 0 * vectors[0]


def _direction(vectors: np.ndarray, values: np.ndarray) -> np.ndarray:
    x = vectors - vectors.mean(axis=0)
    found = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ (values - values.mean()))
    return found.astype(np.float32)


def _predicted(vectors: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For every word, how far above the mean of the `known` words' values its vector puts it."""
    if not len(known):
        return np.full(len(vectors), np.nan)
    predicted = vectors @ _direction(vectors[known], values)
    return np.where(vectors.any(axis=1), SPREAD * (predicted - predicted[known].mean()), np.nan)


def _commonest(vocabulary: Vocabulary, vectors: np.ndarray, classes: int, most: int) -> np.ndarray:
    chosen = vectors.any(axis=1) & (vocabulary.main_class[: len(vectors)] & classes > 0)
    return np.flatnonzero(chosen)[:most]


def learnedness(vocabulary: Vocabulary, vectors: np.ndarray) -> np.ndarray:
    """A word's length as its vector predicts it, since everyday words have short neighbours."""
    some = _commonest(vocabulary, vectors, g.NOUN | g.VERB | g.ADJECTIVE, COMMONEST)
    letters = np.array([len(vocabulary.lemmas[at]) for at in some])
    return _predicted(vectors, some, np.log(letters.clip(SHORTEST - 1, LONGEST)))


def eventive(vocabulary: Vocabulary, vectors: np.ndarray) -> np.ndarray:
    """How like a word is to the nouns that are made from a verb, as "decision" is from "decide"."""
    nouns, verbs = _commonest(vocabulary, vectors, g.NOUN, NOUNS), defaultdict(list)
    for verb in _commonest(vocabulary, vectors, g.VERB, NOUNS).tolist():
        verbs[vocabulary.lemmas[verb][:STEM]].append(verb)
    akin = [verbs[vocabulary.lemmas[noun][:STEM]] for noun in nouns.tolist()]
    owners = np.arange(len(nouns)).repeat([*map(len, akin)])
    pairs = vectors[nouns[owners]], vectors[np.fromiter(itertools.chain(*akin), int)]
    derived = np.bincount(owners, np.einsum("ij,ij->i", *pairs) > RELATED, len(nouns)) > 0
    return _predicted(vectors, nouns, derived.astype(float))


def lightness(verbs: np.ndarray, gates: np.ndarray, size: int) -> np.ndarray:
    """How low the gate is over each verb's phrases, as in the paper's Table 3. In deviations."""
    known = (verbs < size) & np.isfinite(gates)
    verbs, gates = verbs[known], gates[known]
    values = (gates.mean() - gates) / (gates.std() + 1e-6) if len(gates) else gates
    return np.bincount(verbs, values, size) / (np.bincount(verbs, minlength=size) + PRIOR)


def habits(
    heads: np.ndarray, dependents: np.ndarray, oddness: np.ndarray, weights: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean oddness of each lemma's phrases, and of each phrase's dependent's others."""
    words = np.concatenate([heads, dependents]) + 1
    sums, totals = (
        np.bincount(words, np.tile(one, 2), size + 1) for one in (oddness * weights, weights)
    )
    others = (sums[dependents + 1] - oddness * weights) / (totals[dependents + 1] - weights + PRIOR)
    return (sums / (totals + PRIOR))[1 : size + 1], np.where(dependents < 0, np.nan, others)
