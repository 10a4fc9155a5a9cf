"""`tag` beside `preprocess` on one parse, its start and memory, and the spaCy component's share.

    python -m benchmarks.tagging WIKI/wiki-1.conllu WIKI/wiki-2.conllu WIKI/wiki-3.conllu

Times are of whole commands, with the kernels compiled. A --copies or --lines of 0 skips that part.
"""

import random
import time

from threadpoolctl import threadpool_limits

from benchmarks import common
from fastajl.lang.language import language_for
from fastajl.tagging.dictionary_files import load_dictionary

PHRASES, STARTS = 5000, 7
LIST, SHORT, OPENING = (common.WORK / f"tagging-{x}" for x in ("list.txt", "1.conllu", "2.conllu"))


def prepare(parses, model):
    """The list, a short parse, and compiled kernels."""
    entries = random.Random(0).sample(load_dictionary("en", language_for("en")).entries, PHRASES)
    LIST.write_text("".join(f"{one.text}\n" for one in entries), "utf-8")
    for path, size in ((SHORT, 20_000), (OPENING, 1 << 24)):
        with open(parses[0], "rb") as file:
            path.write_bytes(file.read(size).rpartition(b"\n\n")[0] + b"\n\n")
    common.timed("preprocess", OPENING, "-o", common.WORK / "tagging.h5")
    common.timed("tag", OPENING, "-m", model, "--json")


def afresh(command):
    """Its output is then removed, since the next run would read that to see if it was edited."""
    run = common.timed(*command)
    if "-o" in command:
        command[-1].unlink()
    return run


def fastest(commands, repeats):
    """They take turns, so that a slow spell of the machine falls on all."""
    runs = [[*map(afresh, commands.values())] for _ in range(repeats)]
    return dict(zip(commands, map(min, zip(*runs, strict=True)), strict=True))


def speed(parses, model, threads, repeats):
    rest = *parses, "--threads", threads, "-o"
    commands = {"preprocess": ("preprocess", *rest, common.WORK / "tagging.h5")}
    for name, option in (("tag", ()), (f"tag --phrases ({PHRASES:,})", ("--phrases", LIST))):
        for suffix in (".jsonl", ".cupt", ".csv", ".html"):
            output = common.WORK / f"tagging{suffix}"
            commands[f"{name} to {suffix}"] = "tag", "-m", model, *option, *rest, output
    runs = fastest(commands, repeats)
    base = runs["preprocess"].seconds
    rows = [[name, run.seconds, base / run.seconds, run.gigabytes] for name, run in runs.items()]
    common.table(["command", "seconds", "speed against preprocess", "peak GB"], rows)


def start(model):
    """On a few hundred tokens."""
    commands = {x: ("tag", SHORT, "-m", model, "--dictionary", x, "--json") for x in ("none", "en")}
    without, with_it = (run.seconds for run in fastest(commands, STARTS).values())
    header = ["seconds to start with no dictionary", "with the dictionary", "added"]
    common.table(header, [[without, with_it, with_it - without]])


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
    import spacy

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


def main(parses, model, threads, repeats, copies, spacy_model, lines):
    print(common.machine())
    prepare(parses, model)
    speed(parses, model, threads, repeats)
    start(model)
    if copies:
        memory(parses[0], model, threads, copies)
    if lines:
        component(model, spacy_model, lines)


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("parses", nargs="+", help="uncompressed CoNLL-U files")
    parser.add_argument("--model", default="en")
    parser.add_argument("--threads", type=int, default=common.cpu_limit())
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--copies", type=int, default=3, help="of the first file, for the memory")
    parser.add_argument("--spacy-model", default="en_core_web_sm")
    parser.add_argument("--lines", type=int, default=1000, help="paragraphs for spaCy")
    main(**vars(parser.parse_args()))
