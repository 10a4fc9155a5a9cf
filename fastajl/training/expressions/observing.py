"""The first pass over a corpus's sentences: its words, and how the extractor's pairs are worded."""

from dataclasses import dataclass

import numpy as np

from fastajl.corpus.corpus import Corpus
from fastajl.corpus.stored_sentences import StoredSentences
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.kernels import counters, runs
from fastajl.kernels.jit import bound
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.language import language_for
from fastajl.models.evidence import FRAMES, OWNED
from fastajl.models.expression_table import Expressions
from fastajl.phrases.extractor import Extracted, Extractor
from fastajl.phrases.keys import KeyIndex
from fastajl.phrases.phrase_counts import PhraseCounts, ValueCounts
from fastajl.phrases.vocabulary import Vocabulary, vocabulary_of
from fastajl.support.errors import FastajlError
from fastajl.support.machine import require_memory
from fastajl.support.progress import Meter, begin_phase
from fastajl.training.base_model import joined_vocabulary
from fastajl.training.expressions.spelling import Spelling

MIN_COUNT = 5  # of a word that gets a vector
MAX_TOKENS = 2_000_000_000
BYTES_A_TOKEN = 35  # as benchmarks/growth.py measures
LONGEST_DOCUMENT, PASSAGE = 2000, 100  # sentences; a text with no divisions is cut into passages
CELLS = FRAMES + 1  # of a pair: one for each frame, and a last one for its uses with a modifier
TOKENS = g.MODIFIER + 1 - g.HEAD  # that describe a wording, as in an occurrence
PARTICIPLE, WITH_OBJECT, WITH_PERSON = range(3)  # the columns of `Pairs.signs`
# By kind: whether its noun's article is part of its wording, and the column of that noun.
TAKES_ARTICLE = np.array(
    [kind.has_noun and kind.slots[-1] == kind.noun == kinds.DEPENDENT for kind in kinds.TABLE]
)
HAS_NOUN = np.array([kind.has_noun for kind in kinds.TABLE])
IS_VERBAL = np.array([kind.is_verbal for kind in kinds.TABLE])
NOUNS = np.array([kind.noun for kind in kinds.TABLE])
_vote, _tally_bits = bound(counters.vote), bound(counters.tally_bits)


@dataclass
class Pairs:
    """The extractor's candidates."""

    keys: np.ndarray
    cells: np.ndarray  # [pair, cell]: the vote on its wording
    signs: np.ndarray

    @property
    def totals(self) -> np.ndarray:
        return self.cells[:, :, counters.BALLOTS].sum(axis=1)


@dataclass
class Observed:
    """Tokens and sentences count from the corpus's start, and lemmas by the vocabulary."""

    text: StoredSentences
    spelling: Spelling
    own_numbers: np.ndarray  # each lemma's number in the lexicon, by which `counts` goes
    words: np.ndarray  # for each token: its type,
    shapes: np.ndarray  # and its place in its sentence, as the kernel of runs reads it
    documents: np.ndarray  # for each sentence
    counts: PhraseCounts  # of all the extractor's phrases, however rare
    dependent_counts: np.ndarray  # [lemma, kind]: how often it is the dependent
    pairs: Pairs

    @property
    def vocabulary(self) -> Vocabulary:
        return self.spelling.vocabulary

    def forget_tokens(self) -> None:
        """They take five bytes each, and the evidence does not need them."""
        del self.words, self.shapes

    def count_of(self, keys: np.ndarray) -> np.ndarray:
        own = keys.copy()
        own[:, kinds.HEAD :] = self.own_numbers[keys[:, kinds.HEAD :]]
        return self.counts.of(own)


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
    type_counts = text.type_counts(threads)
    vocabulary = vocabulary_of(lexicon, type_counts, MIN_COUNT, needed)
    if base is not None:
        vocabulary = joined_vocabulary(base.words.vocabulary, vocabulary)
    own_numbers = np.append(lexicon.lemmas.add(vocabulary.lemmas), np.int32(-1))
    numbers = np.full(len(lexicon.lemmas) + 1, -1, np.int32)
    numbers[own_numbers[:-1]] = np.arange(len(vocabulary.lemmas))
    spelling = Spelling(
        lexicon,
        language_for(summary["language"]),
        vocabulary,
        np.append(type_counts, 0),
        numbers[np.append(lexicon.traits[:, g.LEMMA], -1)],
        threads,
    )
    rules = {name: summary["preprocessing"][name] for name in ("pronouns", "proper_nouns")}
    index, extractor = KeyIndex(keys.copy()), Extractor(lexicon, Reading(**rules))
    keys[:, kinds.HEAD :] = numbers[keys[:, kinds.HEAD :]]
    words, shapes = np.empty(size, np.int32), np.empty(size, np.uint8)
    counts, dependents, width = PhraseCounts(), ValueCounts(), len(kinds.TABLE)
    persons = spelling.among(spelling.language.persons) | (spelling.classes == g.NAME)

    begin_phase("finding phrases")

    def work(sentences: Sentences, first: int) -> tuple[np.ndarray, ...]:
        start, found = text.starts[first], extractor(sentences)
        words[start : start + len(sentences.words)] = sentences.words
        shapes[start : start + len(sentences.words)] = _shapes(sentences)
        counts.add(found.keys)
        lemmas = numbers.take(found.keys[:, kinds.DEPENDENT], mode="clip") + 1
        dependents.add(lemmas * width + found.keys[:, kinds.KEY_KIND])
        pairs = index.find(found.keys)
        rows, pairs = found.occurrences.compress(pairs >= 0, axis=0), pairs[pairs >= 0]
        signs = _signs(rows, found, lexicon, persons)
        return pairs, signs, _ballots(rows, pairs, sentences.words, start, spelling)

    cells = np.zeros((len(keys) * CELLS, counters.DESCRIPTION + TOKENS + 1), np.int32)
    signed, meter = np.zeros((len(keys), 3), np.int32), Meter("finding phrases", len(text.blocks))
    for done, (pairs, signs, ballots) in enumerate(text.map(work, threads), 1):
        _tally_bits(signed, pairs, signs)
        _vote(cells, ballots, 1)
        meter.update(done)
    counts.close(threads)
    return Observed(
        text,
        spelling,
        own_numbers,
        words,
        shapes,
        _documents(text.new_documents),
        counts,
        dependents.first(len(own_numbers) * width).reshape(-1, width)[1:],
        Pairs(keys, cells.reshape(len(keys), CELLS, cells.shape[1]), signed),
    )


def _shapes(sentences: Sentences) -> np.ndarray:
    starts, heads = sentences.starts.astype(np.int32), sentences.heads
    away = heads - np.arange(1, starts[-1] + 1, dtype=np.int32)
    away += starts[:-1].repeat(sentences.lengths)
    distances = (away + runs.ROOT_DISTANCE).clip(0, 63).astype(np.uint8) * (heads > 0)
    shapes = distances << 2 | (sentences.spaces > 0)
    shapes[starts[1:] - 1] |= runs.LAST
    return shapes


def _signs(rows: np.ndarray, found: Extracted, lexicon: Lexicon, persons: np.ndarray) -> np.ndarray:
    """As bits: whether each occurrence's verb is a participle, and what object it has."""
    sentences, verbs = found.sentences, rows[:, g.HEAD]
    objects = np.flatnonzero(lexicon.roles(sentences.labels, found.traits) == g.AS_OBJECT)
    starts = sentences.starts[:-1].repeat(sentences.lengths)[objects]
    taken = np.zeros(len(sentences.words), np.int32)
    taken[np.maximum(starts + sentences.heads[objects] - 1, 0)] = (
        1 << WITH_OBJECT | persons[sentences.words[objects]] << WITH_PERSON
    )
    forms = found.traits[verbs, g.FLAGS] & (g.NONFINITE | g.BASE_FORM | g.INFINITIVE)
    signs = taken[verbs] | rows[:, g.PASSIVE] << WITH_OBJECT | (forms == g.NONFINITE) << PARTICIPLE
    return signs.astype(np.int32)


def _ballots(
    rows: np.ndarray, pairs: np.ndarray, words: np.ndarray, start: int, spelling: Spelling
) -> np.ndarray:
    """Each occurrence votes for its wording, within its frame. A verb's form does not count."""
    kind, tokens = rows[:, g.KIND], rows[:, g.HEAD : g.MODIFIER + 1].T.copy()
    head, _, _, dependent, article, modifier = tokens
    tokens[-2:] |= TAKES_ARTICLE[kind] - np.int32(1)
    types = np.append(words, -1).take(tokens)
    nouns = np.where(NOUNS[kind] == kinds.HEAD, types[0], types[3])
    frames = 2 * spelling.articles[types[4]] + (spelling.flags[nouns] & g.PLURAL > 0)
    forms = spelling.forms.take(types) * 2 + spelling.named.take(types)
    forms[0] *= ~IS_VERBAL[kind] & (kind != kinds.NAMES.index("preposition-noun"))
    forms[4] *= spelling.articles[types[4]] != OWNED  # any owner is as good as another
    choices = (head < dependent) * ~IS_VERBAL[kind] + 2 * (article < dependent).astype(np.int32)
    for column in forms:
        choices = choices * np.int32(0x2545F491) + column
    cells = pairs * CELLS + np.where(modifier < 0, frames * HAS_NOUN[kind], FRAMES)
    tokens += (tokens >= 0) * np.int32(start)
    return np.ascontiguousarray(np.vstack([cells, choices, tokens], dtype=np.int32).T)


def _documents(starts: np.ndarray) -> np.ndarray:
    numbers = np.maximum(np.cumsum(starts, dtype=np.int32) - 1, 0)
    sizes = np.bincount(numbers)
    places = np.arange(len(numbers)) - (np.cumsum(sizes) - sizes)[numbers]
    cuts = (sizes[numbers] > LONGEST_DOCUMENT) & (places % PASSAGE == 0)
    return np.cumsum((starts > 0) | cuts, dtype=np.int32)
