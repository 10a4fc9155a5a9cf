"""The share of PARSEME's verbal expressions in which an occurrence joins two words."""

from collections import Counter, defaultdict

from xopen import xopen

import fastajl
from benchmarks import common

CATEGORIES = ("VID", "LVC", "VPC")


def marked_sentences(path):
    """Each sentence's rows, without multiword tokens and empty nodes."""
    with xopen(path, encoding="utf-8") as file:
        blocks = file.read().split("\n\n")
    rows = ([line.split("\t") for line in block.split("\n")] for block in blocks)
    return [words for some in rows if (words := [row for row in some if row[0].isdigit()])]


def expressions(rows):
    """(category, positions) for each expression of the three categories."""
    categories, positions = {}, defaultdict(set)
    for row in rows:
        for mark in row[-1].split(";") if row[-1] not in "*_" else ():
            number, _, category = mark.partition(":")
            positions[number].add(int(row[0]))
            categories.setdefault(number, category.partition(".")[0])
    return [(name, positions[key]) for key, name in categories.items() if name in CATEGORIES]


def coverage(path, show_missed):
    found = defaultdict(list)
    for row in fastajl.extract(path, occurrences=True, threads=1):
        found[row["sentence"]].append(set(row["positions"]))
    total, joined = Counter(), Counter()
    for number, rows in enumerate(marked_sentences(path), 1):
        for category, positions in expressions(rows):
            groups = ["all", *["long", category] * (len(positions) > 1)]
            total.update(groups)
            if any(len(positions & words) > 1 for words in found[number]):
                joined.update(groups)
            elif show_missed and len(positions) > 1:
                words = (rows[at - 1] for at in sorted(positions))
                cells = ("/".join(row[at] for at in (0, 1, 3, 6, 7)) for row in words)
                print(path.name, number, category, *cells)
    return [
        f"{joined[group] / total[group]:.1%} of {total[group]}" if total[group] else ""
        for group in ("all", "long", *CATEGORIES)
    ]


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("--missed", action="store_true", help="list the expressions not joined")
    missed = parser.parse_args().missed
    files = sorted((common.DATA / "marked").glob("*.cupt.xz"))
    common.table(
        ["file", "all", "of two tokens or more", *(f"such {name}" for name in CATEGORIES)],
        [[path.name, *coverage(path, missed)] for path in files],
    )
