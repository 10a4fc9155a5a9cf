"""Rows of context counts, and their weighting."""

from collections.abc import Callable

import numpy as np

from fastajl.kernels.contexts.windows import BOUNDARY, NO_CONTEXT, count_windows, group_positions
from fastajl.latent.tokens import Text
from fastajl.training.threads import Threads

BLOCK = 128  # rows counted and weighted at a time
SHIFTS = {"ppmi": 1, "shifted-ppmi": 2}  # a context counts from this many times its chance rate


def word_spans(text: Text, words: np.ndarray) -> np.ndarray:
    """The positions of these words, word by word."""
    counts, cursors = text.counts[words], np.full(len(text.words), -1, np.int64)
    cursors[words] = np.cumsum(counts) - counts
    positions = np.empty(counts.sum(), np.int32)
    group_positions(text.tokens, cursors, positions)
    return positions[:, None]


class Windows:
    def __init__(self, text: Text, contexts: int, window: int, threads: Threads) -> None:
        chosen = np.flatnonzero(~text.is_stop)[:contexts]
        numbers = np.full(len(text.words) + 1, NO_CONTEXT, np.int32)
        numbers[chosen], numbers[-1] = np.arange(len(chosen)), BOUNDARY
        self.contexts, self.width = numbers[text.tokens], len(chosen)
        self.window, self.threads = window, threads

    def fill(
        self,
        out: np.ndarray,
        spans: np.ndarray,
        sizes: np.ndarray,
        finish: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> np.ndarray:
        """out[row] = finish(the counts around that row's spans); `sizes` says how many it has."""
        ends = np.append(0, np.cumsum(sizes))

        def work(_thread: int, start: int) -> None:
            own = ends[start : start + BLOCK + 1]
            counts = np.zeros((len(own) - 1, self.width), np.uint32)
            count_windows(self.contexts, spans, own, self.window, counts.reshape(-1))
            out[start : start + BLOCK] = finish(counts)

        self.threads.share(work, range(0, len(sizes), BLOCK))
        return out


def weighting(name: str, counts: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A weighting for any rows, with its statistics of the contexts taken from `counts`."""
    totals = np.maximum(counts.sum(axis=0, dtype=float), 1)
    if name in SHIFTS:
        rarity = (totals.sum() / totals / SHIFTS[name]).astype(np.float32)

        def ppmi(rows: np.ndarray) -> np.ndarray:
            ratios = rows.astype(np.float32)
            ratios /= np.maximum(ratios.sum(axis=1, keepdims=True), 1)
            ratios *= rarity
            return np.log(np.maximum(ratios, 1, out=ratios), out=ratios)

        return ppmi
    if name == "log-entropy":
        blocks = (counts[start : start + BLOCK] for start in range(0, len(counts), BLOCK))
        sums = sum((rows * np.log(np.maximum(rows, 1))).sum(axis=0, dtype=float) for rows in blocks)
        weights = (1 - (np.log(totals) - sums / totals) / np.log(len(counts))).astype(np.float32)
        return lambda rows: np.log1p(rows, dtype=np.float32) * weights
    return lambda rows: rows.astype(np.float32)
