"""`tag` beside `preprocess` on one parse, its memory, and the component's share of spaCy's time."""

import time

import spacy
from threadpoolctl import threadpool_limits

from benchmarks import common


def fastest(repeats, *arguments):
    return min(common.timed(*arguments) for _ in range(repeats))


def speed(parse, model, threads, repeats):
    """Whole commands, start-up included. With two repeats or more, compiling does not count."""
    rest = parse, "--threads", threads, "-o"
    runs = {"preprocess": fastest(repeats, "preprocess", *rest, common.WORK / "tagging.h5")}
    for suffix in (".cupt", ".jsonl", ".csv", ".html"):
        output = common.WORK / f"tagging{suffix}"
        runs[f"tag to {suffix}"] = fastest(repeats, "tag", "-m", model, *rest, output)
        output.unlink()
    base = runs["preprocess"].seconds
    rows = [[name, run.seconds, base / run.seconds, run.gigabytes] for name, run in runs.items()]
    common.table(["command", "seconds", "speed against preprocess", "peak GB"], rows)


def memory(parse, model, threads, copies):
    """Copies add no new words, so this leaves out the growth of the lexicon."""
    output, rows = common.WORK / "tagging.jsonl", []
    for count in (1, copies):
        run = common.timed("tag", *[parse] * count, "-m", model, "--threads", threads, "-o", output)
        rows.append([count, run.gigabytes])
        output.unlink()
    common.table(["copies of the parse", "peak GB"], rows)


def component(model, spacy_model, lines):
    """Each stage alone on one thread, once both have met a fifth of the text."""
    texts = (common.DATA / "text" / "wiki-raw.txt").read_text("utf-8").splitlines()
    texts = list(filter(None, texts))[:lines]
    nlp = spacy.load(spacy_model)
    marker, cut = nlp.add_pipe("fastajl", config={"model": model}), len(texts) // 5
    with threadpool_limits(1):
        list(nlp.pipe(texts[:cut]))
        began = time.perf_counter()
        docs = list(nlp.pipe(texts[cut:], disable=["fastajl"]))
        parsed = time.perf_counter()
        list(marker.pipe(docs, batch_size=nlp.batch_size))
        theirs, ours = parsed - began, time.perf_counter() - parsed
    header = ["tokens", f"{spacy_model}, seconds", "component, seconds", "added"]
    common.table(header, [[sum(map(len, docs)), theirs, ours, f"{ours / theirs:.1%}"]])


def main(parse, model, threads, repeats, copies, spacy_model, lines):
    print(common.machine())
    speed(parse, model, threads, repeats)
    memory(parse, model, threads, copies)
    component(model, spacy_model, lines)


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("parse", help="a CoNLL-U file")
    parser.add_argument("--model", default="en")
    parser.add_argument("--threads", type=int, default=common.cpu_limit())
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--copies", type=int, default=4, help="of the parse, for the memory")
    parser.add_argument("--spacy-model", default="en_core_web_sm")
    parser.add_argument("--lines", type=int, help="give spaCy only so many paragraphs")
    main(**vars(parser.parse_args()))
