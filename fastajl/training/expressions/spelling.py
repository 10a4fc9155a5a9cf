"""Expressions as the corpus writes them: the commonest wording, and example sentences."""

from dataclasses import dataclass

import numpy as np

from fastajl.io.sentences import Numbering
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models.examples import Examples
from fastajl.phrases import wording as w
from fastajl.support.parallel import in_order
from fastajl.training.expressions.measuring import Measuring, sample

LOOKED_AT = 60  # occurrences of an expression, for its wording
LONGEST = 8  # tokens of a wording; a longer one is shown with its gap left out
EXAMPLES, READABLE = 3, (8, 28)  # the latter in tokens
FROZEN = 0.9  # the share of one verb form from which an expression is cited in it
VARIED = 0.25  # and that of its commonest wording, below which other content words are left out
SOMEONES = {"en": "one's"}  # how a dictionary writes any possessive
_PIECE = 1 << 16  # occurrences
_FILLERS = g.NOUN | g.NAME | g.ADJECTIVE | g.ADVERB | g.NUMERAL | g.PERSONAL


def _firsts(rows: np.ndarray, costs: np.ndarray, most: int) -> np.ndarray:
    """The places of each row's cheapest items, row by row."""
    order = np.argsort(rows.astype(np.int64) << 32 | costs, kind="stable")
    ranked = rows[order]
    return order[np.append(np.ones(most, bool), ranked[most:] != ranked[:-most])[: len(order)]]


@dataclass
class Spelling:
    measuring: Measuring
    next_words: np.ndarray  # for each expression, a preposition that belongs to it, or -1
    language: str | None

    def __post_init__(self) -> None:
        self.observed, self.rows = self.measuring.observed, self.measuring.grown.rows
        lexicon, self.threads = self.observed.lexicon, self.measuring.threads.count
        self.forms = [one.partition("\t")[0] for one in lexicon.types.strings]
        self.lower = Numbering().add("\t".join(self.forms).lower().split("\t")).astype(np.int64) + 2
        self.possessive = lexicon.traits[:, g.FLAGS] & g.POSSESSIVE > 0
        self.possessive &= self.language in SOMEONES
        self.possessives = set(np.flatnonzero(self.possessive).tolist())
        self.pieces = self._pieces()

    def _pieces(self) -> list[np.ndarray]:
        """The occurrences to look at, for a run of expressions at a time, which bounds memory."""
        counts = self.measuring.counts
        some = np.flatnonzero(sample(self.rows, counts, LOOKED_AT))
        runs = (np.cumsum(np.minimum(counts, LOOKED_AT)) // _PIECE).astype(np.int32)[
            self.rows[some]
        ]
        order = np.argsort(runs, kind="stable")
        return np.split(some[order], np.flatnonzero(np.diff(runs[order])) + 1)

    def tokens(self, some: np.ndarray) -> np.ndarray:
        """Those of these occurrences' tokens that are words of their expressions, or -1."""
        occurrences, rows = self.observed.occurrences[some], self.rows[some]
        condition = self.measuring.grown.conditions[rows, 1]
        tokens = np.column_stack(
            [w.own_tokens(occurrences), occurrences[:, g.ARTICLE : g.NEXT_NOUN + 1]]
        )
        first = np.where(tokens[:, :4] < 0, 2**31 - 1, tokens[:, :4]).min(axis=1)
        article, modifier, following, its_noun = tokens[:, 4:].T
        article[article < first] = -1
        modifier[condition != w.WITH_MODIFIER] = -1
        its_noun[condition != w.WITH_COMPLEMENT] = -1
        following[
            (self.observed.wording[some, w.NEXT] != self.next_words[rows]) & (its_noun < 0)
        ] = -1
        return tokens

    def wordings(self, named: np.ndarray) -> tuple[list[str], list[str]]:
        """Each expression's commonest wording, and the same as a dictionary would cite it."""
        found = [*in_order(lambda some: self._wordings(some, named), self.pieces, self.threads)]
        forms, cited = (
            [one for piece in side for one in piece] for side in zip(*found, strict=True)
        )
        return forms, cited

    def _wordings(self, some: np.ndarray, named: np.ndarray) -> tuple[list[str], list[str]]:
        observed, measuring = self.observed, self.measuring
        tokens, rows = self.tokens(some), self.rows[some]
        first, last = np.where(tokens < 0, 2**31 - 1, tokens).min(axis=1), tokens.max(axis=1)
        is_verbal = np.array([kind.is_verbal for kind in kinds.TABLE])[measuring.keys[rows, 0]]
        verbs = np.where(is_verbal, tokens[:, 0], -1)
        text, spelled, possessive = observed.text, self.lower, self.possessive
        exact, cited = rows.astype(np.int64), rows.astype(np.int64)
        for step in range(LONGEST):
            live = np.flatnonzero(first + step <= last)
            words = text.words[first[live] + step]
            exact[live] = exact[live] * 0x2545F4914F6CDD1D + spelled[words]
            free = np.where(
                possessive[words], 1, spelled[words] * (first[live] + step != verbs[live])
            )
            cited[live] = cited[live] * 0x2545F4914F6CDD1D + free
        # A wording that lacks its expression's preposition, or has words in between, ranks after.
        lacking = (self.next_words[rows] >= 0) & (tokens[:, 6] < 0)
        length = np.minimum(last - first, 63)
        passive = observed.wording[some, w.PASSIVE] & (tokens[:, 0] > tokens[:, 3])

        def best(hashes: np.ndarray, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            order = np.argsort(hashes)
            starts = np.flatnonzero(np.diff(hashes[order], prepend=hashes[order[:1]] - 1))
            places, counts = np.minimum.reduceat(order, starts), np.diff(starts, append=len(order))
            costs = (
                (1023 - np.minimum(counts, 1023)) * 64 + length[places] + (penalty[places] << 16)
            )
            chosen = _firsts(rows[places], costs, 1)
            return places[chosen], counts[chosen]

        def written(places: np.ndarray, cite: bool, varied: np.ndarray) -> list[str]:
            steps = np.minimum(first[places, None] + np.arange(LONGEST), len(text.words) - 1)
            free = observed.lexicon.traits[text.words[steps], g.CLASS] & _FILLERS > 0
            free &= varied[:, None] & ~possessive[text.words[steps]]
            free &= ~(steps[:, :, None] == tokens[places, None]).any(axis=2)
            columns = (
                np.where(free, -1, text.words[steps]),
                text.spaces[steps],
                last[places] - first[places],
                text.words[last[places]],
                verbs[places] - first[places],
                measuring.keys[rows[places], kinds.HEAD],
                named[rows[places]],
            )
            found, forms, lemmas = [], self.forms, observed.vocabulary.lemmas
            owned = self.possessives if cite else set()
            for words, spaces, end, closing, verb, lemma, keep in zip(
                *(one.tolist() for one in columns), strict=True
            ):
                if end >= LONGEST:
                    words, spaces, verb, end = (
                        [words[0], -1, closing],
                        [1, 1, 0],
                        2 if verb == end else verb and -1,
                        2,
                    )
                line = ""
                for at in range(end + 1):
                    if (word := words[at]) < 0 and line.endswith(("…", "… ")):
                        line = line.rstrip() + " " * spaces[at]
                        continue
                    form = (
                        "…"
                        if word < 0
                        else SOMEONES[self.language or ""]
                        if word in owned
                        else forms[word]
                    )
                    line += (lemmas[lemma] if cite and at == verb else form) + " " * spaces[at]
                found.append(line.strip() if keep else line.strip().lower())
            return found

        too_long = (length >= LONGEST) * 4
        (places, times), (others, together) = (
            best(exact, too_long + lacking),
            best(cited, too_long + lacking + 2 * passive),
        )
        # "According to" and "based on" hardly occur in any other form, and are cited in theirs.
        flags = observed.lexicon.traits[text.words[verbs[places]], g.FLAGS]
        heads = spelled[text.words[verbs]]
        own = rows - rows[places[:1]]  # from 0 in this piece
        alike = np.bincount(own, heads == heads[places][own]) / np.bincount(own)
        frozen = (flags & (g.NONFINITE | g.BASE_FORM) == g.NONFINITE) & (alike >= FROZEN)
        differs = np.where(verbs[places] >= 0, ~frozen, together > times) | (tokens[others, 4] >= 0)
        varied = together < VARIED * np.bincount(own)  # "in the … century", "put … on the map"
        varied &= ~(is_verbal[places] & frozen)
        differs |= varied
        forms = written(places, False, np.zeros(len(places), bool))
        dictionary, cited_forms = forms.copy(), written(others[differs], True, varied[differs])
        for row, one in zip(np.flatnonzero(differs).tolist(), cited_forms, strict=True):
            dictionary[row] = one
        return forms, dictionary

    def _exemplary(self) -> np.ndarray:
        """Occurrences in readable sentences and the usual wording, from different documents."""
        observed, text = self.observed, self.observed.text
        fresh = np.zeros(len(self.rows), bool)
        fresh[self.measuring.first_in_document] = True
        usual_frames = self.measuring.frames().argmax(axis=1)
        prints = np.add.reduceat(text.words.view(np.uint32), observed.starts[:-1], dtype=np.uint32)
        prints *= np.uint32(0x9E3779B1)

        def chosen(some: np.ndarray) -> np.ndarray:
            sentences = observed.occurrences[some, g.SENTENCE]
            rows, wording = self.rows[some], observed.wording[some]
            lengths = text.lengths[sentences].astype(np.int64)
            # One sentence, or a copy of it, is never shown twice for one expression.
            both = rows.astype(np.int64) << 32 | prints[sentences]
            distinct = np.unique(both, return_index=True)[1]
            awkward = np.maximum(READABLE[0] - lengths, 0) + np.maximum(lengths - READABLE[1], 0)
            awkward += 20 * (wording[:, w.GAP] > 1) + 20 * wording[:, w.CAPITALISED]
            # A small corpus counts "at hand" with "at the hands of", of which it is no example.
            unusual = wording[:, w.FRAME] != usual_frames[rows]
            lacking = (self.next_words[rows] >= 0) & (wording[:, w.NEXT] != self.next_words[rows])
            awkward += 30 * unusual + 30 * lacking
            costs = np.minimum(awkward + 10 * ~fresh[some], 1023) << 20 | prints[sentences] >> 12
            return some[distinct[_firsts(rows[distinct], costs[distinct], EXAMPLES)]]

        return np.concatenate([*in_order(chosen, self.pieces, self.threads)])

    def examples(self) -> Examples:
        some = self._exemplary()
        sentences, tokens = self.observed.occurrences[some, g.SENTENCE], self.tokens(some)
        places = np.where(tokens < 0, -1, tokens - self.observed.starts[sentences, None])
        return Examples.at(self.rows[some], sentences, places)
