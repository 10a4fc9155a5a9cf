"""Extraction from CoNLL-U: precision and recall on 100 sentences; then, given a folder of plain
CoNLL-U and a checkout of the release, speed, memory and tuples beside the release's.
"""

import itertools
import json
import os
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

import conllu
import h5py
from xopen import xopen

from benchmarks import common
from benchmarks.release import environment
from fastajl.corpus.corpus import load_table
from fastajl.corpus.gathering import Gathered
from fastajl.io import hdf5
from fastajl.io.options import Reading

PARSED = common.DATA / "parsed"


def sample():
    """100 sentences of 8 to 25 words, by their number in the file."""
    with xopen(PARSED / "en_ewt-ud-dev+test.conllu.xz") as file:
        blocks = [block for block in file.read().split("\n\n") if block.strip()]
    sized = [
        (number, block)
        for number, block in enumerate(blocks, 1)
        if 8 <= len(re.search("# text = (.*)", block)[1].split()) <= 25
    ]
    return sorted(random.Random(0).sample(sized, 100))


def accuracy():
    lines = Path(__file__).with_name("ewt-labels.txt").read_text("utf-8").splitlines()
    labelled = (line.split(" ", 1) for line in lines if not line.startswith("#"))
    wanted = {(int(number), one) for number, tuples in labelled for one in tuples.split("; ")}
    found, path = set(), common.WORK / "sentence.conllu"
    for number, block in sample():
        path.write_text(block, "utf-8")
        if len((table := Gathered(Reading(), 1).read([path]).tally.finish()).rows):
            rows = "".join(table.lines()).splitlines()[1:]
            found |= {(number, ",".join(row.split("\t")[:5]).rstrip(",")) for row in rows}
    for number, one in sorted(found ^ wanted):
        print(number, "missed" if (number, one) in wanted else "extra", one)
    hits = len(found & wanted)
    common.table(
        ["labelled", "found", "precision", "recall"],
        [[len(wanted), len(found), hits / len(found), hits / len(wanted)]],
    )


def preprocess(files, name, threads, **environment):
    output = common.WORK / name
    output.unlink(missing_ok=True)
    arguments = *files, "-o", output, "--threads", threads, "--json"
    return common.timed("preprocess", *arguments, **environment)


def released(files, checkout, reuse):
    """The release's run, which leaves release.h5 in the work folder."""
    note = common.WORK / "release.json"
    key = [str(checkout), *(f"{file} {file.stat().st_size}" for file in files)]
    if reuse and note.exists() and (kept := json.loads(note.read_text()))["key"] == key:
        return common.Timed(*kept["run"])
    note.unlink(missing_ok=True)
    # Without the second, Python would take the package in the current folder.
    run = preprocess(files, "release.h5", 1, **environment(checkout))
    if "tokens" in run.json:
        sys.exit(f"{checkout} is not the release, which keeps no sentences")
    note.write_text(json.dumps({"key": key, "run": run}))
    return run


def conllu_package(files, tokens, sentences):
    """Its time on the first sentences, scaled to all the tokens, and how many it read."""
    began = time.perf_counter()
    with files[0].open(encoding="utf-8") as file:
        read = sum(map(len, itertools.islice(conllu.parse_incr(file), sentences)))
    return (time.perf_counter() - began) * tokens / read, read


POLARS = """
import sys, polars
for file in sys.argv[1:]:
    polars.read_csv(file, separator="\\t", has_header=False, comment_prefix="#", quote_char=None,
                    schema={str(at): polars.String for at in range(10)}, truncate_ragged_lines=True)
"""


def bare_polars(files, threads):
    """Seconds and gigabytes to cut each file into ten columns of strings, and keep nothing."""
    began, environment = time.perf_counter(), os.environ | {"POLARS_MAX_THREADS": str(threads)}
    process = os.posix_spawn(sys.executable, [sys.executable, "-c", POLARS, *files], environment)
    _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit("Polars could not read the files")
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


def stored_bytes(path):
    """Of the sentences and their lexicon."""
    with h5py.File(path) as file:
        columns = (*file["sentences"].values(), *file["lexicon"].values())
        return sum(column.id.get_storage_size() for column in columns)


def tuples_of(path):
    with hdf5.read(path, "corpus") as stored:
        lines = (line for text in load_table(stored).lines() for line in text.split("\n")[:-1])
        rows = (line.rpartition("\t") for line in itertools.islice(lines, 1, None))
        return Counter({words: int(count) for words, _, count in rows})


def compare_tuples(theirs, ours):
    theirs, ours = tuples_of(theirs), tuples_of(ours)
    rows = [["the release's", theirs.total(), None], ["ours", ours.total(), None]]
    for name, only in ("only the release's", theirs - ours), ("only ours", ours - theirs):
        examples = (" ".join(words.split()) for words, _ in only.most_common(5))
        rows.append([name, only.total(), "; ".join(examples)])
    common.table(["tuples", "count", "commonest"], rows)


def speed(options):
    files = sorted(options.folder.resolve().glob("*.conllu"))
    if not files:
        sys.exit(f"{options.folder} has no .conllu file")
    with files[0].open(encoding="utf-8") as file:
        opening = file.read(1_000_000).rpartition("\n\n")[0]
    (common.WORK / "opening.conllu").write_text(opening, "utf-8")
    preprocess([common.WORK / "opening.conllu"], "parsed.h5", 1)  # so that no run compiles
    release = released(files, options.release.resolve(), options.reuse_release)
    rounds = [[preprocess(files, "parsed.h5", threads) for threads in (1, 2)] for _ in range(3)]
    # The release's minutes even out the machine's slow spells; our seconds need a median.
    ours = [sorted(runs, key=lambda run: run.seconds)[1] for runs in zip(*rounds, strict=True)]
    tokens = ours[0].json["tokens"]
    stored = stored_bytes(common.WORK / "parsed.h5") / tokens
    scaled, read = conllu_package(files, tokens, options.slice)
    rows = [
        ("the release's `preprocess`, 1 thread", *release[:2], None),
        ("`preprocess`, 1 thread", *ours[0][:2], stored),
        ("`preprocess`, 2 threads", *ours[1][:2], stored),
        (f"`conllu` reads it (scaled from {read:,} tokens)", scaled, None, None),
        ("Polars reads it, 1 thread", *bare_polars(files, 1), None),
        ("Polars reads it, 2 threads", *bare_polars(files, 2), None),
    ]
    rows = [(name, f"{took:.1f}", release.seconds / took, *rest) for name, took, *rest in rows]
    if options.tenfold:
        run = preprocess(files * 10, "tenfold.h5", 2)
        (common.WORK / "tenfold.h5").unlink()
        name = f"`preprocess`, 2 threads, ten times over ({run.json['tokens']:,} tokens)"
        rows.append((name, f"{run.seconds:.1f}", None, run.gigabytes, None))
    print(f"{tokens:,} tokens; {common.machine()}")
    common.table(["", "seconds", "times the release", "peak GB", "stored bytes a token"], rows)
    compare_tuples(common.WORK / "release.h5", common.WORK / "parsed.h5")


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of uncompressed .conllu files")
    parser.add_argument("--release", type=Path, metavar="PATH", help="a checkout of the release")
    parser.add_argument("--reuse-release", action="store_true", help="take its last run, if any")
    parser.add_argument("--slice", type=int, default=20_000, help="sentences that conllu reads")
    parser.add_argument("--tenfold", action="store_true", help="also give the files ten times over")
    options = parser.parse_args()
    if bool(options.folder) != bool(options.release):
        parser.error("give both a folder and --release, or neither")
    if options.folder:  # first, since a child's peak memory starts from this process's
        speed(options)
    accuracy()
