"""The model that a run continues from, and whether it suits the corpus and the settings."""

import dataclasses
import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.corpus.corpus import Corpus
from fastajl.io import hdf5
from fastajl.io.outputs import Location
from fastajl.io.tuples.table import VERB
from fastajl.lang.identify import language_name
from fastajl.models import ready
from fastajl.models.expression_table import Expressions
from fastajl.models.stored import Contents
from fastajl.support.errors import FastajlError, SettingError
from fastajl.training.settings import Settings

log = logging.getLogger(__name__)

INHERITED = ("dim", "alpha", "agreement")  # the weights mean nothing under other values
FAMILIAR = 0.2  # the least share of a corpus's tuples whose verb the base must know


@dataclass(frozen=True)
class Base:
    name: str
    path: Path
    checksum: str
    contents: Contents
    expressions: Expressions | None

    def settings_for(self, settings: Settings) -> Settings:
        own, given = self.contents.summary["settings"], settings.given or frozenset()
        for name in given.intersection(INHERITED):
            if getattr(settings, name) != own[name]:
                raise SettingError(
                    f"{self.name} was trained with {name} {own[name]}, and --from keeps that; "
                    f"leave out --{name}, or --from"
                )
        inherited = dataclasses.replace(settings, **{name: own[name] for name in INHERITED})
        object.__setattr__(inherited, "given", settings.given and given.union(INHERITED))
        return inherited

    def suited_to(self, corpus: Corpus, source: Location) -> "Base":
        """The part of the base that this corpus can add to. Another language is refused."""
        theirs, ours = self.contents.summary, corpus.summary
        languages = [summary.get("language") for summary in (theirs, ours)]
        if all(languages) and len(set(languages)) > 1:
            first, second = map(language_name, map(str, languages))
            raise FastajlError(
                f"{self.name} is a model of {first}, and {source} is in {second}; leave out --from"
            )
        verbs, table = set(self.contents.verbs), corpus.table
        known = np.array([verb in verbs for verb in table.verbs])[table.rows[:, VERB]]
        if (share := np.average(known, weights=table.counts)) < FAMILIAR:
            raise FastajlError(
                f"{self.name} knows the verb of only {share:.0%} of the tuples in {source}, which "
                "may be in another language or not in lemmas; leave out --from"
            )
        if not corpus.candidates:
            if self.expressions is not None:
                log.warning(
                    f"{source} holds tuples and no sentences, so the new model will score only "
                    f"verb-object phrases; a parse would keep the other kinds of {self.name}"
                )
            return dataclasses.replace(self, expressions=None)
        if self.expressions is None:
            log.warning(
                f"{self.name} was trained on tuples alone, so the new model will score only "
                "verb-object phrases; for the other kinds, leave out --from or name another model"
            )
        elif ours["tokens"] > theirs["tokens"] + theirs.get("base", {}).get("tokens", 0):
            log.warning(
                f"{source} is larger than all that {self.name} has read, whose word vectors are "
                "kept as they are; it may do better without --from"
            )
        return self

    def facts(self) -> dict[str, Any]:
        """For the new model's summary."""
        own = self.contents.summary
        tokens = own.get("tokens", 0) + own.get("base", {}).get("tokens", 0)
        base = {"name": Path(self.name).name, "tokens": tokens}
        return {name: own[name] for name in ("credit", "language", "trimmed") if own.get(name)} | {
            "base": base
        }


def open_base(model: Location) -> Base:
    with hdf5.read(path := Path(ready.path_of(model)), "model") as stored:
        contents = Contents.load(stored)
        expressions = Expressions.load(stored) if "expressions" in stored else None
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return Base(str(model), path, checksum, contents, expressions)
