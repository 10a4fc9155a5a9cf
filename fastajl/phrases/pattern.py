"""The one pattern type. A learned expression, an entry, a listed line and a typed phrase are one.

    add fuel to the fire/flames        a choice
    have a whale of a (good) time      an optional word
    pull someone's leg                 a slot
    you know,                          a last comma: only before a pause

A pattern is held as its wordings: the plain sequences of words that it can stand for.
"""

import functools
import itertools
import re
from typing import NamedTuple

from fastajl.lang.language import FILLER, OWNER, SELF, Language, plain
from fastajl.support.errors import FastajlError

MAX_WORDS = 40
MAX_OPTIONAL = 5  # groups, each of which doubles the wordings

# What stands before a word, as bits: a slot, a possessive or a comma.
AFTER_SLOT, AFTER_OWNER, AFTER_PAUSE = 1, 2, 4
IS_FILLER = 8  # the word itself fills a slot, as "herself" does
IS_PREFIX = 64  # of a separable verb, standing apart from it

_GROUP = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_HYPHEN = re.compile(r"(?<=\w)[-‐‑–](?=\w)")
_ELIDED = re.compile(r"(\w+')(\w.*)")
_GAPS = ("…", "...")
_MARKS = '.,;:!?¿¡"“”„«»*—–-'


class BadPattern(FastajlError):
    """A phrase that could never match."""


class Word(NamedTuple):
    choices: tuple[str, ...]
    article: str = ""  # or the possessive that was written before it
    marks: int = 0


Wording = tuple[Word, ...]


class Pattern(NamedTuple):
    text: str  # as it was written
    wordings: tuple[Wording, ...]  # the first has every optional word, and is cut up finest
    kind: str | None = None  # where its source says
    ends_in_slot: bool = False
    is_cited: bool = False  # by a dictionary, so that "lots of" is meant in just that form

    @property
    def ends_in_pause(self) -> bool:
        return self.text.endswith(",")

    @property
    def words(self) -> tuple[str, ...]:
        """Those of its first wording, without articles and slots, and the first of each choice."""
        return tuple(word.choices[0] for word in self.wordings[0] if not word.marks & IS_FILLER)


@functools.lru_cache(1 << 14)
def pattern_of(text: str, language: Language, kind: str | None = None) -> Pattern:
    """Read a phrase as a person, a dictionary or a model writes it.

    Args:
        text: The phrase, with any choices, optional words and slots.
        language: Says which words are articles and slots, and how contractions are cut.
        kind: Its kind, if that is known. A "verb-particle" then needs a real particle.

    Raises:
        BadPattern: If no text could match it.
    """
    written = plain(text).replace("_", " ")
    if not language.prefixes and (simple := _simple_wording(written, language)):
        return Pattern(" ".join(text.split()), (simple,), kind)
    wordings, ends_in_slot = dict[Wording, None](), False
    for variant in _variants(written):
        if variant != written and (simple := _simple_wording(variant, language)):
            wordings[simple] = None
            continue
        for sequence in _sequences([_cuts(one, language) for one in variant.split()]):
            wording, is_open = _wording(sequence, language)
            ends_in_slot |= is_open and not wordings
            if wording:
                wordings[wording] = None
    if language.prefixes:
        wordings |= dict.fromkeys(two for one in wordings for two in _separated(one, language))
    if not wordings:
        raise BadPattern(f"{text[:60]!r} has no words; write a phrase such as: bear fruit")
    if len(next(iter(wordings))) > MAX_WORDS:
        raise BadPattern(f"{text[:60]!r} has over {MAX_WORDS} words; put each phrase on a line")
    return Pattern(" ".join(text.split()), tuple(wordings), kind, ends_in_slot)


def _simple_wording(written: str, language: Language) -> Wording | None:
    """A quick way for most phrases: those that have only plain words, and articles before them."""
    words, article = list[Word](), ""
    for typed in written.split():
        if typed in language.articles and not article and typed.isalpha():
            article = typed
        elif word := _simple_word(typed, article, language):
            words.append(word)
            article = ""
        else:
            return None
    return tuple(words) if 1 < len(words) <= MAX_WORDS and not article else None


@functools.lru_cache(1 << 17)
def _simple_word(typed: str, article: str, language: Language) -> Word | None:
    if article and (_cuts(article, language) != ((article,),) or _read(article, language)[1]):
        return None
    return Word((typed,), article) if is_bare(typed, language) else None


def is_bare(word: str, language: Language) -> bool:
    """Whether a pattern takes this word just as it is, wherever it stands."""
    if not word.isalnum() or word in language.slots or word == language.dative_marker:
        return False
    is_parted = _pieces(word, language) != (word,) or word in language.contractions
    is_parted = is_parted or bool(language.prefixes and language.prefixes(word))
    return not (is_parted or word in language.articles or word in language.possessives)


def _separated(wording: Wording, language: Language) -> list[Wording]:
    """With the last word, if it may be a separable verb, in two: "wirft eine Frage auf"."""
    *others, last = wording
    parts = [
        (Word((prefix,), "", last.marks | IS_PREFIX), Word((verb.removeprefix(prefix),)))
        for verb in last.choices
        for prefix in (language.prefixes(verb) if language.prefixes else ())
    ]
    return [(*others, *two) if others else two[::-1] for two in parts]


def _variants(text: str) -> list[str]:
    """With and without each optional group, the fullest first."""
    parts = _GROUP.split(text) if "(" in text or "[" in text else [text]
    if any(bracket in part for part in parts[::2] for bracket in "()[]"):
        raise BadPattern(f"{text[:60]!r} has an unpaired bracket; write an (optional) word so")
    if len(parts) > 2 * MAX_OPTIONAL + 1:
        raise BadPattern(f"{text[:60]!r} has over {MAX_OPTIONAL} optional parts; make it two lines")
    options = [(part, "") if at % 2 else (part,) for at, part in enumerate(parts)]
    variants = map("".join, itertools.product(*options))
    return [re.sub(r"\s*/\s*", "/", one) if "/" in one else one for one in variants]


@functools.lru_cache(1 << 17)
def _cuts(typed: str, language: Language) -> tuple[tuple[str, ...], ...]:
    """The ways in which a parser may cut one written word, the finest first."""
    if typed in _GAPS:
        return ((_GAPS[0],),)
    if (
        typed.isalpha()
        and len(_pieces(typed, language)) == 1
        and typed not in language.contractions
    ):
        return ((typed,),)
    word, pause = typed.strip(_MARKS), (",",) * typed.endswith((",", ";", ":", "—"))
    word = word.strip("'") if word.startswith("'") and word.endswith("'") else word
    if not any(map(str.isalnum, word)) and word not in ("&", "%"):
        return ((",",),)
    if word in language.slots:
        return ((word, *pause),)
    if "/" in word:
        options = [_cuts(one, language)[0] for one in word.split("/") if one]
        if len({one[1:] for one in options}) == 1:  # "cat's/dog's"
            return (("/".join(one[0] for one in options), *options[0][1:], *pause),)
        parts = _HYPHEN.split(word)
        if len(parts) == 2 and ("/" in parts[0]) != ("/" in parts[1]):  # "ham-fisted/handed"
            return ((*parts, *pause),)
        return tuple((*one, *pause) for one in options)
    finest = tuple(piece for part in _HYPHEN.split(word) for piece in _pieces(part, language))
    ways = [finest, tuple(_HYPHEN.split(word)), (word,)]
    if typed.rstrip(",").endswith(".") and "." in word:  # "a.m."
        ways.append((f"{word}.",))
    return tuple((*way, *pause) for way in dict.fromkeys(ways))


def _pieces(word: str, language: Language) -> tuple[str, ...]:
    if word in language.contractions:
        return language.contractions[word]
    for ending, meant in language.clitics.items() if word.endswith(language.endings) else ():
        if word.endswith(ending) and len(word) > len(ending):
            rest, _, meant = meant.rpartition(" ")  # "darse" is "dar" and "se"
            return word.removesuffix(ending) + rest, meant
    elided = "'" in word and _ELIDED.fullmatch(word)
    return elided.groups() if elided else (word,)


def _sequences(cuts: list[tuple[tuple[str, ...], ...]]) -> list[list[str]]:
    """A parser cuts all words of a phrase in one way, so the ways are not mixed."""
    return [
        [piece for ways in cuts for piece in ways[way if way < len(ways) else -1]]
        for way in range(max(map(len, cuts), default=0))
    ]


@functools.lru_cache(1 << 17)
def _read(piece: str, language: Language) -> tuple[tuple[str, ...], int, bool]:
    """Its choices; the slot that it is, or 0; and whether it is an article or a possessive."""
    options = tuple(piece.split("/"))
    slots = [FILLER if one == _GAPS[0] else language.slots.get(one, 0) for one in options]
    determiners = language.articles | language.possessives
    is_determiner = all(
        slot == OWNER or (one in determiners and one[0] != "'")
        for one, slot in zip(options, slots, strict=True)
    )
    return options, slots[0] * all(slots), is_determiner and not all(slots)


def _wording(pieces: list[str], language: Language) -> tuple[Wording, bool]:
    """Also whether it ends in a slot."""
    if language.dative_marker in pieces:  # "a alguien" may be a pronoun on the verb: "tomarle"
        pairs = itertools.pairwise([*pieces, ""])
        pieces = [x for x, y in pairs if (x, y) != (language.dative_marker, language.someone)]
    read = [_read(piece, language) for piece in pieces]
    own = sum(not (slot or soft or options == (",",)) for options, slot, soft in read)
    # Beside a single word, "something" is a word too: "or something".
    keeps_slots = own > 1 or sum(slot > 0 for _, slot, _ in read) > 1
    words, article, marks = list[Word](), "", 0
    for at, (options, slot, is_determiner) in enumerate(read):
        is_last = at == len(read) - 1
        if options == (",",):
            marks |= AFTER_PAUSE
        elif slot == SELF and language.reflexive_citation:  # a word of its verb: "sich freuen"
            words.append(Word((*options, *sorted(language.reflexives - {*options})), "", marks))
            article, marks = "", 0
        elif slot == SELF:
            words.append(Word(tuple(sorted(language.reflexives)), "", marks | IS_FILLER))
            article, marks = "", 0
        elif slot == OWNER and (own < 2 and not words):  # "one's own" is nothing without it
            words.append(Word(tuple(sorted(language.possessives)), "", IS_FILLER))
        elif slot == OWNER or (slot and (keeps_slots or options == _GAPS[:1])):
            marks |= AFTER_OWNER if slot == OWNER else AFTER_SLOT
        elif is_determiner and own > 1 and not (article or is_last):
            article = "/".join(one for one in options if one not in language.slots)
            marks |= AFTER_OWNER * (not language.articles.issuperset(options))
        else:
            words.append(Word(options, article, marks))
            article, marks = "", 0
    if not own and len(words) < 2:
        return (), False
    return tuple(words), marks & (AFTER_SLOT | AFTER_OWNER) > 0
