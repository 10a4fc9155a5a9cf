"""From a user's files to tuples and phrases, and to a corpus."""

import contextlib
import dataclasses
import itertools
import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fastajl.cluster.jobs import MAX_PIECES, Placement
from fastajl.cluster.shards import read_sharded
from fastajl.corpus.gathering import Gathered, build_corpus
from fastajl.corpus.parsed import ParsedInputs, SavedParse, saving_parse
from fastajl.io import hdf5, outputs
from fastajl.io.files import as_list
from fastajl.io.inputs import Source, files_among, name_of, sources_of
from fastajl.io.lists import read_lists
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.tables import TAB, cells, quoted_for_tabs, safe_csv
from fastajl.io.tuples.table import TupleTable
from fastajl.phrases.typed import Typed
from fastajl.support.declaring import takes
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

    def saving(self) -> contextlib.AbstractContextManager[SavedParse | None]:
        """It wraps all of a command's work, since one that fails must replace no older parse."""
        if not self.save_parse:
            return contextlib.nullcontext()
        return saving_parse(self.save_parse, self.sources)

    def gather(
        self,
        output: Location | None,
        parse: SavedParse | None,
        min_count: int = 1,
        writer: hdf5.Writer | None = None,
    ) -> tuple[Gathered, TupleTable]:
        check_range("shards", 1 if self.shards is None else self.shards, 1, MAX_PIECES)
        sources, placement, threads = self.sources, self.placement, self.placement.threads
        if self.shards or not placement.is_here:
            placement = dataclasses.replace(placement, cluster=placement.cluster or "local")
            count, folder = self.shards or MAX_PIECES, Path(f"{output or 'tuples'}.shards")
            file, threads = parse.file if parse else None, None
            sources = read_sharded(
                sources, self.reading, count, placement, folder, bool(writer), file
            )
        gathered = Gathered(self.reading, thread_count(threads), writer, parse).read(sources)
        table = gathered.finish(min_count)
        report_skipped(gathered.tally.skipped)
        if not len(table.rows):
            names = ", ".join(map(name_of, self.sources[:3]))
            rows = "rows such as: farmer grow wheat"
            wanted = "more text, with verbs that have objects" if gathered.lexicon.types else rows
            raise FastajlError(f"found no tuples in {names}; give it {wanted}")
        return gathered, table

    def occurrences(self, parse: SavedParse | None) -> Iterator[dict[str, Any]]:
        from fastajl.phrases.extractor import Extracted, Extractor, occurrence_rows

        if self.shards or not self.placement.is_here:
            raise SettingError(
                "--occurrences runs in one job; preprocess the shards, and name that corpus"
            )
        threads = thread_count(self.placement.threads)
        parsed = ParsedInputs(self.reading, threads, parse)
        extractor = Extractor(parsed.lexicon, self.reading)

        def counted() -> Iterator[Extracted]:
            for found in in_order(extractor, parsed.all_sentences(self.sources), threads):
                parsed.skipped.update(found.skipped)
                yield found

        yield from occurrence_rows(counted(), parsed.lexicon)
        report_skipped(parsed.skipped)


def report_skipped(skipped: Counter[str]) -> None:
    for reason, count in skipped.most_common():
        log.info(f"skipped {count:,} {reason}")


def _occurrence_lines(rows: Iterator[dict[str, Any]], as_json: bool) -> Iterator[str]:
    from fastajl.phrases.extractor import COLUMNS

    first = list(itertools.islice(rows, 1))
    columns = (*COLUMNS, *["id"] * any("id" in row for row in first))
    yield "[" if as_json else "\t".join(columns) + "\n"
    for at, row in enumerate(itertools.chain(first, rows)):
        if as_json:
            yield ",\n" * bool(at) + json.dumps(row, ensure_ascii=False)
        else:
            row["positions"] = " ".join(map(str, row["positions"]))
            own = (re.sub("[\t\r\n]", " ", str(row.get(name, ""))) for name in columns)
            yield "\t".join(map(quoted_for_tabs, own)) + "\n"
    yield "]\n" * as_json


def _with_commas(lines: str) -> str:
    rows = [
        {str(at): x for at, x in enumerate(cells(line, TAB))} for line in lines.split("\n")[:-1]
    ]
    return safe_csv(rows, [*rows[0]]).partition("\n")[2] if rows else ""


@takes(Reading)
def extract(
    inputs: Any,
    output: Location | None = None,
    *,
    occurrences: bool = False,
    as_json: bool = False,
    save_parse: Location | None = None,
    threads: int | None = None,
    shards: int | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    slurm: Sequence[str] = (),
    settings: Reading,
) -> Any:
    """Write the inputs' tuples as one sorted table, and return how many are distinct.

    Args:
        inputs: As for `preprocess`.
        output: The file to write; "-" is standard output, and so is None for tuples.
        occurrences: List every phrase of every kind where it occurs, in place of tuples. With no
            `output` they are returned, as dicts.
        as_json: Write the occurrences as JSON, as an `output` that ends in .json also does.
        save_parse, threads, shards, cluster, jobs, slurm: As for `preprocess`.
    """
    placement = Placement(cluster, jobs, threads, slurm)
    job = _Job(sources_of(inputs), settings, save_parse, shards, placement)
    suffix = outputs.format_of(output or "")
    if suffix in (".cupt", ".conllu", ".conll", ".h5", ".xlsx"):
        raise SettingError(
            f"extract writes a table, not a {suffix} file; name it .tsv or .csv. For .cupt use "
            "`fastajl tag`, for a parse --save-parse, and for a corpus `fastajl preprocess`"
        )
    if (as_json := as_json or suffix == ".json") and not occurrences:
        raise SettingError("JSON is for --occurrences; tuples are written as a table")
    with contextlib.ExitStack() as stack:
        file, count, parse = None, -1 - occurrences, stack.enter_context(job.saving())
        if occurrences and output is None:
            return list(job.occurrences(parse))
        if output is not None and output != "-":
            kind = "list of occurrences" if occurrences else "tuple table"
            file = stack.enter_context(outputs.write(output, kind, files_among(job.sources)))
        table = None if occurrences else job.gather(output, parse)[1]
        for text in table.lines() if table else _occurrence_lines(job.occurrences(parse), as_json):
            text = _with_commas(text) if suffix == ".csv" and not as_json else text
            file.write(text.encode(errors="replace")) if file else sys.stdout.write(text)
            count += 1
    return len(table.rows) if table else count


@takes(Reading)
def preprocess(
    inputs: Any,
    output: Location = "corpus.h5",
    *,
    phrase_threshold: int = 10,
    phrases: Location | Iterable[Location] | None = None,
    min_count: int = 1,
    sentences: bool = True,
    save_parse: Location | None = None,
    threads: int | None = None,
    shards: int | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    slurm: Sequence[str] = (),
    settings: Reading,
) -> dict[str, Any]:
    """Turn any input into a corpus file, and return what `info` would say of it.

    Args:
        inputs: Files, folders or "-"; corpus files to merge; spaCy Docs or a DocBin; a pandas or
            Polars table; texts; tuples; or a list of any of these.
        output: The corpus file.
        phrase_threshold: A phrase seen more often than this is scored.
        phrases: A file of more phrases to score, however rare, or several files.
        min_count: Drop the tuples of a word that is rarer than this.
        sentences: Keep a parse's sentences. Without them only verb-object pairs are scored.
        save_parse: A file to keep the parse of raw text in, as CoNLL-U. A run that was stopped
            then goes on from where it was.
        threads: By default, the CPUs that this job may use.
        shards: Read the files as this many jobs.
        cluster: Where those run: "slurm" or "local".
        jobs: How many of them run at once.
        slurm: Options for sbatch, such as "mem=16G".
    """
    check_range("phrase-threshold", phrase_threshold, 0, 2**32)
    check_range("min-count", min_count, 1, 2**32)
    placement = Placement(cluster, jobs, threads, slurm)
    job = _Job(sources_of(inputs), settings, save_parse, shards, placement)
    lists = as_list(phrases or ())
    listed: list[str] = [Typed(*named) for named in read_lists(lists, settings.encoding).items()]
    made = {
        "inputs": [Path(name_of(source)).name for source in job.sources],
        "phrase_threshold": phrase_threshold,
        "min_count": min_count,
        "listed_phrases": len(listed),
        **dataclasses.asdict(settings),
    }
    with (
        job.saving() as parse,
        hdf5.claim(output, "corpus", [*files_among(job.sources), *lists]) as file,
        hdf5.writing(file, "corpus") as writer,
    ):
        gathered, table = job.gather(output, parse, min_count, writer if sentences else None)
        corpus = build_corpus(gathered, table, phrase_threshold, listed, made)
        writer.update(corpus.contents())
    return corpus.summary
