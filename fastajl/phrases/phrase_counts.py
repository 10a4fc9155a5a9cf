"""How often each phrase or word occurs. Any number of threads may add at once."""

import itertools
import threading
from collections.abc import Iterator

import numpy as np

from fastajl.kernels import counters
from fastajl.kernels.counters import COUNT, KIND_BITS, SHARDS
from fastajl.kernels.jit import bound
from fastajl.lang.kinds import HEAD, KEY_KIND, PARTICLE
from fastajl.phrases.keys import KeyIndex
from fastajl.support.parallel import in_order

EMPTIEST, FULLEST = 0.42, 0.75  # of a table
_shard, _tally, _tally_values = map(
    bound, (counters.shard_keys, counters.tally_keys, counters.tally_values)
)


class _Shard:
    def __init__(self) -> None:
        self.table, self.size = np.zeros((64, COUNT + 1), np.int32), 0
        self.lock = threading.Lock()
        self.hashes: np.ndarray | None = None

    def add(self, rows: np.ndarray) -> None:
        with self.lock:
            if self.size + len(rows) > FULLEST * len(self.table):
                old = self.table
                self.table = np.zeros(
                    (int((self.size + len(rows)) / EMPTIEST), COUNT + 1), np.int32
                )
                _tally(self.table, old, True)
            self.size += _tally(self.table, rows, True)

    def read(self, rows: np.ndarray) -> None:
        """Fill in their counts."""
        if self.hashes is None:
            _tally(self.table, rows, False)
            return
        order = np.argsort(wanted := KeyIndex.hashes_of(rows[:, :COUNT]))  # which spares the cache
        places = self.hashes[:-1].searchsorted(wanted := wanted[order])
        rows[order, COUNT] = self.counts[places] * (self.hashes[places] == wanted)

    def close(self) -> None:
        rows, self.table = (
            self.table.compress(self.table[:, COUNT] > 0, axis=0),
            self.table[:0].copy(),
        )
        order = np.argsort(hashes := KeyIndex.hashes_of(rows[:, :COUNT]))
        self.hashes, self.counts = (np.pad(x[order], (0, 1)) for x in (hashes, rows[:, COUNT]))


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
            shard.read(own)
        return rows[places, COUNT]

    def close(self, threads: int) -> None:
        """Keep only what `of` needs, which is a hash for each key, in a third of the memory."""
        list(in_order(_Shard.close, self._shards, threads))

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


class ValueCounts:
    """`np.bincount` of many arrays of int32, at a cost that goes by their length alone."""

    def __init__(self) -> None:
        self._counts, self._lock = np.zeros(0, np.int64), threading.Lock()

    def add(self, values: np.ndarray) -> None:
        size = int(values.max(initial=0)) + 1
        with self._lock:
            if size > len(self._counts):
                self._counts = self.first(2 * size)
            _tally_values(self._counts, values)

    def first(self, size: int) -> np.ndarray:
        """The counts of the values below `size`."""
        return np.pad(self._counts[:size], (0, max(size - len(self._counts), 0)))
