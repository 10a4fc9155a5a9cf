"""Precision and recall of the tuples that are extracted from 100 parsed sentences."""

import random
import re
from pathlib import Path

from xopen import xopen

from benchmarks import common
from fastajl.corpus.gathering import Gathered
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
        if len((table := Gathered(Reading(), 1).read([path]).finish()).rows):
            rows = "".join(table.lines()).splitlines()[1:]
            found |= {(number, ",".join(row.split("\t")[:5]).rstrip(",")) for row in rows}
    for number, one in sorted(found ^ wanted):
        print(number, "missed" if (number, one) in wanted else "extra", one)
    hits = len(found & wanted)
    common.table(
        ["labelled", "found", "precision", "recall"],
        [[len(wanted), len(found), hits / len(found), hits / len(wanted)]],
    )


if __name__ == "__main__":
    common.parser(__doc__).parse_args()
    accuracy()
