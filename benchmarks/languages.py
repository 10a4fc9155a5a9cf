"""Looking up a list in five languages, with no model.

    python -m benchmarks.languages [--misses]

The list is a PARSEME file's own expressions of two or more words, each written as its lemmas in the
order of the text. A use is found when a mark has exactly its words. Precision is the share of marks
that people made too; the list says nothing of literal uses, so they count against it.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

from xopen import xopen

import fastajl
from benchmarks import common
from fastajl.lang.identify import language_name

CODES = "de", "es", "it", "hr", "fa"


def marked(path):
    """The rows of each expression of two or more words, by its sentence and its words' numbers."""
    with xopen(path, encoding="utf-8") as file:
        sentences = file.read().strip().split("\n\n")
    found = defaultdict(list)
    for number, sentence in enumerate(sentences):
        for row in (line.split("\t") for line in sentence.split("\n") if line[0] != "#"):
            for code in row[10].split(";") if row[10] not in "*_" else ():
                found[number, code.partition(":")[0]].append(row)
    return {
        (number, *(row[0] for row in rows)): rows
        for (number, _), rows in found.items()
        if len(rows) > 1
    }


def looked_up(code, show_misses=False):
    source = common.DATA / "marked" / f"parseme-{code}-dev.cupt.xz"
    gold = marked(source)
    phrases = sorted({" ".join(row[2] for row in rows) for rows in gold.values()})
    with tempfile.TemporaryDirectory() as folder:
        fastajl.tag(source, output=(path := Path(folder, "marks.cupt")), phrases=phrases, all=True)
        ours = marked(path)
    for key in sorted(gold.keys() - ours.keys()) if show_misses else ():
        print(code, key[0], " | ".join(" ".join(row[:4] + row[6:8]) for row in gold[key]))
    right = len(gold.keys() & ours.keys())
    return len(phrases), len(gold), right / len(gold), right / len(ours)


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("--misses", action="store_true", help="print the uses that were not found")
    misses = parser.parse_args().misses
    rows = [(language_name(code), *looked_up(code, misses)) for code in CODES]
    common.table(["language", "listed", "marked uses", "found", "precision"], rows)
