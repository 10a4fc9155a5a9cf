"""Makes raw text fit for a parser, in passages whose every character maps back to the text.

A line break ends a passage, as in a list of headlines, unless it is a hard wrap. So does a full
stop that surely ends a sentence, so that a sentence is parsed alike wherever it stands. What a
parser has never met in its training goes: typesetters' marks, and capitals on every word.
"""

import html
import itertools
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastajl.io.files import LINE
from fastajl.lang.language import Language

LONGEST_PASSAGE = 3_000  # characters, past which a text with no full stop is cut at a space
WIDEST_WRAP = 200
FULL_LINE = 0.85  # of the width: text set in a proportional font has no exact margin
SOFT_HYPHEN = "\xad"

STOP = r"""[.!?…。！？؟।]["'”’»«“)\]]{,3}"""
_NOTE = r"\[\^?(?:[a-z]{,9} ?\d{1,3}(?:[-–,] ?\d{1,3})*|[b-zB-HJ-Z*†]|(?<=\S\[)[aAI])\]"
_LAST_STOP = re.compile(rf"(?:{STOP}|:)(?:{_NOTE}|[_*¹²³⁰-⁹])*$")
_ANY_STOP = re.compile(rf"""\w\w["'”’»)\]]*{STOP}(?:[\s\[]|$)""")
_SENTENCE_END = re.compile(rf"""(?<![\w.])(\w++)({STOP}) (?=["'“‘„«»(¿¡]?(\w))|[。！？] ?""")
_SHORT_ENOUGH = re.compile(rf"\S.{{,{LONGEST_PASSAGE}}}(?<=\S)(?!\S)|\S")
_RUN = re.compile(r"\S{199}(\S)(?=\S)")  # which is as slow, and no word
_COMPOUND = re.compile(r"\w+(?:[-‐]\w+)*")
_BROKEN = re.compile(r"(\w+(?:[-‐]\w+)*)[-‐]$")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_UNSEEN = r"\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\0-\x08\x0e-\x1b\x7f"
_PARTED_UNSEEN = re.compile(r"(?<!\w)(\w++)\u200b+(?=(\w+))")

_Edit = tuple[int, int, str]  # a start, an end, and what takes the place of those characters
_REPAIRS: list[tuple[re.Pattern[str], Callable[[str], str] | str]] = [
    (re.compile(pattern), repair)
    for pattern, repair in (
        # Scraped posts and terminals' logs keep some markup.
        (r"(?i)</?(?:br|p) ?/?>", "\n"),
        (r"(?i)</?(?:[abiu]|em|strong|span)(?: \w+=[^<>\n]{,500})?>|\x1b\[[\d;]*m", ""),
        (r"&(?:[a-z]{2,8}|#\d{2,6}|#x[\da-fA-F]{2,5});", html.unescape),
        # Joiners are letters in Persian, and hold an emoji together.
        (rf"[{_UNSEEN}]+|(?<![^\0-\u04ff])[\u200c\u200d]+", ""),
        (r"[ﬀ-ﬆĳĲſ]", lambda letter: unicodedata.normalize("NFKC", letter)),
        (r"\w[\u0300-\u036f]+", lambda letter: unicodedata.normalize("NFC", letter)),
        (r"(?<!\w)`[^`'\n]{1,200}`(?!\w)", lambda code: re.sub(r"\W+", "_", code[1:-1])),
        (rf"{_NOTE}|(?<=\w\w\w|\w\w[^\w\s])[¹²³⁰-⁹†‡]+", ""),
        (r"""(?:(?<=[a-z]{3}[.,;])|(?<=[a-z]{3}[.,]["”’]))\d{1,3}(?!\S)""", ""),
        (r"(?<![\w*])[_*]{1,3}(?=[^\s_*])|(?<=[^\s_*])[_*]{1,3}(?![\w*])", ""),  # emphasis
        (r"(?<=[,;:.!?])(?:-{2,}|[—―]+)", " "),
        (r"(?<!\s)-{2,}|-{2,}(?=\s)|[—―]+", " — "),
        # spaCy's tokenizer takes the square of the time for a long run.
        (r"(?:[^\w\n]|_){30,}", lambda run: " ".join(run.split())[:3].center(5)),
        (r"(?<=\S)(?:[^\w\s]|_){8,}", lambda run: f"{run[:3]} "),
        (r"[^\S\n]{2,}|[^\S \n]", " "),
    )
]


class Spelling(NamedTuple):
    """What a parser knows of its language's words."""

    words: Container[str] = ()  # each as it was met, and in lower case
    stop_words: Container[str] = ()
    abbreviations: Container[str] = ()  # with their full stops
    language: Language = Language()


class Passage(NamedTuple):
    """Whole sentences, with single spaces between the words and no line breaks."""

    text: str
    places: np.ndarray  # for each character, the start and end of what it stands for in the text

    def edited(self, edits: Iterable[_Edit]) -> "Passage":
        texts, places, done = list[str](), list[np.ndarray](), 0
        for start, end, new in edits:
            span = self.places[start, 0], self.places[end - 1, 1]
            texts += self.text[done:start], new
            places += self.places[done:start], np.full((len(new), 2), span)
            done = end
        texts.append(self.text[done:])
        return Passage("".join(texts), np.concatenate([*places, self.places[done:]]))


def passages(text: str, spelling: Spelling) -> Iterator[Passage]:
    """The passages of `text`, in order. They hold every word of it."""
    whole = Passage(text, np.arange(len(text))[:, None] + [0, 1])
    whole = whole.edited(_line_breaks(text, spelling))
    whole = whole.edited(_unseen_spaces(whole.text, spelling.words))
    for pattern, repair in _REPAIRS:
        whole = whole.edited(
            (*found.span(), repair if isinstance(repair, str) else repair(found[0]))
            for found in pattern.finditer(whole.text)
        )
    whole = whole.edited((*found.span(1), f"{found[1]} ") for found in _RUN.finditer(whole.text))
    ends = [found.end() for found in _SENTENCE_END.finditer(whole.text) if _is_end(found, spelling)]
    for start, end in itertools.pairwise([0, *ends, len(whole.text)]):
        for found in _SHORT_ENOUGH.finditer(whole.text, start, end):
            yield Passage(_recased(found[0], spelling), whole.places[found.start() : found.end()])


def _unseen_spaces(text: str, words: Container[str]) -> Iterator[_Edit]:
    """A space of no width may stand inside a word, or be all that parts two."""
    for found in _PARTED_UNSEEN.finditer(text) if "\u200b" in text else ():
        left, right = found[1].lower(), found[2].lower()
        if left in words and right in words and left + right not in words:
            yield found.end(1), found.end(), " "


def _is_end(found: re.Match[str], spelling: Spelling) -> bool:
    word, stop, following = found.groups()
    if not word or not following.isupper():
        return not word
    if stop != ".":
        return True
    is_plain = word.islower() or (word.isupper() and word.lower() in spelling.words)
    may_be_cut_short = len(word) < 2 or (len(word) < 4 and not is_plain)  # "3." or "Hon."
    spellings = (word, word.lower(), word.title()) if word.isupper() else (word,)
    return not may_be_cut_short and not any(f"{x}." in spelling.abbreviations for x in spellings)


def _recased(text: str, spelling: Spelling) -> str:
    """Words in CAPITALS or in Title Case, as running text would have them. No length changes."""
    if text[1:].islower():
        return text
    known, stops = spelling.words, spelling.stop_words
    found = list(_WORD.finditer(text))
    small = [word[0] for word in found if word[0].islower()]
    is_title = (
        len(found) > max(1, 2.5 * len(small))
        and not found[0][0].islower()
        and all(len(word) < 5 and word in stops for word in small)
    )
    letters = list(text)
    for is_loud, run in itertools.groupby(found, lambda word: word[0].isupper()):
        words = [(word.start(), word[0], word[0].lower()) for word in run]
        long = [(word, lower) for _, word, lower in words if len(word) > 1]
        # An acronym is known in capitals, and stands alone or among other names.
        is_shouted = is_loud and any(
            (lower in known and word not in known) or (lower in stops and len(long) > 1)
            for word, lower in long
        )
        for at, word, lower in words if is_title or is_shouted else ():
            stem = re.split("['’]", lower)[0]
            is_name = stem not in known and lower not in spelling.abbreviations
            is_noun = spelling.language.capital_nouns and stem.title() in known
            has_capital = lower not in stops and (is_name or is_noun) and not word.islower()
            new = lower.capitalize() if has_capital or at == found[0].start() else lower
            if len(new) == len(word):
                letters[at : at + len(word)] = new
    return "".join(letters)


def _line_breaks(text: str, spelling: Spelling) -> Iterator[_Edit]:
    """A hard wrap becomes a space, or nothing within a word. Any other break becomes one LF."""
    for is_filled, group in itertools.groupby(LINE.finditer(text), lambda one: one[0].strip() > ""):
        found = list(group)
        lines = [line[0].strip() for line in found]
        wraps = _wraps(lines, spelling.language) if is_filled else []
        nearby = _whole_words(lines) if any(wraps) else set()
        for at, line in enumerate(found if is_filled else ()):
            end, start, cut, gap = line.start() + len(line[0].rstrip()), line.end(), 0, "\n"
            if at < len(wraps) and wraps[at]:
                cut, gap = _joint(lines[at], lines[at + 1], nearby, spelling)
                start = found[at + 1].end() - len(found[at + 1][0].lstrip())
            if end - cut < start:
                yield end - cut, start, gap


def _ends_sentence(line: str) -> bool:
    return _LAST_STOP.search(line[-20:]) is not None


def _wraps(lines: list[str], language: Language) -> list[bool]:
    """For each break between a paragraph's lines, whether the text runs on across it."""
    width = sorted(map(len, lines))[len(lines) * 9 // 10]  # a long address may overhang
    breaks = [(line, after.split(None, 1)[0]) for line, after in itertools.pairwise(lines)]
    full = [len(line) + 1 + len(word) > FULL_LINE * width for line, word in breaks]
    unfinished = [
        fills for fills, line in zip(full, lines, strict=False) if not _ends_sentence(line)
    ]
    wrapped = (
        width <= WIDEST_WRAP
        and 3 * sum(unfinished) >= 2 * len(unfinished) > 0
        and any(map(_ANY_STOP.search, lines))
    )
    capitalised = wrapped or not lines[0][0].islower()  # else a small letter says nothing

    def runs_on(line: str, word: str, fills: bool) -> bool:
        if wrapped and fills:
            return True
        if _ends_sentence(line):
            return False
        return (
            line.endswith((",", SOFT_HYPHEN))
            or (capitalised and word.islower())
            or line.rpartition(" ")[2] in language.articles | language.conjunctions
            or _BROKEN.search(line[-2:]) is not None
        )

    return [runs_on(line, word, fills) for (line, word), fills in zip(breaks, full, strict=True)]


def _whole_words(lines: list[str]) -> set[str]:
    """The words and hyphenated compounds that no line break touches."""
    unbroken = re.sub(r"(?<!\S)\S++(?<=[-‐\xad])\n\S+", " ", "\n".join(lines))
    return set(_COMPOUND.findall(unbroken.lower()))


def _joint(line: str, following: str, nearby: set[str], spelling: Spelling) -> tuple[int, str]:
    """How many characters to cut from the end of a wrapped line, and what to put after it."""
    keep, drop, space, words = (0, ""), (1, ""), (0, " "), spelling.words
    if line.endswith(SOFT_HYPHEN):
        return drop
    before, after = _BROKEN.search(line[-100:]), _COMPOUND.match(following)
    if not before or not after:
        return space
    head, tail = before[1].lower(), after[0].lower()
    if f"{head}-{tail}" in nearby:
        return keep
    capital = following[0].isupper() and not (before[1] + after[0]).isupper()
    if capital or re.search(r"\d", head + tail):
        return keep

    def known(word: str) -> bool:
        # A parser's short strings include endings, such as "ing".
        return word in nearby or (len(word) > 3 and word in words)

    left, right = re.split("[-‐]", head)[-1], re.split("[-‐]", tail)[0]
    if known(left + right):
        return drop
    if tail in spelling.language.conjunctions:
        return space
    in_compound = (left, right) != (head, tail)  # which is broken at its own hyphens, as a rule
    return keep if in_compound or ((left in words or known(left)) and known(right)) else drop
