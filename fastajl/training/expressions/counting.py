"""The second pass: the matcher finds every candidate's uses, and they are tallied."""

import logging
from dataclasses import dataclass

import numpy as np

from fastajl.kernels import counters
from fastajl.kernels.jit import bound
from fastajl.lang import kinds
from fastajl.models.examples import Examples
from fastajl.phrases.match_index import Patterns
from fastajl.phrases.matcher import Matcher
from fastajl.phrases.phrase_counts import PhraseCounts
from fastajl.support.parallel import in_order, in_pieces, tally_in_order
from fastajl.support.progress import Meter
from fastajl.training.expressions import use_signs as u
from fastajl.training.expressions.headwords import Headwords
from fastajl.training.expressions.observing import NOUNS, Observed
from fastajl.training.expressions.spelling import Spelling

log = logging.getLogger(__name__)

DRAWN = 100  # uses of an expression, for its contexts, its wording and its examples
FORMS, EXAMPLES = 6, 3  # wordings that are followed at a time, and examples that are kept
_NO_EXAMPLE = 2**31 - 1
_read_uses, _tally_uses = bound(u.read_uses), bound(u.tally_uses)
_find_holders = bound(counters.find_holders)
_vote, _keep_cheapest = bound(counters.vote), bound(counters.keep_cheapest)


@dataclass
class Counted:
    """What the uses of some candidates show."""

    signs: np.ndarray  # [row, sign]: how many have each
    types: np.ndarray  # [row, token] of the commonest wording, padded with -1
    spaces: np.ndarray  # likewise
    offers: np.ndarray  # [row, example]
    drawn: list[np.ndarray]  # in pieces: a row and a sentence, for one use at most from a document
    nested: np.ndarray  # a row, another whose uses hold some of its own, and how many

    @property
    def counts(self) -> np.ndarray:
        return self.signs[:, u.USED]

    @property
    def documents(self) -> np.ndarray:
        return self.signs[:, u.FRESH]

    def share(self, sign: int) -> np.ndarray:
        return self.signs[:, sign] / self.counts

    def selected(self, rows: np.ndarray, threads: int) -> "Counted":
        """Takes the drawn uses with it."""
        numbers = np.full(len(self.signs), -1, np.int32)
        numbers[rows] = np.arange(len(rows))

        def renumbered(table: np.ndarray, columns: int = 1) -> np.ndarray:
            table[:, :columns] = numbers.take(table[:, :columns])
            return table.compress((table[:, 0] | table[:, columns - 1]) >= 0, axis=0)

        pieces = (self.drawn.pop(0) for _ in range(len(self.drawn)))
        drawn = list(in_order(renumbered, pieces, threads))
        tables = self.signs, self.types, self.spaces, self.offers
        signs, types, spaces, offers = in_order(lambda one: one.take(rows, axis=0), tables, threads)
        return Counted(signs, types, spaces, offers, drawn, renumbered(self.nested, 2))

    def forms(self, spelling: Spelling, rows: slice) -> list[str]:
        """The commonest wording of these rows; empty where other words are always added."""
        return spelling.joined(spelling.cited(self.types[rows]), self.spaces[rows])

    def examples(self) -> Examples:
        order = np.argsort(self.offers[:, :, u.COST], axis=1)
        rows, ranks = np.nonzero(np.sort(self.offers[:, :, u.COST], axis=1) < _NO_EXAMPLE)
        offers = self.offers[rows, order[rows, ranks]]
        masks, places = offers[:, u.MASK] & (1 << u.REACH) - 1, list[np.ndarray]()
        first = offers[:, u.PLACE].astype(np.int16)
        while masks.any() or not places:
            lowest = masks & -masks
            places.append(np.where(masks, first + np.bitwise_count(lowest - 1), -1))
            masks ^= lowest
        return Examples.at(rows, offers[:, u.SENTENCE], np.column_stack(places))


def with_patterns(observed: Observed, proposed: Headwords) -> tuple[Headwords, Patterns]:
    """Those that can be matched, with the patterns that marking will make of them too."""
    language, numbers = observed.spelling.language, proposed.keys[:, kinds.KEY_KIND]
    patterns, rows = Patterns.read(proposed.texts, numbers, language)
    if left := len(proposed) - len(rows):
        log.info(f"left out {left:,} phrase(s) of a symbol and at most one word")
    return proposed[rows], patterns


def count_uses(observed: Observed, rows: Headwords, matcher: Matcher, threads: int) -> Counted:
    text, spelling, size = observed.text, observed.spelling, len(rows)
    slots = np.append(NOUNS, kinds.DEPENDENT)[rows.keys[:, kinds.KEY_KIND]]
    limits = np.minimum(DRAWN / np.maximum(rows.counts, 1), 1) * (2**31 - 1)
    expressions = np.column_stack([rows.keys[np.arange(size), slots], limits.astype(np.int32)])
    signs, nested = np.zeros((size, u.SIGNS + 1), np.int32), PhraseCounts()
    cells = np.zeros((size * FORMS, counters.DESCRIPTION + 3), np.int32)
    kept, drawn = np.full((size * EXAMPLES, u.MASK + 1), _NO_EXAMPLE, np.int32), []

    def work(block: slice) -> np.ndarray:
        sentences = text.sentences(block)
        found = matcher.found(
            sentences, roles := text.lexicon.roles(sentences.labels, sentences.words)
        )
        own = spelling.text(sentences, roles, (text.starts[block.start], block.start))
        uses = np.empty((len(found.uses), u.CORE + 1), np.int32)
        _read_uses(own, matcher.index, found, expressions, uses)
        nested.add(_nested(uses))
        return uses

    def tally(uses: np.ndarray) -> None:
        tables = [np.empty((len(uses), width), np.int32) for width in (u.MASK + 1, 4, 2)]
        _tally_uses(
            uses, observed.documents, signs, u.Sample._make([*tables, sizes := np.zeros(3, int)])
        )
        offers, ballots, mentions = (table[:end] for table, end in zip(tables, sizes, strict=True))
        _vote(cells, ballots, FORMS)
        _keep_cheapest(kept, offers, EXAMPLES)
        drawn.append(mentions.copy())

    meter = Meter("counting their uses", len(text.blocks))
    for done, _ in enumerate(tally_in_order(tally, work, text.blocks, threads), 1):
        meter.update(done)

    def wordings(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        best = votes[np.arange(len(votes)), votes[:, :, counters.LEAD].argmax(axis=1)]
        firsts, spacings = best[:, counters.DESCRIPTION : counters.LEAD].T[:, :, None]
        places = np.arange(u.LONGEST, dtype=np.int32)
        types = observed.words.take(firsts + places, mode="clip")
        return np.where(places < spacings >> u.LONGEST, types, -1), spacings >> places & 1 > 0

    pieces = in_pieces(cells.reshape(size, FORMS, cells.shape[1]))
    types, spaces = map(np.concatenate, zip(*in_order(wordings, pieces, threads), strict=True))
    keys, times = nested.above(0, threads)
    offers = kept.reshape(size, EXAMPLES, u.MASK + 1)
    inside = np.column_stack([keys[:, [kinds.HEAD, kinds.DEPENDENT]], times])
    return Counted(signs, types, spaces, offers, drawn, inside)


def _nested(uses: np.ndarray) -> np.ndarray:
    """As keys to count: the row of each use, and that of any use that holds it."""
    sentences, spans = uses[:, u.SENTENCE].copy(), uses[:, u.CORE_FIRST : u.CORE + 1].copy()
    found = np.empty((len(uses), 2), np.int32)
    while (count := _find_holders(sentences, spans, found)) > len(found):
        found = np.empty((count, 2), np.int32)
    keys = np.zeros((count, 5), np.int32)
    keys[:, [kinds.HEAD, kinds.DEPENDENT]] = uses[found[:count], u.OWNER]
    return keys
