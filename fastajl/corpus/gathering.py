"""Reads any mix of inputs once: their tuples and phrases are counted, and their sentences kept."""

import logging
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fastajl.corpus.corpus import Corpus, choose_candidates, fingerprint, load_table, split_of
from fastajl.corpus.pairs import Pairs, count_pairs
from fastajl.corpus.parsed import ParsedInputs, SavedParse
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
from fastajl.support.parallel import behind, in_order
from fastajl.support.progress import begin_phase

if TYPE_CHECKING:
    from fastajl.phrases.phrase_counts import PhraseCounts

log = logging.getLogger(__name__)

_UNSEEN = -2
TUPLE_BLOCKS = 8  # whose tuples are tallied together
_RULES = ("keep_subjectless", "pronouns", "proper_nouns", "particles", "ditransitives")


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
        self.parsed = ParsedInputs(reading, threads, save_parse)
        self.lexicon, self.writer = self.parsed.lexicon, writer and SentenceWriter(writer, threads)
        self.sizes: Counter[str] = Counter()
        self.counts: PhraseCounts | None = None
        self._by_source = Counter[int]()
        self._tally_ids = np.full(1, ABSENT, np.int32)  # for each lemma, and last for none
        self._without_sentences: list[str] = []

    @property
    def type_counts(self) -> np.ndarray:
        return self._types.first(len(self.lexicon.types))

    def read(self, sources: list[Source]) -> "Gathered":
        """Tables are read side by side, and each parse is shared among the threads."""
        begin_phase("read, code, extract, count and store")
        tables = []
        for source, (opened, parts) in zip(sources, self.parsed.each(sources), strict=True):
            if how := (inputs.PARSED | inputs.TEXTS | {"tagged": "tags"}).get(opened.format):
                found = self._take((part.sentences for part in parts), True)
                parser = self.parsed.parsers.get(opened.name)
                _say(opened.name, how + f", parsed with {parser}" * bool(parser), *found)
            elif opened.format == "corpus":
                self._merge(opened)
            else:  # a file is opened again, since thousands could not all stay open
                again = opened.lines and source != STDIN and Path(opened.name).is_file()
                tables.append(source if again else opened)
        for tally, how in in_order(self._table, tables, min(self.threads, max(len(tables), 1))):
            _say(tally.name, how, tally.occurrences, tally.sample)
            self.tally.absorb(tally)
        self.tally.skipped += self.parsed.skipped
        if self.writer and self.sizes:
            self.writer.finish(self.lexicon)
            for name in self._without_sentences:
                log.warning(f"{name} holds no sentences, so it adds tuples alone")
        begin_phase("sort the tuples")
        return self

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

    def _take(self, stream: Iterable[Sentences], tuples: bool) -> tuple[int, list[str] | None]:
        """Returns how many tuples these sentences gave, and one of them."""
        before, sample, skipped = self.tally.occurrences, None, Counter[str]()
        extractor = self._extractors[tuples]

        def work(sentences: Sentences) -> tuple[Sentences, np.ndarray, Counter[str]]:
            found = extractor(sentences)
            if self.counts:
                self.counts.add(found.keys)
                self._types.add(sentences.words)
            return sentences, found.tuples, found.skipped

        held, subjectless = list[np.ndarray](), False
        with behind(self.threads) as do:
            for sentences, rows, reasons in in_order(work, stream, self.threads):
                if len(rows) and not sample:
                    whole = rows[(rows[:, 0] >= 0).argmax()].tolist()
                    sample = [self.lexicon.lemmas.strings[at] * (at >= 0) for at in whole]
                skipped.update(reasons if tuples else {})
                held.append(rows)
                if len(rows):  # an input has one language
                    code = self.lexicon.language(sentences.sources[0])
                    subjectless = language_for(code).drops_subjects
                if len(held) == TUPLE_BLOCKS:
                    do(self._add_tuples, held, subjectless)
                    held = []
                do(self._keep, sentences)
        self._add_tuples(held, subjectless)
        self.tally.skipped += skipped
        return self.tally.occurrences - before, sample

    def _add_tuples(self, held: list[np.ndarray], subjectless: bool) -> None:
        if not any(map(len, held)):
            return
        lemmas, spelled = np.vstack(held), self.lexicon.lemmas.strings
        if (known := len(self._tally_ids) - 1) < len(spelled):
            self._tally_ids = np.insert(self._tally_ids, known, np.full(len(spelled), _UNSEEN))
        new = np.flatnonzero((numbers := self._tally_ids.take(lemmas).ravel()) == _UNSEEN)
        fresh, which = np.unique(lemmas.take(new), return_inverse=True)
        self._tally_ids[fresh] = own = self.tally.ids(spelled[fresh])
        numbers[new] = own[which]
        columns = list(numbers.reshape(lemmas.shape).T.copy())
        counts = np.ones(len(columns[0]), np.uint32)
        self.tally.add_columns(columns, counts, screened=True, subjectless=subjectless)

    def _keep(self, sentences: Sentences) -> None:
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
    candidates = None
    with ThreadPoolExecutor(1) as pool:
        splitting = pool.submit(split_of, table, gathered.threads)
        if gathered.counts and gathered.sizes:
            candidates, listed = choose_candidates(
                gathered.lexicon, gathered.type_counts, gathered.counts, threshold, listed
            )
        pairs = count_pairs(table, threshold, _listed_pairs(table, listed, not candidates))
        identity = fingerprint(table, pairs.phrases)
        split = splitting.result()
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
