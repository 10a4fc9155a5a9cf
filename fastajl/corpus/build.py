"""From counted tuples to a corpus."""

import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from fastajl.corpus.candidates import choose_candidates
from fastajl.corpus.corpus import Corpus, fingerprint, split_of
from fastajl.corpus.gathering import Gathered
from fastajl.corpus.pairs import Pairs, count_pairs
from fastajl.phrases.typed import Speller
from fastajl.reading.table import TupleTable
from fastajl.support.errors import FastajlError

log = logging.getLogger(__name__)

FEW_PHRASES = 200


def build_corpus(
    gathered: Gathered, table: TupleTable, threshold: int, listed: list[str], made: dict[str, Any]
) -> Corpus:
    candidates = None
    if gathered.counts and gathered.sizes:
        candidates, listed = choose_candidates(
            gathered.lexicon, gathered.type_counts, gathered.counts, threshold, listed
        )
    with ThreadPoolExecutor(1) as pool:
        splitting = pool.submit(split_of, table)
        pairs = count_pairs(table, threshold, _listed_pairs(table, listed, not candidates))
        identity = fingerprint(table, pairs.phrases)
        split = splitting.result()
    sizes = [int(np.count_nonzero(split == part)) for part in range(3)]
    if not all(sizes):
        raise FastajlError(
            f"{len(split):,} distinct tuples are too few to split into training, development "
            "and test parts; add more text"
        )
    if len(candidates.keys if candidates else pairs.phrases) < FEW_PHRASES:
        log.warning(_few_phrases(pairs, threshold, bool(candidates)))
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
        **(gathered.facts() | {"kinds": candidates.by_kind()} if candidates else {}),
        "skipped": dict(gathered.tally.skipped),
        "preprocessing": made,
    }
    return Corpus(table, split, pairs, [], summary, candidates)


def _listed_pairs(table: TupleTable, listed: list[str], warn: bool) -> np.ndarray:
    if not listed:
        return np.zeros((0, 2), np.int32)
    seen = count_pairs(table, 0, np.zeros((0, 2), np.int32))
    speller = Speller.for_pairs(table.verbs, table.nouns, seen.count)
    pairs = np.array([speller.pair(phrase).ids for phrase in listed], np.int32)
    unseen = [listed[at] for at in np.flatnonzero(seen.count_of(pairs) == 0)]
    if unseen and warn:
        log.warning(
            f"{len(unseen):,} listed phrase(s) are in no SVO tuple: {', '.join(unseen[:5])}"
        )
    return pairs


def _few_phrases(pairs: Pairs, threshold: int, parsed: bool) -> str:
    note = f"only {len(pairs.phrases)} verb-object candidate(s) at --phrase-threshold {threshold}"
    ranked = np.sort(pairs.counts)[::-1][:FEW_PHRASES]
    lower = max(1, int(ranked[-1]) - 1) if len(ranked) else threshold
    if lower < threshold and (gained := int((pairs.counts > lower).sum())) > len(pairs.phrases):
        note += f"; --phrase-threshold {lower} would give {gained:,}"
    remedy = "; for a small English corpus, use `fastajl train --from en`" * parsed
    return f"{note}. Useful scores need about a million tuples{remedy}"
