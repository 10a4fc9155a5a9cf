"""Builds an LSA space: an SVD of the frequent words' rows, into which all rows are projected."""

import dataclasses
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from fastajl.io import hdf5
from fastajl.io.files import as_list, display_name, expand
from fastajl.io.lists import read_phrases
from fastajl.io.outputs import Location
from fastajl.io.tables import exact
from fastajl.kernels.contexts import BOUNDARY, NO_CONTEXT, count_windows, group_positions
from fastajl.lang.kinds import KINDS, VERB_OBJECT
from fastajl.models.lsa import LatentSpace
from fastajl.models.scorer import unit
from fastajl.support.errors import FastajlError
from fastajl.support.machine import require_memory
from fastajl.support.parallel import Threads
from fastajl.training.lsa.finding import Phrases, find_phrases
from fastajl.training.lsa.tokens import Text, read_text
from fastajl.training.settings import LsaSettings

log = logging.getLogger(__name__)

POWER_ITERATIONS = 3


def listed_phrases(sources: list[Location], encoding: str) -> dict[str, str | None]:
    """From lists and ratings files, and the candidates of corpora and models."""
    listed: dict[str, str | None] = {}
    for source in sources:
        if Path(source).is_file() and h5py.is_hdf5(source):
            with hdf5.read(source, "corpus", "model") as stored:
                verbs, nouns = stored.words("verbs"), stored.words("nouns")
                pairs = stored.ids("phrases/words", (0, len(verbs)), (0, len(nouns))).tolist()
            listed |= {exact((verbs[verb], nouns[noun])): VERB_OBJECT for verb, noun in pairs}
        else:
            listed |= {
                p: kind or listed.get(p) for p, kind in read_phrases(source, encoding).items()
            }
    return listed


def _vectors(
    text: Text, words: np.ndarray, phrases: Phrases, options: LsaSettings, threads: Threads
) -> tuple[np.ndarray, np.ndarray]:
    windows = Windows(text, options.contexts, options.window, threads)
    base, rest = words[words < options.max_words], words[words >= options.max_words]
    dim = min(options.dim, len(base), windows.width)
    needed = len(base) * windows.width + 3 * dim * (len(words) + len(phrases.words))
    require_memory(4 * (needed + len(text.tokens)), "lower --max-words or --contexts")
    matrix = np.empty((len(base), windows.width), np.float32)
    windows.fill(matrix, word_spans(text, base), text.counts[base])
    weigh = weighting(options.weighting, matrix)
    threads.slices(lambda rows: np.copyto(matrix[rows], weigh(matrix[rows])), matrix)
    log.info(f"reducing {len(base):,} words by {windows.width:,} contexts to {dim} dimensions")
    with threadpool_limits(threads.count):
        _, values, axes = randomized_svd(matrix, dim, n_iter=POWER_ITERATIONS, random_state=0)
        if not (real := values > values[0] * 1e-5).any():
            raise FastajlError("no word has a telling context; add more text")
        projection = axes[real].T * values[real] ** np.float32(options.power - 1)
        known = matrix @ projection

    def projected(spans: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        out = np.empty((len(sizes), projection.shape[1]), np.float32)
        with threadpool_limits(1):
            return windows.fill(out, spans, sizes, lambda counts: weigh(counts) @ projection)

    others = projected(word_spans(text, rest), text.counts[rest])
    return unit(np.vstack([known, others])), unit(projected(phrases.spans, phrases.counts))


def build_space(
    inputs: Location | Iterable[Location],
    output: Location,
    lists: Location | Iterable[Location],
    options: LsaSettings,
    threads: int,
) -> dict[str, Any]:
    sources, lists = expand(inputs), as_list(lists)
    with hdf5.claim(output, "lsa", sources + lists) as file, Threads(threads) as pool:
        listed = listed_phrases(lists, options.encoding)
        text = read_text(sources, options, threads)
        frequent = np.flatnonzero(text.counts[: options.max_words] >= options.min_count)
        if len(frequent) < 2 or np.count_nonzero(~text.is_stop) < 2:
            raise FastajlError(
                f"{display_name(sources[0])} has too few words that are seen {options.min_count} "
                "times and are not stop words; add more text, or lower --min-count"
            )
        phrases = find_phrases(text, listed, options, threads)
        words = np.union1d(frequent, phrases.words)
        word_vectors, phrase_vectors = _vectors(text, words, phrases, options, pool)
        phrase_vectors[phrases.counts < options.min_count] = 0
        scored = phrase_vectors.any(axis=1)
        if not scored.any():
            log.warning("no phrase is frequent enough for a score; add text, or lower --min-count")
        made = dataclasses.asdict(options) | {
            "stop_words": options.stop_words and Path(options.stop_words).name
        }
        summary = {
            "tokens": int(text.counts.sum()),
            "words": len(words),
            "phrases": int(scored.sum()),
            "kinds": {
                k: n for at, k in enumerate(KINDS) if (n := int(sum(phrases.kinds[scored] == at)))
            },
            "dim": word_vectors.shape[1],
            "supervised": False,
            "options": made,
        }
        pairs = np.searchsorted(words, phrases.words)
        table = np.column_stack([pairs, phrases.kinds, phrases.counts]).astype(np.int32)
        spelled = [text.words[word] for word in words]
        LatentSpace(spelled, word_vectors, table, phrase_vectors, summary).save(file)
    return summary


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
