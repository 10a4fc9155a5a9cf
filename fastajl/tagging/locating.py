"""Where in a sentence a typed phrase stands, however it is inflected or split."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from fastajl.io.files import normal
from fastajl.lang import grammar as g
from fastajl.models.expression_model import SentenceModel
from fastajl.phrases.resolving import Word
from fastajl.phrases.typed import FILLERS, PLACEHOLDERS
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.errors import FastajlError

ARTICLES = frozenset(["a", "an", "the"])
_TOKEN = re.compile(
    r"(?:some)?(?:one|body)['’]s\b|n['’]t\b|['’]s\b|\w+?(?=n['’]t\b)|[^\W_]+(?:[^\s\x00-\u02ff\u2000-\u200b\u200e-\u206f]+\w*)*|[^\s_]",
    re.IGNORECASE,
)


def tokens_of(text: str) -> list[str]:
    """Words, clitics and marks, for text that has no parse."""
    return _TOKEN.findall(text)


class Located(NamedTuple):
    tokens: list[int]  # in order, with the articles that the phrase has
    needed: list[int]  # those that are not mere articles
    is_whole: bool
    inserted: int
    reworded: float


class Pattern:
    """A typed phrase, with what the model knows of it."""

    def __init__(self, phrase: str, model: SentenceModel) -> None:
        self.phrase, self.row, self.kind, self.usual = (
            " ".join(phrase.split()),
            -1,
            "pair",
            float("nan"),
        )
        self.texts = [text for text in tokens_of(normal(phrase)) if any(map(str.isalnum, text))]
        needed = [text for text in self.texts if text not in FILLERS and text not in PLACEHOLDERS]
        self.words: list[Word] = [*map(model.resolver.word, needed or self.texts)]
        if not self.words:
            raise FastajlError(f"{phrase[:60]!r} has no words; write a phrase such as: bear fruit")
        self.allowed = set(self.texts)
        if len(self.texts) > 1:
            found, row = model.find(phrase)
            self.kind = found.kind or self.kind
            # A row that leaves out one of its content words is another phrase's.
            if row >= 0 and not any(
                w.word_class & CONTENT and w.text in found.dropped for w in self.words
            ):
                self.row, self.usual = row, float(model.expressions.verdicts.scores[row])
                self.allowed.update(tokens_of(model.expressions.expression(row)))
        if self.allowed & (FILLERS - ARTICLES):
            self.allowed |= FILLERS - ARTICLES | {"'s", "’s"}
        self.allowed |= {"a", "an"} if self.allowed & {"a", "an"} else set()
        self.slots = sum(text in PLACEHOLDERS and "s" not in text[-1] for text in self.texts)

    def locate(self, texts: Sequence[str], lemmas: Sequence[Collection[str]]) -> list[Located]:
        """Each way to find the phrase around one use of its rarest word, the tightest first.

        `texts` are the sentence's tokens in lower case, and `lemmas` what each may stand for.
        """
        places = [
            [
                at
                for at, own in enumerate(lemmas)
                if texts[at] == word.text or any(one in own for one in word.lemmas)
            ]
            for word in self.words
        ]
        anchor = min(range(len(places)), key=lambda k: (not places[k], len(places[k]), -k))
        found = []
        for centre in places[anchor][:50]:
            chosen = {anchor: centre}
            for k in sorted(range(len(places)), key=lambda k: abs(k - anchor))[1:]:
                free = [at for at in places[k] if at not in chosen.values()]
                if free:
                    step = k - anchor
                    chosen[k] = min(
                        free,
                        key=lambda at: abs(at - centre - step) + 3 * ((at - centre) * step < 0),
                    )
            found.append(self._described(dict(sorted(chosen.items())), texts))
        return sorted(found, key=lambda one: (one.inserted, one.reworded))

    def _described(self, chosen: dict[int, int], texts: Sequence[str]) -> Located:
        needed = sorted(chosen.values())
        between = [
            at for at in range(needed[0], needed[-1]) if at not in needed and texts[at] != "-"
        ]
        own = [at for at in between if texts[at] in self.allowed]
        inserted = max(len(between) - len(own) - 2 * self.slots, 0) + (
            needed != list(chosen.values())
        )
        written = {texts[at] for at in own} | (
            {"a", "an"} if {"a", "an"} & {texts[at] for at in own} else set()
        )
        lacks_article = any(text in ARTICLES and text not in written for text in self.texts[1:])
        inflected = any(
            k
            and self.words[k].word_class & g.NOUN
            and texts[at] != self.words[k].text
            and texts[at] not in self.allowed
            for k, at in chosen.items()
        )
        return Located(
            sorted(needed + own),
            needed,
            len(needed) == len(self.words),
            inserted,
            max(lacks_article, 0.5 * inflected),
        )
