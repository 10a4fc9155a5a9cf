"""The first pass over a corpus's sentences: its words, and how the extractor's pairs are worded."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastajl.corpus.corpus import Corpus
from fastajl.corpus.stored_sentences import StoredSentences
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.sentences import Lexicon
from fastajl.kernels import counters
from fastajl.kernels.jit import bound
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.language import language_for
from fastajl.models.evidence import FRAMES
from fastajl.models.expression_table import Expressions
from fastajl.phrases.extractor import Extractor
from fastajl.phrases.phrase_counts import SortedHashes, ValueCounts, hashes_of
from fastajl.phrases.vocabulary import Vocabulary, vocabulary_of
from fastajl.support.errors import FastajlError
from fastajl.support.machine import require_memory
from fastajl.support.parallel import Growing, side_by_side, tally_in_order
from fastajl.support.progress import Meter, begin_phase
from fastajl.training.base_model import joined_vocabulary
from fastajl.training.expressions import use_signs as u
from fastajl.training.expressions.spelling import Spelling

MIN_COUNT = 5  # of a word that gets a vector
MAX_TOKENS = 2_000_000_000
BYTES_A_TOKEN = 18  # as benchmarks/growth.py measures
LONGEST_DOCUMENT, PASSAGE = 2000, 100  # sentences; a text with no divisions is cut into passages
CELLS = FRAMES + 1  # of a pair: one for each frame, and a last one for its uses with a modifier
TOKENS = g.MODIFIER + 1 - g.HEAD  # that describe a wording, as in an occurrence
# By kind: whether its noun's article is part of its wording, and the column of that noun.
TAKES_ARTICLE = np.array(
    [kind.has_noun and kind.slots[-1] == kind.noun == kinds.DEPENDENT for kind in kinds.TABLE]
)
HAS_NOUN = np.array([kind.has_noun for kind in kinds.TABLE])
IS_VERBAL = np.array([kind.is_verbal for kind in kinds.TABLE])
NOUNS = np.array([kind.noun for kind in kinds.TABLE])
_KEEPS_FORM = ~IS_VERBAL & (np.array(kinds.EXTRACTED) != "preposition-noun")
_KINDS = np.column_stack([TAKES_ARTICLE, HAS_NOUN, NOUNS == kinds.HEAD, IS_VERBAL, _KEEPS_FORM]) * 1
_read_shapes, _cast_ballots = bound(u.read_shapes), bound(u.cast_ballots)
_vote, _tally_bits = bound(counters.vote), bound(counters.tally_bits)


@dataclass
class Pairs:
    """The extractor's candidates."""

    keys: np.ndarray
    cells: np.ndarray  # [pair, cell]: the vote on its wording
    signs: np.ndarray  # how many occurrences have each bit that `use_signs` names

    @cached_property
    def totals(self) -> np.ndarray:
        return self.cells[:, :, counters.BALLOTS].sum(axis=1)

    def usual_frames(self, lemmas: int) -> np.ndarray:
        """[noun, frame]. A phrase counts by the root of its count, so no idiom sets the habits."""
        own = TAKES_ARTICLE[self.keys[:, kinds.KEY_KIND]]
        frames, nouns = self.cells[own, :FRAMES, counters.BALLOTS], self.keys[own, kinds.DEPENDENT]
        weights = frames / np.sqrt(frames.sum(axis=1, keepdims=True) + 1)
        usual = np.column_stack([np.bincount(nouns, one, lemmas) for one in weights.T])
        usual = usual + 2 * (usual.sum(axis=0) + 1) / (usual.sum() + FRAMES)
        return usual / usual.sum(axis=1, keepdims=True)


class _Counts:
    """Of all the extractor's phrases whose words are in the vocabulary, however rare."""

    def __init__(self, candidates: np.ndarray, lemmas: int, tokens: int) -> None:
        self.numbers = np.append(np.arange(lemmas, dtype=np.int32), np.int32(-1))
        hashes = hashes_of(candidates, self.numbers)
        self.order, self.candidates = np.argsort(hashes), SortedHashes(hashes, 1)
        self.others, self.lock = Growing(dtype=np.int64, room=tokens // 2), threading.Lock()

    def add(self, keys: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns which of the keys are a candidate's, and whose. `numbers` gives their lemmas."""
        places, times = self.candidates.find(hashes := hashes_of(keys, numbers))
        others, rows = hashes.compress((times == 0) & (hashes >= 0)), np.flatnonzero(times)
        with self.lock:
            self.others.extend(others)
        return rows, self.order.take(places.take(rows))

    def closed(self, totals: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """What counts any keys, given the candidates' `totals`."""
        others = SortedHashes(self.others.array, 8, np.uint32)
        totals = np.append(totals[self.order], 0)
        del self.others

        def count_of(keys: np.ndarray) -> np.ndarray:
            places, times = self.candidates.find(hashes := hashes_of(keys, self.numbers))
            return totals.take(places) * times + others.find(hashes)[1]

        return count_of


@dataclass
class Observed:
    """Tokens and sentences count from the corpus's start, and lemmas by the vocabulary."""

    text: StoredSentences
    spelling: Spelling
    words: np.ndarray  # for each token: its type,
    shapes: np.ndarray  # and its place in its sentence, as the kernel of runs reads it
    documents: np.ndarray  # for each sentence
    count_of: Callable[[np.ndarray], np.ndarray]  # the extractor's keys, however rare
    dependent_counts: np.ndarray  # [lemma, kind]: how often it is the dependent
    pairs: Pairs
    usual_frames: np.ndarray

    @property
    def vocabulary(self) -> Vocabulary:
        return self.spelling.vocabulary

    def forget_tokens(self) -> None:
        """The evidence does not need them."""
        del self.words, self.spelling.table
        self.text.held = None


def observe(
    source: Location, corpus: Corpus, threads: int, base: Expressions | None = None
) -> Observed:
    """With a `base`, its lemmas keep their numbers."""
    candidates, summary, lexicon = corpus.candidates, corpus.summary, Lexicon()
    assert candidates
    if (size := summary["tokens"]) > MAX_TOKENS:
        raise FastajlError(f"{source} has over {MAX_TOKENS:,} tokens; train on a part of it")
    require_memory(BYTES_A_TOKEN * size, "train on a part of the corpus")
    text, keys = StoredSentences(source, lexicon, threads), candidates.keys.copy()
    needed = lexicon.lemmas.add(candidates.lemmas)
    keys[:, kinds.HEAD :] = np.append(needed, -1)[keys[:, kinds.HEAD :]]
    if base is not None:
        needed = np.append(needed, lexicon.lemmas.add(base.words.vocabulary.lemmas))
    words, type_counts = text.hold_words(threads)
    vocabulary = vocabulary_of(lexicon, type_counts, MIN_COUNT, needed)
    if base is not None:
        vocabulary = joined_vocabulary(base.words.vocabulary, vocabulary)
    numbers = np.full(len(lexicon.lemmas) + 1, -1, np.int32)
    numbers[lexicon.lemmas.find(vocabulary.lemmas)] = np.arange(len(vocabulary.lemmas))
    spelling = Spelling(
        lexicon,
        language_for(summary["language"]),
        vocabulary,
        np.append(type_counts, 0),
        numbers[np.append(lexicon.traits[:, g.LEMMA], -1)],
        threads,
    )
    rules = {name: summary["preprocessing"][name] for name in ("pronouns", "proper_nouns")}
    extractor = Extractor(lexicon, Reading(**rules), with_wordings=True)
    keys[:, kinds.HEAD :] = numbers[keys[:, kinds.HEAD :]]
    counts, shapes = _Counts(keys, len(vocabulary.lemmas), size), np.empty(size, np.uint8)
    dependents = ValueCounts((len(vocabulary.lemmas) + 1) * (width := len(kinds.TABLE)))
    cells = np.zeros((len(keys) * CELLS, counters.DESCRIPTION + TOKENS + 1), np.int32)
    signs, meter = np.zeros((len(keys), 3), np.int32), Meter("finding phrases", len(text.blocks))
    begin_phase("finding phrases")

    def work(block: slice) -> np.ndarray:
        start, found = text.starts[block.start], extractor(sentences := text.sentences(block))
        own = spelling.text(sentences, found.traits[:, g.ROLE], (start, block.start))
        taken = np.zeros(len(own.words), np.uint8)
        _read_shapes(own, shapes[start:], taken)
        lemmas = numbers.take(found.keys[:, kinds.DEPENDENT], mode="clip") + 1
        dependents.add(lemmas * width + found.keys[:, kinds.KEY_KIND])
        rows, pairs = counts.add(found.keys, numbers)
        ballots = np.empty((len(rows), u.TOKENS + TOKENS), np.int32)
        ballots[:, u.PAIR], ballots[:, u.PAIR_SIGNS] = pairs, rows
        _cast_ballots(own, found.occurrences, _KINDS, taken, ballots)
        return ballots

    def tally(ballots: np.ndarray) -> None:
        _tally_bits(signs, ballots[:, u.PAIR].copy(), ballots[:, u.PAIR_SIGNS].copy())
        _vote(cells, ballots[:, u.CELL :].copy(), 1)

    for done, _ in enumerate(tally_in_order(tally, work, text.blocks, threads), 1):
        meter.update(done)
    pairs = Pairs(keys, cells.reshape(len(keys), CELLS, cells.shape[1]), signs)
    count_of, frames, documents = side_by_side(
        threads,
        lambda: counts.closed(pairs.totals),
        lambda: pairs.usual_frames(len(vocabulary.lemmas)),
        lambda: _documents(text.new_documents),
    )
    by_kind = dependents.first((len(vocabulary.lemmas) + 1) * width).reshape(-1, width)[1:]
    return Observed(text, spelling, words, shapes, documents, count_of, by_kind, pairs, frames)


def _documents(starts: np.ndarray) -> np.ndarray:
    numbers = np.maximum(np.cumsum(starts, dtype=np.int32) - 1, 0)
    sizes = np.bincount(numbers)
    places = np.arange(len(numbers)) - (np.cumsum(sizes) - sizes)[numbers]
    cuts = (sizes[numbers] > LONGEST_DOCUMENT) & (places % PASSAGE == 0)
    return np.cumsum((starts > 0) | cuts, dtype=np.int32)
