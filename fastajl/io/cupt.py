"""The expressions that people have marked in a .cupt file."""

import re
from typing import TYPE_CHECKING

from fastajl.support.errors import bad_line

if TYPE_CHECKING:
    from fastajl.io.conllu import Parse

COLUMN = "PARSEME:MWE"
_CODE = re.compile(r"(\d+)(?::(\S+))?")


def marked_expressions(parse: "Parse", name: str) -> dict[tuple[int, ...], str]:
    """Each expression's category, by its tokens, which count from the start of these sentences."""
    block, columns = parse.block, parse.dialect.columns
    if COLUMN not in columns:
        raise bad_line(name, block.first_line, f"there is no {COLUMN} column; give a .cupt file")
    lines, place, starts = block.lines(), columns.index(COLUMN), parse.sentences.starts
    tokens: dict[tuple[int, str], list[int]] = {}
    categories: dict[tuple[int, str], str] = {}
    for token, line in enumerate(parse.token_lines.tolist()):
        if (cell := lines[line].split("\t")[place].strip()) in ("*", "_", ""):
            continue
        for code in cell.split(";"):
            if not (match := _CODE.fullmatch(code.strip())):
                problem = f"{cell[:30]!r} is not a mark such as 1:VID, 1 or *; mend it"
                raise bad_line(name, block.first_line + line, problem)
            key = int(starts.searchsorted(token, "right")), match[1]
            tokens.setdefault(key, []).append(token)
            categories[key] = match[2] or categories.get(key, "")
    return {tuple(own): categories[key] for key, own in tokens.items()}
