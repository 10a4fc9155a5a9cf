"""The second pass: the matcher finds every candidate's uses, and they are tallied."""

import logging
from dataclasses import dataclass

import numpy as np

from fastajl.io.sentences import Sentences
from fastajl.kernels import counters, runs
from fastajl.kernels.jit import bound
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models.examples import Examples
from fastajl.phrases.match_index import Patterns
from fastajl.phrases.matcher import Matcher, Uses
from fastajl.phrases.phrase_counts import PhraseCounts
from fastajl.support.parallel import behind
from fastajl.support.progress import Meter
from fastajl.training.expressions import use_signs as u
from fastajl.training.expressions.headwords import Headwords
from fastajl.training.expressions.observing import NOUNS, Observed

log = logging.getLogger(__name__)

DRAWN = 100  # uses of an expression, for its contexts, its wording and its examples
FORMS, LONGEST = 4, 10  # wordings that are followed at a time, and the tokens of one
EXAMPLES, READABLE = 3, (8, 28)  # the latter in tokens
_OWNER, _COST, _PRINT, _SENTENCE, _PLACE, _MASK = range(6)  # the columns of an example
_NO_EXAMPLE = 2**31 - 1
_read_signs, _find_holders = bound(u.read_signs), bound(counters.find_holders)
_vote, _tally_bits = bound(counters.vote), bound(counters.tally_bits)
_note_changes, _keep_cheapest = bound(counters.note_changes), bound(counters.keep_cheapest)


@dataclass
class Counted:
    """What the uses of some candidates show."""

    signs: np.ndarray  # [row, sign]: how many have each
    types: np.ndarray  # [row, token] of the commonest wording, padded with -1
    spaces: np.ndarray  # likewise
    offers: np.ndarray  # [row, example]
    drawn: np.ndarray  # a row and a sentence for some uses, one at most from a document
    nested: np.ndarray  # a row, another whose uses hold some of its own, and how many

    @property
    def counts(self) -> np.ndarray:
        return self.signs[:, u.USED]

    @property
    def documents(self) -> np.ndarray:
        return self.signs[:, u.FRESH]

    def share(self, sign: int) -> np.ndarray:
        return self.signs[:, sign] / self.counts

    def __getitem__(self, rows: np.ndarray) -> "Counted":
        numbers = np.full(len(self.signs), -1, np.int32)
        numbers[rows] = np.arange(len(rows))
        drawn, nested = self.drawn.copy(), self.nested.copy()
        drawn[:, 0], nested[:, :2] = numbers[drawn[:, 0]], numbers[nested[:, :2]]
        return Counted(
            self.signs[rows],
            self.types[rows],
            self.spaces[rows],
            self.offers[rows],
            drawn.compress(drawn[:, 0] >= 0, axis=0),
            nested.compress(nested[:, :2].min(axis=1) >= 0, axis=0),
        )

    def forms(self, observed: Observed, headwords: list[str]) -> list[str]:
        """Each row's commonest wording, or its headword if its words never stand together."""
        forms = observed.spelling.joined(observed.spelling.cited(self.types), self.spaces)
        return [form or headword for form, headword in zip(forms, headwords, strict=True)]

    def examples(self) -> Examples:
        order = np.argsort(self.offers[:, :, _COST], axis=1)
        offers = np.take_along_axis(self.offers, order[:, :, None], axis=1)
        rows, ranks = np.nonzero(offers[:, :, _COST] < _NO_EXAMPLE)
        offers = offers[rows, ranks]
        masks, places = offers[:, _MASK] & (1 << u.REACH) - 1, list[np.ndarray]()
        while masks.any() or not places:
            lowest = masks & -masks
            places.append(np.where(masks, offers[:, _PLACE] + np.bitwise_count(lowest - 1), -1))
            masks ^= lowest
        return Examples.at(rows, offers[:, _SENTENCE], np.column_stack(places))


def with_patterns(observed: Observed, proposed: Headwords) -> tuple[Headwords, Patterns]:
    """Those that can be matched, with the patterns that marking will make of them too."""
    language, numbers = observed.spelling.language, proposed.keys[:, kinds.KEY_KIND]
    patterns, rows = Patterns.read(proposed.texts, numbers, language)
    if left := len(proposed) - len(rows):
        log.info(f"left out {left:,} phrase(s) of a symbol and at most one word")
    return proposed[rows], patterns


def count_uses(observed: Observed, rows: Headwords, matcher: Matcher, threads: int) -> Counted:
    text, spelling, size = observed.text, observed.spelling, len(rows)
    columns = (
        spelling.forms * 2 + spelling.named,
        spelling.lemmas,
        spelling.classes,
        2 * spelling.articles,
        spelling.flags & g.PLURAL > 0,
        spelling.named,
        spelling.among(spelling.language.articles | spelling.language.possessives),
    )
    types, nested = np.column_stack(columns).astype(np.int32), PhraseCounts()
    slots = np.append(NOUNS, kinds.DEPENDENT)[rows.keys[:, kinds.KEY_KIND]]
    nouns = rows.keys[np.arange(size), slots]
    limits = (np.minimum(DRAWN / np.maximum(rows.counts, 1), 1) * (2**32 - 1)).astype(np.uint32)

    def work(sentences: Sentences, first: int) -> tuple[np.ndarray, ...]:
        found, starts, lexicon = matcher(sentences), sentences.starts, text.lexicon
        owners, places = (np.ascontiguousarray(x) for x in (found.patterns, found.sentences))
        roles = lexicon.roles(sentences.labels, lexicon.traits.take(sentences.words, axis=0))
        _read_signs(
            u.Text(starts, sentences.words, sentences.heads, roles, types),
            u.Matched(places, found.tokens.ravel(), nouns[owners], _departures(found)),
            found.tokens.shape[1],
            uses := np.empty((len(found), u.WORDING + 1), np.int32),
        )
        nested.add(_nested(owners, places, uses))
        draws = (np.arange(len(uses), dtype=np.uint32) + np.uint32(first)) * np.uint32(0x9E3779B9)
        drawn = np.flatnonzero(draws <= limits[owners])
        some, own = uses.take(drawn, axis=0), owners[drawn]
        return (
            owners,
            places + np.int32(first),
            uses[:, u.BITS].copy(),
            drawn,
            _ballots(own, some, text.starts[first]),
            _offers(own, some, places[drawn], sentences, first),
        )

    signs, latest = np.zeros((size, u.SIGNS), np.int32), np.full(size, -1, np.int32)
    cells = np.zeros((size * FORMS, counters.DESCRIPTION + 3), np.int32)
    kept = np.full((size * EXAMPLES, _MASK + 1), _NO_EXAMPLE, np.int32)
    sampled, meter = [], Meter("counting their uses", len(text.blocks))
    with behind(threads) as one, behind(threads) as other:  # each tally keeps the text's order
        for done, block in enumerate(text.map(work, threads), 1):
            owners, sentences, bits, drawn, ballots, offers = block
            _note_changes(
                latest, owners, observed.documents[sentences], fresh := np.empty_like(bits)
            )
            _tally_bits(signs, owners, bits | fresh << u.FRESH)
            one(_vote, cells, ballots, FORMS)
            offers[:, _COST] += 10 * (1 - fresh[drawn]) << 20
            other(_keep_cheapest, kept, offers, EXAMPLES)
            drawn = drawn[fresh[drawn] > 0]
            sampled.append(np.column_stack([owners[drawn], sentences[drawn]]))
            meter.update(done)
    votes = cells.reshape(size, FORMS, cells.shape[1])
    best = votes[np.arange(size), votes[:, :, counters.LEAD].argmax(axis=1)]
    firsts, lengths = best[:, counters.DESCRIPTION : counters.LEAD].T[:, :, None]
    tokens = firsts + np.arange(LONGEST, dtype=np.int32)
    keys, times = nested.above(0, threads)
    return Counted(
        signs,
        np.where(tokens < firsts + lengths, observed.words.take(tokens, mode="clip"), -1),
        observed.shapes.take(tokens, mode="clip") & runs.SPACED,
        kept.reshape(size, EXAMPLES, _MASK + 1),
        np.vstack(sampled),
        np.column_stack([keys[:, [kinds.HEAD, kinds.DEPENDENT]], times]),
    )


def _departures(found: Uses) -> np.ndarray:
    gapped = found.gaps + found.moved > 0
    as_cited = ~gapped & (found.modifiers + found.reworded + found.inflected == 0)
    bits = (found.modifiers > 0) << u.MODIFIED | gapped << u.GAPPED | as_cited << u.AS_CITED
    return bits.astype(np.int32)


def _nested(owners: np.ndarray, sentences: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """As keys to count: the row of each use, and that of any use that holds it."""
    spans, found = uses[:, u.CORE_FIRST : u.CORE + 1].copy(), np.empty((len(uses), 2), np.int32)
    while (count := _find_holders(sentences, spans, found)) > len(found):
        found = np.empty((count, 2), np.int32)
    keys = np.zeros((count, 5), np.int32)
    keys[:, [kinds.HEAD, kinds.DEPENDENT]] = owners[found[:count]]
    return keys


def _ballots(owners: np.ndarray, uses: np.ndarray, start: int) -> np.ndarray:
    lengths = np.frexp(uses[:, u.MASK])[1]
    columns = owners, uses[:, u.WORDING], uses[:, u.FIRST] + start, lengths
    is_whole = (lengths <= LONGEST) & (uses[:, u.BITS] >> u.GAPPED & 1 == 0)
    return np.column_stack(columns).astype(np.int32).compress(is_whole, axis=0)


def _offers(
    owners: np.ndarray, uses: np.ndarray, places: np.ndarray, sentences: Sentences, first: int
) -> np.ndarray:
    """An example should be readable and in the usual wording, and no copy of another."""
    starts, lengths = sentences.starts[:-1], sentences.lengths[places].astype(np.int32)
    prints = np.add.reduceat(sentences.words.view(np.uint32), starts, dtype=np.uint32)[places]
    prints = prints * np.uint32(0x9E3779B1) >> 2
    awkward = np.maximum(READABLE[0] - lengths, 0) + np.maximum(lengths - READABLE[1], 0)
    awkward += 30 * (~uses[:, u.BITS] >> u.AS_CITED & 1) + 20 * (uses[:, u.BITS] >> u.NAMED & 1)
    costs = np.minimum(awkward, 1000) << 20 | prints >> 10
    columns = owners, costs, prints, places + first, uses[:, u.FIRST] - starts[places]
    return np.column_stack([*columns, uses[:, u.MASK]]).astype(np.int32)
