"""What programs may rely on: the first release's names, and a quick start."""

import inspect
import json
import subprocess
import sys

import pytest
import typer.main

import fastajl
from fastajl.cli.commands import app
from tests.conftest import ROOT, write

STORED = ROOT / "tests" / "stored"
RELEASED = json.loads((STORED / "interface-1.json").read_text())


def test_released_names_and_arguments_remain():
    assert set(RELEASED["names"].split()) <= set(fastajl.__all__)
    for name, positional in RELEASED["positional"].items():
        parameters = list(inspect.signature(getattr(fastajl, name)).parameters.values())
        first = [one.name for one in parameters if one.kind is one.POSITIONAL_OR_KEYWORD]
        assert first[: len(positional.split())] == positional.split(), name
        assert set(RELEASED["keywords"][name].split()) <= {one.name for one in parameters}, name


def test_released_flags_remain():
    commands = typer.main.get_command(app).commands
    for name, flags in RELEASED["flags"].items():
        present = {flag for one in commands[name].params for flag in one.opts + one.secondary_opts}
        assert set(flags.split()) <= present, name


def test_released_json_keys_remain(cli):
    model = STORED / "model-1.h5"
    write("ratings.csv", "phrase,rating\nbear fruit,1\ngrow wheat,5\nmake payment,3\nlead talk,2\n")
    for name, *arguments in (
        ("score", "bear fruit", "--explain"),
        ("rank", "--verb", "bear"),
        ("neighbors", "bear fruit"),
        ("evaluate", "ratings.csv"),
    ):
        row = cli(name, *arguments, "-m", model, "--json").json[0]
        assert set(RELEASED["keys"][name].split()) <= set(row), name
    assert set(RELEASED["keys"]["info"].split()) <= set(cli("info", model, "--json").json)


@pytest.mark.parametrize("fixture", ["model", "parsed_model"])
def test_queries_load_nothing_heavy(request, fixture):
    model = ["-m", str(request.getfixturevalue(fixture))]
    commands = [["--help"], ["score", "spilled the beans", "--explain", *model], ["idioms", *model]]
    if fixture == "parsed_model":
        uses = write("uses.csv", "phrase,sentence\nred tape,The cook boiled red tape.\n")
        commands.append(["score", "--uses", uses, *model])
    code = (
        "import sys; from fastajl.cli.main import run;"
        f"statuses = {{run(command) for command in {commands!r}}};"
        "heavy = {'numba', 'llvmlite', 'scipy', 'sklearn', 'polars', 'pandas', 'spacy'};"
        "sys.exit(f'{statuses} {heavy & set(sys.modules)}')"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.endswith("{0} set()\n"), result.stderr
