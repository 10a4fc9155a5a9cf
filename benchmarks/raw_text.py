"""Parsing raw text on one thread, beside plain spaCy: speed, and tokens annotated differently."""

import io
import time

import spacy
from threadpoolctl import threadpool_limits

from benchmarks import common
from fastajl.reading import pipelines, text
from fastajl.reading.passages import passages
from fastajl.support.textfiles import Block

ANNOTATIONS = ["ORTH", "LEMMA", "POS", "TAG", "MORPH", "HEAD", "DEP"]


def measured(documents):
    began = time.perf_counter()
    arrays = [document.to_array(ANNOTATIONS) for document in documents]
    return arrays, time.perf_counter() - began


def main(model, lines):
    raw = (common.DATA / "text" / "wiki-raw.txt").read_text("utf-8")
    raw = "".join(io.StringIO(raw).readlines()[:lines])
    texts = [passage.text for passage in passages(io.StringIO(raw))]
    plain = spacy.load(model, exclude=["ner"])
    pipelines.pipeline(model)
    with threadpool_limits(1):
        batches = pipelines.batches(texts, len, text.BATCH)
        expected, theirs = measured(document for one in batches for document in plain.pipe(one))
    found, ours = measured(pipelines.parse(texts, model))
    differing = sum(int((a != b).any(axis=1).sum()) for a, b in zip(expected, found, strict=True))

    pipelines._load.cache_clear()  # so that no word type is remembered from the run above
    pipelines.pipeline(model)
    began = time.perf_counter()
    list(text.parsed([Block(1, raw.encode())], "text", model, 1))
    whole = time.perf_counter() - began

    tokens = sum(map(len, expected))
    print(f"{common.machine()}; {model}; {differing:,} of {tokens:,} tokens differ")
    seconds = {"plain spaCy": theirs, "fastajl": ours, "fastajl, from text to CoNLL-U": whole}
    rows = [[name, tokens / taken, theirs / taken] for name, taken in seconds.items()]
    common.table(["parser", "tokens a second", "ratio"], rows)


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("--model", default="en_core_web_sm")
    parser.add_argument("--lines", type=int, help="parse only so many paragraphs")
    main(**vars(parser.parse_args()))
