"""Counts the tuples of one CoNLL-U stream, sharing a long one among processes."""

import itertools
import re
from collections.abc import Iterable, Iterator

from fastajl.reading import conllu, dependencies, rules
from fastajl.reading.options import Reading
from fastajl.reading.tally import Tally
from fastajl.support.textfiles import Block

PART = 4_000_000  # bytes for one process at a time


def _count(text: Iterable[Block], name: str, reading: Reading) -> Tally:
    tally = Tally(reading, name)
    for sentence in conllu.sentences(text, name, tally.reject):
        rules.add_clauses(dependencies.clauses(sentence), sentence.text, sentence.source, tally)
    tally.flush()
    return tally


def _parts(text: Iterable[Block]) -> Iterator[list[Block]]:
    """Runs of whole sentences, each under the column line that applies to it."""
    part: list[Block] = []
    for block in text:
        part.append(block)
        if (size := sum(len(one.data) for one in part)) < PART:
            continue
        breaks = [match.end() for match in re.finditer(rb"\n[ \t]*\n", block.data)]
        if breaks or size > 10 * PART:  # with no break in sight, the reader refuses the sentence
            end = breaks[-1] if breaks else len(block.data)
            yield [*part[:-1], Block(block.first_line, block.data[:end])]
            line, whole = block.first_line + block.data.count(b"\n", 0, end), [o.data for o in part]
            columns = re.findall(
                rb"# global\.columns.*\n", b"".join([*whole[:-1], whole[-1][:end]])
            )
            part = [Block(line - len(columns[-1:]), b"".join([*columns[-1:], block.data[end:]]))]
    yield part


def read_parse(text: Iterable[Block], tally: Tally, processes: int) -> None:
    parts: Iterator[Iterable[Block]] = _parts(text) if processes > 1 else iter([text])
    first = list(itertools.islice(parts, 2))
    jobs = ((part, tally.name, tally.reading) for part in itertools.chain(first, parts))
    counted: Iterable[Tally] = itertools.starmap(_count, jobs)
    if len(first) > 1:
        from joblib import Parallel, delayed

        parallel = Parallel(processes, return_as="generator", batch_size=1)
        counted = parallel(itertools.starmap(delayed(_count), jobs))
    for part_tally in counted:
        tally.sample = tally.sample or part_tally.sample
        tally.absorb(part_tally)
