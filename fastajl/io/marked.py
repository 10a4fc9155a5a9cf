"""Sentences that people marked: tables of uses, and the .cupt files of PARSEME."""

import contextlib
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastajl.io.files import STDIN, blocks, normal
from fastajl.io.outputs import Location
from fastajl.io.tables import SEPARATORS, SPACE, column_names, find_columns, read_table
from fastajl.support.errors import FastajlError, bad_line

log = logging.getLogger(__name__)

_PHRASE = ("phrase", "phrases", "expression", "idiom", "mwe", "compound")
_SENTENCE = ("sentence", "sentences", "context", "text", "example")
_USE = ("use", "usage", "label", "sense", "literal", "idiomatic", "figurative")
_IS_LITERAL = dict.fromkeys("literal literally lit l compositional".split(), True)
_IS_LITERAL |= dict.fromkeys("idiomatic idiomatically idiom i figurative fig".split(), False)
_IS_LITERAL |= dict.fromkeys("nonliteral noncompositional metaphorical".split(), False)
_ANSWERS = {"1": True, "yes": True, "y": True, "true": True}
_ANSWERS |= {"0": False, "no": False, "n": False, "false": False}


class Use(NamedTuple):
    line: int
    phrase: str  # in lower case
    sentence: str
    literal: bool | None  # None where the table does not say


def _place(header: list[str], names: tuple[str, ...]) -> int | None:
    return next((header.index(name) for name in names if name in header), None)


def _is_header(names: list[str], only_words: bool) -> bool:
    has_both = None not in (_place(names, _PHRASE), _place(names, _SENTENCE))
    return has_both and (not only_words or set(names) <= {*_PHRASE, *_SENTENCE, *_USE})


def _is_literal(column: str, cell: str) -> bool | None:
    """A 1 or a yes has a meaning only under a name such as "literal" or "idiomatic"."""
    if column in _IS_LITERAL and (answer := _ANSWERS.get(cell.lower())) is not None:
        return answer == _IS_LITERAL[column]
    return _IS_LITERAL.get(column_names([cell])[0])


def is_uses_table(source: Location, encoding: str = "utf-8") -> bool:
    """Whether the file's header names a phrase column and a sentence column.

    Args:
        source: Anything but a readable text file gives False. So does a pipe, which is left unread.
        encoding: The file's encoding.
    """
    if source != STDIN and Path(source).is_file():
        with contextlib.suppress(FastajlError):
            for block in blocks(source, encoding):
                return find_columns(block.lines(), _is_header)[1] is not None
    return False


def read_uses(source: Location, encoding: str = "utf-8") -> list[Use]:
    """One use for each row, in order.

    Args:
        source: A table with the columns phrase and sentence, and optionally use.
        encoding: The file's encoding.
    """
    table = read_table(source, encoding, _is_header)
    header, width = table.header, len(table.titles)
    phrase, sentence, use = (_place(header, names) for names in (_PHRASE, _SENTENCE, _USE))
    if phrase is None or sentence is None or not table.rows:
        raise FastajlError(f"{table.name} holds no uses; it needs rows under: phrase,sentence")
    if table.separator == SPACE and any(len(cells) > width for _, cells in table.rows):
        raise FastajlError(
            f"{table.name}: spaces cannot separate these columns; use tabs or commas"
        )
    uses, unknown = [], []
    for line, cells in table.rows:
        if len(cells) > width and sentence == width - 1 and table.separator in ",;":
            cells[sentence:] = [f"{table.separator} ".join(cells[sentence:])]  # typed, unquoted
        if len(cells) > width:
            problem = f"{len(cells)} cells under a header of {width}"
            remedy = f"quote a cell that holds {SEPARATORS[table.separator]}"
            raise bad_line(table.name, line, f"{problem}; {remedy}")
        cells += [""] * (width - len(cells))
        if not cells[phrase] or not cells[sentence]:
            raise bad_line(table.name, line, "the phrase or the sentence is missing; mend the row")
        literal = None if use is None else _is_literal(header[use], cells[use])
        if use is not None and cells[use] and literal is None:
            unknown.append(f"{cells[use][:30]!r} on line {line}")
        uses.append(Use(line, normal(cells[phrase]), " ".join(cells[sentence].split()), literal))
    if unknown:
        log.warning(
            f"{table.name}: {len(unknown):,} use(s) are marked neither literal nor idiomatic, "
            f"such as {unknown[0]}, and count as unmarked"
        )
    return uses


if TYPE_CHECKING:
    from fastajl.io.conllu import Parse

COLUMN = "PARSEME:MWE"
_CODE, _RANGE = re.compile(r"(\d+)(?::(\S+))?"), re.compile(r"(\d+)-(\d+)\t")
# A rejected candidate; the other categories of PARSEME 2.0; and those that version 0.1 wrote.
_NOT_VERBAL = re.compile(
    r"NotMWE|(N|Pron|Adj|Adv|Det|Adp|Conj|Intj)ID|[NA]V\..*|AN|NN|PN|NPN|BINOMIAL|PAIR"
)


class Annotation(NamedTuple):
    """Tokens count from the start of the parse's sentences."""

    expressions: dict[tuple[int, ...], str]  # each one's category, by its tokens
    is_annotated: np.ndarray  # for each sentence; not if a word has "_", where "*" means no mark


def annotation_of(parse: "Parse", name: str) -> Annotation:
    block, columns = parse.block, parse.dialect.columns
    if COLUMN not in columns:
        raise bad_line(name, block.first_line, f"there is no {COLUMN} column; give a .cupt file")
    lines, place, lengths = block.lines(), columns.index(COLUMN), parse.sentences.lengths
    owners = np.arange(len(lengths)).repeat(lengths).tolist()
    is_annotated = np.ones(len(lengths), bool)
    tokens: dict[tuple[int, str], set[int]] = {}
    categories: dict[tuple[int, str], str] = {}

    def add(line: int, own: range) -> str:
        cell = "".join(lines[line].split("\t")[place : place + 1]).strip()
        for code in cell.split(";") if cell not in ("*", "_", "") else ():
            if not (match := _CODE.fullmatch(code.strip())):
                problem = f"{cell[:30]!r} is not a mark such as 1:VID, 1 or *; mend it"
                raise bad_line(name, block.first_line + line, problem)
            tokens.setdefault(key := (owners[own[0]], match[1]), set()).update(own)
            categories[key] = match[2] or categories.get(key, "")
        return cell

    for token, line in enumerate(parse.token_lines.tolist()):
        if line and (words := _RANGE.match(lines[line - 1])):  # its marks are its words'
            add(line - 1, range(token, token + max(int(words[2]) - int(words[1]), 0) + 1))
        if add(line, range(token, token + 1)) == "_":
            is_annotated[owners[token]] = False
    expressions = {
        tuple(sorted(own)): categories[key]
        for key, own in tokens.items()
        if is_annotated[key[0]] and not _NOT_VERBAL.fullmatch(categories[key])
    }
    return Annotation(expressions, is_annotated)
