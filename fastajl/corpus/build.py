"""From counted tuples to a corpus."""

import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from fastajl.corpus.corpus import Corpus, fingerprint, split_of
from fastajl.corpus.pairs import Pairs, count_pairs
from fastajl.corpus.typed import Speller
from fastajl.reading.table import TupleTable
from fastajl.reading.tally import Tally
from fastajl.support.errors import FastajlError

log = logging.getLogger(__name__)

FEW_PHRASES = 200


def build_corpus(
    tally: Tally, table: TupleTable, threshold: int, listed: list[str], made: dict[str, Any]
) -> Corpus:
    with ThreadPoolExecutor(1) as pool:
        splitting = pool.submit(split_of, table)
        pairs = count_pairs(table, threshold, _listed_pairs(table, listed))
        identity = fingerprint(table, pairs.phrases)
        split = splitting.result()
    sizes = [int(np.count_nonzero(split == part)) for part in range(3)]
    if not all(sizes):
        raise FastajlError(
            f"{len(split):,} distinct tuples are too few to split into training, development "
            "and test parts; add more text"
        )
    if len(pairs.phrases) < FEW_PHRASES:
        log.warning(_few_phrases(pairs, threshold))
    svo = int(pairs.counts.sum())
    summary = {
        "svo_tuples": svo,
        "svopn_tuples": int(table.counts.sum()) - svo,
        "nouns": len(table.nouns),
        "verbs": len(table.verbs),
        "prepositions": len(table.prepositions),
        "phrases": len(pairs.phrases),
        "distinct_tuples": dict(zip(("training", "development", "test"), sizes, strict=True)),
        "fingerprint": identity,
        "skipped": dict(tally.skipped),
        "preprocessing": made,
    }
    spelled = [(table.verbs[verb], table.nouns[noun]) for verb, noun in pairs.phrases.tolist()]
    return Corpus(table, split, pairs, tally.evidence.of(spelled), summary)


def _listed_pairs(table: TupleTable, listed: list[str]) -> np.ndarray:
    if not listed:
        return np.zeros((0, 2), np.int32)
    seen = count_pairs(table, 0, np.zeros((0, 2), np.int32))
    speller = Speller.for_pairs(table.verbs, table.nouns, seen)
    pairs = np.array([speller.pair(phrase).ids for phrase in listed], np.int32)
    if unseen := [listed[at] for at in np.flatnonzero(seen.count_of(pairs) == 0)]:
        log.warning(
            f"{len(unseen):,} listed phrase(s) are in no SVO tuple: {', '.join(unseen[:5])}"
        )
    return pairs


def _few_phrases(pairs: Pairs, threshold: int) -> str:
    note = f"only {len(pairs.phrases)} candidate phrase(s) at --phrase-threshold {threshold}"
    ranked = np.sort(pairs.counts)[::-1][:FEW_PHRASES]
    lower = max(1, int(ranked[-1]) - 1) if len(ranked) else threshold
    if lower < threshold and (gained := int((pairs.counts > lower).sum())) > len(pairs.phrases):
        note += f"; --phrase-threshold {lower} would give {gained:,}"
    return note + ". Useful scores need about a million tuples"
