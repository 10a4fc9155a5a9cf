"""Reading a parse by ranges of bytes, against the opener's one stream and against plain Python."""

import random
from pathlib import Path

import numpy as np
import pytest

from fastajl.io import conllu
from fastajl.io.files import blocks
from fastajl.io.sentences import SENTENCE_COLUMNS, TOKEN_COLUMNS, Lexicon
from fastajl.support.errors import FastajlError
from tests.planted_parses import planted_parse

TEXT = planted_parse(30).encode()
MIDDLE = TEXT.index(b"\n\n", len(TEXT) // 2) + 2
SHORT = b"# global.columns = ID FORM LEMMA UPOS HEAD DEPREL\n1\tgo\tgo\tVERB\t0\troot\n\n"
ODD = "1\tÉté\tété\tNOUN\tNN\t_\t{}\troot\t_\t_\n\n"


def read(file, threads):
    """The columns, the lexicon, the bad sentences and the bytes; or else the error."""
    lexicon, bad = Lexicon(), []
    reader = conllu.ParseReader(lexicon, threads)
    try:
        parses = list(reader.read(blocks("input"), "input", lambda *fault: bad.append(fault), file))
    except FastajlError as error:
        return str(error)
    columns = [
        np.concatenate([getattr(parse.sentences, name) for parse in parses]).tolist()
        for name in TOKEN_COLUMNS | SENTENCE_COLUMNS
    ]
    return (
        columns,
        lexicon.types.strings.tolist(),
        bad,
        b"".join(parse.block.data for parse in parses),
    )


@pytest.mark.parametrize(
    "ending",
    [
        TEXT[MIDDLE:],
        TEXT[MIDDLE:].rstrip(),
        TEXT[MIDDLE:].replace(b"\n", b"\r\n"),
        TEXT[MIDDLE:].replace(b"\n\n", b"\n \n"),
        *(
            odd + TEXT[MIDDLE:]
            for odd in (
                ODD.format(0).encode(),
                ODD.format(1).encode(),
                ODD.format(0).encode("cp1252"),
            )
        ),
        b"\xef\xbb\xbf" + TEXT[MIDDLE:],
        b"\0" + TEXT[MIDDLE:],
        SHORT * 200,
    ],
    ids=range(10),
)
def test_ranges_give_what_one_stream_gives(ending, monkeypatch):
    for name in "files.FIRST_BLOCK", "files.BLOCK", "conllu.TRIAL_BYTES", "conllu.RANGE":
        monkeypatch.setattr(f"fastajl.io.{name}", 4000)
    monkeypatch.setattr("fastajl.io.conllu.NEAR", 2000)
    Path("input").write_bytes(TEXT[:MIDDLE] + ending)
    assert read("input", 3) == read("input", 1) == read(None, 1)


def test_plain_bytes_are_those_that_python_decodes():
    draw = random.Random(0)
    pieces = [b"a" * 30, b"\t", b"\n", *(one.encode() for one in "é€\u0800\U00010000\U0010ffff")]
    odd = [bytes([byte]) for byte in b"\r\x80\x90\x9f\xa0\xbf\xc1\xc2\xe0\xed\xf0\xf4\xf5"]
    odd += [b"\x80\x80", "\ufeff".encode()]
    for _ in range(5000):
        parts = draw.choices(pieces, k=8)
        parts[4:4] = draw.choices(odd, k=draw.randrange(4))
        data = b"".join(parts)
        expected = not {*"\ufffd\ufeff\r"} & set(data.decode(errors="replace"))
        padded = np.frombuffer(data + conllu._PADDING, np.uint8).copy()
        assert conllu._is_plain(padded, len(data), conllu._KEYWORDS, 1000) == expected, data
