"""The manual's code runs, and the layout is the one it describes."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import fastajl
from tests.conftest import ROOT

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def run_blocks(*pages):
    """Fenced sh and python blocks run in order. Indented ones need things that a test lacks."""
    output = ""
    for page in pages:
        blocks = re.findall(
            r"```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL
        )
        assert blocks
        for language, code in blocks:
            program = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
            result = subprocess.run(
                [*program, "-c", code], env=ENVIRONMENT, capture_output=True, text=True
            )
            assert result.returncode == 0, code + result.stderr
            output += result.stdout
    return output


def test_the_readme():
    assert "take place" in run_blocks("README.md")


@pytest.mark.spacy
def test_the_tutorial_and_the_api_reference():
    assert "Their efforts have borne fruit. [text.txt:1]" in run_blocks(
        "docs/tutorial.md", "docs/api.md"
    )


def test_the_public_names_load_and_are_documented():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in fastajl.__all__:
        assert callable(getattr(fastajl, name)) and f"`{name}`" in reference
        assert name not in os.listdir(ROOT / "fastajl")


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
