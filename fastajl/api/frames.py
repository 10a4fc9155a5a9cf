"""Results as a table of pandas or Polars."""

import importlib
from collections.abc import Iterable, Mapping
from typing import Any

from fastajl.support.errors import FastajlError, SettingError

_OF_A_USE = ("phrase", "expression", "kind", "class", "score", "literal", "spans")


def to_frame(results: Iterable[Mapping[str, Any]], library: str = "pandas") -> Any:
    """A data frame of what a function returned. From `tag`, it has a row for each expression.

    Args:
        results: Rows from `tag`, `concordance`, `idioms`, `score`, `compare` or the like.
        library: "pandas" or "polars".
    """
    if library not in ("pandas", "polars"):
        raise SettingError(f'library must be "pandas" or "polars", not {library!r}')
    try:
        frame = importlib.import_module(library).DataFrame
    except ImportError:
        raise FastajlError(f"to_frame needs {library}; run: pip install {library}") from None
    given = [results] if isinstance(results, Mapping) else list(results)
    rows = [{**row, **use} for row in given for use in row.get("expressions", [{}])]
    keys = (key for row in rows or given for key in row)
    columns = dict.fromkeys(keys if rows else [*keys, *_OF_A_USE])
    table = {key: [row.get(key) for row in rows] for key in columns if key != "expressions"}
    return frame(table) if library == "pandas" else frame(table, strict=False)
