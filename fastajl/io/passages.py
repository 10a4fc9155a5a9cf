"""Cuts raw text into passages for a parser, each of which maps back to the text as it was.

A line break ends a passage, as in a list of headlines or a file with a sentence a line, unless it
is a hard wrap. A word that the wrap has broken with a hyphen is put together again.
"""

import bisect
import itertools
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

LONG_PARAGRAPH = 5_000  # characters, past which a paragraph ends at the next full stop
LONGEST_PARAGRAPH = 20_000  # and past which it ends with the line, full stop or not
WIDEST_WRAP = 200
FULL_LINE = 0.85  # of the width: text set in a proportional font has no exact margin
SOFT_HYPHEN = "\xad"

_STOP = r"""[.!?…。！？؟।]["'”’»«“)\]]*"""
_LAST_STOP = re.compile(rf"(?:{_STOP}|:)$")
_ANY_STOP = re.compile(rf"""\w\w["'”’»)\]]*{_STOP}(?:\s|$)""")
_RUN = re.compile(r"[^\s\xad]+(?: [^\s\xad]+)*")
_COMPOUND = re.compile(r"\w+(?:[-‐]\w+)*")
_BROKEN = re.compile(r"(\w+(?:[-‐]\w+)*)[-‐]$")
# What follows a suspended hyphen, as in "pre- and post-war" or "Ein- und Ausgang".
_CONJUNCTIONS = frozenset("and or und oder bzw sowie och og eller ja és vagy".split())


@dataclass
class Passage:
    """Whole sentences, with single spaces between the words and no line breaks."""

    text: str = ""
    # For each stretch that was copied unchanged: its start here, its start there, and its line.
    stretches: list[tuple[int, int, int]] = field(default_factory=list)

    def line(self, at: int = 0) -> int:
        """The line, counted from 1, that holds the character `at` of this passage."""
        return self._stretch(at)[2]

    def original(self, start: int, end: int) -> tuple[int, int]:
        """The offsets in the whole text of the words `self.text[start:end]`."""
        first, last = self._stretch(start), self._stretch(end - 1)
        return start - first[0] + first[1], end - last[0] + last[1]

    def _stretch(self, at: int) -> tuple[int, int, int]:
        return self.stretches[bisect.bisect(self.stretches, at, key=lambda one: one[0]) - 1]


class _Line(NamedTuple):
    number: int
    offset: int  # of `text`, in the whole text
    text: str  # without the space around it


def passages(lines: Iterable[str], words: Container[str] = ()) -> Iterator[Passage]:
    """The passages of a text.

    `lines` keep their line ends, as those of `io.StringIO(text, newline="")` do; offsets count the
    characters of all of them. `words` are known words in lower case, which tell a real hyphen at a
    line's end (well-known) from one that only breaks a word (com-mittee).
    """
    for paragraph in _paragraphs(lines):
        texts = [line.text for line in paragraph]
        wraps = _wraps(texts)
        nearby = _whole_words(texts) if any(wraps) else set()
        passage, gap = Passage(), ""
        for line, following, wrap in zip(paragraph, [*texts[1:], ""], [*wraps, False], strict=True):
            cut, next_gap = _joint(line.text, following, nearby, words) if wrap else (0, "")
            _append(passage, line, len(line.text) - cut, gap)
            gap = next_gap
            if not wrap:
                if passage.text:
                    yield passage
                passage = Passage()


def _paragraphs(lines: Iterable[str]) -> Iterator[list[_Line]]:
    paragraph: list[_Line] = []
    offset = 0
    for number, line in enumerate(lines, 1):
        spaced = line.replace("\ufeff", " ")
        if text := spaced.strip():
            paragraph.append(_Line(number, offset + len(line) - len(spaced.lstrip()), text))
        offset += len(line)
        if paragraph:
            limit = LONG_PARAGRAPH if _ends_sentence(text) else LONGEST_PARAGRAPH
            if not text or offset - paragraph[0].offset > limit:
                yield paragraph
                paragraph = []
    if paragraph:
        yield paragraph


def _ends_sentence(line: str) -> bool:
    return _LAST_STOP.search(line[-20:]) is not None


def _wraps(lines: list[str]) -> list[bool]:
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
            or _BROKEN.search(line[-2:]) is not None
        )

    return [runs_on(line, word, fills) for (line, word), fills in zip(breaks, full, strict=True)]


def _whole_words(lines: list[str]) -> set[str]:
    """The words and hyphenated compounds that no line break touches."""
    unbroken = re.sub(r"(?<!\S)\S+[-‐\xad]\n\S+", " ", "\n".join(lines))
    return set(_COMPOUND.findall(unbroken.lower()))


def _joint(line: str, following: str, nearby: set[str], words: Container[str]) -> tuple[int, str]:
    """How many characters to cut from the end of a wrapped line, and what to put after it."""
    keep, drop, space = (0, ""), (1, ""), (0, " ")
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
    if tail in _CONJUNCTIONS:
        return space
    in_compound = (left, right) != (head, tail)  # which is broken at its own hyphens, as a rule
    return keep if in_compound or ((left in words or known(left)) and known(right)) else drop


def _append(passage: Passage, line: _Line, length: int, gap: str) -> None:
    """Add the first `length` characters of `line`, after `gap`."""
    pieces, size, end = [], len(passage.text), 0
    for run in _RUN.finditer(line.text, 0, length):
        if line.text[end : run.start()].strip(SOFT_HYPHEN):
            gap = " "
        gap = gap if size else ""
        passage.stretches.append((size + len(gap), line.offset + run.start(), line.number))
        pieces.append(gap + run[0])
        size, end, gap = size + len(pieces[-1]), run.end(), ""
    passage.text += "".join(pieces)
