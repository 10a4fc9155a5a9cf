"""Which phrase of a corpus some typed words stand for, and of which kind.

The words become a pattern, which is looked up whole: as it stands, then with a passive undone or a
particle moved back. Only then are words set aside, the fewest first, as the matcher would set them
aside in a text: an auxiliary, a pronoun, a modifier or an object in a gap, or a last preposition.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.language import Language, plain
from fastajl.phrases.pattern import AFTER_OWNER, BadPattern, Pattern, Wording, pattern_of
from fastajl.phrases.typed import OFTEN, is_lemmas, kind_of, language_of, own_forms
from fastajl.phrases.vocabulary import CONTENT, Vocabulary
from fastajl.support.errors import FastajlError

MAX_GAP = 2  # words that are set aside inside a phrase
MAX_READINGS = 256  # ways to lemmatise it
LINKING = g.ADPOSITION | g.COORDINATOR
_PARTICLES = g.ADPOSITION | g.ADVERB
_HELPING = g.AUXILIARY | g.ADVERB | g.OTHER  # between a subject and its verb: "had not yet been"
_TELLING = CONTENT | g.NUMERAL | g.ADPOSITION  # without such a word, it may be another phrase
_CLAUSE = "subject-verb"
_KINDS = {kind.name: kind for kind in kinds.TABLE}


class Word(NamedTuple):
    text: str
    lemmas: list[str]  # that it may stand for, itself first
    word_class: int  # the commonest of its commonest lemma
    is_determined: bool = False  # by an article or a possessive
    is_owned: bool = False  # by the noun before it


class Resolved(NamedTuple):
    words: tuple[str, ...]
    kind: str | None  # None if the words' classes fit no kind
    occurrences: int  # 0 if the corpus does not have it
    changed: bool
    unknown: list[str]
    dropped: list[str]  # typed words that are not among `words`, and that may change its meaning


class _Reading(NamedTuple):
    words: list[Word]
    kind: str | None  # that it must be
    before: tuple[Word, ...] = ()  # what is set aside
    inside: tuple[Word, ...] = ()
    after: tuple[Word, ...] = ()

    @property
    def dropped(self) -> list[str]:
        leading = [word for word in self.before if word.word_class & (CONTENT ^ g.VERB)]
        return [x.text for x in (*leading, *self.inside, *self.after) if x.word_class & _TELLING]


def typed_pattern(phrase: str, language: Language) -> Pattern:
    """In a query, a stray bracket is only punctuation."""
    try:
        return pattern_of(phrase, language, kind_of(phrase))
    except BadPattern:
        return pattern_of(re.sub(r"[][()]", " ", phrase), language, kind_of(phrase))


class Resolver:
    """Reads typed phrases by a corpus's own words.

    Args:
        vocabulary: The corpus's lemmas and their forms.
        counts: Says how often some lemmas occur as a phrase of each kind.
        language: The corpus's; English by default.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        counts: Callable[[tuple[str, ...]], dict[str, int]],
        language: Language | None = None,
    ) -> None:
        self.vocabulary, self.counts = vocabulary, counts
        self.language = language or language_of(None)
        self.forms = own_forms(vocabulary, self.language)
        self.word = functools.lru_cache(1 << 14)(self._word)

    def _word(self, *choices: str, is_lemma: bool = False) -> Word:
        numbers, text = self.vocabulary.numbers, choices[0]
        spelled = (one for choice in choices for one in self.language.spellings(choice))
        forms = [text] if is_lemma else [x for one in spelled for x in self.forms(one, "verb")[:3]]
        lemmas = [lemma for lemma in dict.fromkeys(forms) if lemma in numbers]
        if not lemmas:
            return Word(text, [text], g.NOUN)
        commonest = min(numbers[lemma] for lemma in lemmas)
        return Word(text, lemmas, int(self.vocabulary.main_class[commonest]))

    def _words(self, wording: Wording, with_clitics: bool) -> list[Word]:
        """A clitic is left out of a pair, "lion's share", and is a word of a run: "jury's out"."""
        words, is_owned = list[Word](), False
        for choices, article, marks in wording:
            if len(wording) > 2 and self.language.possessives.issuperset(choices):
                is_owned = not with_clitics
                words += [Word(choices[0], [*choices, *self.language.copulas], 0)] * with_clitics
                continue
            is_object = article in self.language.persons and choices[0] in self.language.directions
            is_determined = bool(article or marks & AFTER_OWNER) and not is_object  # "give her up"
            words.append(
                self.word(*choices)._replace(is_determined=is_determined, is_owned=is_owned)
            )
            is_owned = False
        return words

    def wordings(self, phrase: str) -> list[list[Word]]:
        """The ways to cut a phrase into words. Those whose words are all known come first."""
        if is_lemmas(phrase):
            return [[self.word(text, is_lemma=True) for text in phrase.split("\t")]]
        known, whole = self.vocabulary.numbers, plain(phrase).strip()
        language = self.language
        is_two = whole in language.contractions or whole.endswith(tuple(language.clitics))
        if whole.isalpha() and not (is_two or (language.prefixes and language.prefixes(whole))):
            return [[self.word(whole)]]  # "his" is no pattern, but it is a word
        found: list[list[Word]] = []
        for wording in typed_pattern(phrase, self.language).wordings:
            short = self._words(wording, False)
            found += [self._words(wording, True)] if len(short) < len(wording) else []
            found += [short] * bool(short)
        return sorted(found, key=lambda words: any(x.lemmas[0] not in known for x in words))

    def resolve(self, phrase: str, is_whole: bool = False) -> Resolved:
        """With `is_whole`, no word that may change the meaning is set aside."""
        wordings, stated = self.wordings(phrase), kind_of(phrase)
        if is_lemmas(phrase):
            found = self._seen(_Reading(wordings[0], stated), is_exact=True)
            return found or self._unseen(wordings[0], stated)
        if max(map(len, wordings), default=0) < 2:
            raise FastajlError(
                f'{phrase[:60]!r} is not a phrase of two words or more, such as "bear fruit"'
            )
        orders = [order for words in wordings for order in self._orders(words, stated)]
        readings = (one for order in orders for one in self._parts(order))
        ranked = sorted(readings, key=lambda one: (len(one.dropped), sum(map(len, one[2:]))))
        allowed = (one for one in ranked if not (is_whole and one.dropped))
        found = next(filter(None, map(self._seen, allowed)), None)
        longer = [words for words in wordings if len(words) > 1]
        typed = min(longer, key=lambda words: not all(word.word_class for word in words))
        if not stated and len(typed) == 2 and self._is_past(typed[1]):  # "decisions made"
            passive = self._seen(_Reading(typed[::-1], kinds.VERB_OBJECT))
            if passive and passive.occurrences > OFTEN * (found.occurrences if found else 0):
                return passive
        if found:
            return found
        words, kind, *_ = (not stated and self._as_active(typed)) or _Reading(typed, stated)
        return self._unseen(self._particle_first(words), kind)

    def _orders(self, typed: list[Word], stated: str | None) -> Iterator[_Reading]:
        yield _Reading(typed, stated)
        if (moved := self._particle_first(typed)) != typed:
            yield _Reading(moved, stated)
        if not stated and (clause := self._as_active(typed)):
            yield clause._replace(words=self._particle_first(clause.words))
        if not self.language.fixed_order and typed[-1].word_class == g.VERB:  # "Rolle spielen"
            yield _Reading([typed[-1], *typed[:-1]], stated)

    def _parts(self, whole: _Reading) -> Iterator[_Reading]:
        """The reading itself, and what is left of it when words are set aside."""
        words, last = whole.words, whole.words[-1]
        helping = itertools.takewhile(
            lambda word: word.word_class & (_HELPING | g.PERSONAL | g.VERB), words[:-1]
        )
        starts = [at for at, word in enumerate(helping) if at and word.word_class == g.VERB]
        is_open = last.word_class & (g.ADPOSITION | g.PERSONAL) and not self._is_particle(last)
        for start, end in itertools.product([0, *starts[:2]], [len(words), len(words) - 1]):
            if end - start < 2 or (end < len(words) and not is_open):
                continue
            if any(x.word_class == g.VERB and not self._may_help(x) for x in words[:start]):
                continue
            own = whole._replace(before=tuple(words[:start]), after=tuple(words[end:]))
            yield own._replace(words=words[start:end])
            for first, stop in itertools.combinations(range(start + 1, end), 2):
                gap = tuple(words[first:stop])
                if len(gap) <= MAX_GAP and not any(
                    word.word_class & (LINKING | g.AUXILIARY) for word in gap
                ):
                    yield own._replace(words=words[start:first] + words[stop:end], inside=gap)

    def _may_help(self, word: Word) -> bool:
        classes = self.vocabulary.classes[self.vocabulary.numbered(word.lemmas)]
        return bool((classes & g.AUXILIARY).any())

    def _seen(self, reading: _Reading, is_exact: bool = False) -> Resolved | None:
        """The likeliest phrase of the corpus that has just these words.

        A list calls "real estate" a noun compound, and so a parser does where it is in a name. The
        commoner of the two kinds of compound is meant, unless the phrase is already resolved.
        """
        best, merit, typed = None, (False, False, False, 0), reading.words
        for lemmas in self.lemmatised(typed):
            kept = " ".join(lemmas) == " ".join(word.text for word in typed)
            for kind, count in self.counts(lemmas).items():
                suits, often = _suits(kind, lemmas, typed), kept and count > OFTEN
                rank = (is_exact and kind == reading.kind, suits, often, count * OFTEN**kept)
                if rank > merit and _allows(kind, reading):
                    best, merit = Resolved(lemmas, kind, count, not kept, [], reading.dropped), rank
        return best

    def lemmatised(self, typed: Iterable[Word]) -> Iterator[tuple[str, ...]]:
        """Each choice of lemmas, and those in which two words are one lemma, such as "out of"."""
        for words in itertools.islice(itertools.product(*(x.lemmas for x in typed)), MAX_READINGS):
            yield words
            for at in range(len(words) - 1):
                if (both := " ".join(words[at : at + 2])) in self.vocabulary.numbers:
                    yield (*words[:at], both, *words[at + 2 :])

    def _fit(self, lemma: str, classes: int) -> float:
        """How well a lemma suits a place, a common one a little better."""
        first = lemma.partition(" ")[0]  # of "out of", which has no class of its own
        if (number := self.vocabulary.numbers.get(first)) is None:
            return float(bool(classes & CONTENT))
        main, usual = self.vocabulary.main_class[number], self.vocabulary.classes[number]
        return (bool(main & classes) + bool(usual & classes)) * (1 + (10 + number) ** -0.1)

    def _unseen(self, typed: list[Word], stated: str | None) -> Resolved:
        """The kind that the words' classes fit best."""
        numbers, directions = self.vocabulary.numbers, self.language.directions
        words = tuple(min(word.lemmas, key=lambda lemma: numbers.get(lemma, 0)) for word in typed)
        best, merit = None, 0.0
        for lemmas in self.lemmatised(typed):
            for key in kinds.keys_for(range(len(lemmas))):
                kind, fit = kinds.TABLE[key[kinds.KEY_KIND]], 1.0
                for slot in (slot for slot in kind.slots if key[slot] >= 0):
                    is_particle = kind.relations == g.PARTICLE_OF and slot == kinds.DEPENDENT
                    fit *= not is_particle or lemmas[-1] == typed[-1].text
                    fit *= self._fit(
                        lemmas[key[slot]], kind.classes(kinds.PARTICLE if is_particle else slot)
                    )
                # A first word that inflects is seldom part of a compound: "spilled beans".
                fit *= 0.3 if kind.name in kinds.COMPOUNDS and lemmas[0] != typed[0].text else 1
                if key[kinds.PARTICLE] >= 0 and lemmas[key[kinds.PARTICLE]] not in directions:
                    fit *= 0.5  # "get in touch" is more likely to hold a preposition
                fit += 100 * (kind.name == stated)
                if fit > merit and _allows(kind.name, _Reading(typed, stated)):
                    words, best, merit = lemmas, kind.name, fit
        changed = " ".join(words) != " ".join(word.text for word in typed)
        return Resolved(words, best, 0, changed, [x for x in words if x not in numbers], [])

    def _as_active(self, typed: list[Word]) -> _Reading | None:
        """Reads "the way was paved" as "pave the way", and "the tide has turned" as a clause."""
        at = next((at for at, word in enumerate(typed) if word.word_class == g.AUXILIARY), 0)
        helping = list(itertools.takewhile(lambda x: x.word_class & _HELPING, typed[at:-1]))
        noun, rest = typed[:at], typed[at + len(helping) :]
        if not (noun and helping and noun[-1].word_class & CONTENT):
            return None
        verb, language = rest[0]._replace(word_class=g.VERB), self.language
        passives = language.passive_auxiliaries or language.copulas
        is_passive = any(passives.intersection(word.lemmas) for word in helping)
        if not is_passive or verb.text.endswith(language.present_endings):
            return _Reading([*noun, verb, *rest[1:]], _CLAUSE)
        is_participle = rest[0] == verb or verb.lemmas != [verb.text]  # and not "the way is clear"
        return _Reading([verb, *noun, *rest[1:]], None) if is_participle else None

    def _is_past(self, word: Word) -> bool:
        return word.lemmas != [word.text] and not word.text.endswith(self.language.present_endings)

    def _is_particle(self, word: Word) -> bool:
        return word.text in self.language.directions and word.word_class & _PARTICLES > 0

    def _particle_first(self, typed: list[Word]) -> list[Word]:
        """Reads "give hope up" as "give up hope"."""
        if len(typed) < 3 or typed[0].word_class != g.VERB or not self._is_particle(typed[-1]):
            return typed
        last = typed[-2]
        is_bare_verb = last.word_class & g.VERB and last.lemmas == [last.text]
        is_noun = last.word_class & (g.NOUN | g.PERSONAL) or is_bare_verb
        return [typed[0], typed[-1], *typed[1:-1]] if is_noun else typed


def _suits(name: str, lemmas: tuple[str, ...], typed: list[Word]) -> bool:
    """Whether the wording speaks for a kind: "lined up" is no compound, "his back" is a noun."""
    last = typed[-1]
    if name in kinds.COMPOUNDS:
        return lemmas[0] == typed[0].text and not last.word_class & _PARTICLES
    return not last.is_determined or name not in _KINDS or _KINDS[name].has_noun


def _allows(name: str, reading: _Reading) -> bool:
    """Whether a kind agrees with the one that was stated, and with the words that are set aside."""
    # Parsers and lists disagree on whether "gold" in "gold mine" is a noun or an adjective.
    if reading.kind in _KINDS and {name, reading.kind} not in ({name}, set(kinds.COMPOUNDS)):
        return False
    if name not in _KINDS:
        return not any(word.word_class & CONTENT for word in reading.inside)
    kind, last = _KINDS[name], reading.words[-1]
    if reading.before and not kind.is_verbal:
        return False
    if kind.slots[0] == kinds.DEPENDENT:
        return not (reading.inside or last.is_determined or (last.is_owned and name == _CLAUSE))
    if kind.relations == g.PARTICLE_OF:  # "give the game away" and "put up with" are others
        return not any(word.word_class & _TELLING for word in (*reading.inside, *reading.after))
    if kind.is_verbal and (name != kinds.VERB_OBJECT or last.is_owned):  # any noun may fill it
        return True
    return not any(word.word_class & (g.NOUN | g.VERB) for word in reading.inside)
