"""Fixed runs of words, of any shape: those that a corpus repeats far more than chance would.

Runs are read without articles and hyphens, and by lemma whatever the part of speech. So "face to
face" and "face-to-face" are one run.
"""

import numpy as np

from fastajl.kernels import runs as r
from fastajl.kernels.jit import bound
from fastajl.lang import grammar as g
from fastajl.models.words import LONGEST, SHORTEST
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.parallel import in_order
from fastajl.training.expressions.observing import Observed
from fastajl.training.expressions.spelling import Spelling

OWNER, SELF, PERSON, COMMA, WORDS = range(5)  # symbols; from WORDS on they are lemmas
HYPHENS = "-", "‐", "‑"
LOOKED_AT = 30_000  # uses of one word. So a run of common words needs more uses than a rare one
BATCH = 150_000  # uses in one thread's turn
OCCASIONS = 3
# An edge of a run must be bound to the rest: by this lift, by this share of the rest's uses, or by
# this one if it is a word that goes with anything. A run with the last lift is always measured.
BOUND, OFTEN, NEARLY_ALWAYS, TIGHT = 3, 0.3, 0.7, 500
MOSTLY, CLOSING = 0.45, 15  # the share and the lift of a last preposition
# Of the others, the most promising are: this many times the root of the corpus's tokens.
MEASURED, PROMISE = 11, (0.45, 0.25, 0.3, -3.4, 0.85, -1.3, -0.4)
_WEAK = g.COORDINATOR | g.OTHER | g.AUXILIARY | g.PERSONAL | g.PRONOUN
_list_anchors, _find_runs = bound(r.list_anchors), bound(r.find_runs)


class Symbols:
    """What stands for each word type in a run."""

    def __init__(self, spelling: Spelling) -> None:
        language, classes, counts = spelling.language, spelling.classes, spelling.counts
        usual = spelling.commonest_types[spelling.forms]
        lemmas = np.where(classes & CONTENT, spelling.lemmas[usual], spelling.lemmas)
        totals = np.bincount(lemmas + 1, counts, len(spelling.vocabulary.lemmas) + 1)[1:]
        order = np.argsort(-totals, kind="stable")
        symbols = np.append(np.argsort(order) + WORDS, r.BREAK)[lemmas]
        is_word, known = np.ones(len(lemmas), bool), np.flatnonzero(lemmas >= 0)
        forms = spelling.strings.strings[spelling.forms[known]]
        odd = known[forms.holding(lambda text: text - ord("a") >= 26) | (forms.sizes == 0)]
        is_word[odd] = spelling.test(_is_word, odd)
        is_name = (classes == g.NAME) & (classes[usual] == g.NAME)
        symbols[is_name | ~is_word | (classes == g.PUNCTUATION)] = r.BREAK
        for symbol, types in (
            (r.BREAK, spelling.among(language.slots)),  # a pattern would take it for a slot
            (SELF, spelling.among(language.reflexives)),
            (PERSON, spelling.among(language.persons)),
            (OWNER, spelling.owners),
            (COMMA, spelling.among(",")),
            (r.SKIPPED, spelling.among([*language.articles, *HYPHENS])),
        ):
            symbols[types] = symbol
        self.of_types = symbols.astype(np.int32)
        own = np.maximum(symbols, -1) + 1
        self.counts = np.bincount(own, counts, len(order) + WORDS + 1)[1:]
        self.classes = np.append(
            [g.DETERMINER, g.PERSONAL, g.PERSONAL, g.PUNCTUATION],
            spelling.vocabulary.main_class[order],
        )
        grammatical = np.zeros(len(self.classes) + 1, bool)
        grammatical[own[spelling.among(language.grammatical)]] = True
        self.is_content = (self.classes & (CONTENT | g.NUMERAL) > 0) & ~grammatical[1:]
        self.letters = np.append(
            [0] * WORDS, np.array([*map(len, spelling.vocabulary.lemmas)], int)[order]
        )
        self.shares = self.counts / counts.sum()

    @property
    def flags(self) -> np.ndarray:
        flags = r.LOOSE * (self.classes == g.ADPOSITION)
        flags |= r.WEAK * (self.classes & _WEAK > 0)
        flags |= r.NO_LAST * (self.classes & g.COORDINATOR > 0)
        flags[[OWNER, PERSON, SELF]] = r.NO_LAST | r.WEAK | r.NO_FIRST, r.NO_FIRST | r.WEAK, 0
        flags[COMMA] = r.NO_FIRST | r.NO_LAST | r.WEAK | r.UNATTACHED
        return flags.astype(np.uint8)


def _is_word(form: str) -> bool:
    return form.replace("'", "").isalpha() or form.replace("-", "").isalpha()


def repeated_runs(observed: Observed, symbols: Symbols, threshold: int, threads: int) -> np.ndarray:
    """From the most frequent, with the kernel's columns.

    A run of rare words needs a third of the uses that the `threshold` asks of a pair.
    """
    least = max(threshold // 3 + 1, 2)
    text = r.Text(observed.words, observed.shapes, symbols.of_types, symbols.flags)
    drawn = np.minimum(LOOKED_AT / np.maximum(symbols.counts, 1), 1) * (symbols.counts >= least)
    drawn[:WORDS] = 0
    places, ends = _anchors(text, np.ceil(drawn * 2**16).astype(np.int32), threads)

    def search(anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spans = [*zip(ends[anchors].tolist(), ends[anchors + 1].tolist(), strict=True)]
        scratch = r.Scratch.sized(max(stop - start for start, stop in spans), len(drawn))
        # No use is in more runs than there are spans around it.
        room = sum(stop - start for start, stop in spans) * r.LONGEST**2 // least
        found, row = np.empty((room, r.COLUMNS), np.int32), 0
        for start, stop in spans:
            row = _find_runs(text, places[start:stop], least, scratch, found, row)
        found = found[:row].compress(found[:row, r.OCCASIONS] >= min(least, OCCASIONS), axis=0)
        scales = 1 / drawn[found[:, r.SYMBOLS : r.FIRSTS].max(axis=1), None]
        counts = [r.COUNT, r.WITHOUT_FIRST, r.WITHOUT_LAST]
        found[:, counts] = np.rint(found[:, counts] * scales)
        promise = _promise(found, symbols, threshold)
        return found[~np.isnan(promise)], promise[~np.isnan(promise)]

    anchors = np.flatnonzero(np.diff(ends) >= least)
    batches = np.split(anchors, np.flatnonzero(np.diff(ends[anchors] // BATCH)) + 1)
    if not len(anchors):
        return np.zeros((0, r.COLUMNS), np.int32)
    found, promise = map(np.concatenate, zip(*in_order(search, batches, threads), strict=True))
    most = np.count_nonzero(np.isinf(promise)) + int(MEASURED * len(text.words) ** 0.5)
    kept = np.argsort(-promise, kind="stable")[:most]
    return found[kept[np.argsort(-found[kept, r.COUNT], kind="stable")]]


def _anchors(text: r.Text, shares: np.ndarray, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """The tokens to search from, sorted by symbol, and where each symbol's start and end."""
    parts = 2 * threads
    cuts = np.linspace(0, len(text.words), parts + 1).astype(int).tolist()

    def fill(cursors: np.ndarray, places: np.ndarray) -> None:
        def part(at: int) -> None:
            _list_anchors(text, cuts[at], cuts[at + 1], shares, cursors[at], places)

        list(in_order(part, range(parts), threads))

    fill(sizes := np.zeros((parts, len(shares)), np.int32), np.zeros(0, np.int32))
    ends = np.append(0, np.cumsum(sizes.sum(axis=0)))
    cursors = (np.cumsum(sizes, axis=0) - sizes + ends[:-1]).astype(np.int32)
    fill(cursors, places := np.empty(ends[-1] + 1, np.int32))
    return places[1:], ends


def _promise(found: np.ndarray, symbols: Symbols, threshold: int) -> np.ndarray:
    """How much each run is worth measuring: not at all (NaN), in any case (inf), or so much.

    A word's lift is how many times likelier it is in the run than anywhere.
    """
    words, counts = found[:, r.SYMBOLS : r.FIRSTS], found[:, r.COUNT]
    sizes, (second, anchor) = (words >= 0).sum(axis=1), np.sort(words, axis=1)[:, -2:].T
    ends = words[:, 0], words[np.arange(len(words)), sizes - 1]
    lifts = counts / symbols.counts[anchor] / symbols.shares[second]
    is_whole, weakest = np.ones(len(found), bool), np.ones(len(found))
    for is_last, edge in enumerate(ends):
        share = counts / np.maximum(found[:, r.WITHOUT_FIRST + is_last], counts)
        is_free = symbols.is_content[edge] | (symbols.classes[edge] == g.ADPOSITION) & (not is_last)
        needed = np.where(symbols.classes[edge] & _WEAK, NEARLY_ALWAYS, OFTEN)
        if is_last:  # a preposition must follow most uses, and far more of them than chance would
            closing = np.maximum(MOSTLY, CLOSING * symbols.shares[edge])
            needed = np.where(symbols.classes[edge] == g.ADPOSITION, closing, needed)
        is_whole &= (share >= needed) | is_free & (share >= BOUND * symbols.shares[edge])
        weakest = np.minimum(weakest, share)
    # What is only said again, as "wait, wait" is, makes no other expression.
    rows, commas = np.nonzero(words == COMMA)
    is_echo = (words[rows, commas + 1] == ends[0][rows]) & (
        words[rows, commas - 1] == ends[1][rows]
    )
    is_whole[rows[is_echo]] = False
    opens, closes = (symbols.classes[edge] for edge in ends)
    letters = (symbols.letters[words] * symbols.is_content[words] * (words >= 0)).max(axis=1)
    signs = (
        np.log(np.minimum(counts, 3 * threshold + 3)),
        np.log(lifts.clip(0.1, 1000)),
        np.log(weakest),
        np.log(letters.clip(SHORTEST, LONGEST)),
        opens & (g.VERB | g.ADPOSITION) > 0,
        sizes == 2,
        closes & (g.VERB | g.ADPOSITION) > 0,
    )
    promise = np.where(lifts >= TIGHT, np.inf, np.dot(PROMISE, signs))
    # A verb with a preposition that it favours, as in "look after".
    is_verb = (sizes == 2) & (opens == g.VERB) & (closes == g.ADPOSITION) & (counts > threshold)
    is_verb &= (lifts >= BOUND) | (counts >= OFTEN / 3 * symbols.counts[ends[0]])
    is_lone = (sizes == 2) & (closes == g.ADPOSITION) & symbols.is_content[ends[0]]
    return np.where(is_verb, np.inf, np.where(is_whole & ~is_lone, promise, np.nan))
