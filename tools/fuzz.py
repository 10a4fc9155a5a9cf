"""Feed each reader damaged copies of good files. Only a result or a clear error may come back.

python tools/fuzz.py [--runs 100000] [--seed 1] [READER…]
"""

import argparse
import gzip
import logging
import random
import re
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import fastajl
from fastajl.io.lists import read_phrases
from fastajl.io.marked import is_uses_table, read_uses
from fastajl.io.options import Reading
from fastajl.io.ratings import read_ratings
from fastajl.io.tuples.readers import read_tuples
from fastajl.io.tuples.table import Tally

CASES = Path(__file__).parent.parent / "tests" / "cases"
RATINGS = [
    "bear fruit\t1\t2\nbuy car\t6\t5\ntake toll\t2\t1\nshed light\t1\t1\n",
    "Title\nphrase;kind;r1;r2\nbear fruit;vo;1,5;\nbuy car;vo;6;5\nred tape;an;1;2\n",
    "participant verb subject object landmark input hilo\n"
    + "".join(f"p{n} a b c d{n} {n} X\n" for n in range(4)),
    "#word\tWord1_mean Word1_std Word2_mean Word2_std Cpd_mean\n"
    + "".join(f"a-n b{n}-n\t1 1 1 1 {n}\n" for n in range(4)),
    "".join(f"p{n} verbobjects 1 a b c d{n} {n}\n" for n in range(4)),
    "".join(f"a b c d e f{n} {n}\n" for n in range(4)),
    "phrase,mark,rating,rating_sd\na b,accepted,0,1\nc d e,rejected,1,2\nf g,,1,1\nTotal,,2,4\n",
]
USES = [
    'phrase\tuse\tsentence\nat sea\tliteral\t" Lost at sea.\nat sea\tidiomatic\tAll at sea. "\n',
    'Title\nsentence,phrase\n"Well, it\nbore ""fruit"".",bear fruit\nIt did not.,bear fruit\n',
]
SPLINTERS = [
    *b'\t \n\r,;"#_-.01|\0\xff',
    "NULL",
    "\ufeff",
    "\xa0",
    "\u2028",
    "é",
    "9" * 30,
    "²",
    "-1",
    "\n\n",
    "verb",
    "nan",
]


def tuples(path, chance):
    fastajl.extract(
        path,
        path.with_name("tuples.tsv"),
        threads=1,
        skip_bad_rows=chance.random() < 0.5,
        keep_subjectless=chance.random() < 0.5,
    )


def in_memory(path, chance):
    rows = [line.split() for line in path.read_text("utf-8", "surrogateescape").split("\n")]
    tally = Tally(Reading(skip_bad_rows=chance.random() < 0.5))
    read_tuples(rows, tally)
    "".join(tally.finish().lines()).encode()


def uses(path, _):
    is_uses_table(path)
    read_uses(path)


def cases(*names):
    return [(CASES / name).read_bytes() for name in names]


READERS = {
    "counts": (tuples, cases("counts.txt")),
    "table": (tuples, cases("plain.txt", "spreadsheet.csv", "expected.tsv")),
    "conllu": (tuples, cases("ud.conllu", "spacy.conllu")),
    "enju": (tuples, cases("enju.txt")),
    "rows": (in_memory, cases("plain.txt")),
    "uses": (uses, [text.encode() for text in USES]),
    "ratings": (lambda path, _: read_ratings(path).gold(), [text.encode() for text in RATINGS]),
    "phrases": (
        lambda path, _: read_phrases(path),
        [b"bear fruit\nbuy car\n", b"a,b\nc d,vo\n", *(text.encode() for text in RATINGS)],
    ),
}


def shuffled(data, chance):
    """Some words in the place of others, which leaves the rows and columns whole."""
    pieces = re.split(rb"([\t\n ,;])", data)
    for _ in range(chance.choice((1, 3, 10))):
        at = 2 * chance.randrange(len(pieces) // 2)
        alike = [piece for piece in pieces[::2] if piece.isdigit() == pieces[at].isdigit()]
        pieces[at] = chance.choice(alike)
    return b"".join(pieces)


def damaged(data, chance):
    if chance.random() < 0.3:
        return shuffled(data, chance)
    data = gzip.compress(data) if chance.random() < 0.03 else data
    for _ in range(chance.choice((1, 1, 2, 4, 12))):
        at, source, splinter = (
            chance.randrange(len(data) + 1),
            chance.randrange(len(data) + 1),
            chance.choice(SPLINTERS),
        )
        splinter = bytes([splinter]) if isinstance(splinter, int) else splinter.encode()
        new = chance.choice((b"", splinter, splinter, data[source : source + chance.randrange(60)]))
        data = data[:at] + new + data[at + chance.choice((0, 0, 1, 1, 5, 40, 400)) :]
    return data


def fuzz(name, runs, seed):
    """How many inputs were read, and an error and its input for each place that failed."""
    (reader, samples), chance = READERS[name], random.Random(seed)
    read, faults = 0, {}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="error"):
        for _ in range(runs):
            path, data = Path(folder, "input"), damaged(chance.choice(samples), chance)
            path.write_bytes(data)
            try:
                reader(path, chance)
                read += 1
            except fastajl.FastajlError:
                pass
            except Exception as error:
                faults.setdefault(traceback.format_tb(error.__traceback__)[-1], (error, data))
    return read, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=list(READERS))
    parser.add_argument("--runs", type=int, default=100_000, help="for each reader")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    logging.disable()
    failed = False
    for name in arguments.readers:
        read, faults = fuzz(name, arguments.runs, arguments.seed)
        print(f"{name}: read {read:,} of {arguments.runs:,}, {len(faults)} kind(s) of fault")
        for place, (error, data) in faults.items():
            print(place, repr(error), data, sep="\n")
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
