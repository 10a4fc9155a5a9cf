"""How often each phrase occurs, in memory that grows with the distinct phrases alone."""

import numpy as np

from fastajl.kernels.counters import COUNT, tally_keys
from fastajl.kernels.jit import bound
from fastajl.lang.kinds import HEAD, KEY_KIND, PARTICLE

KIND_BITS = 5
_tally = bound(tally_keys)


def _packed(keys: np.ndarray) -> np.ndarray:
    rows = np.ones((len(keys), COUNT + 1), np.int32)
    rows[:, :COUNT] = keys[:, HEAD:]
    rows[:, PARTICLE - HEAD] = keys[:, PARTICLE] << KIND_BITS | keys[:, KEY_KIND]
    return rows


class PhraseCounts:
    def __init__(self) -> None:
        self.table, self.size = np.zeros((64, COUNT + 1), np.int32), 0

    def add(self, keys: np.ndarray) -> None:
        if self.size + len(keys) > 0.7 * len(self.table):
            old = self.table
            self.table = np.zeros((3 * (self.size + len(keys)), COUNT + 1), np.int32)
            _tally(self.table, old, True)
        self.size += _tally(self.table, _packed(keys), True)

    def of(self, keys: np.ndarray) -> np.ndarray:
        _tally(self.table, rows := _packed(keys), False)
        return rows[:, COUNT]

    def above(self, threshold: int) -> tuple[np.ndarray, np.ndarray]:
        """The keys that were seen more often than this, and their counts."""
        rows = self.table[self.table[:, COUNT] > min(threshold, 2**31 - 1)]
        keys = np.empty_like(rows)
        keys[:, HEAD:] = rows[:, :COUNT]
        keys[:, KEY_KIND] = keys[:, PARTICLE] & (1 << KIND_BITS) - 1
        keys[:, PARTICLE] >>= KIND_BITS
        return keys, rows[:, COUNT].copy()
