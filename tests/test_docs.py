"""The manual's examples print what it shows, it names every option, and its layout is true."""

import ast
import inspect
import itertools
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
from tests.planted import planted_rows
from tests.planted_parses import planted_parse

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")
MORE = "…\n"  # as an output block's last line, it stands for the rest of the output


def page(name):
    return (ROOT / name).read_text("utf-8")


def printed_by(language, code, capsys):
    """Commands run in this process, so that spaCy and the kernels load only once."""
    capsys.readouterr()
    if language == "python":
        exec(code, {})
        return capsys.readouterr().out
    for command, shell in re.findall(r"(?m)^fastajl (.*)\n|((?:^(?!fastajl ).*\n)+)", code):
        if command:
            assert run(shlex.split(command, comments=True)) == 0, command + capsys.readouterr().err
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", shell], check=True)
    return capsys.readouterr().out


@pytest.mark.parametrize("name", PAGES)
def test_every_output_block_follows_its_commands(name):
    languages = [language for language, _ in FENCE.findall(page(name))]
    for before, language in itertools.pairwise([None, *languages]):
        is_output = language == "text" and before in ("sh", "python")
        is_diagram = (language, name) == ("", "docs/code.md")
        assert language in ("sh", "python") or is_output or is_diagram


@pytest.mark.spacy
@pytest.mark.parametrize("name", [name for name in PAGES if re.search("```[sp]", page(name))])
def test_the_examples_print_what_the_page_shows(name, capsys):
    """Fenced blocks run in order. Indented commands need things that a test lacks."""
    Path("articles.conllu").write_text(planted_parse(100))
    Path("web.conllu").write_text(planted_parse(30, seed=1))
    Path("enju_tuples.txt").write_text("".join(planted_rows()))
    outputs = []

    def renewed(block):
        language, shown = block.groups()
        if language in ("sh", "python"):
            outputs.append(printed_by(language, shown, capsys))
        if language != "text":
            return block[0]
        lines = outputs[-1].splitlines(keepends=True)
        assert lines
        if shown.endswith(MORE):
            lines[shown.count("\n") - 1 :] = [MORE]
        return f"```text\n{''.join(lines)}```"

    true = FENCE.sub(renewed, page(name))
    if os.environ.get("FASTAJL_RENEW"):
        (ROOT / name).write_text(true, "utf-8")
    assert page(name) == true, "FASTAJL_RENEW=1 writes today's output into the page"


@pytest.mark.parametrize("name", [*PAGES, "CHANGELOG.md"])
def test_every_link_leads_somewhere(name):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page(name)):
        target = (ROOT / name).parent / path if path else ROOT / name
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", page(target).lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_every_option_is_documented_with_its_command():
    parts = dict(re.findall(r"(?ms)^## ([^\n]+)\n(.*?)(?=^## |\Z)", page("docs/commands.md")))
    parts["lsa"] += page("docs/lsa.md")
    borrowed = {"extract": ["preprocess"], "sweep": ["train", "preprocess"]}
    for name, command in typer.main.get_command(app).commands.items():
        own = [name, "Options that many commands share", *borrowed.get(name, [])]
        named = set(re.findall(r"--[\w-]+", "".join(parts[part] for part in own)))
        for option in command.params:
            if option.param_type_name == "option":
                assert named & {*option.opts, *option.secondary_opts}, (name, option.opts)


def test_the_public_names_load_and_are_documented():
    for name in fastajl.__all__:
        assert callable(getattr(fastajl, name)) and re.search(
            rf"`{name}`| {name}\(", page("docs/api.md")
        )
        assert name not in os.listdir(ROOT / "fastajl")


@pytest.mark.parametrize("name", [name for name in fastajl.__all__ if name.islower()])
def test_every_parameter_is_explained_with_its_function_or_its_option(name):
    text = page("docs/api.md").split("\n## `Model`")[0]
    parameters = inspect.signature(getattr(fastajl, name)).parameters
    command = typer.main.get_command(app).commands.get(name)
    options = {one.name for one in command.params} if command else ()
    assert not [one for one in parameters if f"`{one}`" not in text and one not in options]
    # The signature on the page has no parameter or default that the function lacks.
    shown = re.search(rf"(?ms)^    ({name}\(.*?\))$", text)[1]
    scope = {}
    exec(f"def {shown.replace(', …', '')}: pass", scope)
    listed = inspect.signature(scope[name]).parameters
    for one in listed.values():
        assert one == parameters[one.name].replace(annotation=one.empty)
    assert "…" in shown or listed.keys() == parameters.keys()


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
