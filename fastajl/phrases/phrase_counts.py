"""How often each phrase or word occurs. Any number of threads may add at once."""

import itertools
import threading
from collections.abc import Iterator

import numpy as np

from fastajl.kernels import counters
from fastajl.kernels.counters import COUNT, KIND_BITS, SHARDS
from fastajl.kernels.jit import bound
from fastajl.lang.kinds import HEAD, KEY_KIND, PARTICLE
from fastajl.support.parallel import in_order, slices_of

EMPTIEST, FULLEST = 0.42, 0.75  # of a table
_shard, _tally, _tally_values = map(
    bound, (counters.shard_keys, counters.tally_keys, counters.tally_values)
)
_hash_keys = bound(counters.hash_keys)


class _Shard:
    def __init__(self) -> None:
        self.table, self.size = np.zeros((64, COUNT + 1), np.int32), 0
        self.lock = threading.Lock()

    def add(self, rows: np.ndarray) -> None:
        with self.lock:
            if self.size + len(rows) > FULLEST * len(self.table):
                old = self.table
                self.table = np.zeros(
                    (int((self.size + len(rows)) / EMPTIEST), COUNT + 1), np.int32
                )
                _tally(self.table, old, True)
            self.size += _tally(self.table, rows, True)


class PhraseCounts:
    """Counts keys of a kind and four words, in memory that grows with the distinct ones alone."""

    def __init__(self) -> None:
        self._shards, self._turns = [_Shard() for _ in range(SHARDS)], itertools.count(step=7)

    def add(self, keys: np.ndarray) -> None:
        rows, _, ends = _sharded(keys)
        for shard, own in self._dealt(rows, ends):
            shard.add(own)

    def of(self, keys: np.ndarray) -> np.ndarray:
        rows, places, ends = _sharded(keys)
        for shard, own in self._dealt(rows, ends):
            _tally(shard.table, own, False)
        return rows[places, COUNT]

    def above(self, threshold: int, threads: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The keys that were seen more often than this, in no fixed order, and their counts."""

        def frequent(shard: _Shard) -> np.ndarray:
            return shard.table.compress(shard.table[:, COUNT] > min(threshold, 2**31 - 1), axis=0)

        rows = np.vstack(list(in_order(frequent, self._shards, threads)))
        keys = np.empty_like(rows)
        keys[:, HEAD:] = rows[:, :COUNT]
        keys[:, KEY_KIND] = keys[:, PARTICLE] & (1 << KIND_BITS) - 1
        keys[:, PARTICLE] >>= KIND_BITS
        return keys, rows[:, COUNT].copy()

    def _dealt(self, rows: np.ndarray, ends: list[int]) -> Iterator[tuple[_Shard, np.ndarray]]:
        """Each call starts at another shard, so that threads do not queue behind each other."""
        first = next(self._turns) % SHARDS
        for at in (*range(first, SHARDS), *range(first)):
            yield self._shards[at], rows[ends[at] : ends[at + 1]]


def _sharded(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[int]]:
    rows, places = np.empty((len(keys), COUNT + 1), np.int32), np.empty(len(keys), np.int32)
    _shard(np.ascontiguousarray(keys, np.int32), rows, places, ends := np.zeros(SHARDS + 1, int))
    return rows, places, ends.tolist()


def hashes_of(keys: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """By the `numbers` of their words, which end in a -1. A key with such a word gets -1 too."""
    _hash_keys(
        np.ascontiguousarray(keys, np.int32), numbers, hashes := np.empty(len(keys), np.int64)
    )
    return hashes


class SortedHashes:
    """Takes 4 or 8 bytes for each, where a table of keys would take 35."""

    def __init__(self, hashes: np.ndarray, bucket: int, dtype: type = np.int64) -> None:
        """Sorts them in place. A search compares about `bucket` of them, as this type.

        So with 32 bits, one search in 2^32 / `bucket` finds a hash that is not there.
        """
        hashes.sort()
        shift = 63 - (len(hashes) // bucket + 1).bit_length()
        self.shifts = np.array([shift, max(shift - 8 * np.dtype(dtype).itemsize, 0)])
        firsts = hashes.searchsorted(np.arange(1 << 63 - shift) << shift)
        self.starts = np.append(firsts, len(hashes)).astype(np.uint32)
        self.known: np.ndarray = np.empty(len(hashes), dtype)
        for some in slices_of(len(hashes), 1 << 16):
            self.known[some] = (hashes[some] & (1 << shift) - 1) >> self.shifts[1]

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """Two rows: the first place of each, and how many times it is there."""
        found = np.empty((len(hashes), 2), np.int64)
        counters.find_hashes(self.known, self.starts, self.shifts, hashes, found)
        return found.T


class ValueCounts:
    """`np.bincount` of many arrays of int32, at a cost that goes by their length alone."""

    def __init__(self, room: int = 0) -> None:
        self._counts, self._lock = np.zeros(room, np.int64), threading.Lock()

    def add(self, values: np.ndarray) -> None:
        size = int(values.max(initial=0)) + 1
        with self._lock:
            if size > len(self._counts):
                self._counts = self.first(2 * size)
            _tally_values(self._counts, values)

    def first(self, size: int) -> np.ndarray:
        """The counts of the values below `size`."""
        lacking = size - len(self._counts)
        return np.pad(self._counts, (0, lacking)) if lacking > 0 else self._counts[:size]
