"""Which columns, labels and language a CoNLL file has, judged by its first sentences."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from fastajl.io.files import Block
from fastajl.lang import schemes
from fastajl.lang.identify import language_of
from fastajl.lang.schemes import LANGUAGES, SCHEMES, roles_of, scheme_of
from fastajl.support.errors import bad_line

STANDARD = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
CORENLP = ("ID", "FORM", "LEMMA", "XPOS", "NER", "HEAD", "DEPREL")
DECLARATION = "# global.columns"
TRIAL_BYTES, TRIAL_LINES = 200_000, 2000  # by which a file is judged
_RESPELLED = re.compile(r'"\d+"|\d+([,;]|\.0)')
_EMPTY = frozenset(["", "_"])
_NEEDED = ("ID", "FORM", "LEMMA", "HEAD", "DEPREL")


class Dialect(NamedTuple):
    columns: tuple[str, ...]
    scheme: str
    language: str | None


def _rows(lines: list[str]) -> list[list[str]]:
    filled = (line for line in lines if line.strip() and not line.startswith("#"))
    return [line.rstrip().split("\t") if "\t" in line else line.split() for line in filled]


def _fitting(rows: list[list[str]], columns: tuple[str, ...]) -> int:
    head = columns.index("HEAD")
    numbered = (row for row in rows if len(row) >= len(columns) and row[0][:1].isdigit())
    fits = (row for row in numbered if not row[head].strip("0123456789_"))
    return sum(columns is STANDARD or (len(row) == 7 and schemes.is_tag(row[3])) for row in fits)


def _is_respelled(lines: list[str]) -> bool:
    """As a spreadsheet saves a parse: with other separators, with quotes, or with 1.0 for 1."""
    rows = [re.split("[,;\t]", line.replace('"', "")) for line in filter(_RESPELLED.match, lines)]
    fitting = sum(len(row) >= len(STANDARD) and schemes.is_tag(row[3]) for row in rows)
    return fitting > 0 and fitting > len(_rows(lines)) / 2


def looks_like_conllu(lines: list[str]) -> bool:
    rows = _rows(lines)
    fitting = max(_fitting(rows, STANDARD), _fitting(rows, CORENLP))
    declared = any(line.startswith(DECLARATION) for line in lines)
    return fitting > len(rows) / 2 or declared or _is_respelled(lines)


def declared_columns(line: str, name: str, number: int) -> tuple[str, ...]:
    columns = tuple(line.partition("=")[2].upper().split())
    missing = [column for column in _NEEDED if column not in columns]
    if missing := missing + ["UPOS"] * (not {"UPOS", "XPOS"} & set(columns)):
        raise bad_line(name, number, f"there is no {missing[0]} column; export the parse with it")
    return columns


def dialect_of(block: Block, name: str) -> Dialect:
    """Refuses a file that cannot give phrases, before hours are spent on the rest of it."""
    lines = block.data[:TRIAL_BYTES].decode(errors="ignore").split("\n", TRIAL_LINES)[:-1]
    first = next((at for at, line in enumerate(lines) if line.strip() and line[0] != "#"), 0)
    if _is_respelled(lines):
        problem = "this parse was saved as a spreadsheet; give it as the parser wrote it, with tabs"
        raise bad_line(name, block.first_line + first, problem)
    rows = _rows(lines)
    narrow = [row for row in rows if len(row) == len(CORENLP)]
    columns: tuple[str, ...] = CORENLP if _fitting(narrow, CORENLP) > len(rows) / 2 else STANDARD
    if columns is STANDARD and rows and {*map(len, rows)} == {len(STANDARD) + 1}:
        columns = (*STANDARD, "PARSEME:MWE")  # a .cupt file that has lost its first line
    for number, line in enumerate(lines[:first], block.first_line):
        if line.startswith(DECLARATION):
            columns = declared_columns(line, name, number)
    number, head = columns.index("ID"), columns.index("HEAD")
    words = [row for row in rows if len(row) >= len(columns) and row[number].isdigit()]
    # A few unparsed sentences are reported one by one, and can be skipped.
    words = [word for word in words if word[head] not in _EMPTY] or words
    cells = defaultdict(tuple, zip(columns, zip(*words, strict=False), strict=False))
    for names, tool in (
        (("LEMMA",), "lemmatiser"),
        (("UPOS", "XPOS"), "tagger"),
        (("HEAD",), "dependency parser"),
        (("DEPREL",), "dependency parser"),
    ):
        own = zip(*(cells[one] for one in names if one in columns), strict=True)
        empty = sum(map(_EMPTY.issuperset, own))
        if empty > len(words) / 2:
            problem = f"the {names[0]} column is empty; parse the text again with a {tool}"
            raise bad_line(name, block.first_line + first, problem)
    labels = Counter(cells["DEPREL"])
    del labels["_"]
    scheme = scheme_of(labels)
    strange = Counter({label: n for label, n in labels.items() if not roles_of(scheme, label)})
    if strange.total() > len(words) / 4:
        problem = (
            f"its labels ({', '.join(label[:20] for label, _ in strange.most_common(4))}) are of "
            f"none of these schemes: {', '.join(SCHEMES)}; use a UD parser, such as Stanza"
        )
        raise bad_line(name, block.first_line + first, problem)
    sample = map(str.lower, cells["FORM"][:500] + cells["LEMMA"][:500])
    return Dialect(columns, scheme, LANGUAGES.get(scheme) or language_of(sample))
