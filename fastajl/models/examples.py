"""Example sentences. A model points to them by number, and the corpus file holds their text."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.corpus.corpus import load_corpus
from fastajl.io import hdf5
from fastajl.io.hdf5 import Stored
from fastajl.io.outputs import Location
from fastajl.io.sentences import spell
from fastajl.support.errors import FastajlError

log = logging.getLogger(__name__)

ROW, CORPUS, SENTENCE = range(3)  # the columns of `Examples.table`
LONGEST = 80  # tokens that are shown of a sentence
Example = dict[str, Any]  # its text, its source, and the offsets of the expression's words


def _example(forms: list[str], spaces: list[int], places: list[int], source: str) -> Example:
    text, spans = spell(forms, spaces)
    own = sorted({tuple(spans[place]) for place in places if 0 <= place < len(spans)})
    return {"text": text, "source": source, "spans": [*map(list, own)]}


def sentences_hash(corpus: Location) -> str:
    """Covers a corpus file's sentences, whatever candidates were chosen from them."""
    with hdf5.read(corpus, "corpus") as stored:
        summary = stored.json("summary")
        if "sentences" not in stored:
            return summary.get("fingerprint", "")
        # The checksum is of the tokens' numbers, and the lexicon says which words those are.
        digest = hashlib.sha256(f"{summary['sentences_checksum']} {summary['sentences']}".encode())
        digest.update(stored.array("lexicon/types", np.uint8, None).data)
        return digest.hexdigest()[:32]


def _strings(stored: Stored, name: str, numbers: np.ndarray) -> list[list[str]]:
    """Some entries of the lexicon, cut at their tabs. Decoding all would take far longer."""
    text = stored.array(f"lexicon/{name}", np.uint8, None)
    ends = np.append(-1, np.flatnonzero(text == 0))
    places = zip((ends[numbers] + 1).tolist(), ends[numbers + 1].tolist(), strict=True)
    return [text[start:end].tobytes().decode().split("\t") for start, end in places]


def _column(stored: Stored, name: str, places: np.ndarray) -> np.ndarray:
    """Some values of a long column. Only the chunks that hold them are read."""
    column, order = stored.root[f"sentences/{name}"], np.argsort(places, kind="stable")
    values, chunks = np.empty(len(places), np.int64), places[order] // hdf5.COLUMN_CHUNK
    for some in np.split(order, np.flatnonzero(np.diff(chunks)) + 1):
        start, last = places[some[[0, -1]]]
        values[some] = column[start : last + 1][places[some] - start]
    return values


def _read(corpus: Location, sentences: np.ndarray, marked: np.ndarray) -> Iterator[Example]:
    with hdf5.read(corpus, "corpus") as stored:
        lengths = stored.root["sentences/lengths"][: sentences.max() + 1]
        ends = np.cumsum(lengths, dtype=np.int64)[sentences]
        first = np.where(marked < 0, 2**15 - 1, marked).min(axis=1)
        skipped = np.maximum(first - LONGEST // 2, 0)
        starts = ends - lengths[sentences] + skipped
        sizes = np.minimum(ends - starts, LONGEST)
        stops = np.cumsum(sizes)
        tokens = np.repeat(starts - stops + sizes, sizes) + np.arange(stops[-1])
        types, words = np.unique(_column(stored, "words", tokens), return_inverse=True)
        forms = np.array([one[0] for one in _strings(stored, "types", types)], object)[words]
        spaces = _column(stored, "spaces", tokens)
        sources = _strings(stored, "sources", _column(stored, "sources", sentences))
        lines = _column(stored, "lines", sentences).tolist()
    own = map(slice, (stops - sizes).tolist(), stops.tolist())
    places = (marked - skipped[:, None]).tolist()
    for some, marks, (_, *name), line in zip(own, places, sources, lines, strict=True):
        source = "\t".join(name) + (f":{line}" if line else "")
        yield _example(forms[some].tolist(), spaces[some].tolist(), marks, source)


@dataclass
class Corpora:
    """Finds the files that a model's examples are in: its own corpus, then those of its base."""

    wanted: Sequence[dict[str, str]] = ()  # the name and the hash of each
    model: Location = ""
    given: Mapping[str, Path] = field(default_factory=dict)  # by the user, each under its hash

    def __post_init__(self) -> None:
        self._folders = Path(self.model).absolute().parent, Path.cwd()
        self._found: dict[int, Path | None] = {}

    def path(self, number: int) -> Path | None:
        if number not in self._found:
            self._found[number] = self._search(self.wanted[number], is_own=not number)
        return self._found[number]

    def _search(self, wanted: dict[str, str], is_own: bool) -> Path | None:
        if wanted["hash"] in self.given:
            return self.given[wanted["hash"]]
        name, problem = Path(wanted["name"]).name, "is neither beside it nor in this folder"
        for path in filter(Path.is_file, dict.fromkeys(one / name for one in self._folders)):
            try:
                if sentences_hash(path) == wanted["hash"]:
                    return path
                problem = "now holds other sentences"
            except FastajlError:
                problem = "cannot be read as a corpus"
        whose = "no examples: the corpus" if is_own else "fewer examples: the corpus of the base"
        log.warning(
            f"{whose} of {self.model}, {name}, {problem}; name the right one with --corpus FILE"
        )
        return None

    @cached_property
    def of_pairs(self) -> dict[tuple[str, ...], list[Example]]:
        """A corpus of format 1 has no sentences but a few for each verb and object."""
        if not self.wanted or not (path := self.path(0)):
            return {}
        corpus = load_corpus(path)
        pairs = zip(corpus.pairs.phrases.tolist(), corpus.evidence, strict=False)
        return {
            (corpus.table.verbs[verb], corpus.table.nouns[noun]): evidence.get("examples", [])
            for (verb, noun), evidence in pairs
            if evidence
        }


@dataclass(frozen=True)
class Examples:
    """Where each expression's examples are."""

    table: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), np.int32))  # sorted by ROW
    marked: np.ndarray = field(default_factory=lambda: np.zeros((0, 1), np.int16))

    @classmethod
    def at(cls, rows: np.ndarray, sentences: np.ndarray, places: np.ndarray) -> "Examples":
        """Examples in the corpus that is being trained on.

        Args:
            rows: For each example, its expression. Those of one expression come best first.
            sentences: The number of its sentence in the corpus, from 0.
            places: The places of the expression's words in that sentence, from 0, padded with -1.
        """
        order = np.argsort(rows, kind="stable")
        table = np.column_stack([rows, np.zeros_like(rows), sentences]).astype(np.int32)
        places = -np.sort(-places.astype(np.int16), axis=1)
        return cls(table[order], places[order, : (places >= 0).sum(axis=1).max(initial=1)])

    def of(self, rows: np.ndarray, corpora: Corpora) -> list[list[Example]]:
        """The examples of each of these expressions."""
        starts, stops = (self.table[:, ROW].searchsorted(rows, side) for side in ("left", "right"))
        spans = [*map(range, starts.tolist(), stops.tolist())]
        found = self._spelled(
            np.unique(np.array([at for one in spans for at in one], int)), corpora
        )
        return [[found[at] for at in one if at in found] for one in spans]

    def _spelled(self, wanted: np.ndarray, corpora: Corpora) -> dict[int, Example]:
        found: dict[int, Example] = {}
        for number in range(len(corpora.wanted)):
            own = wanted[self.table[wanted, CORPUS] == number]
            if len(own) and (path := corpora.path(number)):
                examples = _read(path, self.table[own, SENTENCE], self.marked[own])
                found.update(zip(own.tolist(), examples, strict=True))
        return found

    def by_number(self) -> "Examples":
        """Those that a new model may keep."""
        return self

    def contents(self) -> dict[str, Any]:
        kept = self.by_number()
        return {"examples/sentences": kept.table, "examples/marked": kept.marked}

    @staticmethod
    def load(stored: Stored, rows: int) -> "Examples":
        if "examples/tokens" in stored:
            return _HeldExamples.load(stored, rows)
        table = stored.ids("examples/sentences", (0, rows), (0, 2**31), (0, 2**31))
        return Examples(table, stored.array("examples/marked", np.int16, len(table), None))


@dataclass(frozen=True)
class _HeldExamples(Examples):
    """Format 2 holds the sentences. Its table has the row, the tokens' end, a source and a line."""

    forms: Sequence[str] = ()
    sources: Sequence[str] = ()
    # A form's number times two, plus one if a space follows.
    tokens: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))

    def _spelled(self, wanted: np.ndarray, corpora: Corpora) -> dict[int, Example]:
        found = {}
        for at in wanted.tolist():
            _, end, source, line = self.table[at].tolist()
            tokens = self.tokens[self.table[at - 1, 1] if at else 0 : end]
            found[at] = _example(
                [self.forms[form] for form in (tokens >> 1).tolist()],
                (tokens & 1).tolist(),
                self.marked[at].tolist(),
                self.sources[source] + (f":{line}" if line else ""),
            )
        return found

    def by_number(self) -> Examples:
        return Examples()

    @staticmethod
    def load(stored: Stored, rows: int) -> Examples:
        forms, sources = stored.words("examples/forms"), stored.words("examples/sources")
        tokens = stored.array("examples/tokens", np.int32, None)
        stored.require(tokens.view(np.uint32).max(initial=0) < max(2 * len(forms), 1), "examples")
        table = stored.ids(
            "examples/table", (0, rows), (0, len(tokens) + 1), (0, len(sources)), (0, 2**31)
        )
        marked = stored.array("examples/marked", np.int8, len(table), None)
        return _HeldExamples(table, marked, forms, sources, tokens)


def joined_examples(*parts: tuple[Examples, np.ndarray]) -> Examples:
    """A corpus's examples, then its base's.

    Each part comes with the new number of each of its rows, or -1 to leave its examples out.
    """
    kept = [part.by_number() for part, _ in parts]
    tables, width = [part.table.copy() for part in kept], max(one.marked.shape[1] for one in kept)
    for before, (table, (_, numbers)) in enumerate(zip(tables, parts, strict=True)):
        table[:, ROW], table[:, CORPUS] = numbers[table[:, ROW]], table[:, CORPUS] + before
    marked = [
        np.pad(one.marked, ((0, 0), (0, width - one.marked.shape[1])), constant_values=-1)
        for one in kept
    ]
    table = np.vstack(tables)
    order = np.argsort(table[:, ROW], kind="stable")[np.count_nonzero(table[:, ROW] < 0) :]
    return Examples(table[order], np.vstack(marked)[order])
