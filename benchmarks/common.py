"""What the benchmarks share: where the data is, and how to run, time and tabulate."""

import argparse
import compileall
import itertools
import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xopen import xopen

import fastajl
from fastajl.evaluation.metrics import spearman
from fastajl.evaluation.ratings import halves, predict
from fastajl.io.ratings import Ratings, read_ratings
from fastajl.support.machine import cpu_limit

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("FASTAJL_DATA", ROOT.parent / "shared"))
WORK = Path(os.environ.get("FASTAJL_WORK", ROOT / "work"))
RATINGS = {
    "VJ'05": DATA / "ratings" / "SVAJ2005compositionality_rating.txt",
    "GS'11": DATA / "ratings" / "GS2011data.txt",
    "KS'13": DATA / "ratings" / "KS2013.txt",
    "ML'10": DATA / "ratings" / "ML2010data.txt",
    "Reddy": DATA / "ratings" / "MeanAndDeviations.clean.txt",
}
LEMMAS = sorted((DATA / "text").glob("wiki-lemmas-*"))


def as_installed(code: Path) -> None:
    """Compile the package in this folder to bytecode, as pip does, or each command might."""
    compileall.compile_dir(code / "fastajl", quiet=1)


def parser(description: str | None) -> argparse.ArgumentParser:
    WORK.mkdir(exist_ok=True)
    as_installed(ROOT)
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )


def add_wiki(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("wiki", type=Path, help="a folder of uncompressed .conllu files")
    parser.add_argument("--tokens", type=int, help="use only about so many")


def wiki_files(given: argparse.Namespace) -> list[Path]:
    files = sorted(given.wiki.glob("*.conllu"))
    return files if files and not given.tokens else [wiki_slice(given.wiki, given.tokens)]


def wiki_slice(folder: Path, tokens: int) -> Path:
    """The folder's first sentences, up to about so many tokens."""
    if not (files := sorted(folder.glob("*.conllu"))):
        sys.exit(f"{folder} holds no uncompressed CoNLL-U")
    if not (path := WORK / f"wiki-{tokens}.conllu").exists():
        with open(partial := path.with_suffix(".part"), "wb") as out:
            for line in itertools.chain.from_iterable(file.open("rb") for file in files):
                out.write(line)
                tokens -= line[:1].isdigit()
                if tokens <= 0 and line == b"\n":
                    break
        partial.rename(path)
    return path


def warm_up(files: list[Path]) -> None:
    """Compile the kernels, and bring these files into the system's cache."""
    with open(files[0], "rb") as file:
        (opening := WORK / "opening.conllu").write_bytes(file.read(1 << 23).rpartition(b"\n\n")[0])
    timed("preprocess", opening, "-o", WORK / "opening.h5", "--phrase-threshold", 2)
    timed("train", WORK / "opening.h5", "-o", WORK / "opening-model.h5")
    for path in files:
        with open(path, "rb") as file:
            while file.read(1 << 20):
                pass


def machine() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{get_host_cpu_name()}, {cpu_limit()} CPUs, {platform.system()}"


def tuple_files(name: str) -> list[Path]:
    """Uncompressed copies of the news or wiki tuples."""
    files = [WORK / f"{kind}.{name}" for kind in ("svo", "svo_pn")]
    for file in files:
        if not file.exists():
            with xopen(DATA / "tuples" / f"{file.name}.xz", "rb") as source:
                file.write_bytes(source.read())
    return files


def corpus(name: str) -> Path:
    if not (path := WORK / f"{name}.h5").exists():
        fastajl.preprocess(tuple_files(name), path)
    return path


def trained(source: Path, label: str, seed: int, threads: int = 1, **settings: Any) -> Path:
    """A model that is trained only once; empty the work folder after a change to the code."""
    if not (path := WORK / f"{source.stem}-{label}-{seed}.h5").exists():
        fastajl.train(source, path, seed=seed, threads=threads, resume=True, **settings)
    return path


class Timed(NamedTuple):
    seconds: float
    gigabytes: float
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def timed(*arguments: object, **environment: str) -> Timed:
    """Run a fastajl command as a user would: its wall time, peak memory and output."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "fastajl", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
        text=True,
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"this failed: fastajl {' '.join(map(str, arguments))}")
    return Timed(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9, output)


def ratings(name: str) -> Ratings:
    return read_ratings(RATINGS[name])


def by_half(scorer: Any, file: Ratings) -> tuple[float, float, float]:
    """ρ on the half that settings were chosen on, on the other half, and on all items.

    VJ'05 is halved into its odd and even lines; GS'11 alternately, with its pairs sorted.
    """
    values, gold = predict(fastajl.load(scorer), file).values, file.gold()
    order = np.arange(len(gold))
    if file.task == "similarity":
        order = np.array(sorted(order, key=lambda at: [p.split("\t") for p in file.items[at]]))
    chosen, other = (spearman(values[order[rows]], gold[order[rows]]) for rows in halves(len(gold)))
    return chosen, other, spearman(values, gold)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print Markdown."""

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 1000 else f"{value:.3f}"
        return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
    print()
