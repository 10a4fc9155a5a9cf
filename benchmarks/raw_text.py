"""Parsing raw text on one thread, beside plain spaCy: speed, and tokens annotated differently."""

import io
import time

import numpy as np
import spacy
from threadpoolctl import threadpool_limits

from benchmarks import common
from fastajl.io import pipelines, text
from fastajl.io.passages import passages
from fastajl.io.spacy_docs import as_conllu

ANNOTATIONS = ["ORTH", "LEMMA", "POS", "TAG", "MORPH", "HEAD", "DEP"]


def main(model, lines):
    raw = (common.DATA / "text" / "wiki-raw.txt").read_text("utf-8")
    texts = [passage.text for passage in passages(io.StringIO(raw).readlines()[:lines])]
    plain = spacy.load(model, exclude=["ner"])
    pipelines.pipeline(model)
    seconds, tokens, differing = np.zeros(3), 0, 0
    for batch in pipelines.batches(texts, len, text.BATCH):  # in turns, since a machine drifts
        clock = [time.perf_counter()]
        with threadpool_limits(1):
            expected = list(plain.pipe(batch))
        clock.append(time.perf_counter())
        found = list(pipelines.parse(batch, model))
        clock.append(time.perf_counter())
        as_conllu(found, lambda at, start: f"text:{at}")
        seconds += np.diff([*clock, time.perf_counter()])
        for one, other in zip(expected, found, strict=True):
            tokens += len(one)
            differing += (
                (one.to_array(ANNOTATIONS) != other.to_array(ANNOTATIONS)).any(axis=1).sum()
            )

    print(f"{common.machine()}; {model}; {differing:,} of {tokens:,} tokens differ")
    theirs, ours, writing = seconds.tolist()
    taken = {
        "plain spaCy": theirs,
        "fastajl": ours,
        "fastajl, with the parse written": ours + writing,
    }
    rows = [[name, tokens / one, theirs / one] for name, one in taken.items()]
    common.table(["parser", "tokens a second", "ratio"], rows)


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("--model", default="en_core_web_sm")
    parser.add_argument("--lines", type=int, help="parse only so many paragraphs")
    main(**vars(parser.parse_args()))
