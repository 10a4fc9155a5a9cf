"""Records that each hold a text: rows of CSV, JSON objects, data frames and plain strings."""

import csv
import itertools
import json
import math
import numbers
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from fastajl.io import tables
from fastajl.io.files import LINE, Block, Fragment
from fastajl.io.options import Reading
from fastajl.io.tables import cells, column_names
from fastajl.support.errors import FastajlError, bad_line

MAX_RECORD = 50_000_000  # characters; a file that is one JSON array counts as one record
Reject = Callable[[int, str, str], None]  # gets a line, its problem, and "rows"
_Record = tuple[int, Any, Any]  # its row's number, its text and its id


def column_at(titles: Sequence[str], wanted: str) -> int | None:
    """By its exact title, or else whatever its case and spacing."""
    if wanted in titles:
        return titles.index(wanted)
    names, name = column_names([*titles]), column_names([wanted])[0]
    return names.index(name) if name and name in names else None


def _columns(titles: Sequence[str], name: str, reading: Reading) -> tuple[int, int | None]:
    """Where the text and the id are."""
    text = column_at(titles, reading.text_column or "text")
    identifier = column_at(titles, reading.id_column or "id")
    if text is None or (identifier is None and reading.id_column):
        kind, wanted = ("text", reading.text_column) if text is None else ("id", reading.id_column)
        listed = ", ".join(title[:30] for title in titles[:12]) + ", …" * (len(titles) > 12)
        raise FastajlError(
            f"{name} has no column {wanted or kind}, only: {listed}; name one with --{kind}-column"
            + ", or read the whole file with --format text" * (not wanted)
        )
    return text, identifier


def find_header(lines: list[str], reading: Reading, is_csv: bool) -> tuple[int, str] | None:
    """The line that names the column of texts, and its separator.

    Unless the file is known to be CSV, that must be its first line, and unlike a sentence.
    """

    def is_header(at: int, mark: str, row: list[str]) -> bool:
        row = [lines[at].strip(' "')] if mark == tables.SPACE else row
        are_titles = len(row) > 1 and all(len(x.split()) < 4 and x[-1:] != "." for x in row)
        has_text = column_at(row, reading.text_column or "text") is not None
        return has_text and (is_csv or are_titles)

    found = tables.find_header(lines if is_csv else lines[:1], is_header)
    return found and (found[0], found[1].replace(tables.SPACE, ","))


def _lines(text: Iterable[Block], name: str) -> Iterator[str]:
    rest = ""
    for block in text:
        *lines, rest = LINE.findall(rest + block.text.replace("\ufeff", "")) or [""]
        yield from lines
        if len(rest) > MAX_RECORD:
            raise bad_line(name, block.first_line, f"over {MAX_RECORD:,} characters; split it")
    yield rest


def csv_records(
    text: Iterable[Block], sample: list[str], name: str, reading: Reading, reject: Reject
) -> Iterator[_Record]:
    """Rows are numbered as a spreadsheet shows them."""
    if not (filled := [line for line in sample if line.strip(" \t,;")]):
        return
    likeliest = sample.index(filled[0]), max(",\t;|", key=filled[0].count)
    at, mark = find_header(sample, reading, True) or likeliest
    titles = cells(sample[at], mark)
    own, identifier = _columns(titles, name, reading)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    # Between tabs, many programs write quotes as they stand in the text.
    is_quoted = (mark != "\t" and len(titles) > 1) or _is_quoted(
        sample[at + 1 :], mark, len(titles)
    )
    rows = csv.reader(
        itertools.islice(_lines(text, name), at + 1, None),
        delimiter=mark,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        strict=True,
    )
    for number in itertools.count(at + 2):
        line = at + 2 + rows.line_num
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error:
            problem = 'a quote in this row does not close at the end of its cell; write it as ""'
            if at + 1 + rows.line_num > line:  # it took later rows with it
                raise bad_line(name, line, problem) from None
            reject(line, problem, "rows")
            continue
        row = [f"{mark} ".join(row)] if len(titles) == 1 else row
        if any(map(str.strip, row[len(titles) :])):
            problem = f"{len(row)} cells, not {len(titles)}; put quotes around a cell with {mark!r}"
            reject(line, problem, "rows")
        elif (
            any(map(str.strip, row)) and [*map(str.strip, row)] != titles
        ):  # joined files repeat it
            row += [""] * len(titles)
            yield number, row[own], None if identifier is None else row[identifier].strip() or None


def _is_quoted(lines: list[str], mark: str, width: int) -> bool:
    rows = csv.reader((f"{line}\n" for line in lines), delimiter=mark, strict=True)
    try:
        return all(len(row) <= width for row in rows) or width == 1
    except csv.Error:  # the sample may end inside a cell
        return rows.line_num == len(lines) and any(0 < x.count(mark) + 1 < width for x in lines)


def json_records(
    text: Iterable[Block], name: str, reading: Reading, reject: Reject
) -> Iterator[_Record]:
    """JSON Lines, or one array of objects."""
    lines = ((at, line) for at, line in enumerate(_lines(text, name), 1) if line.strip())

    def objects() -> Iterator[tuple[int, Any]]:
        for count, (at, line) in enumerate(lines):
            is_whole = count == 0 and (line.lstrip().startswith("[") or line.strip() == "{")
            parts, size = [line], len(line)
            for _, more in lines if is_whole else ():
                parts.append(more)
                if (size := size + len(more)) > MAX_RECORD:
                    raise FastajlError(f"{name} is over {MAX_RECORD:,} characters; use JSON Lines")
            try:
                value = json.loads("".join(parts), strict=False)
            except (ValueError, RecursionError) as error:
                at += getattr(error, "lineno", 1) - 1 if is_whole else 0
                reject(at, "this is no JSON object; mend it, or write one on each line", "rows")
            else:
                yield from (
                    enumerate(value, 1) if is_whole and type(value) is list else [(at, value)]
                )

    return object_records(objects(), name, reading)


def object_records(
    objects: Iterable[tuple[int, Any]], name: str, reading: Reading
) -> Iterator[_Record]:
    """Numbered dicts or strings. A later dict may lack a key, as a row may have an empty cell."""
    lacking, has_text = None, False
    for count, (number, one) in enumerate(objects):
        if not isinstance(one, Mapping):
            yield number, one, None
            continue
        titles, values = [*map(str, one)], [*one.values()]
        own = column_at(titles, reading.text_column or "text")
        identifier = column_at(titles, reading.id_column or "id")
        if own is not None and not has_text:
            has_text = bool(_columns(titles, name, reading))
        lacking = lacking or titles
        if not has_text and count > 1000:
            break
        yield number, *(None if at is None else values[at] for at in (own, identifier))  # type: ignore[misc]
    if lacking and not has_text:
        _columns(lacking, name, reading)


def frame_records(frame: Any, name: str, reading: Reading) -> Iterator[_Record]:
    """A pandas or Polars table. An index of pandas counts as a column, if it has a name."""
    frame = frame.collect() if type(frame).__name__ == "LazyFrame" else frame
    titles = [*frame.columns]
    if type(frame).__module__.startswith("pandas") and frame.index.name not in (None, *titles):
        frame = frame.reset_index()
        titles = [*frame.columns]
    own, identifier = _columns([*map(str, titles)], name, reading)
    ids = itertools.repeat(None) if identifier is None else frame[titles[identifier]]
    return zip(itertools.count(1), frame[titles[own]], ids, strict=False)


def is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or value is getattr(sys.modules.get("pandas"), "NA", None)


def record_text(records: Iterable[_Record], name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    """Each record is a document of its own."""
    for number, text, identifier in records:
        if not isinstance(text, str | numbers.Number) and not is_missing(text):
            raise FastajlError(
                f"{name}, row {number}: its text is a {type(text).__name__}; give strings, or name "
                "another column with --text-column"
            )
        if is_missing(text) or not str(text).strip():
            skipped["row(s) with no text"] += 1
            continue
        identifier = identifier.item() if hasattr(identifier, "item") else identifier
        if isinstance(identifier, float) and identifier.is_integer():  # in a column with gaps
            identifier = int(identifier)
        if not isinstance(identifier, str | int | float) or is_missing(identifier):
            identifier = None if is_missing(identifier) else str(identifier)
        text = str(text).encode(errors="replace").decode()  # an emoji may have been cut in half
        yield Fragment(f"{text}\n\n", 0, f"row {number}", number, identifier, 0)
