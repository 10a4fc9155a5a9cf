"""Bytes as blocks of whole lines."""

import random

import pytest

from fastajl.io import files
from fastajl.support.errors import FastajlError
from tests.conftest import write

PIECES = ["a", "plain words", "\n", "\r\n", "\r", "é", "字", "😀", "\ufeff"]


@pytest.fixture(params=[1, 5, 64, 10**6], autouse=True)
def _block_size(request, monkeypatch):
    for name in ("FIRST_BLOCK", "BLOCK"):
        monkeypatch.setattr(files, name, request.param)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_lines_are_those_that_python_reads(encoding):
    rng = random.Random(0)
    for _ in range(60):
        text = "".join(rng.choices(PIECES, k=rng.randrange(30)))
        with open(write("input", text.encode(encoding)), encoding=encoding) as file:
            lines = [line.rstrip("\n").replace("\ufeff", "") for line in file]
        found = files.numbered_lines(files.blocks("input", encoding))
        assert list(found) == list(enumerate(lines, 1))


@pytest.mark.parametrize("bad", [b"\xc3", b"\xa9", b"\xc3" + b"a" * 16 + b"\xa9", b"\xed\xa0\x80"])
def test_bad_bytes_are_found_wherever_they_stand(bad):
    for before in range(17):
        write("input", "é\nb\n".encode() + b"a" * before + bad + b"\nc" * (before % 9))
        with pytest.raises(FastajlError, match="line 3: this is not utf-8"):
            list(files.blocks("input"))


def test_a_lines_length_is_counted_in_characters(monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE", 20)
    assert sum(len(one.lines()) for one in files.blocks(write("input", "😀" * 20 + "\r\nb"))) == 2
    for length in (21, 500):
        with pytest.raises(FastajlError, match="line 2: longer than 20"):
            list(files.blocks(write("input", "a\n" + "字" * length)))
