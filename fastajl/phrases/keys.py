"""A look-up of phrases' keys, many at a time."""

import hashlib

import numpy as np


class KeyIndex:
    """Finds rows of a table of integers by their values, which are known by a 64-bit hash."""

    _MIXERS = np.frombuffer(hashlib.sha512().digest(), "<i8") | 1  # eight arbitrary odd numbers

    def __init__(self, keys: np.ndarray) -> None:
        self.keys, hashes = keys, self.hashes_of(keys)
        self.order = np.argsort(hashes, kind="stable").astype(np.int32)
        self.hashes = hashes[self.order]
        opens = np.flatnonzero(np.diff(self.hashes, prepend=~self.hashes[:1]))
        # A last entry ends every search.
        self._distinct = np.append(self.hashes[opens], 2**63 - 1)
        self._firsts = np.append(self.order[opens], np.int32(-1))
        # The top bits of a hash say where to start among the distinct ones.
        self._bits = (4 * len(opens) + 1).bit_length()
        sizes = np.bincount(self._buckets(self._distinct), minlength=1 << self._bits)
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    @classmethod
    def hashes_of(cls, keys: np.ndarray) -> np.ndarray:
        return keys @ cls._MIXERS[: keys.shape[1]]

    def _buckets(self, hashes: np.ndarray) -> np.ndarray:
        return (hashes >> 64 - self._bits) + (1 << self._bits - 1)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The first row that equals each key, or -1."""
        hashes = self.hashes_of(keys)
        places = self._starts.take(self._buckets(hashes))
        early = np.flatnonzero(self._distinct.take(places) < hashes)
        while len(early):
            places[early] += 1
            early = early[self._distinct.take(places[early]) < hashes[early]]
        return np.where(self._distinct.take(places) == hashes, self._firsts.take(places), -1)

    def find_all(self, key: list[int]) -> np.ndarray:
        """Every row that equals one key, in order."""
        hashed = self.hashes_of(np.array([key]))[0]
        start, stop = (self.hashes.searchsorted(hashed, side) for side in ("left", "right"))
        return self.order[start:stop]
