"""Vectors in word2vec's formats, and scores and flash cards as CSV."""

import html
import itertools
import logging
import re
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from fastajl.io.tables import safe_csv
from fastajl.models.scorer import Space

log = logging.getLogger(__name__)

COLUMNS = ("phrase", "kind", "score", "basis", "count")
OPTIONAL = "phrases spread keeps form subjects examples class confidence expression".split()
OPTIONAL += ["meaning", "origin"]


def _keys(entries: list[tuple[str, ...]]) -> list[str]:
    """bear_fruit; a later entry that would be spelled the same gets ~2, ~3 and so on."""
    plain = [re.sub(r"[ \t\n\r\f\v]", "_", "_".join(words)) for words in entries]
    taken, seen, keys = set(plain), set(), []
    for key in plain:
        name, number = key, 1
        while name in seen or (number > 1 and name in taken):
            number += 1
            name = f"{key}~{number}"
        seen.add(name)
        keys.append(name)
    if renamed := [key for key in keys if key not in taken]:
        log.warning(f"{len(renamed):,} name(s) were taken and got a number, such as {renamed[0]}")
    return keys


def write_vectors(file: BinaryIO, spaces: Sequence[Space], binary: bool) -> int:
    keys = _keys([words for space in spaces for words in space.words])
    vectors = np.vstack([space.vectors for space in spaces]).astype("<f4")
    # The leading zero changes nothing for a reader, and tells our files from other people's.
    file.write(f"0{len(keys)} {vectors.shape[1]}\n".encode())
    numbers = " ".join(["%.7g"] * vectors.shape[1])
    for key, vector in zip(keys, vectors, strict=True):
        body = vector.tobytes() if binary else (numbers % tuple(vector.tolist())).encode()
        file.write(key.encode() + b" " + body + b"\n")
    return len(keys)


def projected(source: Space, target: Space) -> Space:
    """The entries that `target` lacks, moved there by the map that best fits the others."""
    places = dict(zip(target.words, range(len(target.words)), strict=True))
    rows = np.array([places.get(words, -1) for words in source.words], int)
    known = source.vectors[rows >= 0]
    mapping = np.linalg.solve(
        known.T @ known + np.eye(known.shape[1]), known.T @ target.vectors[rows[rows >= 0]]
    )
    return Space(
        [source.words[at] for at in np.flatnonzero(rows < 0)], source.vectors[rows < 0] @ mapping
    )


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    columns = [*COLUMNS, *(name for name in OPTIONAL if any(name in row for row in rows))]

    def flat(row: dict[str, Any]) -> dict[str, Any]:
        examples = (f"{one['text']} [{one['source']}]" for one in row.get("examples", ()))
        return row | {"examples": " | ".join(examples)}

    return safe_csv(map(flat, rows), columns)


def as_cards(rows: Sequence[dict[str, Any]]) -> str:
    """In front, the expression and a sentence; on the back, its meaning.

    Anki takes a line of column names for a card, and reads these lines with # instead.
    """
    cards = []
    for row in (row for row in rows if row["meaning"]):
        name = html.escape(row.get("expression", row["phrase"]), quote=False)
        sides = [re.sub("^#", "&#35;", name)]  # which would make the line a comment
        sides += [
            _in_bold(one["text"], one.get("spans", [])) for one in row.get("examples", ())[:1]
        ]
        tag = row["class"].replace(" ", "-")
        back = html.escape(row["meaning"], quote=False)
        cards.append({"front": "<br><br>".join(sides), "back": back, "tags": tag})
    if lacking := len(rows) - len(cards):
        log.warning(
            f"{lacking:,} expression(s) get no card, as the dictionary has no meaning for them"
        )
    table = safe_csv(cards, ("front", "back", "tags")).partition("\n")[2]
    return f"#separator:Comma\n#html:true\n#tags column:3\n{table}"


def _in_bold(text: str, spans: list[list[int]]) -> str:
    edges = itertools.pairwise([0, *itertools.chain(*spans), len(text)])
    pieces = (html.escape(text[start:end], quote=False) for start, end in edges)
    return "".join(f"<b>{one}</b>" if at % 2 else one for at, one in enumerate(pieces))
