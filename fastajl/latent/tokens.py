"""Lemma text or a parse, as one array of word numbers."""

import logging
from array import array
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from fastajl.evaluation.lists import read_lines
from fastajl.latent.lsa_options import Options
from fastajl.model.scorer import KINDS
from fastajl.reading import conllu
from fastajl.reading.codebook import Codebook, cut
from fastajl.reading.dependencies import Tree
from fastajl.reading.reader import metered, peek
from fastajl.support.errors import FastajlError, SettingError, bad_line
from fastajl.support.outputs import Location
from fastajl.support.textfiles import Block, display_name, normal

log = logging.getLogger(__name__)

END = -1  # of a sentence
MAX_TOKENS = 2**31 - 1
_CONTENT = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")


@dataclass
class Text:
    words: list[str]  # from the most frequent
    counts: np.ndarray
    is_stop: np.ndarray
    tokens: np.ndarray  # with an END on both sides of each sentence
    links: np.ndarray | None  # from a parse: (kind, first word's position, second word's)


class _Part:
    """One file, with word numbers of its own."""

    def __init__(self, source: Location, options: Options) -> None:
        self.name, self.index = display_name(source), dict[str, int]()
        self.links, self.is_content = array("i"), array("b")
        lines, stream = peek(source, options.encoding)
        self.is_parse = options.format == "conllu" or (
            options.format == "auto" and conllu.looks_like_conllu(lines)
        )
        read = self._parse if self.is_parse else self._lemmas
        self.tokens = np.concatenate([[END], *read(metered(stream, self.name))], dtype=np.int32)

    def _number(self, word: str) -> int:
        return self.index.setdefault(normal(word), len(self.index))

    def _lemmas(self, stream: Iterable[Block]) -> Iterator[np.ndarray]:
        codebook = Codebook(lambda words: np.array([*map(self._number, words)], np.int32))
        for block in stream:
            starts, ends, firsts, sizes = cut(block.data, b" ")
            yield np.insert(codebook(block.data, starts[:-1], ends[:-1]), firsts + sizes, END)

    def _parse(self, stream: Iterable[Block]) -> Iterator[np.ndarray]:
        def reject(line: int, problem: str, _unit: str) -> None:
            raise bad_line(self.name, line, problem)

        tokens = array("i")
        for sentence in conllu.sentences(stream, self.name, reject):
            places = {}
            for word, kind in enumerate(sentence.classes):
                if word and kind not in ("PUNCT", "SPACE"):
                    places[word] = len(tokens) + 1
                    lemma = sentence.lemmas[word]
                    tokens.append(self._number(sentence.forms[word] if lemma == "_" else lemma))
                    self.is_content.append(kind in _CONTENT)
            tokens.append(END)
            for kind, first, second in _links(sentence):
                self.links.extend((KINDS.index(kind), places[first], places[second]))
        yield np.frombuffer(tokens, np.int32)


def _links(sentence: conllu.Sentence) -> Iterator[tuple[str, int, int]]:
    tree, classes = Tree(sentence), sentence.classes
    for word, (kind, role) in enumerate(zip(classes, sentence.roles, strict=True)):
        head = sentence.heads[word]
        if kind == "VERB":
            subjects = [] if tree.is_passive(word) else tree.surface_subjects(word)
            objects = [t.position for t in clause.objects] if (clause := tree.clause(word)) else []
            yield from (("subject-verb", s, word) for s in subjects if classes[s] == "NOUN")
            yield from (("verb-object", word, o) for o in objects if classes[o] == "NOUN")
        elif classes[head] == "NOUN" and role == "adjective" and kind == "ADJ":
            yield "adjective-noun", word, head
        elif classes[head] == kind == "NOUN" and role == "compound":
            yield "noun-noun", word, head
        elif classes[head] == kind == "NOUN" and role == "oblique" and not tree.below(word, "case"):
            yield "noun-noun", head, word  # a bare genitive, as in "proces privatizacije"


def _listed_stop_words(options: Options) -> set[str]:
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


def read_text(sources: list[Location], options: Options, threads: int) -> Text:
    stop_words = _listed_stop_words(options)
    with ThreadPoolExecutor(threads) as pool:
        parts = list(pool.map(lambda source: _Part(source, options), sources))
    is_parse = any(part.is_parse for part in parts)
    if is_parse and (plain := [part.name for part in parts if part.index and not part.is_parse]):
        raise FastajlError(f"{plain[0]} is lemma text among parses; give one form or the other")
    if sum(len(part.tokens) for part in parts) > MAX_TOKENS:
        raise FastajlError(f"the text has over {MAX_TOKENS:,} words; use a part of it")
    words = sorted({word for part in parts for word in part.index})
    index = {word: at for at, word in enumerate(words)}
    numbers = [np.array([index[word] for word in part.index], int) for part in parts]
    counts, content = np.zeros(len(words), np.int64), np.zeros(len(words))
    for part, own in zip(parts, numbers, strict=True):
        spoken = part.tokens[part.tokens >= 0]
        counts[own] += np.bincount(spoken, minlength=len(own))
        if part.is_parse:
            content[own] += np.bincount(spoken, part.is_content, len(own))
    order = np.argsort(-counts, kind="stable")
    ranks, links, offset = np.argsort(order), [], 0
    for part, own in zip(parts, numbers, strict=True):
        part.tokens = np.append(ranks[own], END).astype(np.int32)[part.tokens]
        links.append(
            np.array(part.links, np.int32).reshape(-1, 3) + np.array([0, offset, offset], np.int32)
        )
        offset += len(part.tokens)
    is_stop = np.array([word in stop_words or not any(map(str.isalnum, word)) for word in words])
    if is_parse and not options.stop_words:
        is_stop = content < counts / 2
    log.info(f"read {counts.sum():,} words as {'CoNLL-U' if is_parse else 'lemma text'}")
    return Text(
        [words[at] for at in order],
        counts[order],
        is_stop[order].astype(bool),
        np.concatenate([part.tokens for part in parts]),
        np.concatenate(links) if is_parse else None,
    )
