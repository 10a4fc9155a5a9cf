"""Time and peak memory against the size of the corpus.

    python -m benchmarks.growth WIKI [--factor 10]

The larger corpus is WIKI followed by changed copies of it. In a copy, each content word but the
commonest trades places with one that has the same tags and a like frequency, so its phrases are
new. And its rarest words get new spellings: as many as keep the vocabulary growing by the power of
the size that WIKI's two halves show (Heaps' law). A copy takes as much disk as WIKI, until the end.
"""

import itertools
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numba
import numpy as np

from benchmarks import common
from fastajl.corpus.stored_sentences import StoredSentences
from fastajl.io.sentences import Lexicon
from fastajl.lang import grammar as g
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.machine import thread_count
from fastajl.support.parallel import in_order

COMMONEST, ALIKE = 1000, 20  # word types that stay, and that trade places with each other


@numba.njit(nogil=True)
def joined(text, starts, pieces):
    """These pieces of `text`, end to end."""
    out, at = np.empty((starts[pieces + 1] - starts[pieces]).sum(), np.uint8), 0
    for piece in pieces:
        for place in range(starts[piece], starts[piece + 1]):
            out[at] = text[place]
            at += 1
    return out


def write_parse(path, stored, types):
    """The stored sentences as CoNLL-U, with `types` in place of their word types."""
    ends = [f"_\t{misc}\n{blank}" for blank in ("", "\n") for misc in ("SpaceAfter=No", "_")]
    groups = (
        ["# newdoc\n1\t", *(f"{number}\t" for number in range(g.MAX_TOKENS + 1))],
        [f"{one}\t" for one in types],
        [one.split("\t")[1] + "\t" for one in stored.lexicon.labels.strings],
        ends,
    )
    spelled = [one.encode() for one in itertools.chain(*groups)]
    text, starts = np.frombuffer(b"".join(spelled), np.uint8), np.cumsum([0, *map(len, spelled)])
    word, label, end = np.cumsum([*map(len, groups[:3])])

    def lines(rows):
        some = stored.sentences(rows)
        firsts = some.starts[:-1]
        ids = np.arange(len(some.words)) - np.repeat(firsts, some.lengths) + 2
        ids[firsts[some.new_documents > 0]] = 0
        endings = some.spaces + end
        endings[some.starts[1:] - 1] += 2
        cells = ids, some.words + word, some.heads + 1, some.labels + label, endings
        return joined(text, starts, np.column_stack(cells).ravel())

    with open(path, "wb") as file:
        file.writelines(in_order(lines, stored.blocks, thread_count()))


def copies(corpus, folder, count):
    stored = StoredSentences(corpus, lexicon := Lexicon())
    types, counts = lexicon.types.strings.tolist(), stored.hold_words(1)[1]
    in_half = stored.words(slice(0, len(stored.lengths) // 2))
    power = np.log(len(types) / (in_half.max() + 1)) / np.log(counts.sum() / len(in_half))
    by_count = np.argsort(-counts, kind="stable")
    moving = by_count[lexicon.traits[by_count, g.CLASS] & CONTENT > 0][COMMONEST:]
    tags = np.unique([types[at].split("\t", 2)[2] for at in moving], return_inverse=True)[1]
    moving, tags = moving[np.argsort(tags, kind="stable")], np.sort(tags)
    bands = np.arange(len(moving)) // ALIKE + tags
    for copy in range(1, count + 1):
        own, mark = np.array(types, object), "q" + "".join(chr(49 + ord(x)) for x in str(copy))
        rarest = by_count[::-1][: int(len(types) * ((copy + 1) ** power - copy**power))]
        own[rarest] = [one.replace("\t", f"{mark}\t", 2) for one in own[rarest]]
        shuffled = np.argsort(bands + np.random.default_rng(copy).random(len(bands)))
        own[moving] = own[moving[shuffled]]
        write_parse(folder / f"copy-{copy}.conllu", stored, own)
    print(f"the vocabulary of {len(types):,} types grows as the size to the power {power:.2f}")


def measured(files, corpus):
    made = common.timed("preprocess", *files, "-o", corpus, "--json")
    trained = common.timed("train", corpus, "-o", corpus.with_name("model.h5"), "--json")
    print(f"{made.json['tokens']:,} tokens: {trained.json['expressions']:,} expressions")
    return made.json["tokens"], {"preprocess": made, "train": trained}


def main():
    parser = common.parser(__doc__)
    common.add_wiki(parser)
    parser.add_argument("--factor", type=int, default=10, help="the larger corpus over WIKI")
    given = parser.parse_args()
    if given.factor < 2:
        parser.error("--factor must be at least 2")
    common.warm_up(files := common.wiki_files(given))
    with tempfile.TemporaryDirectory(dir=common.WORK) as name:
        corpus = (folder := Path(name)) / "corpus.h5"
        few, small = measured(files, corpus)
        with ProcessPoolExecutor(1) as pool:  # since a child's peak memory starts from its parent's
            pool.submit(copies, corpus, folder, given.factor - 1).result()
        many, large = measured([*files, *sorted(folder.glob("*.conllu"))], corpus)
    rows = [
        [
            f"`{command}`",
            *(f"{run.seconds:.1f}" for run in (one, other)),
            f"{other.seconds / one.seconds:.1f}",
            *(f"{run.gigabytes:.2f}" for run in (one, other)),
            f"{1e9 * (other.gigabytes - one.gigabytes) / (many - few):.1f}",
        ]
        for command, one in small.items()
        for other in [large[command]]
    ]
    larger = f"{given.factor} times WIKI"
    header = "seconds", larger, "times as long", "peak GB", larger, "bytes a further token"
    common.table([common.machine(), *header], rows)


if __name__ == "__main__":
    main()
