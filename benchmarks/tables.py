"""Whether the table reader's own parts earn their place against the standard library's."""

import csv
import functools
import itertools
import time

import numpy as np

from benchmarks import common
from fastajl.io import tables
from fastajl.io.files import blocks
from fastajl.io.tuples.codebook import Codebook, cut

BLOCKS = 30  # of a megabyte


def with_codebook(text):
    numbers = {}
    codebook = Codebook(
        lambda words: np.array([numbers.setdefault(w, len(numbers)) for w in words])
    )
    for data in text:
        starts, ends, *_ = cut(data, b" ")
        codebook(data, starts[:-1], ends[:-1])


def with_dictionary(text):
    """It does not even keep the rows apart."""
    numbers = {}
    number = functools.cache(lambda word: numbers.setdefault(word, len(numbers)))
    for data in text:
        np.fromiter(map(number, data.split()), np.int32)


def cpu_seconds(read, text):
    began = time.process_time()
    read(text)
    return time.process_time() - began


def saved_tables():
    """The test table with each separator, as people save it, and that separator."""
    rows = (common.ROOT / "tests" / "cases" / "expected.tsv").read_text("utf-8").splitlines()
    ragged = [row.rstrip("\t") for row in (one.rpartition("\t")[0] for one in rows)]
    titles = [], ["Tuples from my corpus, by verb", ""]
    for mark, body, title in itertools.product("\t;,|", (rows, ragged), titles):
        yield title + [row.replace("\t", mark) for row in body], mark


def sniffed(lines):
    try:
        return csv.Sniffer().sniff("\n".join(lines), "".join(tables.SEPARATORS)).delimiter
    except csv.Error:
        return None


def main():
    common.parser(__doc__).parse_args()
    source = blocks(common.DATA / "tuples" / "svo.news.xz")
    text = [block.data for block in itertools.islice(source, BLOCKS)]
    ours, theirs = (
        min(cpu_seconds(read, text) for _ in range(3)) for read in (with_codebook, with_dictionary)
    )
    common.table(["CPU time of a dictionary, against the codebook's"], [[theirs / ours]])
    saved = list(saved_tables())
    right = [
        sum(guess(lines) == mark for lines, mark in saved)
        for guess in (functools.partial(tables.likeliest_separator, least=3), sniffed)
    ]
    common.table(["tables", "separator found", "by csv.Sniffer"], [[len(saved), *right]])


if __name__ == "__main__":
    main()
