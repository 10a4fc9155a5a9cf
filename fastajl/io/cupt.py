"""The verbal expressions that people have marked in a .cupt file, the format of PARSEME."""

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastajl.support.errors import bad_line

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
