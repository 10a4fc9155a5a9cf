"""Lemma text, tagged text or a parse, as one array of word numbers."""

import logging
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastajl.corpus.parsed import ParsedInputs
from fastajl.io import inputs
from fastajl.io.files import Block, normal
from fastajl.io.lists import read_lines
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.io.tuples.codebook import Codebook, cut
from fastajl.lang import grammar as g
from fastajl.lang import kinds, schemes
from fastajl.lang.kinds import KINDS
from fastajl.phrases.extractor import Extracted, Extractor
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.errors import FastajlError, SettingError
from fastajl.support.parallel import in_order
from fastajl.training.settings import LsaSettings

log = logging.getLogger(__name__)

END = -1  # of a sentence
MAX_TOKENS = 2**31 - 1
_PARSES = {*inputs.PARSED, *inputs.TEXTS, "corpus"} - {"text", "vertical"}  # those may be lemmas
_STUCK_PUNCTUATION = re.compile(r"[^\W\d]{3}(,\s|[.!?][\"”]?\s*$)")


class Parsed(NamedTuple):
    lexicon: Lexicon
    batches: list[tuple[Sentences, np.ndarray]]  # with each token's position in the text
    links: np.ndarray  # what the extractor proposes: (kind, first word's position, second word's)


@dataclass
class Text:
    words: list[str]  # from the most frequent
    counts: np.ndarray
    is_stop: np.ndarray
    tokens: np.ndarray  # with an END on both sides of each sentence
    parsed: Parsed | None


class _Part(NamedTuple):
    """Some of the text, with word numbers of its own."""

    words: list[str]
    tokens: np.ndarray
    content: np.ndarray | None = None  # from a parse: how often each word is a content word
    parsed: Parsed | None = None


def _tagged_as_lemmas(text: Iterable[Block]) -> Iterator[Block]:
    """A sentence a line, from a word a line with its tag and lemma."""
    words: list[str] = []
    for block in text:
        sentences = []
        for line in block.lines():
            form, *rest = line.split("\t")
            lemma = form if len(rest) < 2 or rest[-1].strip() in schemes.PLACEHOLDERS else rest[-1]
            ends = form.strip() in ("", ".", "!", "?", "</s>")
            if rest and not ends:
                words.append("_".join(lemma.split()))
            if words and (ends or len(words) >= g.MAX_TOKENS):
                sentences.append(" ".join(words) + "\n")
                words = []
        if sentences:
            yield Block(block.first_line, "".join(sentences).encode())
    if words:
        yield Block(0, f"{' '.join(words)}\n".encode())


def _plain(opened: inputs.Opened, options: LsaSettings) -> _Part:
    filled, text = [line for line in opened.lines if line.strip()], opened.content
    if options.format == "auto" and opened.format in ("tagged", "vertical"):
        text = _tagged_as_lemmas(text)
    elif (
        options.format == "auto"
        and sum(map(bool, map(_STUCK_PUNCTUATION.search, filled))) > len(filled) / 2
    ):
        raise FastajlError(
            f"{opened.name} looks like raw text, not lemmas; run `fastajl preprocess` on it with "
            "--spacy-model and give lsa that corpus, or pass --format lemmas to take it as it is"
        )
    index, tokens = dict[str, int](), [np.array([END])]
    codebook = Codebook(
        lambda words: np.array([index.setdefault(normal(w), len(index)) for w in words], np.int32)
    )
    for block in text:
        starts, ends, firsts, sizes = cut(block.data, b" ")
        tokens.append(np.insert(codebook(block.data, starts[:-1], ends[:-1]), firsts + sizes, END))
    return _Part(list(index), np.concatenate(tokens, dtype=np.int32))


def _links(found: Extracted, places: np.ndarray) -> Iterator[np.ndarray]:
    """The occurrences that are just two words."""
    rows = found.occurrences[
        (found.occurrences[:, g.PARTICLE] < 0) & (found.occurrences[:, g.MORE] == 0)
    ]
    for number, kind in enumerate(kinds.TABLE):
        if len(slots := [g.HEAD + s - kinds.HEAD for s in kind.slots if s != kinds.PARTICLE]) == 2:
            tokens = places[rows[rows[:, g.KIND] == number][:, slots]]
            yield np.insert(tokens, 0, KINDS.index(kind.name), axis=1)


def _parsed(sources: list[inputs.Opened], reading: Reading, threads: int) -> _Part:
    parsed, tokens, size = ParsedInputs(reading, threads), [np.array([END])], 1
    links, content, batches = [np.zeros((0, 3), np.int32)], list[np.ndarray](), []
    stream = (some for opened in sources for some in parsed.sentences(opened))
    for found in in_order(Extractor(parsed.lexicon, reading), stream, threads):
        lemmas, classes = found.traits[:, g.LEMMA], found.traits[:, g.CLASS]
        spoken, lengths = classes != g.PUNCTUATION, found.sentences.lengths
        places = np.cumsum(spoken) - 1 + np.repeat(np.arange(len(lengths)), lengths)
        tokens.append(np.full(np.count_nonzero(spoken) + len(lengths), END, np.int32))
        tokens[-1][places[spoken]] = lemmas[spoken]
        batches.append((found.sentences, (places + size).astype(np.int32)))
        links += _links(found, batches[-1][1])
        content.append(lemmas[classes & CONTENT > 0])
        size += len(tokens[-1])
    words = parsed.lexicon.lemmas.strings.tolist()
    return _Part(
        words,
        np.concatenate(tokens, dtype=np.int32),
        np.bincount(np.concatenate([np.zeros(0, np.int32), *content]), minlength=len(words)),
        Parsed(parsed.lexicon, batches, np.concatenate(links)),
    )


def _parts(sources: list[Location], options: LsaSettings, threads: int) -> list[_Part]:
    given = {"lemmas": "table"}.get(options.format, options.format)
    reading = Reading(given, encoding=options.encoding, pronouns=False, proper_nouns=False)
    opened = [inputs.put_aside(source, reading) for source in sources]
    parses = [one for one in opened if one.format in _PARSES]
    if not parses:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda one: _plain(one, options), opened))
    if plain := [one.name for one in opened if one.lines and one.format not in _PARSES]:
        raise FastajlError(f"{plain[0]} is lemma text among parses; give one form or the other")
    return [_parsed(parses, reading, threads)]


def _listed_stop_words(options: LsaSettings) -> set[str]:
    if options.stop_words:
        lines = read_lines(options.stop_words, options.encoding)
        return {normal(word.strip('",;')) for line in lines for word in line.split()}
    if options.language == "en":  # the ISO list has 1,298 words, "world" and "line" among them
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return set(ENGLISH_STOP_WORDS)
    import stopwordsiso

    if not stopwordsiso.has_lang(options.language):
        raise SettingError(
            f"no stop words for --language {options.language}; use a two-letter code such as hr, "
            "or give a list with --stop-words"
        )
    return set(map(normal, stopwordsiso.stopwords(options.language)))


def read_text(sources: list[Location], options: LsaSettings, threads: int) -> Text:
    stop_words = _listed_stop_words(options)
    parts = _parts(sources, options, threads)
    if sum(len(part.tokens) for part in parts) > MAX_TOKENS:
        raise FastajlError(f"the text has over {MAX_TOKENS:,} words; use a part of it")
    words = sorted({word for part in parts for word in part.words})
    index = {word: at for at, word in enumerate(words)}
    numbers = [np.array([index[word] for word in part.words], int) for part in parts]
    counts = np.zeros(len(words), np.int64)
    for part, own in zip(parts, numbers, strict=True):
        counts[own] += np.bincount(part.tokens[part.tokens >= 0], minlength=len(own))
    order = np.argsort(-counts, kind="stable")
    ranks = np.argsort(order)
    tokens = [
        np.append(ranks[own], END).astype(np.int32)[part.tokens]
        for part, own in zip(parts, numbers, strict=True)
    ]
    is_stop = np.array([word in stop_words or not any(map(str.isalnum, word)) for word in words])
    content, parsed = parts[0].content, parts[0].parsed
    if content is not None and not options.stop_words:
        is_stop = np.zeros(len(words), bool)
        is_stop[numbers[0]] = content <= counts[numbers[0]] / 2
    log.info(f"read {counts.sum():,} words as {'a parse' if parsed else 'lemma text'}")
    order = order[: np.count_nonzero(counts)]
    return Text(
        [words[at] for at in order],
        counts[order],
        is_stop[order].astype(bool),
        np.concatenate(tokens),
        parsed,
    )
