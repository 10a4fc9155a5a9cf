import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import fastajl
from fastajl.cli.main import run
from tests.browsers import chromium, firefox, visit  # noqa: F401
from tests.planted import ODD, planted_rows
from tests.planted_parses import planted_parse

ROOT = Path(__file__).parent.parent
SHARED, CASES = ROOT.parent / "shared", ROOT / "tests" / "cases"
COMMAND = [sys.executable, "-m", "fastajl"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

AVAILABLE = {
    "shared": SHARED.is_dir,
    "spacy": lambda: importlib.util.find_spec("en_core_web_sm"),
    "browser": lambda: shutil.which("chromium"),
    "firefox": lambda: shutil.which("firefox-esr"),
    "slurm": lambda: os.environ.get("SLURM_CONF"),
}


def pytest_runtest_setup(item):
    for name, available in AVAILABLE.items():
        if item.get_closest_marker(name) and not available():
            required = name in os.environ.get("FASTAJL_REQUIRE", "").split()
            (pytest.fail if required else pytest.skip)(f"needs {name}")


@pytest.fixture(autouse=True, scope="session")
def _own_receipts(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""

    def call(*arguments):
        capsys.readouterr()
        return Outcome(run(list(map(str, arguments))), *capsys.readouterr())

    return call


def spawn(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def command(*arguments, stdin="", **options):
    """Run a command in a process of its own."""
    process = spawn(*arguments, stdin=subprocess.PIPE, **options)
    out, err = process.communicate(stdin, timeout=600)
    return Outcome(process.returncode, out, err)


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    fastajl.preprocess(write(folder / "tuples.txt", "".join(planted_rows())), folder / "corpus.h5")
    return folder / "corpus.h5"


@pytest.fixture(scope="session")
def models(corpus):
    paths = [corpus.with_name(f"model{seed}.h5") for seed in (1, 2)]
    for seed, path in enumerate(paths, 1):
        fastajl.train(corpus, path, threads=1, seed=seed, epochs=20, early_stop=False)
    return paths


@pytest.fixture(scope="session")
def model(models):
    return models[0]


@pytest.fixture(scope="session")
def parsed_corpus(tmp_path_factory):
    """Its parse lies beside it, as planted.conllu."""
    folder = tmp_path_factory.mktemp("parsed")
    fastajl.preprocess(write(folder / "planted.conllu", planted_parse()), folder / "corpus.h5")
    return folder / "corpus.h5"


@pytest.fixture(scope="session")
def parsed_model(parsed_corpus):
    fastajl.train(parsed_corpus, parsed_corpus.with_name("model.h5"), threads=1)
    return parsed_corpus.with_name("model.h5")


@pytest.fixture(scope="session")
def odd_model(corpus):
    """The planted corpus, with real English and awkward words added."""
    pairs = [
        "bear\tfruit",
        "kick\tbucket",
        "get\thold",
        "give up\thope",
        "found\tfirm",
        "find\tfirm",
        "tell\tthey",
    ]
    pairs += [f"see\t{word}" for word in ODD] + ["=cmd\tx", "</script><script>alert(1)\tx"]
    rows = "".join(f"agent0{s}\t{pair}\t9\n" for pair in pairs for s in "abc")
    rows = rows.replace("\u00e9", "e\u0301").replace('"q"', '"""q"""') + "bear_fruit\tsee\tnan\t1"
    folder = corpus.parent
    fastajl.preprocess([folder / "tuples.txt", write(folder / "odd.tsv", rows)], folder / "odd.h5")
    fastajl.train(folder / "odd.h5", folder / "odd-model.h5", epochs=3, threads=1)
    return folder / "odd-model.h5"
