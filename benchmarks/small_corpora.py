"""Quality on small corpora, trained alone and with --from.

    python -m benchmarks.small_corpora WIKI [--base en] [--uses] [--magpie PARSE]

WIKI is the folder that `parsed/unpack` writes. The base has read those Wikipedia tokens, so their
rows show that continuing does no harm, and cannot show that it helps. EWT and MAGPIE are new to
it. MAGPIE's sentences were collected for their idioms, so its list figures flatter any model, and
its uses are scored by a model that has read their sentences, though not their labels.
"""

import random
from pathlib import Path

import fastajl
from benchmarks import common
from benchmarks.agreement import LISTED, USES, listed, marked
from benchmarks.common import wiki_slice
from fastajl.io.marked import read_uses

SIZES = {"Wikipedia 0.1M": 100_000, "Wikipedia 1M": 1_000_000, "Wikipedia 10M": 10_000_000}


def magpie_parse():
    """Its distinct sentences and nothing else, shuffled so that no idiom's lie together."""
    if not (parse := common.WORK / "magpie.conllu").exists():
        uses = read_uses(common.DATA / "marked" / USES["MAGPIE"], "utf-8")
        sentences = sorted({use.sentence for use in uses})
        random.Random(0).shuffle(sentences)
        (text := common.WORK / "magpie.txt").write_text("\n\n".join(sentences), "utf-8")
        corpus = common.WORK / "magpie.h5"
        fastajl.preprocess(text, corpus, spacy_model="en_core_web_sm", save_parse=parse)
    return parse


def quality(path, with_uses):
    model = fastajl.load(path)
    row = [len(model.expressions), *common.by_half(model, common.ratings("VJ'05"))[:2]]
    return [*row, listed(model), *(marked(model, x)["auc"] for x in USES.values() if with_uses)]


def main():
    parser = common.parser(__doc__)
    parser.add_argument("wiki", type=Path)
    parser.add_argument("--base", default="en")
    parser.add_argument("--magpie", type=Path, help="a parse of its sentences; else it is made")
    parser.add_argument("--uses", action="store_true", help="add the AUC on marked uses")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    parses = {name: wiki_slice(arguments.wiki, size) for name, size in SIZES.items()}
    parses["EWT"] = common.DATA / "parsed" / "en_ewt-ud-dev+test.conllu.xz"
    parses["MAGPIE"] = arguments.magpie or magpie_parse()

    def rows():
        yield "the base", None, None, *quality(arguments.base, arguments.uses)
        corpus, model = common.WORK / "small-corpus.h5", common.WORK / "small-model.h5"
        for name, parse in parses.items():
            tokens = fastajl.preprocess(parse, corpus, threads=arguments.threads)["tokens"]
            for label, base in (("alone", None), ("--from", arguments.base)):
                fastajl.train(corpus, model, from_model=base, threads=arguments.threads)
                yield name, tokens, label, *quality(model, arguments.uses)

    header = ["corpus", "tokens", "trained", "expressions", "VJ'05 odd", "VJ'05 even"]
    header.append(LISTED)
    common.table(header + [f"{name} uses" for name in USES if arguments.uses], rows())


if __name__ == "__main__":
    main()
