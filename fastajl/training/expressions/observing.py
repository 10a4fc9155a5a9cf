"""One pass over a corpus's sentences, which keeps what the later steps need."""

from dataclasses import dataclass

import numpy as np

from fastajl.corpus.corpus import Corpus
from fastajl.corpus.stored_sentences import stored_sentences
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.sentences import SENTENCE_COLUMNS, Lexicon, Sentences
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models.expression_table import Expressions
from fastajl.phrases.extractor import Extractor
from fastajl.phrases.keys import KeyIndex
from fastajl.phrases.phrase_counts import PhraseCounts
from fastajl.phrases.vocabulary import Vocabulary, vocabulary_of
from fastajl.phrases.wording import article_classes, wording_of
from fastajl.support.errors import FastajlError
from fastajl.support.machine import require_memory
from fastajl.support.parallel import in_order
from fastajl.support.progress import Meter
from fastajl.training.continuing.joined_lemmas import joined_vocabulary

MIN_COUNT = 5  # of a word that gets a vector
MAX_TOKENS = 2_000_000_000
BYTES_A_TOKEN = 45
LONGEST_DOCUMENT, PASSAGE = 2000, 100  # sentences; a text with no divisions is cut into passages
_KIND_AND_DEPENDENT = [kinds.KEY_KIND, kinds.DEPENDENT]
_PIECE = 1 << 16  # occurrences


@dataclass
class Observed:
    """Tokens and sentences count from the corpus's start, and lemmas by the vocabulary."""

    lexicon: Lexicon
    vocabulary: Vocabulary
    type_lemmas: np.ndarray  # each word type's lemma, or -1
    own_numbers: np.ndarray  # each lemma's number in the lexicon, by which `counts` goes
    text: Sentences  # without heads and labels
    starts: np.ndarray
    documents: np.ndarray  # for each sentence
    counts: PhraseCounts  # of all phrases, however rare
    keys: np.ndarray  # of the candidates
    occurrences: np.ndarray  # of the candidates
    pairs: np.ndarray  # for each occurrence, its candidate
    wording: np.ndarray
    dependent_counts: np.ndarray  # of each candidate's dependent, in all phrases of its kind

    def count_of(self, keys: np.ndarray) -> np.ndarray:
        own = keys.copy()
        own[:, kinds.HEAD :] = self.own_numbers[keys[:, kinds.HEAD :]]
        return self.counts.of(own)


def observe(
    source: Location, corpus: Corpus, threads: int, base: Expressions | None = None
) -> Observed:
    """With a `base`, its pairs are candidates too, and its lemmas keep their numbers."""
    candidates, summary, lexicon = corpus.candidates, corpus.summary, Lexicon()
    assert candidates
    if (size := summary["tokens"]) > MAX_TOKENS:
        raise FastajlError(f"{source} has over {MAX_TOKENS:,} tokens; train on a part of it")
    require_memory(BYTES_A_TOKEN * size, "train on a part of the corpus")
    keys = _in_lexicon(candidates.keys, candidates.lemmas, lexicon)
    if base is not None:
        keys = np.vstack([keys, _in_lexicon(base.keys, base.words.vocabulary.lemmas, lexicon)])
        keys = keys[KeyIndex(keys).find(keys) == np.arange(len(keys))]
    rules = {name: summary["preprocessing"][name] for name in ("pronouns", "proper_nouns")}
    index, extractor, counts = KeyIndex(keys), Extractor(lexicon, Reading(**rules)), PhraseCounts()

    parts = KeyIndex(keys[:, _KIND_AND_DEPENDENT])
    part_counts = np.zeros(len(keys) + 1, np.int64)

    def find(sentences: Sentences) -> tuple[Sentences, tuple[np.ndarray, ...]]:
        found = extractor(sentences)
        pairs, owners = index.find(found.keys), parts.find(found.keys[:, _KIND_AND_DEPENDENT])
        return sentences, (found.keys, owners, found.occurrences[pairs >= 0], pairs[pairs >= 0])

    words, spaces = np.empty(size, np.int32), np.empty(size, np.uint8)
    columns = {
        name: np.empty(summary["sentences"], dtype) for name, dtype in SENTENCE_COLUMNS.items()
    }
    occurrences, owners = np.zeros((0, 0), np.int32), list[np.ndarray]()
    token = sentence = 0
    meter = Meter("finding phrases", size)
    batches = in_order(find, stored_sentences(source, lexicon), threads)
    for some, (all_keys, all_parts, rows, pairs) in batches:
        counts.add(all_keys)
        np.add.at(part_counts, all_parts, 1)
        tokens = rows[:, g.HEAD : g.NEXT_NOUN + 1]
        tokens += (tokens >= 0) * np.int32(token)
        rows[:, g.SENTENCE] += sentence
        held = len(occurrences)  # growing in place spares a second copy of the largest array
        occurrences.resize((held + len(rows), rows.shape[1]), refcheck=False)
        occurrences[held:] = rows
        owners.append(pairs)
        end = token + len(some.words)
        words[token:end], spaces[token:end] = some.words, some.spaces
        for name, column in columns.items():
            column[sentence : sentence + len(some.lengths)] = getattr(some, name)
        token, sentence = end, sentence + len(some.lengths)
        meter.update(token)
    type_counts = np.zeros(len(lexicon.types), np.int64)
    np.add.at(type_counts, words, 1)
    needed = keys[:, kinds.HEAD :].ravel()
    if base is not None:
        needed = np.append(needed, lexicon.lemmas.add(base.words.vocabulary.lemmas))
    vocabulary = vocabulary_of(lexicon, type_counts, MIN_COUNT, needed)
    if base is not None:
        vocabulary = joined_vocabulary(base.words.vocabulary, vocabulary)
    own_numbers = np.append(lexicon.lemmas.add(vocabulary.lemmas), np.int32(-1))
    numbers = np.full(len(lexicon.lemmas) + 1, -1, np.int32)
    numbers[own_numbers[:-1]] = np.arange(len(vocabulary.lemmas))
    keys[:, kinds.HEAD :] = numbers[keys[:, kinds.HEAD :]]
    text = Sentences(words, words[:0], words[:0], spaces, **columns)
    type_lemmas, articles = numbers[lexicon.traits[:, g.LEMMA]], article_classes(vocabulary)

    def worded(start: int) -> np.ndarray:
        rows = occurrences[start : start + _PIECE].copy()
        tokens = rows[:, g.HEAD : g.NEXT_NOUN + 1]
        first, last = tokens[tokens >= 0].min(initial=size), tokens.max(initial=0)
        tokens -= (tokens >= 0) * np.int32(first)
        types = words[first : last + 1]
        return wording_of(rows, type_lemmas[types], lexicon.traits.take(types, axis=0), articles)

    wording = np.empty((len(occurrences), 7), np.int32)
    pieces = range(0, len(occurrences), _PIECE)
    for start, piece in zip(pieces, in_order(worded, pieces, threads), strict=True):
        wording[start : start + _PIECE] = piece
    documents = _documents(text.new_documents)
    return Observed(
        lexicon,
        vocabulary,
        type_lemmas,
        own_numbers,
        text,
        text.starts,
        documents,
        counts,
        keys,
        occurrences,
        np.concatenate(owners),
        wording,
        part_counts[parts.find(parts.keys)],
    )


def _in_lexicon(keys: np.ndarray, lemmas: list[str], lexicon: Lexicon) -> np.ndarray:
    keys = keys.copy()
    keys[:, kinds.HEAD :] = np.append(lexicon.lemmas.add(lemmas), -1)[keys[:, kinds.HEAD :]]
    return keys


def _documents(starts: np.ndarray) -> np.ndarray:
    numbers = np.maximum(np.cumsum(starts, dtype=np.int32) - 1, 0)
    sizes = np.bincount(numbers)
    places = np.arange(len(numbers)) - (np.cumsum(sizes) - sizes)[numbers]
    cuts = (sizes[numbers] > LONGEST_DOCUMENT) & (places % PASSAGE == 0)
    return np.cumsum((starts > 0) | cuts, dtype=np.int32)
