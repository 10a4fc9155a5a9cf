"""Learn from a parsed corpus, with no labels, how literal each phrase is."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastajl.api.comparisons import compare
    from fastajl.api.corpora import extract, preprocess
    from fastajl.api.evaluating import evaluate
    from fastajl.api.expression_lists import idioms
    from fastajl.api.learning import lsa, sweep, train
    from fastajl.api.marking import concordance, tag
    from fastajl.api.queries import info, load, neighbors, rank, score
    from fastajl.api.sharing import export, report, to_frame
    from fastajl.models.tuple_model import Model
    from fastajl.support.errors import FastajlError, Stopped

__all__ = [
    "FastajlError",
    "Model",
    "Stopped",
    "compare",
    "concordance",
    "evaluate",
    "export",
    "extract",
    "idioms",
    "info",
    "load",
    "lsa",
    "neighbors",
    "preprocess",
    "rank",
    "report",
    "score",
    "sweep",
    "tag",
    "to_frame",
    "train",
]

# Names load on first use, so that a query never waits for Numba.
_HOMES = {
    "api.learning": ("lsa", "sweep", "train"),
    "api.comparisons": ("compare",),
    "api.expression_lists": ("idioms",),
    "api.marking": ("concordance", "tag"),
    "api.evaluating": ("evaluate",),
    "api.queries": ("info", "load", "neighbors", "rank", "score"),
    "api.corpora": ("extract", "preprocess"),
    "api.sharing": ("export", "report", "to_frame"),
    "models.tuple_model": ("Model",),
    "support.errors": ("FastajlError", "Stopped"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"fastajl.{home}"), name)
    raise AttributeError(f"module 'fastajl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
