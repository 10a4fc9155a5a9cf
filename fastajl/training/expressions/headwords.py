"""Candidates as a dictionary would cite them. Each headword is also the pattern that is matched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from fastajl.io.strings import Numbering, Strings
from fastajl.kernels import counters
from fastajl.kernels import runs as r
from fastajl.kernels.strings import JOINED
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.language import FILLER, OWNER, SELF, plain
from fastajl.models.evidence import BARE, FRAMES, OTHER_ARTICLE, OWNED
from fastajl.models.expression_table import OTHER, lemmas_of, packed
from fastajl.phrases.pattern import MAX_WORDS, pattern_of
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.parallel import in_order, in_pieces
from fastajl.training.expressions import observing, runs
from fastajl.training.expressions.observing import Observed
from fastajl.training.expressions.spelling import NOTHING, Spelling

FROZEN, MOSTLY = 0.85, 0.6  # the shares of its uses from which a form, or a word, is a headword's
OFTEN_ENOUGH, ODD = 0.15, 0.2  # an article's share in a pair that it splits, and at most elsewhere
TOKENS = 14  # of a run, with its articles and hyphens
AGREEING = 3  # of a run's samples, that must have one wording


@dataclass
class Headwords:
    texts: list[str]
    keys: np.ndarray  # a kind and four lemmas, as the extractor has them
    lemmas: np.ndarray  # padded with -1
    counts: np.ndarray  # by whoever proposed each, until the matcher has counted
    pairs: np.ndarray  # the extractor's pair that each is a wording of, or -1

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, kept: np.ndarray) -> "Headwords":
        texts, *arrays = vars(self).values()
        return Headwords([*map(texts.__getitem__, kept.tolist())], *(one[kept] for one in arrays))


def merged(observed: Observed, parts: Sequence[Headwords]) -> Headwords:
    """One row for each expression: the first, whatever its kind, hyphens, articles and number.

    Only two wordings of one pair stay apart, as "make way" and "make the way" do.
    """
    every = Headwords(
        [*chain.from_iterable(part.texts for part in parts)],
        np.vstack([part.keys for part in parts]),
        np.vstack([part.lemmas for part in parts]),
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.pairs for part in parts]),
    )
    text = Strings.of(every.texts).lowered(plain).gathered()
    text[text == ord("-")] = ord(" ")
    lines = Strings.parted(text[text != ord(",")])
    stems, has_someone = _stems(observed.spelling, lines)
    numbers, pairs, counts = Numbering().add(stems), every.pairs, every.counts
    is_first = np.diff(np.maximum.accumulate(numbers), prepend=-1) > 0
    firsts, hashes = np.flatnonzero(is_first)[numbers], lines.hashes(16)
    is_kept = is_first | (pairs[firsts] == pairs) & (pairs >= 0) & (hashes[firsts] != hashes).any(1)
    is_fuller = ~is_kept & has_someone & (pairs[firsts] >= 0) & (2 * counts > counts[firsts])
    for row in np.flatnonzero(is_fuller).tolist():
        every.texts[firsts[row]] = every.texts[row]  # "give someone the slip"
    return every[np.flatnonzero(is_kept)]


def _stems(spelling: Spelling, lines: Strings) -> tuple[Strings, np.ndarray]:
    """Each line with its nouns' lemmas, and no article, slot or space. Also which had a person."""
    language, (words, owners) = spelling.language, lines.words()
    which = (distinct := Numbering()).add(words)
    types = np.append(spelling.commonest_types, -1)[spelling.forms_of(distinct.strings)]
    nouns = np.flatnonzero((spelling.classes[types] == g.NOUN) & (spelling.lemmas[types] >= 0))
    lemmas = map(spelling.vocabulary.lemmas.__getitem__, spelling.lemmas[types[nouns]].tolist())
    slots = (word for word, slot in language.slots.items() if slot == FILLER)
    is_stem = ~np.isin(which, distinct.find([*language.articles, *slots, "…"]))
    stems = distinct.strings.replaced(nouns, lemmas)[which[is_stem]]
    firsts = owners[is_stem].searchsorted(np.arange(len(lines) + 1))
    persons = owners[which == distinct.find([language.someone])]
    has_person = np.bincount(persons, minlength=len(lines)) > 0
    return stems.packed(np.full(len(stems), JOINED)).grouped(firsts), has_person


def _chosen_cells(observed: Observed, threshold: int, some: np.ndarray) -> np.ndarray:
    """The pairs and cells that become rows: each pair's usual wording, and any that stands out."""
    keys, cells = observed.pairs.keys[some], observed.pairs.cells[some]
    counts, leads = cells[:, :, counters.BALLOTS], cells[:, :, counters.LEAD]
    totals, takes = counts.sum(axis=1), observing.TAKES_ARTICLE[keys[:, kinds.KEY_KIND]]
    merits = counts * np.append(np.tile([1, 0.7], FRAMES // 2), 1e-6)
    others = slice(2 * OTHER_ARTICLE, FRAMES)  # "this" or "some" is a word, so one must prevail
    merits[:, others] = 0.3 * leads[:, others] + 1e-3 * (counts[:, others] > 0)
    merits[~takes, 1] *= (1 - FROZEN) / FROZEN / 0.7
    chosen = (merits.argmax(axis=1)[:, None] == np.arange(FRAMES + 1)) & (counts > 0)
    elsewhere = observed.usual_frames[keys[:, kinds.DEPENDENT]]
    bare, owned = (
        takes & (counts[:, frame] > threshold) & (elsewhere[:, frame] < odd)
        for frame, odd in ((2 * BARE, 2 * ODD), (2 * OWNED, ODD))
    )
    bare &= counts[:, 2 * BARE] >= OFTEN_ENOUGH * counts[:, :FRAMES].sum(axis=1)
    # Beside a frozen wording, even a far rarer one is another expression.
    second = 2 + merits[:, 2:FRAMES].argmax(axis=1)
    split = np.flatnonzero(bare & (counts[np.arange(len(keys)), second] > threshold))
    chosen[split, second[split]] = True
    chosen[:, 2 * BARE] |= bare
    chosen[:, 2 * OWNED] |= owned & (bare | (counts[:, 2 * OWNED] >= OFTEN_ENOUGH * totals))
    # A lead of this size shows that one modifier has most of the uses.
    grown = takes & (leads[:, FRAMES] >= np.maximum(MOSTLY * totals - counts[:, FRAMES] / 3, 2))
    grown &= leads[:, FRAMES] >= counts[:, FRAMES] / 3
    chosen[grown, :FRAMES] &= counts[grown, :FRAMES] > threshold
    chosen[:, FRAMES] |= grown
    # "At 5 am" is no use of "at am".
    chosen &= (counts > 2) | ((keys[:, kinds.HEAD] >= 0) | (totals <= threshold))[:, None]
    pairs, which = np.nonzero(chosen)
    return np.column_stack([some[pairs], which, counts[pairs, which]])


def _with_verbs(
    spelling: Spelling,
    words: np.ndarray,
    spaces: np.ndarray,
    verbs: np.ndarray,
    is_reflexive: np.ndarray,
) -> list[str]:
    """Each row of words as a text, with its verb where the language cites one."""
    language, spaced = spelling.language, np.ones((len(words), 1), bool)
    is_reflexive = is_reflexive & bool(language.reflexive_citation)
    columns = [np.where(is_reflexive, NOTHING, verbs), words]
    gaps = [spaced, spaces]
    if language.citation.endswith("{verb}"):
        columns, gaps = columns[::-1], [spaces[:, :-1], spaced, spaced]
    texts, rows = (
        spelling.joined(np.column_stack(columns), np.hstack(gaps)),
        np.flatnonzero(is_reflexive),
    )
    for row, verb in zip(rows.tolist(), spelling.strings.strings[verbs[rows]], strict=True):
        texts[row] = language.cite(verb, texts[row], reflexive=True)
    return texts


def of_pairs(observed: Observed, threshold: int, threads: int) -> list[Headwords]:
    """In pieces, from the most frequent."""
    pairs = in_pieces(np.arange(len(observed.pairs.keys)))
    chosen = np.vstack([*in_order(partial(_chosen_cells, observed, threshold), pairs, threads)])
    pieces = in_pieces(chosen[np.argsort(-chosen[:, 2], kind="stable"), :2])
    return [*in_order(lambda some: _of_cells(observed, threshold, *some.T), pieces, threads)]


def _of_cells(
    observed: Observed, threshold: int, pairs: np.ndarray, which: np.ndarray
) -> Headwords:
    """The words that a verb takes are cited as most uses write them, in the text's order."""
    spelling, language = observed.spelling, observed.spelling.language
    keys, cells = observed.pairs.keys[pairs], observed.pairs.cells[pairs, which]
    totals = observed.pairs.totals[pairs]
    kind, tokens = keys[:, kinds.KEY_KIND], cells[:, counters.DESCRIPTION : counters.LEAD].copy()
    head, particle, marker, dependent, _, modifier = tokens.T
    is_verbal, verbs = observing.IS_VERBAL[kind], observed.words[head]
    own = keys == observed.vocabulary.numbers.get(language.cited_slots.get(SELF, ""), -2)
    is_reflexive = is_verbal & (own[:, kinds.PARTICLE] | own[:, kinds.DEPENDENT])
    head[is_verbal | (keys[:, kinds.HEAD] < 0)] = -1
    particle[(keys[:, kinds.PARTICLE] < 0) | own[:, kinds.PARTICLE]] = -1
    dependent[is_reflexive & own[:, kinds.DEPENDENT]] = -1
    dependent[(keys[:, kinds.DEPENDENT] < 0)] = -1
    modifier[cells[:, counters.LEAD] < cells[:, counters.BALLOTS] / 3] = -1
    is_clitic = (marker >= 0) & (keys[:, kinds.MARKER] < 0)
    marker[is_clitic & ~np.isin(kind, [*map(kinds.NAMES.index, kinds.COMPOUNDS)])] = -1

    types = np.where(tokens < 0, -1, observed.words[tokens])
    words, spaces = spelling.cited(types), np.ones(tokens.shape, bool)
    spaces[:, 3] = ~is_clitic | (marker != dependent + 1) | (observed.shapes[dependent] & r.SPACED)
    markers, which = np.unique(keys[:, kinds.MARKER], return_inverse=True)
    spelled = [observed.vocabulary.lemmas[at] * (at >= 0) for at in markers.tolist()]
    is_long = np.array([" " in one for one in spelled], bool)[which]
    words[is_long, 2] = spelling.strings.add(spelled)[which[is_long]]
    if owner := language.cited_slots.get(OWNER):
        words[spelling.articles[types[:, 4]] == OWNED, 4] = spelling.number(owner)
    if (self := language.cited_slots.get(SELF)) and not language.reflexive_citation:
        words[spelling.among(language.reflexives - language.persons, types)] = spelling.number(self)
    if language.fixed_order:  # a stranded preposition goes back before its noun
        nouns = np.where(tokens[:, 3:] < 0, marker[:, None], tokens[:, 3:]).min(axis=1)
        marker[:] = np.where((marker > dependent) & ~is_clitic, nouns, marker)
    order = np.argsort(tokens, axis=1, kind="stable")
    words, spaces = (np.take_along_axis(one, order, axis=1) for one in (words, spaces))

    participles, objects, persons = (observed.pairs.signs[pairs] / totals[:, None]).T
    is_object = np.isin(kind, [kinds.NAMES.index(x) for x in (kinds.VERB_OBJECT, "verb-particle")])
    # "According to" and "based on" hardly occur in any other form, and are cited in theirs.
    is_frozen = (participles >= FROZEN) & (totals > threshold) & language.fixed_order
    is_frozen &= kind != kinds.NAMES.index(kinds.VERB_OBJECT)
    is_frozen &= spelling.flags[verbs] & (g.NONFINITE | g.BASE_FORM) == g.NONFINITE
    cited = np.where(is_frozen & is_verbal, spelling.cited(verbs), NOTHING)
    plain_verb = is_verbal & ~is_frozen
    cited[plain_verb] = spelling.cited_verbs(keys[plain_verb, kinds.HEAD], verbs[plain_verb])
    person, thing = spelling.strings.add([language.someone, language.cited_slots.get(FILLER, "")])
    slots = np.where(persons > objects / 3, person, thing) * is_verbal
    slots[is_object | is_frozen | (objects < FROZEN) | (keys[:, kinds.PARTICLE] >= 0)] = NOTHING
    words, spaces = np.column_stack([slots, words]), np.column_stack([slots, spaces])
    is_prefixed = (kind == kinds.NAMES.index("verb-particle")) & language.separable_verbs
    texts = _with_verbs(spelling, words, spaces, cited * ~is_prefixed, is_reflexive & ~is_prefixed)
    for row, verb in zip(
        np.flatnonzero(is_prefixed), spelling.strings.strings[cited[is_prefixed]], strict=True
    ):
        texts[row] += verb  # "ablehnen"

    is_word = spelling.articles[types[:, 4]] == OTHER_ARTICLE
    is_word &= ~spelling.among(language.articles, types[:, 4])
    added = np.where(is_word, spelling.lemmas[types[:, 4]], -1), spelling.lemmas[types[:, 5]]
    lemmas, counts = lemmas_of(keys, np.column_stack(added)), cells[:, counters.BALLOTS]
    return Headwords(texts, keys, lemmas, np.maximum(counts, 1), pairs)


class _Samples(NamedTuple):
    """For each run, the sample that most others agree with."""

    types: np.ndarray  # [run, token], padded with -1
    spaces: np.ndarray
    is_fixed: np.ndarray  # whether nearly all samples have that token's form
    is_participle: np.ndarray  # whether they start with one
    is_sound: np.ndarray


def _usual_samples(observed: Observed, symbols: runs.Symbols, found: np.ndarray) -> _Samples:
    spelling, language, every = observed.spelling, observed.spelling.language, np.arange(len(found))
    firsts, lasts = found[:, r.FIRSTS : r.LASTS], found[:, r.LASTS :]
    if language.citation.endswith("{verb}"):  # "den Nagel auf den Kopf treffen" opens with one
        is_article = spelling.among(language.articles, observed.words[firsts - 1]) & (firsts > 0)
        firsts = firsts - (is_article & (spelling.classes[observed.words[lasts]] == g.VERB))
    tokens = firsts[:, :, None] + np.arange(TOKENS, dtype=np.int32)
    types = np.where(tokens <= lasts[:, :, None], observed.words.take(tokens, mode="clip"), -1)
    own, forms = symbols.of_types[types], spelling.forms[types]
    loose = np.where((own >= 0) & (own < runs.COMMA), own, forms)
    loose[:, :, 0] *= spelling.classes[types[:, :, 0]] & (g.VERB | g.AUXILIARY) == 0
    prints = loose @ (np.random.default_rng(0).integers(2**30, size=TOKENS, dtype=np.int32) * 2 + 1)
    agreeing = (prints[:, :, None] == prints[:, None]).sum(axis=2) * (lasts - firsts < TOKENS)
    best = every, (4 * agreeing - np.minimum(spelling.named[types].sum(axis=2), 3)).argmax(axis=1)
    chosen, spaces = types[best], observed.shapes.take(tokens[best], mode="clip") & r.SPACED > 0
    is_sound = (agreeing[best] >= AGREEING) & ~spelling.among(language.clitics, chosen[:, 0])
    is_sound &= ~(spelling.among(runs.HYPHENS, chosen) & spaces).any(axis=1)  # which is a dash
    is_fixed = (forms == forms[best][:, None]).mean(axis=1) >= FROZEN
    # A pronoun that never varies is a word, unless it is an owner that the parser mistook.
    is_sound &= ~(
        spelling.among(language.possessives, chosen) & is_fixed & (own[best] == runs.PERSON)
    ).any(1)
    flags = spelling.flags[types[:, :, 0]] & (g.NONFINITE | g.BASE_FORM | g.INFINITIVE)
    is_participle = ((flags == g.NONFINITE).mean(axis=1) >= FROZEN) & is_fixed[:, 0]
    return _Samples(chosen, spaces, is_fixed, is_participle & language.fixed_order, is_sound)


def of_runs(observed: Observed, symbols: runs.Symbols, found: np.ndarray) -> Headwords:
    """Each is cited as most of its samples write it, with slots where its pronouns vary."""
    spelling, language, every = observed.spelling, observed.spelling.language, np.arange(len(found))
    types, spaces, is_fixed, is_participle, is_sound = _usual_samples(observed, symbols, found)
    own, words, classes = symbols.of_types[types], spelling.cited(types), spelling.classes[types]
    lemmas, counts = np.where(own >= runs.WORDS, spelling.lemmas[types], -1), found[:, r.COUNT]
    slots = language.cited_slots.get(OWNER), language.cited_slots.get(SELF), language.someone
    for symbol, slot in zip((runs.OWNER, runs.SELF, runs.PERSON), slots, strict=True):
        is_word = (own == symbol) & (is_fixed & (symbol == runs.PERSON) | (not slot))
        words[(own == symbol) & ~is_word] = spelling.number(slot or "")
        lemmas[is_word] = spelling.lemmas[types[is_word]]

    lasts = (types >= 0).sum(axis=1) - 1
    opens = (classes[:, 0] == g.VERB) | np.isin(
        lemmas[:, 0], observed.vocabulary.numbered(language.copulas)
    )
    # Where the verb comes last in a citation, it may do so in the text as well.
    closes = (classes[every, lasts] == g.VERB) & ~opens & language.citation.endswith("{verb}")
    verb = every, np.where(closes, lasts, 0)
    # "Fuß zu fassen" is cited with no marker.
    marked = closes & spelling.among(language.infinitive_markers, types[every, lasts - 1])
    marked &= spelling.classes[types[every, lasts - 1]] == g.OTHER
    words[marked, lasts[marked] - 1], lemmas[marked, lasts[marked] - 1] = NOTHING, -1
    verb_first = np.column_stack([lemmas[verb], lemmas])
    verb_first[every, verb[1] + 1] = -1
    keys = keys_of(observed, ordered := packed(verb_first), counts)
    is_compound = (lasts == 1) & (classes[:, 1] == g.NOUN) & language.fixed_order
    is_compound &= (classes[:, 0] & (g.NOUN | g.ADJECTIVE) > 0) | is_fixed[:, 0] & (
        spelling.flags[types[:, 0]] & (g.NONFINITE | g.BASE_FORM) == g.NONFINITE
    )
    untold = is_compound & ((keys[:, kinds.KEY_KIND] == OTHER) | opens)
    names = np.where(classes[untold, 0] == g.ADJECTIVE, *map(kinds.NAMES.index, kinds.COMPOUNDS))
    keys[untold] = -1
    keys[untold, kinds.KEY_KIND] = names
    keys[untold, kinds.DEPENDENT], keys[untold, kinds.HEAD] = ordered[untold, :2].T

    is_frozen = is_participle & (keys[:, kinds.KEY_KIND] != kinds.NAMES.index(kinds.VERB_OBJECT))
    is_verbal = (opens & ~is_frozen & ~is_compound & spaces[:, 0] | closes) & (lemmas[verb] >= 0)
    if language.separable_verbs:  # "fing schon an" is a use of the pair "anfangen"
        is_sound &= ~(opens & (spelling.flags[types] & g.VERB_PREFIX > 0).any(axis=1))
        endings = language.endings  # and "geht's" is two words that the parser left as one
        is_sound &= ~spelling.test(lambda form: form.endswith(endings), types).any(axis=1)
    rows = np.flatnonzero(is_verbal)
    words[rows, verb[1][rows]], verbs = NOTHING, np.full(len(found), NOTHING)
    verbs[rows] = spelling.cited_verbs(lemmas[verb][rows], types[verb][rows])
    texts = _with_verbs(spelling, words, spaces, verbs, np.zeros(len(found), bool))
    return Headwords(texts, keys, ordered, counts, np.full(len(found), -1))[
        np.flatnonzero(is_sound)
    ]


def _shapes() -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each kind, with the slots that its words may fill in turn; 0 is a modifier. Longest last."""
    found = []
    for number, kind in enumerate(kinds.TABLE):
        for slots in {kind.slots, tuple(x for x in kind.slots if x != kinds.PARTICLE)}:
            found.append((number, slots))
            if observing.TAKES_ARTICLE[number]:
                found.append((number, (*slots[:-1], 0, slots[-1])))
            elif kind.name in kinds.COMPOUNDS:
                found.append((number, slots[::-1]))
    return iter(sorted(found, key=lambda one: (len(one[1]), one)))


def keys_of(observed: Observed, lemmas: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The extractor's phrase that most uses of each begin with, if only a preposition's phrase
    follows that. Otherwise the kind is OTHER, and the key has the two rarest content words."""
    vocabulary = observed.vocabulary
    classes = np.append(vocabulary.main_class, np.int16(g.ADPOSITION))[lemmas]
    is_content = classes & CONTENT > 0
    is_content &= ~np.isin(lemmas, vocabulary.numbered(observed.spelling.language.grammatical))
    rarity = np.where(is_content, -vocabulary.counts[lemmas], np.iinfo(np.int64).min)
    places = np.sort(np.argsort(rarity, axis=1, kind="stable")[:, -2:], axis=1)
    two = np.take_along_axis(np.where(is_content, lemmas, -1), places, axis=1)
    keys = np.full((len(lemmas), 5), -1, np.int32)
    keys[:, kinds.KEY_KIND] = OTHER
    keys[:, [kinds.HEAD, kinds.DEPENDENT]] = packed(two[:, ::-1])[:, 1::-1]
    for number, slots in _shapes():
        fits = (lemmas[:, len(slots) - 1] >= 0) & (classes[:, len(slots)] == g.ADPOSITION)
        if kinds.NAMES[number] in kinds.COMPOUNDS or kinds.NAMES[number] == "verb-particle":
            fits &= lemmas[:, len(slots) + (kinds.NAMES[number] == "verb-particle")] < 0
        if kinds.NAMES[number] == "verb-particle" and observed.spelling.language.separable_verbs:
            continue
        rows, asked = np.flatnonzero(fits), np.full((np.count_nonzero(fits), 5), -1, np.int32)
        asked[:, slots], asked[:, kinds.KEY_KIND] = lemmas[rows, : len(slots)], number
        known = observed.count_of(asked) >= counts[rows] / 2
        keys[rows[known]] = asked[known]
    return keys


def of_list(observed: Observed, listed: list[str]) -> Headwords:
    """Phrases that the user listed, as they were written. One use of each is enough."""
    vocabulary, language = observed.vocabulary, observed.spelling.language
    lemmas = np.full((len(listed), MAX_WORDS), -1, np.int32)
    for row, text in zip(lemmas, listed, strict=True):
        words = (word for word in pattern_of(text, language).words if word not in language.articles)
        own = [vocabulary.lemmas_of(word) for word in words]
        row[: len(own)] = [min(options, default=-1) for options in own]
    lemmas, ones = packed(lemmas), np.ones(len(listed), np.int32)
    found = Headwords(listed, keys_of(observed, lemmas, ones), lemmas, ones, -ones)
    return found[np.flatnonzero(lemmas[:, 0] >= 0)]
