"""Tuples in memory: a pandas or Polars table, or plain rows. Neither library is imported here."""

import itertools
import numbers
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fastajl.reading.layout import layout_in_memory
from fastajl.reading.tally import Tally
from fastajl.reading.tuple_rows import TupleRows, converted, count_in

CHUNK = 100_000  # rows
_NOT_TEXT = "\0"  # which no word or count may hold


def _is_instance(value: object, library: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def is_frame(value: object) -> bool:
    """Whether this is a pandas or Polars table."""
    kinds = (("pandas", "DataFrame"), ("polars", "DataFrame"), ("polars", "LazyFrame"))
    return any(_is_instance(value, *kind) for kind in kinds)


def _text(value: Any) -> str:
    """The cell that a file would hold. A column with a gap has floats where it had integers."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return str(value) if isinstance(value, numbers.Number) else _NOT_TEXT


def _texts(values: Iterable[Any]) -> list[str]:
    return [value if type(value) is str else _text(value) for value in values]


def read_frame(frame: Any, tally: Tally) -> None:
    """Count the tuples of a table.

    Args:
        frame: A pandas or Polars table. Its columns are those that the reading's `columns` lists,
            or else go by their names, as in a file's header, or else by position. A null is a
            missing word.
        tally: Takes the tuples, and says what to do with a bad row.
    """
    if _is_instance(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    is_polars = _is_instance(frame, "polars", "DataFrame")
    layout = layout_in_memory([*map(str, frame.columns)], tally.name or "the table", tally.reading)
    rows, roles = TupleRows(layout, tally, in_memory=True), layout.shapes[frame.shape[1]]
    for start in range(0, len(frame), CHUNK):
        part = (frame if is_polars else frame.iloc)[start : start + CHUNK]
        cells = {
            role: _texts((part.to_series(at) if is_polars else part.iloc[:, at]).to_list())
            for at, role in enumerate(roles)
            if role
        }
        found = {
            role: converted(count_in if role == "count" else rows.word_id, column)
            for role, column in cells.items()
        }
        odd = np.zeros(len(part), bool)
        if layout.is_counts:
            odd[:] = ["," in subject for subject in cells["subject"]]
        rows.add_odd(
            (start + at, [cells[role][at].strip() if role else "" for role in roles])
            for at in np.flatnonzero(rows.add_plain(found, odd)).tolist()
        )


def read_tuples(rows: Iterable[Sequence[Any]], tally: Tally) -> None:
    """Count tuples that are given as Python values.

    Args:
        rows: Each is subject, verb, object, [preposition, noun], [count], unless the reading's
            `columns` says otherwise. None is a missing word.
        tally: Takes the tuples, and says what to do with a bad row.
    """
    reader = TupleRows(layout_in_memory(None, tally.name, tally.reading), tally, in_memory=True)
    numbered = enumerate(rows)
    while chunk := list(itertools.islice(numbered, CHUNK)):
        reader.add_odd((at, _cells(row)) for at, row in chunk)


def _cells(row: Any) -> list[str]:
    """Anything but a row is one cell, so that "dog" is refused and not read as three words."""
    is_row = isinstance(row, tuple | list) or (isinstance(row, np.ndarray) and row.ndim == 1)
    return [*map(_text, row)] if is_row else [_NOT_TEXT]
