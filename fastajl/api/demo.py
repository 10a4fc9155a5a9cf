"""The demo's data, and its training on the bundled cut of Wikipedia."""

import tempfile
from pathlib import Path
from typing import Any

import fastajl
from fastajl.io import outputs
from fastajl.support.machine import thread_count
from fastajl.training import precompile
from fastajl.training.settings import Settings

TUPLES = Path(__file__).parent.parent / "data" / "wikipedia-tuples.txt.xz"
SENTENCES = TUPLES.with_name("demo.conllu")
FAMILIAR = 100  # occurrences, so that the list shows phrases a reader knows
SHOWN = 15  # phrases at each end
PRONOUNS = frozenset("he she it they him her them us you me this that".split())


def run_demo(folder: Path | None, threads: int | None = None) -> list[dict[str, Any]]:
    """Both ends of the ranking. The corpus and the model stay in `folder`, if there is one."""
    with tempfile.TemporaryDirectory() as temporary:
        outputs.make_folder(folder := folder or Path(temporary))
        precompile.start(Settings(), thread_count(threads))
        fastajl.preprocess(TUPLES, folder / "corpus.h5", threads=threads)
        fastajl.train(folder / "corpus.h5", folder / "model.h5", threads=threads, epochs=6)
        rows = fastajl.rank(folder / "model.h5", min_count=FAMILIAR)
    rows = [row for row in rows if row["words"][1] not in PRONOUNS]
    return _one_for_each_verb(rows) + _one_for_each_verb(rows[::-1])[::-1]


def _one_for_each_verb(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Otherwise "have" would fill the list."""
    firsts: dict[str, dict[str, Any]] = {}
    for row in rows:
        firsts.setdefault(row["words"][0], row)
    return list(firsts.values())[:SHOWN]
