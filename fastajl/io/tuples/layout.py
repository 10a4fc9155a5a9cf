"""Works out from a table's first lines which column holds which part of a tuple."""

import re
from dataclasses import dataclass

from fastajl.io import tables
from fastajl.io.options import Reading
from fastajl.io.tables import SEPARATORS, SPACE, TAB, cells, likeliest_separator, trimmed
from fastajl.io.tuples.table import SLOTS
from fastajl.support.errors import FastajlError, SettingError, bad_line

Roles = tuple[str, ...]  # what each column holds; empty for a column that is not read

SVO = SLOTS[:3]
COUNTS: Roles = ("count", "verb", "subject", "object")
POSITIONAL = {3: SVO, 4: (*SVO, "count"), 5: SLOTS, 6: (*SLOTS, "count")}
MAX_COLUMNS = 1000
_NAMES = {
    name: role
    for role, names in {
        "subject": "subject subjects subj s arg1",
        "verb": "verb verbs v predicate pred",
        "object": "object objects obj o dobj directobject arg2",
        "preposition": "preposition prepositions prep p",
        "noun": "noun nouns n pobj",
        "count": "count counts freq frequency occurrences",
    }.items()
    for name in names.split()
}
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_PREPOSITIONS = "about after as at before between by for from in into of on to with".split()


@dataclass(frozen=True)
class Layout:
    separator: str
    shapes: dict[int, Roles]  # by the number of cells in a row
    is_counts: bool = False
    header: tuple[str, ...] = ()
    first_row: int = 0  # lines before it are the title and the header

    @property
    def widest(self) -> Roles:
        return self.shapes[max(self.shapes)]

    @property
    def columns(self) -> str:
        if self.shapes is POSITIONAL:
            return "subject verb object [preposition noun] [count]"
        return " ".join(role or "(unused)" for role in self.widest)

    def describe(self) -> str:
        kind = "the paper's counts" if self.is_counts else "a table"
        return f"{kind} ({self.columns}, separated by {SEPARATORS[self.separator]})"


def _roles(row: list[str]) -> Roles:
    roles = [_NAMES.get(name, "") for name in tables.column_names(row)]
    if "noun" in roles and "preposition" not in roles:
        at = roles.index("noun")
        if row[at].lower() == "n":  # alone, it is the statistician's name for a count
            roles[at] = "" if "count" in roles else "count"
    return tuple(roles)


def _problem(roles: Roles) -> str | None:
    named = [role for role in roles if role]
    if len(named) != len(set(named)):
        return "a column is named twice"
    if not {"verb", "object"} <= set(named):
        return "verb and object must both be named"
    if ("preposition" in named) != ("noun" in named):
        return "preposition and noun must be named together"
    if len(roles) > MAX_COLUMNS:
        return f"a table has at most {MAX_COLUMNS} columns"
    return None


def _named(separator: str, roles: Roles, header: list[str], first_row: int) -> Layout:
    if separator == SPACE:  # where an empty cell leaves no trace
        short = tuple(role for role in roles if role not in SLOTS[3:])
        shapes = {len(short): short, len(roles): roles}
    else:
        needed = max(roles.index(role) for role in SVO if role in roles) + 1
        shapes = dict.fromkeys(range(needed, len(roles) + 1), roles)
    return Layout(separator, shapes, roles == COUNTS, tuple(header), first_row)


def _could_be_tuple(row: list[str]) -> bool:
    has_count = len(row) in (4, 6) and any(map(_NUMBER.fullmatch, (row[0], row[-1])))
    return has_count or len(row) in (3, 5)


def _tuples_among(lines: list[str], separator: str) -> list[list[str]]:
    rows = (trimmed(cells(line, separator)) for line in lines if not line.startswith("#"))
    return [row for row in rows if _could_be_tuple(row)]


def _is_header(row: list[str], separator: str, above: list[str], below: list[str]) -> bool:
    """A corpus about grammar has tuples such as "verb have subject before object"."""
    roles = _roles(row)
    named = len(roles) - roles.count("")
    if "verb" not in roles or named < (2 if len(row) == 2 else 3):
        return False
    if named == len(row) and not _problem(roles):
        return True
    tuples = _tuples_among(above, separator)
    follows_tuples = len(tuples) > 2 or any("".join(other).islower() for other in tuples)
    if _could_be_tuple(row) and (follows_tuples or row[3:4] in ([one] for one in _PREPOSITIONS)):
        return False
    widths = [len(cells(line, separator)) for line in below if line.strip()]
    fits = sum(len(row) - 2 <= width <= len(row) for width in widths)
    return separator != SPACE or named == len(row) or fits > len(widths) / 2


def find_header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The line that names the columns, its separator and its cells."""

    def names(separator: str, row: list[str]) -> list[str]:
        return row[1:] if separator == SPACE and row[:1] == ["#"] else row

    found = tables.find_header(
        lines, lambda at, mark, row: _is_header(names(mark, row), mark, lines[:at], lines[at + 1 :])
    )
    return found and (*found[:2], names(*found[1:]))


def _given_roles(columns: str) -> Roles:
    given = re.split(r"\s*,\s*|\s+", columns.strip())
    roles = _roles(given)
    unknown = [cell for cell, role in zip(given, roles, strict=True) if not role]
    problem = _problem(roles)
    if problem or set(unknown) - {"_", "-", ""}:
        raise SettingError(
            f"--columns: {problem or 'unknown name'}; list {', '.join(SLOTS)} and count "
            "in the file's order, with _ for a column to ignore"
        )
    return roles


def layout_in_memory(names: list[str] | None, name: str, reading: Reading) -> Layout:
    """The layout of a data frame with these column names, or of rows that have none."""
    roles = _given_roles(reading.columns) if reading.columns else _roles(names or [])
    if names is not None and len(names) != len(roles):
        raise SettingError(f"--columns lists {len(roles)} columns, but {name} has {len(names)}")
    if not reading.columns and (problem := _problem(roles)):
        placed = POSITIONAL.get(len(roles), ())
        agrees = placed and all(role in ("", own) for role, own in zip(roles, placed, strict=True))
        if names is None or agrees:
            return Layout(TAB, POSITIONAL)
        raise FastajlError(f"{name}: among its columns, {problem}; rename them, or use --columns")
    return _named(TAB, roles, [], 0)


def find_layout(lines: list[str], name: str, reading: Reading) -> Layout:
    header = find_header(lines)
    if header and len(above := _tuples_among(lines[: header[0]], header[1])) > 3:
        doubt = f"this looks like a header, but {len(above)} lines above it look like tuples"
        raise bad_line(name, header[0] + 1, f"{doubt}; move it to the top, or delete it")
    if reading.columns:
        roles = _given_roles(reading.columns)
        if header:
            return _named(header[1], roles, header[2], header[0] + 1)
        separator = likeliest_separator(lines, min(3, len(roles)))
        rows = [cells(line, separator) for line in lines]
        return _named(separator, roles, [], _after_title(rows, separator, roles))
    if header:
        at, separator, row = header
        if problem := _problem(roles := _roles(row)):
            raise bad_line(name, at + 1, f"in this header, {problem}; rename it, or use --columns")
        return _named(separator, roles, row, at + 1)

    spaced = [cells(line, SPACE) for line in lines]
    is_counts = _share(spaced, 0, 4) > 0.5 and not _has_wider_separator(lines)
    separator = SPACE if is_counts else likeliest_separator(lines, 3)
    rows = [cells(line, separator) for line in lines]
    leading, trailing = _share(rows, 0, 4), _share(rows, 3, 4)
    if reading.format == "auto" and leading == trailing > 0.5:
        raise FastajlError(
            f"{name}: rows both start and end with a number; say which is the count with "
            "--format counts (first) or --format table (last)"
        )
    if reading.format == "counts" or (reading.format == "auto" and leading > max(trailing, 0.49)):
        return Layout(separator, {4: COUNTS}, True, (), _after_title(rows, separator, COUNTS))
    return Layout(separator, POSITIONAL, False, (), _after_title(rows, separator, ()))


def _has_wider_separator(lines: list[str]) -> bool:
    """Commas are no sign of one, since the paper's format joins words with them."""
    filled = [line for line in lines if line.strip()]
    return sum(bool(re.match(r"\s*\d+\s*([;|\t]|,\D)", line)) for line in filled) > len(filled) / 2


def _share(rows: list[list[str]], column: int, width: int) -> float:
    """The share of rows that have this width and a number in this column."""
    filled = [row for row in map(trimmed, rows) if len(row) > 1]
    fitting = sum(len(row) == width and bool(_NUMBER.fullmatch(row[column])) for row in filled)
    return fitting / max(1, len(filled))


def _after_title(rows: list[list[str]], separator: str, roles: Roles) -> int:
    """Where the rows start in a table with no header. A broken first row is not a title."""

    def could_be_data(row: list[str]) -> bool:
        if roles[:1] == ("count",):
            return bool(_NUMBER.fullmatch(row[0]))
        if roles:
            return len(row) == len(roles)
        return _could_be_tuple(row)

    filled = [(at, row) for at, row in enumerate(map(trimmed, rows)) if row]
    plain = all(cell == "NULL" or cell == cell.lower() for _, row in filled[3:] for cell in row)
    start = 0
    for at, row in filled[:-1][:3]:
        set_apart = any(not trimmed(other) for other in rows[at + 1 : at + 3])
        capitalised = plain and len(filled) > 5 and row[0].istitle()
        if could_be_data(row):
            is_title = separator == SPACE and capitalised and set_apart
        else:
            alone = len(row) == 1 and (separator != SPACE or row[0].startswith("sep="))
            is_title = alone or capitalised or row[0].startswith("#") or not trimmed(rows[at + 1])
        if not is_title:
            break
        start = at + 1
    return start
