"""The manual's code runs, it names every option, and the layout is the one it describes."""

import ast
import inspect
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer

import fastajl
from fastajl.cli.commands import app
from fastajl.cli.main import run
from tests.conftest import ROOT
from tests.planted_parses import planted_parse


def page(name):
    return (ROOT / name).read_text("utf-8")


def run_blocks(name, capsys):
    """Fenced sh and python blocks run in order. Indented ones need things that a test lacks.

    Commands run in this process, so that spaCy and the kernels load only once.
    """
    Path("articles.conllu").write_text(planted_parse(100))
    Path("web.conllu").write_text(planted_parse(30, seed=1))
    blocks = re.findall(r"```(sh|python)\n(.*?)```", page(name), re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        for command, shell in re.findall(r"(?m)^fastajl (.*)|((?:^(?!fastajl ).*\n)+)", code):
            if command:
                assert run(shlex.split(command)) == 0, command + capsys.readouterr().err
            else:
                subprocess.run(["bash", "-euo", "pipefail", "-c", shell], check=True)
    return capsys.readouterr().out


@pytest.mark.spacy
@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md", "docs/api.md"])
def test_the_examples_run_and_mark_what_the_page_shows(name, capsys):
    first_shown = re.findall(r"```text\n(.*?)```", page(name), re.DOTALL)[0]
    assert first_shown in run_blocks(name, capsys)


def sections(name, mark):
    """Each heading of this level, with the text before the next heading that is no deeper."""
    pattern = rf"(?ms)^{mark} `?([^`\n]+)`?\n(.*?)(?=^#{{1,{len(mark)}}} |\Z)"
    return dict(re.findall(pattern, page(name)))


def test_every_option_is_documented_with_its_command():
    parts = sections("docs/commands.md", "##")
    borrowed = {"extract": ["preprocess"], "sweep": ["train", "preprocess"]}
    for name, command in typer.main.get_command(app).commands.items():
        own = [name, "Options that many commands share", *borrowed.get(name, [])]
        named = set(re.findall(r"--[\w-]+", "".join(parts[part] for part in own)))
        for option in command.params:
            if option.param_type_name == "option":
                assert named & {*option.opts, *option.secondary_opts}, (name, option.opts)


def test_the_public_names_load_and_are_documented():
    for name in fastajl.__all__:
        assert callable(getattr(fastajl, name)) and f"`{name}`" in page("docs/api.md")
        assert name not in os.listdir(ROOT / "fastajl")


@pytest.mark.parametrize("name", [name for name in fastajl.__all__ if name.islower()])
def test_every_parameter_is_explained_with_its_function(name):
    parts = sections("docs/api.md", "###")
    borrowed = {"extract": "preprocess", "sweep": "train"}.get(name, name)
    text = page("docs/api.md").split("\n## ")[0] + parts[name] + parts[borrowed]
    parameters = inspect.signature(getattr(fastajl, name)).parameters
    assert not [one for one in parameters if f"`{one}`" not in text]
    # The signature on the page has no parameter or default that the function lacks.
    shown = re.search(rf"(?s)    ({name}\(.*?\))\n\n", parts[name])[1].replace(", …", "")
    scope = {}
    exec(f"def {shown}: pass", scope)
    for one in inspect.signature(scope[name]).parameters.values():
        assert one == parameters[one.name].replace(annotation=one.empty)


def test_imports_run_one_way():
    order = re.findall(
        r"`(\w+)`", (ROOT / "docs" / "code.md").read_text("utf-8").split("## Layout")[1]
    )
    for path in (ROOT / "fastajl").glob("*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("fastajl."):
                assert order.index(node.module.split(".")[1]) <= order.index(
                    path.relative_to(ROOT).parts[1]
                ), path
