"""Stateless randomness: a counter-based generator, a keyed shuffle and alias tables.

Every draw follows from a key and a position, so a checkpoint needs no generator state beyond
those, and resumes on any number of threads.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from fastajl.kernels.jit import Kernel, inline

GOLDEN = uint64(0x9E3779B97F4A7C15)


class Noise(NamedTuple):
    """Several alias tables, end to end."""

    entries: np.ndarray  # (threshold, outcome below it, outcome above it)
    starts: np.ndarray


@inline
def random_bits(key: int, counter: int) -> uint64:
    """SplitMix64's output number `counter`."""
    x = uint64(key) + uint64(counter) * GOLDEN
    x = (x ^ (x >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> uint64(27))) * uint64(0x94D049BB133111EB)
    return x ^ (x >> uint64(31))


@inline
def bits_for(size: int) -> int:
    bits = 0
    while (1 << bits) < size:
        bits += 1
    return bits


@inline
def shuffled(position: int, size: int, bits: int, key: uint64) -> int64:
    """Where a keyed permutation of range(size) sends `position`; bits = bits_for(size).

    Each round is a bijection on `bits` bits. Repeating until the value is in range keeps it one.
    """
    mask, shift = (uint64(1) << uint64(bits)) - uint64(1), uint64(bits // 2 + 1)
    x = uint64(position)
    while True:
        for turn in range(4):
            x = ((x + (key >> uint64(11 * turn))) * (GOLDEN >> uint64(7 * turn) | uint64(1))) & mask
            x ^= x >> shift
        if x < uint64(size):
            return int64(x)


@inline
def below(size: int, bits: uint64) -> int64:
    return int64((bits >> uint64(32)) * uint64(size) >> uint64(32))


@inline
def entry(noise: Noise, table: int, bits: uint64) -> int64:
    return noise.starts[table] + below(noise.starts[table + 1] - noise.starts[table], bits)


@inline
def coin(bits: uint64) -> int64:
    return int64(bits & uint64(0x7FFFFFFF))


@inline
def outcome_of(noise: Noise, at: int, toss: int) -> int64:
    return noise.entries[at, 1 + (toss >= noise.entries[at, 0])]


@inline
def draw(noise: Noise, table: int, bits: uint64) -> int64:
    return outcome_of(noise, entry(noise, table, bits), coin(bits))


@Kernel
def _fill_alias(shares: np.ndarray, entries: np.ndarray) -> None:
    """Walker's method in one sweep. Shares average 1; each small one is topped up by a large."""
    size = len(shares)
    scanned = large = 0
    small = -1
    while True:
        while large < size and shares[large] < 1:
            large += 1
        if small < 0:
            while scanned < size and shares[scanned] >= 1:
                scanned += 1
            small = scanned
            scanned += 1
        if large >= size or small >= size:
            return
        entries[small, 0] = shares[small] * 0x7FFFFFFF
        entries[small, 2] = entries[large, 1]
        shares[large] -= 1 - shares[small]
        small = large if shares[large] < 1 and large < scanned else -1


def noise_tables(distributions: Sequence[tuple[np.ndarray, np.ndarray]]) -> Noise:
    """A table for each (outcomes, counts), drawing by count^0.75."""
    starts = np.cumsum([0] + [len(outcomes) for outcomes, _ in distributions], dtype=np.int64)
    entries = np.zeros((starts[-1], 3), np.int32)
    for start, (outcomes, counts) in zip(starts, distributions, strict=False):
        if len(outcomes):
            table = entries[start : start + len(outcomes)]
            table[:, 1] = table[:, 2] = outcomes
            shares = np.sqrt(counts * np.sqrt(counts, dtype=np.float64))
            shares /= shares.mean()
            _fill_alias(shares, table)
    return Noise(entries, starts)
