"""Words and expressions of every kind as vectors, from the contexts that they were seen in."""

from collections.abc import Callable, Sequence

import numpy as np

from fastajl.models.expression_table import Expressions
from fastajl.models.scorer import Embedded, Embedder, Space, unit
from fastajl.phrases.resolving import Resolved, Resolver
from fastajl.phrases.vocabulary import CONTENT


class ContextSpace(Embedder):
    holds_longer = True

    def __init__(
        self,
        table: Expressions,
        resolver: Resolver,
        find: Callable[[str], tuple[Resolved, int]],
        name: str,
    ) -> None:
        self.table, self.find, self.name = table, find, name
        self.vocabulary = table.words.vocabulary
        self.resolver = resolver

    def _parts(self, phrase: str) -> tuple[int, list[str]]:
        """The phrase's row or -1, and the lemmas of the content words that the row leaves out."""
        typed = self.resolver.wordings(phrase)[0]
        row, left = -1, [word for word in typed if word.word_class & CONTENT or len(typed) == 1]
        if len(typed) > 1 and (found := self.find(phrase))[1] >= 0:
            row, left = found[1], [word for word in left if word.text in found[0].dropped]
        return row, [word.lemmas[0] for word in left]

    def spell(self, phrase: str) -> tuple[str, ...]:
        row, words = self._parts(phrase)
        return (*words, *(self.table.words_of(row) if row >= 0 else ()))

    def embed(self, phrases: Sequence[str]) -> Embedded:
        table, unknown = self.table, []
        vectors = np.zeros((len(phrases), table.words.vectors.shape[1]), np.float32)
        for vector, (row, words) in zip(vectors, map(self._parts, phrases), strict=True):
            own = table.words.vectors_of(self.vocabulary.numbered(words))
            vector += own.sum(axis=0) + (
                np.sqrt(2) * table.vectors_of(np.array([row]))[0] if row >= 0 else 0
            )
            unknown.append([word for word, one in zip(words, own, strict=True) if not one.any()])
        return Embedded(unit(vectors), unknown)

    def space(self, length: int) -> Space:
        """The words (1), or the expressions that are neither names nor fragments."""
        table = self.table
        if length == 1:
            lemmas = np.flatnonzero(table.words.vectors.any(axis=1))
            return Space(
                [(self.vocabulary.lemmas[at],) for at in lemmas], table.words.vectors_of(lemmas)
            )
        firsts = {
            table.words_of(row): row for row in np.flatnonzero(table.is_ordinary)[::-1].tolist()
        }
        rows = np.sort(np.array(list(firsts.values()), int))
        return Space([table.words_of(row) for row in rows.tolist()], table.vectors_of(rows))
