"""Which phrase, of which kind, some typed words stand for: "took it into account"."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.tagsets import FORMS_OF_BE, LEMMA_FLAGS
from fastajl.phrases.typed import (
    FILLERS,
    MAX_WORDS,
    OFTEN,
    PLACEHOLDERS,
    is_lemmas,
    kind_of,
    own_forms,
    typed_words,
)
from fastajl.phrases.vocabulary import CONTENT, Vocabulary
from fastajl.support.errors import FastajlError

MAX_CHOSEN, MAX_SKIPPED = 5, 2  # of the typed words: those in a phrase, and content words left out
LINKING = g.ADPOSITION | g.COORDINATOR
_PARTICLES = g.ADPOSITION | g.ADVERB
_HELPING = g.AUXILIARY | g.ADVERB | g.OTHER  # between a subject and its verb: "had not yet been"
_CLAUSE = "subject-verb"
_KINDS = dict(zip(kinds.EXTRACTED, kinds.TABLE, strict=True))


class Word(NamedTuple):
    text: str
    lemmas: list[str]  # that it may stand for, itself first
    word_class: int  # the commonest of its commonest lemma; 0 for a mere placeholder


_Reading = tuple[list[Word], str | None]  # some words, and the kind that they must be


class Resolved(NamedTuple):
    words: tuple[str, ...]
    kind: str | None  # None if the words' classes fit no kind
    occurrences: int  # 0 if the corpus does not have it
    changed: bool
    unknown: list[str]
    dropped: list[str]  # the typed words that are not among `words`


class Resolver:
    """`counts` says how often some lemmas occur as a phrase of each kind."""

    def __init__(
        self, vocabulary: Vocabulary, counts: Callable[[tuple[str, ...]], dict[str, int]]
    ) -> None:
        self.vocabulary, self.counts, self.forms = vocabulary, counts, own_forms(vocabulary)

    def word(self, text: str, is_lemma: bool = False) -> Word:
        numbers = self.vocabulary.numbers
        forms = [text] if is_lemma else self.forms(text, "verb")
        lemmas = [lemma for lemma in forms if lemma in numbers][:3]
        if text in PLACEHOLDERS or (text in FILLERS and not lemmas):
            return Word(text, lemmas or [text], 0)
        if not lemmas:
            return Word(text, forms[:3], g.NOUN)
        return Word(
            text, lemmas, int(self.vocabulary.main_class[min(map(numbers.__getitem__, lemmas))])
        )

    def words(self, phrase: str) -> list[Word]:
        """A hyphen cuts a word that the corpus does not have whole."""
        if is_lemmas(phrase):
            return [self.word(text, True) for text in phrase.split("\t")]
        texts, known = [], self.vocabulary.lemmas_of
        for text in typed_words(phrase):
            text = text.strip(',;!?"“”') or text
            text = text if known(text) else text.strip(".:…()[]'‘’") or text  # "etc." stays
            parts = list(filter(None, text.split("-")))
            texts += parts if parts and not known(text) and all(map(known, parts)) else [text]
        return [*map(self.word, texts)]

    def resolve(self, phrase: str) -> Resolved:
        typed = self.words(phrase)
        readings = self._readings(typed, kind_of(phrase)) if 0 < len(typed) <= MAX_WORDS else ()
        found = next(filter(None, (self._seen(*one, is_lemmas(phrase)) for one in readings)), None)
        if not found and not 1 < len(typed) <= 2 * MAX_WORDS:
            raise FastajlError(
                f'{phrase[:60]!r} is not a phrase of two words or more, such as "bear fruit"'
            )
        if not kind_of(phrase) and len(typed) == 2 and _is_past(typed[1]):  # "decisions made"
            passive = self._seen(typed[::-1], kinds.VERB_OBJECT, False)
            if passive and passive.occurrences > OFTEN * (found.occurrences if found else 0):
                return passive
        if found:
            return found
        clause = None if kind_of(phrase) else _as_active(typed)
        words, kind = clause or (typed, kind_of(phrase))
        return self._unseen(_particle_first(words), kind)

    def _readings(self, typed: list[Word], stated: str | None) -> Iterator[_Reading]:
        """As typed; then as a clause with an auxiliary; then without an adverb before its verb."""
        yield from ((one, stated) for one in self._openings(typed))
        if (moved := _particle_first(typed)) != typed:
            yield moved, stated
        if (clause := _as_active(typed)) and not stated:
            yield _particle_first(clause[0]), clause[1]
        if [word.word_class for word in typed[:2]] == [g.ADVERB, g.VERB] and len(typed) > 2:
            yield from self._readings(typed[1:], stated)

    def _openings(self, typed: list[Word]) -> Iterator[list[Word]]:
        """Unless a verb follows, "have" is tried as a main verb and "to" as a preposition."""
        first, *rest = typed
        numbers = [at for at in self.vocabulary.numbered(first.lemmas).tolist() if at >= 0]
        group = itertools.takewhile(lambda word: word.word_class & (g.VERB | g.ADVERB), rest)
        is_function_word = first.word_class and not first.word_class & (CONTENT | LINKING)
        if is_function_word and not any(word.word_class & g.VERB for word in group):
            for word_class in (g.VERB, g.ADPOSITION):
                if (self.vocabulary.classes[numbers] & word_class).any():
                    yield [first._replace(word_class=word_class), *rest]
        yield typed

    def _seen(self, typed: list[Word], stated: str | None, is_exact: bool) -> Resolved | None:
        """The phrase of the corpus that covers most of the typed words.

        A list calls "real estate" a noun compound, and so a parser does where it is in a name. The
        commoner of the two kinds of compound is meant, unless the phrase is already resolved.
        """
        best, merit = None, (False, 0, False, False, 0)
        for chosen in _choices(typed):
            own = [typed[at] for at in chosen]
            covered = sum(4 if word.word_class & CONTENT else 1 for word in own)
            for lemmas in self._joined(itertools.product(*(word.lemmas for word in own))):
                kept = " ".join(lemmas) == " ".join(word.text for word in own)
                for kind, count in self.counts(lemmas).items():
                    suits, often = _suits(kind, lemmas, typed, chosen), kept and count > OFTEN
                    rank = (is_exact and kind == stated, covered, suits, often, count * OFTEN**kept)
                    if rank > merit and _allows(kind, stated, typed, chosen):
                        dropped = [word.text for at, word in enumerate(typed) if at not in chosen]
                        best, merit = Resolved(lemmas, kind, count, not kept, [], dropped), rank
        return best

    def _joined(self, readings: Iterable[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
        """Each reading, and those in which two of its words are one lemma, such as "out of"."""
        for words in readings:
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
        chosen = [at for at, word in enumerate(typed) if word.word_class & (CONTENT | LINKING)]
        if len(chosen) < 2:
            chosen = [
                at for at, word in enumerate(typed) if word.text not in FILLERS or len(typed) == 2
            ]
        own, numbers = [typed[at] for at in chosen], self.vocabulary.numbers
        words = tuple(min(word.lemmas, key=lambda lemma: numbers.get(lemma, 0)) for word in own)
        best, merit = None, 0.0
        readings = (
            itertools.product(*(word.lemmas for word in own)) if len(own) <= MAX_CHOSEN else ()
        )
        for lemmas in self._joined(readings):
            for key in kinds.keys_for(range(len(lemmas))):
                kind, fit = kinds.TABLE[key[kinds.KEY_KIND]], 1.0
                for slot in (slot for slot in kind.slots if key[slot] >= 0):
                    is_particle = kind.relations == g.PARTICLE_OF and slot == kinds.DEPENDENT
                    fit *= not is_particle or lemmas[-1] == own[-1].text
                    fit *= self._fit(
                        lemmas[key[slot]], kind.classes(kinds.PARTICLE if is_particle else slot)
                    )
                # A first word that inflects is seldom part of a compound: "spilled beans".
                fit *= 0.3 if kind.name in kinds.COMPOUNDS and lemmas[0] != own[0].text else 1
                if (
                    key[kinds.PARTICLE] >= 0
                    and LEMMA_FLAGS.get(lemmas[key[kinds.PARTICLE]]) != g.DIRECTION
                ):
                    fit *= 0.5  # "get in touch" is more likely to hold a preposition
                fit += 100 * (kind.name == stated)
                if fit > merit and _allows(kind.name, stated, typed, chosen):
                    words, best, merit = lemmas, kind.name, fit
        changed = " ".join(words) != " ".join(word.text for word in own)
        dropped = [word.text for at, word in enumerate(typed) if at not in chosen]
        return Resolved(words, best, 0, changed, [x for x in words if x not in numbers], dropped)


def _as_active(typed: list[Word]) -> _Reading | None:
    """Reads "the way was paved" as "paved the way", and "the tide has turned" as "tide turned"."""
    at = next((at for at, word in enumerate(typed) if word.word_class == g.AUXILIARY), 0)
    helping = list(itertools.takewhile(lambda x: x.word_class & _HELPING, typed[at:-1]))
    noun, rest = typed[:at], typed[at + len(helping) :]
    if not (noun and helping and noun[-1].word_class & CONTENT):
        return None
    verb = rest[0]._replace(word_class=g.VERB)
    if FORMS_OF_BE.isdisjoint(word.text for word in helping) or verb.text.endswith("ing"):
        return [*(word for word in noun if word.text not in FILLERS), verb, *rest[1:]], _CLAUSE
    is_participle = rest[0] == verb or verb.lemmas != [verb.text]  # and not "the way is clear"
    return ([verb, *noun, *rest[1:]], None) if is_participle else None


def _is_past(word: Word) -> bool:
    return word.lemmas != [word.text] and not word.text.endswith(("s", "ing"))


def _is_particle(word: Word) -> bool:
    return LEMMA_FLAGS.get(word.text) == g.DIRECTION and word.word_class & _PARTICLES > 0


def _particle_first(typed: list[Word]) -> list[Word]:
    """Reads "give hope up" as "give up hope"."""
    if len(typed) < 3 or typed[0].word_class != g.VERB or not _is_particle(typed[-1]):
        return typed
    last = typed[-2]
    is_noun = last.word_class & g.NOUN or (last.word_class & g.VERB and last.lemmas == [last.text])
    return [typed[0], typed[-1], *typed[1:-1]] if is_noun else typed


def _choices(typed: list[Word]) -> Iterator[tuple[int, ...]]:
    """The sets of typed words that could be the phrase.

    It has the first and last content word, and every particle and preposition, except a
    preposition that ends the text.
    """
    content = [at for at, word in enumerate(typed) if word.word_class & CONTENT]
    linking = [at for at, word in enumerate(typed[:-1]) if word.word_class & LINKING]
    needed = {*content[:1], *content[-1:], *linking}
    if (len(needed) < 2 and typed[-1].word_class & LINKING) or _is_particle(typed[-1]):
        needed.add(len(typed) - 1)
    others = [at for at in range(len(typed)) if at not in needed]
    for size in range(MAX_CHOSEN - len(needed) + 1):
        for more in itertools.combinations(others, size):
            if (needed or more) and len(set(content) - needed - set(more)) <= MAX_SKIPPED:
                yield tuple(sorted([*needed, *more]))


def _suits(name: str, lemmas: tuple[str, ...], typed: list[Word], chosen: tuple[int, ...]) -> bool:
    """Whether the wording speaks for a kind: "lined up" is no compound, "his back" is a noun."""
    if name in kinds.COMPOUNDS:
        return lemmas[0] == typed[chosen[0]].text and not typed[chosen[-1]].word_class & _PARTICLES
    is_owned = typed[chosen[-1] - 1].text in FILLERS - {"her"}
    return not is_owned or _KINDS[name].has_noun


def _allows(name: str, stated: str | None, typed: list[Word], chosen: Iterable[int]) -> bool:
    """Whether a kind agrees with the one that was stated, and with the words that it leaves out."""
    # Parsers and lists disagree on whether "gold" in "gold mine" is a noun or an adjective.
    if stated in _KINDS and name != stated and {name, stated} != set(kinds.COMPOUNDS):
        return False
    kind, places = _KINDS[name], list(chosen)
    between = [typed[at] for at in range(places[0], places[-1]) if at not in places]
    if kind.is_verbal and name != kinds.VERB_OBJECT:  # which may have any object in its gap
        return not any(word.word_class == g.AUXILIARY for word in between)
    if kind.slots[0] == kinds.DEPENDENT:
        return all(word.text in ("'s", "’s") for word in between)
    return not any(word.word_class & (g.NOUN | g.VERB) for word in between)
