"""Millions of strings as arrays of bytes, and their numbering.

As Python's objects they would take five times the memory, and keep all threads but one waiting.
"""

import functools
import operator
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, overload

import numpy as np

from fastajl.kernels import strings as kernels
from fastajl.kernels.plain import WIDE
from fastajl.support.parallel import Growing

SPACE = 32
_CODEC = "utf-8", "surrogatepass"
_SPARE = np.zeros(WIDE, np.uint8)


class Strings:
    """Each is text[start:stop] in UTF-8, less one last byte. The text ends in WIDE spare ones."""

    def __init__(self, text: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> None:
        self.text, self._hashes = text, np.zeros((0, 2), np.uint64)
        self.starts, self.stops = (np.ascontiguousarray(one, np.int64) for one in (starts, stops))

    @classmethod
    def of(cls, strings: "Iterable[str] | Strings") -> "Strings":
        if isinstance(strings, Strings):
            return strings
        if (text := "\0".join(ended := [*strings, ""])).count("\0") >= len(ended):
            text = "\0".join(one.replace("\0", "\ufffd") for one in ended)
        return cls.parted(np.frombuffer(text.encode(*_CODEC), np.uint8))

    @classmethod
    def parted(cls, text: np.ndarray, ends: np.ndarray | None = None) -> "Strings":
        """Those that end where `ends` is true; by default at each zero."""
        bounds = np.append(0, np.flatnonzero(text == 0 if ends is None else ends) + 1)
        return cls(np.append(text, _SPARE), bounds[:-1], bounds[1:])

    @classmethod
    def numerals(cls, numbers: np.ndarray) -> "Strings":
        """Of whole numbers, none below zero."""
        powers = 10 ** np.arange(len(str(numbers.max(initial=0))))
        digits = numbers[:, None] // powers[::-1] % 10 + ord("0")
        stops = np.arange(1, len(numbers) + 1) * len(powers)
        text = np.append(digits.astype(np.uint8), _SPARE)
        return cls(text, stops - powers[1:].searchsorted(numbers, "right") - 1, stops + 1)

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | np.ndarray) -> "Strings": ...
    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return str(self.text[self.starts[rows] : self.stops[rows] - 1].data, *_CODEC)
        some = Strings(self.text, self.starts[rows], self.stops[rows])
        some._hashes = self._hashes[rows] if len(self._hashes) else self._hashes
        return some

    def tolist(self) -> list[str]:
        return str(self.gathered().data, *_CODEC).split("\0")[:-1]

    @property
    def sizes(self) -> np.ndarray:
        """In bytes."""
        return self.stops - self.starts - 1

    def gathered(self, endings: np.ndarray | None = None) -> np.ndarray:
        """All end to end. A zero follows each, or else its ending, which may be JOINED."""
        return self.packed(endings).text[:-WIDE]

    def packed(self, endings: np.ndarray | None = None) -> "Strings":
        """A copy, whose text is just what `gathered` gives."""
        text = np.empty(self.stops.sum() - self.starts.sum() + WIDE, np.uint8)
        endings = np.zeros(len(self), np.int8) if endings is None else endings.astype(np.int8)
        starts, stops = np.empty((2, len(self)), np.int64)
        size = kernels.gather(
            len(self), self.text, self.starts, self.stops, endings, text, starts, stops
        )
        text[size:] = 0
        own = Strings(text[: size + WIDE], starts, stops)
        own._hashes = self._hashes
        return own

    def only(self, kept: np.ndarray) -> "Strings":
        """With the others emptied."""
        return Strings(self.text, self.starts, np.where(kept, self.stops, self.starts + 1))

    def grouped(self, firsts: np.ndarray) -> "Strings":
        """Of strings that stand end to end: those from each of the `firsts` to the next, as one."""
        bounds = np.append(self.starts, len(self.text) - WIDE)[firsts]
        return Strings(self.text, bounds[:-1], bounds[1:] + 1)

    def hashes(self, usual: int = 8) -> np.ndarray:
        """They come soonest if few strings have over `usual` bytes, which is at most WIDE."""
        if len(self._hashes) != len(self):
            hashes = np.empty((len(self), 2), np.uint64)
            kernels.add_hashes(len(self), self.text, self.starts, self.stops, usual, hashes)
            self._hashes = hashes
        return self._hashes

    def alphabetical(self) -> np.ndarray:
        """The order that sorts them, as Python's `sorted` would."""
        eights = np.ndarray(len(self.text) - 7, ">u8", self.text.data, strides=1)[self.starts]
        spare = (8 * np.maximum(8 - self.sizes, 0)).astype(np.uint64)
        order = np.argsort(keys := eights >> spare << spare)
        ties = np.flatnonzero(np.diff(keys[order]) == 0)  # which Python settles
        ties = np.union1d(ties, ties + 1)
        spelled = self[order[ties]].tolist()
        order[ties] = order[ties[sorted(range(len(ties)), key=spelled.__getitem__)]]
        return order

    def holding(self, is_wanted: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Which have one of the bytes that this function picks from an array."""
        text, found = self.gathered(), np.zeros(len(self), bool)
        found[
            np.cumsum(self.sizes + 1).searchsorted(
                np.flatnonzero(is_wanted(text) & (text > 0)), "right"
            )
        ] = True
        return found

    def words(self, separators: bytes = b" ") -> tuple["Strings", np.ndarray]:
        """All their words, and the string that each is from."""
        text = self.gathered()
        ends = functools.reduce(operator.or_, (text == one for one in b"\0" + separators))
        words = Strings.parted(text, ends)
        is_last, kept = text[words.stops - 1] == 0, np.flatnonzero(words.sizes)
        return words[kept], (np.cumsum(is_last) - is_last)[kept]

    def replaced(self, rows: np.ndarray, others: Iterable[str]) -> "Strings":
        new, starts, stops = Strings.of(others), self.starts.copy(), self.stops.copy()
        starts[rows], stops[rows] = new.starts + len(self.text), new.stops + len(self.text)
        return Strings(np.append(self.text, new.text), starts, stops)

    def lowered(self, fold: Callable[[str], str]) -> "Strings":
        """`fold` of each. Of ASCII with no space in it, that must be its lower case."""
        own, odd = Strings.parted(self.gathered()), np.flatnonzero(self.holding(is_unusual))
        own.text |= (own.text - ord("A") < 26) * np.uint8(32)
        return own.replaced(odd, map(fold, self[odd])) if len(odd) else own


def joined(*columns: Strings | str) -> Strings:
    """For each row, its strings in all columns as one. A `str` is the same in every row."""
    rows = max(len(one) for one in columns if isinstance(one, Strings))
    parts = [Strings.of([one]) if isinstance(one, str) else one for one in columns]
    (starts, stops), before = np.empty((2, rows, len(parts)), np.int64), 0
    for at, part in enumerate(parts):
        starts[:, at], stops[:, at] = part.starts + before, part.stops + before
        before += len(part.text)
    pieces = Strings(np.concatenate([part.text for part in parts]), starts.ravel(), stops.ravel())
    packed = pieces.packed(np.full(len(pieces), kernels.JOINED, np.int8))
    return packed.grouped(np.arange(rows + 1) * len(parts))


def spliced(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, others: Strings) -> np.ndarray:
    """A text in which `others` replace some stretches. Both texts end in WIDE spare bytes."""
    kept = Strings(text, np.append(0, ends), np.append(starts, len(text) - WIDE) + 1)
    others = Strings(others.text, np.append(others.starts, 0), np.append(others.stops, 1))
    return joined(kept, others).text


def is_unusual(text: np.ndarray) -> np.ndarray:
    """White space, control codes and all beyond ASCII."""
    return text.view(np.int8) <= SPACE


class Numbering:
    """Strings, numbered in the order of their first appearance. Any thread may use one."""

    _adding = threading.Lock()  # of the class, so that an instance can be pickled

    def __init__(self, strings: Iterable[str] = ()) -> None:
        self._text, self._ends = Growing(dtype=np.uint8, spare=WIDE), Growing(dtype=np.int64)
        self._table, self._hashed = np.zeros((16, 2), np.uint64), 0
        self._ends.extend(np.zeros(1, np.int64))
        self.add(strings)

    def __len__(self) -> int:
        return len(self._ends.array) - 1

    @property
    def strings(self) -> Strings:
        ends = self._ends.array
        return Strings(self._text.room, ends[:-1], ends[1:])

    def find(self, strings: Iterable[str] | Strings) -> np.ndarray:
        """Their numbers, or -1."""
        if self._hashed < len(self):
            self.add(())
        known, hashes = len(self), Strings.of(strings).hashes()
        numbers = np.empty(len(hashes), np.int32)
        kernels.look_up(len(hashes), self._table, known, hashes, numbers)
        return numbers

    def add(self, strings: Iterable[str] | Strings) -> np.ndarray:
        (strings := Strings.of(strings)).hashes()
        with self._adding:
            if self._hashed < len(self):
                self._intern(self.strings[self._hashed :])
            numbers, firsts = self._intern(strings)
            if len(firsts):
                self._append(strings[firsts])
        return numbers

    def add_new(self, strings: Strings) -> np.ndarray:
        """`add` for distinct strings that are not here yet. They are hashed when it is needed."""
        with self._adding:
            self._append(strings)
            return np.arange(len(self) - len(strings), len(self), dtype=np.int32)

    def _intern(self, strings: Strings) -> tuple[np.ndarray, np.ndarray]:
        numbers, firsts = np.empty((2, len(strings)), np.int32)
        if (most := self._hashed + len(strings)) > 0.6 * len(self._table):
            larger = np.zeros((2 << most.bit_length(), 2), np.uint64)
            kernels.rehash(self._hashed, self._table, larger)
            self._table = larger
        arguments = self._table, self._hashed, strings.hashes(), numbers, firsts
        self._hashed += (count := kernels.intern(len(strings), *arguments))
        return numbers, firsts[:count]

    def _append(self, strings: Strings) -> None:
        ends = len(self._text.array) + np.cumsum(strings.sizes + 1)
        self._text.extend(strings.gathered())
        self._ends.extend(ends)
