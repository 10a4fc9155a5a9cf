"""Raw text: what each of fastajl's changes to spaCy saves, and `tag` on one thread and on more."""

import time
from unittest import mock

import numpy as np
import spacy
from threadpoolctl import threadpool_limits

from benchmarks import common
from fastajl.io import pipelines, text
from fastajl.io.passages import passages

ANNOTATIONS = ["ORTH", "LEMMA", "POS", "TAG", "MORPH", "HEAD", "DEP"]
CHANGES = {
    "NumPy's products": "_multiply_with_numpy",
    "the memo of rules": "_remember_matches",
    "the memo of lemmas": "_remember_lemmas",
}


def parsers(raw, model):
    """CPU time on one thread. The parsers take turns, since a machine drifts."""
    pipes = {"fastajl": pipelines._load(model)}
    for name, change in CHANGES.items():
        with mock.patch.object(pipelines, change):
            pipes[f"fastajl without {name}"] = pipelines._load.__wrapped__(model)
    plain, texts = spacy.load(model, exclude=["ner"]), passages(raw, pipelines.spelling(model))
    seconds, tokens, differing = np.zeros(len(pipes) + 1), 0, 0
    for batch in pipelines.batches((one.text for one in texts), len, text.BATCH):
        clock = [time.process_time()]
        with threadpool_limits(1):
            expected = list(plain.pipe(batch))
        clock.append(time.process_time())
        found = []
        for loaded in pipes.values():
            with mock.patch.object(pipelines, "_load", return_value=loaded):
                found.append(list(pipelines.parse(batch, model)))
            clock.append(time.process_time())
        seconds += np.diff(clock)
        for one, other in zip(expected, found[0], strict=True):
            tokens += len(one)
            differing += (one.to_array(ANNOTATIONS) != other.to_array(ANNOTATIONS)).any(1).sum()
    print(f"{differing:,} of {tokens:,} tokens differ from plain spaCy's")
    rows = zip(["plain spaCy", *pipes], tokens / seconds, seconds / seconds[1], strict=True)
    common.table(["parser", "tokens a CPU second", "CPU time, against fastajl"], rows)


def threads(raw, model, copies, count):
    """The whole command, with its start: on one long file, and on many short ones."""
    paragraphs, folder = raw.splitlines(keepends=True) * copies, common.WORK / f"raw-text-{copies}"
    (folder / "many").mkdir(parents=True, exist_ok=True)
    (folder / "one.txt").write_text("".join(paragraphs), "utf-8")
    for at in range(0, len(paragraphs), 20):
        (folder / "many" / f"{at:07}.txt").write_text("".join(paragraphs[at : at + 20]), "utf-8")
    options, rows = ("-m", "en", "--spacy-model", model, "--json", "--threads"), []
    common.timed("tag", common.DATA / "text" / "wiki-raw.txt", *options, count)  # which compiles
    for name in ("one.txt", "many"):
        one, more = (common.timed("tag", folder / name, *options, own) for own in (1, count))
        rows.append([name, one[0], more[0], one[0] / more[0], one[2] == more[2]])
    common.table(["input", "1 thread", f"{count} threads", "ratio", "same marks"], rows)


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("--model", default="en_core_web_sm")
    parser.add_argument("--only", choices=["parsers", "threads"])
    parser.add_argument("--copies", type=int, default=8, help="of the text, for the threads")
    parser.add_argument("--count", type=int, default=2, help="of threads, against one")
    given = parser.parse_args()
    raw = (common.DATA / "text" / "wiki-raw.txt").read_text("utf-8")
    print(f"{common.machine()}; {given.model}")
    if given.only != "threads":
        parsers(raw, given.model)
    if given.only != "parsers":
        threads(raw, given.model, given.copies, given.count)
