"""Feed each reader damaged copies of good files. Only a result or a clear error may come back.

python tools/fuzz.py [--minutes 10] [READER…]
"""

import argparse
import gzip
import logging
import random
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

from fastajl import FastajlError
from fastajl.evaluation.lists import read_phrases
from fastajl.evaluation.ratings import read_ratings
from fastajl.reading.options import Reading
from fastajl.reading.reader import read

CASES = Path(__file__).parent.parent / "tests" / "cases"
RATINGS = [
    "bear fruit\t1\t2\nbuy car\t6\t5\ntake toll\t2\t1\nshed light\t1\t1\n",
    "Title\nphrase;kind;r1;r2\nbear fruit;vo;1,5;\nbuy car;vo;6;5\nred tape;an;1;2\n",
    "participant verb subject object landmark input hilo\n"
    + "".join(f"p{n} a b c d{n} {n} X\n" for n in range(4)),
    "#word\tWord1_mean Word1_std Word2_mean Word2_std Cpd_mean\n"
    + "".join(f"a-n b{n}-n\t1 1 1 1 {n}\n" for n in range(4)),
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
TOO_SLOW = 20  # seconds


def tuples(path, chance):
    reading = Reading(skip_bad_rows=chance.random() < 0.5, keep_subjectless=chance.random() < 0.5)
    "".join(read([path], reading, 1).finish().lines())


def cases(*names):
    return [(CASES / name).read_bytes() for name in names]


READERS = {
    "counts": (tuples, cases("counts.txt")),
    "table": (tuples, cases("plain.txt", "spreadsheet.csv", "expected.tsv")),
    "conllu": (tuples, cases("ud.conllu", "spacy.conllu")),
    "enju": (tuples, cases("enju.txt")),
    "ratings": (lambda path, _: read_ratings(path).gold(), [text.encode() for text in RATINGS]),
    "phrases": (
        lambda path, _: read_phrases(path),
        [b"bear fruit\nbuy car\n", RATINGS[1].encode()],
    ),
}


def damaged(data, chance):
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


def fuzz(name, minutes, seed):
    (reader, samples), chance, faults = READERS[name], random.Random(seed), {}
    deadline, runs = time.monotonic() + 60 * minutes, 0
    with tempfile.TemporaryDirectory() as folder:
        while (began := time.monotonic()) < deadline:
            (path := Path(folder, "input")).write_bytes(
                data := damaged(chance.choice(samples), chance)
            )
            try:
                reader(path, chance)
            except FastajlError:
                pass
            except Exception as error:
                faults.setdefault(traceback.format_tb(error.__traceback__)[-1], (error, data))
            if time.monotonic() - began > TOO_SLOW:
                faults["too slow"] = None, data
            runs += 1
    print(f"{name}: {runs:,} inputs, {len(faults)} kind(s) of fault")
    for place, (error, data) in faults.items():
        print(place, repr(error), data, sep="\n")
    return len(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=list(READERS))
    parser.add_argument("--minutes", type=float, default=10, help="for each reader")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    logging.disable()
    warnings.simplefilter("error")
    sys.exit(sum(fuzz(name, arguments.minutes, arguments.seed) for name in arguments.readers))
