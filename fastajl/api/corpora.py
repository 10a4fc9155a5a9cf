"""From a user's files to tuples and phrases, and to a corpus."""

import contextlib
import dataclasses
import json
import logging
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from fastajl.cluster.jobs import MAX_PIECES, Placement
from fastajl.cluster.shards import read_sharded
from fastajl.corpus.gathering import Gathered, build_corpus
from fastajl.corpus.parsed import PARSE_HEADER, ParsedInputs
from fastajl.io import hdf5, outputs
from fastajl.io.files import as_list
from fastajl.io.inputs import Source, files_among, name_of, sources_of
from fastajl.io.lists import read_lists
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.tables import quoted_for_tabs
from fastajl.io.tuples.table import TupleTable
from fastajl.phrases.typed import Typed
from fastajl.support.errors import FastajlError, SettingError, check_range
from fastajl.support.machine import thread_count
from fastajl.support.parallel import in_order

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class _Job:
    sources: list[Source]
    reading: Reading
    save_parse: Location | None
    shards: int | None
    placement: Placement

    @contextlib.contextmanager
    def parse_file(self) -> Iterator[BinaryIO | None]:
        if self.save_parse and not self.reading.spacy_model:
            raise SettingError("--save-parse keeps spaCy's parse of raw text; add --spacy-model")
        if not self.save_parse:
            yield None
            return
        is_parse = outputs.starts_with(re.escape(PARSE_HEADER.encode()))
        with outputs.claim(self.save_parse, "parse", is_parse, files_among(self.sources)) as file:
            try:
                yield file
            except FastajlError as error:  # hours of parsing should not go with one bad file
                if file.tell() <= len(PARSE_HEADER):
                    raise
                kept = f"{self.save_parse}.incomplete"
                with outputs.claim(kept, "parse", is_parse, files_among(self.sources)) as copy:
                    file.seek(0)
                    shutil.copyfileobj(file, copy)
                raise FastajlError(f"{error}. What was parsed so far is in {kept}") from None

    def gather(
        self, output: Location | None, min_count: int = 1, writer: hdf5.Writer | None = None
    ) -> tuple[Gathered, TupleTable]:
        check_range("shards", 1 if self.shards is None else self.shards, 1, MAX_PIECES)
        sources, placement = self.sources, self.placement
        with self.parse_file() as parse:
            if self.shards or not placement.is_here:
                placement = dataclasses.replace(placement, cluster=placement.cluster or "local")
                count, folder = self.shards or MAX_PIECES, Path(f"{output or 'tuples'}.shards")
                sources = read_sharded(
                    sources, self.reading, count, placement, folder, bool(writer), parse
                )
                gathered = Gathered(self.reading, thread_count(), writer).read(sources)
            else:
                gathered = Gathered(
                    self.reading, thread_count(placement.threads), writer, parse
                ).read(sources)
        table = gathered.tally.finish(min_count)
        report_skipped(gathered.tally.skipped)
        if not len(table.rows):
            names = ", ".join(map(name_of, self.sources[:3]))
            rows = "rows such as: farmer grow wheat"
            wanted = "more text, with verbs that have objects" if gathered.lexicon.types else rows
            raise FastajlError(f"found no tuples in {names}; give it {wanted}")
        return gathered, table

    def occurrences(self) -> Iterator[dict[str, Any]]:
        from fastajl.phrases.extractor import Extracted, Extractor, occurrence_rows

        if self.shards or not self.placement.is_here:
            raise SettingError(
                "--occurrences runs in one job; preprocess the shards, and name that corpus"
            )
        threads = thread_count(self.placement.threads)
        with self.parse_file() as file:
            if file:
                file.write(PARSE_HEADER.encode())
            parsed = ParsedInputs(self.reading, threads, file)
            extractor = Extractor(parsed.lexicon, self.reading)

            def counted() -> Iterator[Extracted]:
                for found in in_order(extractor, parsed.all_sentences(self.sources), threads):
                    parsed.skipped += found.skipped
                    yield found

            yield from occurrence_rows(counted(), parsed.lexicon)
        report_skipped(parsed.skipped)


def report_skipped(skipped: Counter[str]) -> None:
    for reason, count in skipped.most_common():
        log.info(f"skipped {count:,} {reason}")


def _occurrence_lines(rows: Iterable[dict[str, Any]], as_json: bool) -> Iterator[str]:
    from fastajl.phrases.extractor import COLUMNS

    yield "[" if as_json else "\t".join(COLUMNS) + "\n"
    for at, row in enumerate(rows):
        if as_json:
            yield ",\n" * bool(at) + json.dumps(row, ensure_ascii=False)
        else:
            row["positions"] = " ".join(map(str, row["positions"]))
            yield "\t".join(quoted_for_tabs(str(row[name])) for name in COLUMNS) + "\n"
    yield "]\n" * as_json


def extract(
    inputs: Any,
    output: Location | None = None,
    *,
    occurrences: bool = False,
    as_json: bool = False,
    format: str = "auto",
    columns: str | None = None,
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
    keep_subjectless: bool = False,
    pronouns: bool = True,
    proper_nouns: bool = True,
    particles: str = "ignore",
    ditransitives: str = "direct",
    spacy_model: str | None = None,
    save_parse: Location | None = None,
    threads: int | None = None,
    shards: int | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    slurm: Sequence[str] = (),
) -> Any:
    """Write the inputs' tuples as one sorted table, and return how many are distinct.

    Args:
        inputs: As for `preprocess`.
        output: The file to write; "-" is standard output, and so is None for tuples.
        occurrences: List every phrase of every kind where it occurs, in place of tuples. With no
            `output` they are returned, as dicts.
        as_json: Write the occurrences as JSON, as an `output` that ends in .json also does.
        format, columns, encoding, skip_bad_rows, keep_subjectless, pronouns, proper_nouns,
            particles, ditransitives, spacy_model, save_parse, threads, shards, cluster, jobs,
            slurm: As for `preprocess`.
    """
    rules = keep_subjectless, pronouns, proper_nouns, particles, ditransitives
    reading = Reading(format, columns, encoding, skip_bad_rows, *rules, spacy_model)
    placement = Placement(cluster, jobs, threads, slurm)
    job = _Job(sources_of(inputs), reading, save_parse, shards, placement)
    suffix = outputs.format_of(output or "")
    if suffix in (".cupt", ".conllu", ".conll", ".h5"):
        raise SettingError(
            f"extract writes a table, not a {suffix} file; name it .tsv. For .cupt use `fastajl "
            "tag`, for a parse --save-parse, and for a corpus `fastajl preprocess`"
        )
    if suffix in (".csv", ".xlsx"):
        log.warning(f"{output} will hold plain text with tabs or JSON, whatever its name says")
    if (as_json := as_json or suffix == ".json") and not occurrences:
        raise SettingError("JSON is for --occurrences; tuples are written as a table")
    if occurrences and output is None:
        return list(job.occurrences())
    with contextlib.ExitStack() as stack:
        file, count = None, -1 - occurrences
        if output is not None and output != "-":
            kind = "list of occurrences" if occurrences else "tuple table"
            file = stack.enter_context(outputs.write(output, kind, files_among(job.sources)))
        table = None if occurrences else job.gather(output)[1]
        for text in table.lines() if table else _occurrence_lines(job.occurrences(), as_json):
            file.write(text.encode(errors="replace")) if file else sys.stdout.write(text)
            count += 1
    return len(table.rows) if table else count


def preprocess(
    inputs: Any,
    output: Location = "corpus.h5",
    *,
    phrase_threshold: int = 10,
    phrases: Location | Iterable[Location] | None = None,
    min_count: int = 1,
    sentences: bool = True,
    format: str = "auto",
    columns: str | None = None,
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
    keep_subjectless: bool = False,
    pronouns: bool = True,
    proper_nouns: bool = True,
    particles: str = "ignore",
    ditransitives: str = "direct",
    spacy_model: str | None = None,
    save_parse: Location | None = None,
    threads: int | None = None,
    shards: int | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    slurm: Sequence[str] = (),
) -> dict[str, Any]:
    """Turn any input into a corpus file, and return what `info` would say of it.

    Args:
        inputs: Files, folders or "-"; corpus files to merge; spaCy Docs or a DocBin; a pandas or
            Polars table; a list of tuples; or a list of any of these.
        output: The corpus file.
        phrase_threshold: A phrase seen more often than this is scored.
        phrases: A file of more phrases to score, however rare, or several files.
        min_count: Drop the tuples of a word that is rarer than this.
        sentences: Keep a parse's sentences. Without them only verb-object pairs are scored.
        format: "auto", "counts", "table", "enju", "conllu" or "text".
        columns: A table's columns, such as "verb,subject,_,object,count".
        encoding: Of the text files.
        skip_bad_rows: Count bad rows and sentences, and go on.
        keep_subjectless: Keep the tuples that have no subject.
        pronouns: Take personal pronouns as arguments.
        proper_nouns: Take names as arguments.
        particles: In tuples, "ignore" (give), "join" (give up) or "skip".
        ditransitives: In tuples, take the "direct" object, "both" objects, or "skip" the clause.
        spacy_model: The pipeline that parses raw text, such as "en_core_web_sm".
        save_parse: A file to keep that parse in, as CoNLL-U.
        threads: By default, the CPUs that this job may use.
        shards: Read the files as this many jobs.
        cluster: Where those run: "slurm" or "local".
        jobs: How many of them run at once.
        slurm: Options for sbatch, such as "mem=16G".
    """
    check_range("phrase-threshold", phrase_threshold, 0, 2**32)
    check_range("min-count", min_count, 1, 2**32)
    rules = keep_subjectless, pronouns, proper_nouns, particles, ditransitives
    reading = Reading(format, columns, encoding, skip_bad_rows, *rules, spacy_model)
    placement = Placement(cluster, jobs, threads, slurm)
    job = _Job(sources_of(inputs), reading, save_parse, shards, placement)
    lists = as_list(phrases or ())
    listed: list[str] = [Typed(*named) for named in read_lists(lists, encoding).items()]
    made = {
        "inputs": [Path(name_of(source)).name for source in job.sources],
        "phrase_threshold": phrase_threshold,
        "min_count": min_count,
        "listed_phrases": len(listed),
        **dataclasses.asdict(reading),
    }
    with (
        hdf5.claim(output, "corpus", [*files_among(job.sources), *lists]) as file,
        hdf5.writing(file, "corpus") as writer,
    ):
        gathered, table = job.gather(output, min_count, writer if sentences else None)
        corpus = build_corpus(gathered, table, phrase_threshold, listed, made)
        writer.update(corpus.contents())
    return corpus.summary
