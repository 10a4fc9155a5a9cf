"""Example sentences, kept as tokens so that only those shown are ever spelled."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fastajl.io.hdf5 import Stored
from fastajl.io.sentences import spell

ROW, END, SOURCE, LINE = range(4)  # the columns of `Examples.table`
SPANS = 8  # tokens of an expression


@dataclass(frozen=True)
class Examples:
    forms: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    # A form's number times two, plus one if a space follows.
    tokens: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    table: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.int32))  # sorted by ROW
    marked: np.ndarray = field(default_factory=lambda: np.zeros((0, SPANS), np.int8))

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.table[:, ROW].astype(np.int64)

    def of(self, row: int) -> list[dict[str, Any]]:
        """Each has its text, its source, and the character offsets of the expression's words."""
        found = []
        for at in range(*self._rows.searchsorted([row, row + 1]).tolist()):
            _, end, source, line = self.table[at].tolist()
            tokens = self.tokens[self.table[at - 1, END] if at else 0 : end].tolist()
            text, spans = spell(
                (self.forms[token >> 1] for token in tokens), (token & 1 for token in tokens)
            )
            own = sorted(
                {
                    tuple(spans[token])
                    for token in self.marked[at].tolist()
                    if 0 <= token < len(spans)
                }
            )
            place = self.sources[source] + (f":{line}" if line else "")
            found.append({"text": text, "source": place, "spans": [*map(list, own)]})
        return found

    def contents(self) -> dict[str, Any]:
        return {f"examples/{name}": getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def load(cls, stored: Stored, rows: int) -> "Examples":
        forms, sources = stored.words("examples/forms"), stored.words("examples/sources")
        tokens = stored.array("examples/tokens", np.int32, None)
        stored.require(tokens.view(np.uint32).max(initial=0) < max(2 * len(forms), 1), "examples")
        table = stored.ids(
            "examples/table", (0, rows), (0, len(tokens) + 1), (0, len(sources)), (0, 2**31)
        )
        return cls(
            forms,
            sources,
            tokens,
            table,
            stored.array("examples/marked", np.int8, len(table), SPANS),
        )


def joined_examples(*parts: tuple[Examples, np.ndarray]) -> Examples:
    """Each part comes with the new number of each of its rows, or -1 to leave its examples out."""
    forms, sources, tables, starts, held = list[str](), list[str](), [], [], 0
    tokens = []
    for part, numbers in parts:
        table = part.table + np.array([0, held, len(sources), 0], np.int32)
        table[:, ROW] = numbers[table[:, ROW]]
        tables.append(table)
        starts.append(np.append(held, table[:, END])[:-1])
        tokens.append(part.tokens + 2 * len(forms))
        forms, sources, held = forms + part.forms, sources + part.sources, held + len(part.tokens)
    table = np.vstack(tables)
    order = np.argsort(table[:, ROW], kind="stable")[np.count_nonzero(table[:, ROW] < 0) :]
    table, lengths = table[order], (table[:, END] - np.concatenate(starts))[order]
    places = np.repeat(table[:, END] - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    table[:, END] = np.cumsum(lengths)
    marked = np.vstack([part.marked for part, _ in parts])[order]
    return Examples(forms, sources, np.concatenate(tokens)[places], table, marked)
