"""Reads any mix of inputs once: their tuples and phrases are counted, and their sentences kept."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fastajl.corpus.corpus import (
    Candidates,
    Corpus,
    choose_candidates,
    fingerprint,
    load_table,
    split_of,
)
from fastajl.corpus.pairs import Pairs, count_pairs
from fastajl.corpus.parsed import ParsedInputs, Part, SavedParse
from fastajl.corpus.stored_sentences import SentenceWriter, stored_sentences
from fastajl.io import hdf5, inputs
from fastajl.io.files import STDIN
from fastajl.io.inputs import Opened, Source
from fastajl.io.options import Reading
from fastajl.io.sentences import Sentences
from fastajl.io.tuples import layout, readers
from fastajl.io.tuples.readers import read_rows
from fastajl.io.tuples.table import ABSENT, SLOTS, Tally, TupleTable
from fastajl.lang.language import language_for
from fastajl.phrases.typed import Speller
from fastajl.support.errors import FastajlError
from fastajl.support.parallel import behind, in_order, side_by_side
from fastajl.support.progress import begin_phase

if TYPE_CHECKING:
    from fastajl.phrases.phrase_counts import PhraseCounts

log = logging.getLogger(__name__)

_UNSEEN = -2
TUPLES_HELD = 100_000  # that are tallied together
_WITH_SENTENCES = inputs.PARSED | inputs.TEXTS | {"tagged": "tags"}
_RULES = ("keep_subjectless", "pronouns", "proper_nouns", "particles", "ditransitives")


class _End(NamedTuple):
    """Follows an input's last sentences."""

    name: str
    how: str  # it was read


class Gathered:
    """With a `writer`, sentences go to it and phrases of all kinds are counted."""

    def __init__(
        self,
        reading: Reading,
        threads: int,
        writer: hdf5.Writer | None = None,
        save_parse: SavedParse | None = None,
    ) -> None:
        self.reading, self.threads, self.tally = reading, threads, Tally(reading, threads=threads)
        self.parsed = ParsedInputs(reading, threads, save_parse, largest=4)
        self.lexicon, self.writer = self.parsed.lexicon, writer and SentenceWriter(writer, threads)
        self.sizes: Counter[str] = Counter()
        self.counts: PhraseCounts | None = None
        self._by_source = Counter[int]()
        self._tally_ids = np.full(1, ABSENT, np.int32)  # for each lemma, and last for none
        self._without_sentences: list[str] = []
        # Of the input that is being read: tuples to tally, how many were, and one of them.
        self._held, self._found, self._subjectless = list[np.ndarray](), 0, False
        self._sample: list[str] | None = None

    @property
    def type_counts(self) -> np.ndarray:
        return self._types.first(len(self.lexicon.types))

    def read(self, sources: list[Source]) -> "Gathered":
        """Tables are read side by side, and each parse is shared among the threads."""
        begin_phase("read, code, extract, count and store")
        tables = []
        each = zip(sources, self.parsed.each(sources), strict=True)
        for has_sentences, run in groupby(each, lambda one: one[1][0].format in _WITH_SENTENCES):
            if has_sentences:  # with no pause between the files
                self._take((one for _, own in run for one in self._sentences(*own)), True)
                continue
            for source, (opened, _) in run:
                if opened.format == "corpus":
                    self._merge(opened)
                else:  # a file is opened again, since thousands could not all stay open
                    again = opened.lines and source != STDIN and Path(opened.name).is_file()
                    tables.append(source if again else opened)
        for tally, how in in_order(self._table, tables, min(self.threads, max(len(tables), 1))):
            _say(tally.name, how, tally.occurrences, tally.sample)
            self.tally.absorb(tally)
        self.tally.skipped += self.parsed.skipped
        if self.writer and self.sizes:
            for name in self._without_sentences:
                log.warning(f"{name} holds no sentences, so it adds tuples alone")
        return self

    def finish(self, min_count: int = 1) -> TupleTable:
        """The table of tuples. Meanwhile the last of the sentences are stored."""
        begin_phase("sort the tuples")
        jobs: list[Callable[[], Any]] = [partial(self.tally.finish, min_count)]
        if self.writer and self.sizes:
            jobs.append(partial(self.writer.finish, self.lexicon))
        return side_by_side(self.threads, *jobs)[0]

    def _sentences(self, opened: Opened, parts: Iterable[Part]) -> Iterator[Sentences | _End]:
        yield from (part.sentences for part in parts)
        how, parser = _WITH_SENTENCES[opened.format], self.parsed.parsers.get(opened.name)
        yield _End(opened.name, how + f", parsed with {parser}" * bool(parser))

    def facts(self) -> dict[str, Any]:
        languages: Counter[str | None] = Counter()
        for source, count in self._by_source.items():
            languages[self.lexicon.language(source)] += count
        known = [language for language, _ in languages.most_common() if language]
        checksum = f"{self.writer.checksum if self.writer else 0:08x}"
        return {**self.sizes, "language": next(iter(known), None), "sentences_checksum": checksum}

    def _table(self, source: Source | Opened) -> tuple[Tally, str]:
        opened = source if isinstance(source, Opened) else inputs.open_source(source, self.reading)
        tally, how = Tally(self.reading, opened.name), "a table"
        if opened.format in ("frame", "tuples"):
            (readers.read_frame if opened.format == "frame" else readers.read_tuples)(
                opened.content, tally
            )
        elif opened.lines:
            found = layout.find_layout(opened.lines, opened.name, self.reading)
            read_rows(opened.content, found, tally)
            how = found.describe()
        return tally, how

    def _merge(self, opened: Opened) -> None:
        with hdf5.read(opened.content, "corpus") as stored:
            table, summary = load_table(stored), stored.json("summary")
        made = summary["preprocessing"]
        for name in _RULES:
            if made[name] != getattr(self.reading, name):
                raise FastajlError(
                    f"{opened.name} was made with {name.replace('_', '-')} {made[name]}, so its "
                    "tuples would not match; give the same option here, or make it anew"
                )
        if made["min_count"] > 1:
            log.warning(f"{opened.name} lacks the tuples that its --min-count dropped")
        numbers = (self.tally.ids([*words, ""]) for words in table.vocabularies)
        columns = [own.take(column) for own, column in zip(numbers, table.rows.T, strict=True)]
        self.tally.add_columns(columns, table.counts, screened=True, subjectless=True)
        self.tally.skipped += summary["skipped"]
        if self.writer and summary.get("sentences"):
            self._take(stored_sentences(opened.content, self.lexicon), False)
        else:
            self._without_sentences.append(opened.name)
        _say(opened.name, "a corpus", int(table.counts.sum()), None)

    @cached_property
    def _extractors(self) -> dict[bool, Any]:
        from fastajl.phrases.extractor import Extractor
        from fastajl.phrases.phrase_counts import PhraseCounts, ValueCounts

        self.counts, self._types = (
            PhraseCounts() if self.writer else None,
            ValueCounts(),
        )
        return {flag: Extractor(self.lexicon, self.reading, flag) for flag in (False, True)}

    def _take(self, stream: Iterable[Sentences | _End], tuples: bool) -> None:
        extractor, skipped = self._extractors[tuples], Counter[str]()

        def work(item: Sentences | _End) -> _End | tuple[Sentences, np.ndarray, Counter[str]]:
            if isinstance(item, _End):
                return item
            found = extractor(item)
            if self.counts:
                self.counts.add(found.keys)
                self._types.add(item.words)
            return item, found.tuples, found.skipped

        with behind(self.threads) as do:
            for result in in_order(work, stream, self.threads):
                if isinstance(result, _End):
                    do(self._end_input, result)
                else:
                    skipped.update(result[2] if tuples else {})
                    do(self._keep, *result[:2])
        self.tally.skipped += skipped

    def _end_input(self, end: _End) -> None:
        self._add_tuples()
        _say(*end, self._found, self._sample)
        self._found, self._sample = 0, None

    def _add_tuples(self) -> None:
        if not self._held:
            return
        lemmas, spelled, self._held = np.vstack(self._held), self.lexicon.lemmas.strings, []
        if not self._sample:
            whole = lemmas[(lemmas[:, 0] >= 0).argmax()].tolist()
            self._sample = [spelled[at] * (at >= 0) for at in whole]
        if (known := len(self._tally_ids) - 1) < len(spelled):
            self._tally_ids = np.insert(self._tally_ids, known, np.full(len(spelled), _UNSEEN))
        new = np.flatnonzero((numbers := self._tally_ids.take(lemmas).ravel()) == _UNSEEN)
        fresh, which = np.unique(lemmas.take(new), return_inverse=True)
        self._tally_ids[fresh] = own = self.tally.ids(spelled[fresh])
        numbers[new] = own[which]
        columns = list(numbers.reshape(lemmas.shape).T.copy())
        counts = np.ones(len(columns[0]), np.uint32)
        before = self.tally.occurrences
        self.tally.add_columns(columns, counts, screened=True, subjectless=self._subjectless)
        self._found += self.tally.occurrences - before

    def _keep(self, sentences: Sentences, tuples: np.ndarray) -> None:
        if len(tuples):  # an input has one language
            self._held.append(tuples)
            self._subjectless = language_for(
                self.lexicon.language(sentences.sources[0])
            ).drops_subjects
        if sum(map(len, self._held)) > TUPLES_HELD:
            self._add_tuples()
        if not (self.writer and len(sentences.words)):
            return
        self.writer.add(sentences)
        sources, counts = np.unique(sentences.sources, return_counts=True)
        self._by_source.update(dict(zip(sources.tolist(), counts.tolist(), strict=True)))
        self.sizes["tokens"] += len(sentences.words)
        self.sizes["sentences"] += len(sentences.lengths)
        self.sizes["documents"] += int(sentences.new_documents.sum())


def _say(name: str, how: str, tuples: int, sample: Iterable[str] | None) -> None:
    slots = zip(SLOTS, sample or (), strict=False)
    example = " ".join(f"{slot}={word}" for slot, word in slots if word)
    found = f"{tuples:,} tuples" + f", such as {example}" * bool(example) if tuples else "no tuples"
    log.info(f"read {name} as {how}: {found}")


FEW_PHRASES = 200


def build_corpus(
    gathered: Gathered, table: TupleTable, threshold: int, listed: list[str], made: dict[str, Any]
) -> Corpus:
    begin_phase("choose candidates")

    def chosen() -> tuple[Candidates | None, Pairs, str]:
        candidates, named = None, listed
        if gathered.counts and gathered.sizes:
            arguments = gathered.type_counts, gathered.counts, threshold, listed, gathered.threads
            candidates, named = choose_candidates(gathered.lexicon, *arguments)
        pairs = count_pairs(table, threshold, _listed_pairs(table, named, not candidates))
        return candidates, pairs, fingerprint(table, pairs.phrases)

    threads = gathered.threads
    (candidates, pairs, identity), split = side_by_side(
        threads, chosen, lambda: split_of(table, threads)
    )
    sizes = [int(np.count_nonzero(split == part)) for part in range(3)]
    if not all(sizes):
        raise FastajlError(
            f"{len(split):,} distinct tuples are too few to split into training, development "
            "and test parts; add more text"
        )
    if len(candidates.keys if candidates else pairs.phrases) < FEW_PHRASES:
        log.warning(_few_phrases(pairs, threshold, bool(candidates)))
    svo = int(pairs.counts.sum())
    summary = {
        "svo_tuples": svo,
        "svopn_tuples": int(table.counts.sum()) - svo,
        "nouns": len(table.nouns),
        "verbs": len(table.verbs),
        "prepositions": len(table.prepositions),
        "phrases": len(pairs.phrases),
        "distinct_tuples": dict(zip(("training", "development", "test"), sizes, strict=True)),
        "fingerprint": identity,
        **(gathered.facts() | {"kinds": candidates.by_kind()} if candidates else {}),
        "skipped": dict(gathered.tally.skipped),
        "preprocessing": made,
    }
    begin_phase("write")
    return Corpus(table, split, pairs, [], summary, candidates)


def _listed_pairs(table: TupleTable, listed: list[str], warn: bool) -> np.ndarray:
    if not listed:
        return np.zeros((0, 2), np.int32)
    seen = count_pairs(table, 0, np.zeros((0, 2), np.int32))
    speller = Speller.for_pairs(table.verbs, table.nouns, seen.count)
    pairs = np.array([speller.pair(phrase).ids for phrase in listed], np.int32)
    unseen = [listed[at] for at in np.flatnonzero(seen.count_of(pairs) == 0)]
    if unseen and warn:
        log.warning(
            f"{len(unseen):,} listed phrase(s) are in no SVO tuple: {', '.join(unseen[:5])}"
        )
    return pairs


def _few_phrases(pairs: Pairs, threshold: int, parsed: bool) -> str:
    note = f"only {len(pairs.phrases)} verb-object candidate(s) at --phrase-threshold {threshold}"
    ranked = np.sort(pairs.counts)[::-1][:FEW_PHRASES]
    lower = max(1, int(ranked[-1]) - 1) if len(ranked) else threshold
    if lower < threshold and (gained := int((pairs.counts > lower).sum())) > len(pairs.phrases):
        note += f"; --phrase-threshold {lower} would give {gained:,}"
    remedy = "; for a small English corpus, use `fastajl train --from en`" * parsed
    return f"{note}. Useful scores need about a million tuples{remedy}"
