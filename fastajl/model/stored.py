"""All that a model file holds. It answers queries without its corpus."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastajl.corpus.corpus import VOCABULARIES
from fastajl.corpus.pairs import Pairs
from fastajl.model.parameters import GATE_FEATURES, Parameters
from fastajl.reading.table import ABSENT, OBJECT, PREPOSITION, SUBJECT, TupleTable
from fastajl.support import hdf5

MAX_FREQUENT = 500_000


@dataclass(frozen=True)
class Contents:
    nouns: list[str]
    verbs: list[str]
    prepositions: list[str]
    pairs: Pairs
    parameters: Parameters
    overlap: np.ndarray  # the cues as they enter a score's logit: for each phrase,
    directness: np.ndarray  # and for each noun
    subject_counts: np.ndarray  # for each noun
    frequent: np.ndarray  # SVO tuples
    frequent_counts: np.ndarray
    alpha_by_epoch: np.ndarray  # [epoch, phrase]
    evidence: list[dict[str, Any] | None]
    summary: dict[str, Any]  # the corpus's, with settings, history and results

    def contents(self) -> dict[str, Any]:
        contents = {name: getattr(self, name) for name in ("summary", *VOCABULARIES)}
        contents |= {"svo/words": self.frequent, "svo/counts": self.frequent_counts}
        contents |= {"cues/overlap": self.overlap, "cues/directness": self.directness}
        contents |= {"svo/subject_counts": self.subject_counts}
        contents |= {"phrases/alpha_by_epoch": self.alpha_by_epoch}
        contents |= {"phrases/evidence": self.evidence, "parameters/feature_names": GATE_FEATURES}
        return contents | self.pairs.contents() | self.parameters.contents()

    @classmethod
    def load(cls, stored: hdf5.Stored) -> "Contents":
        nouns, verbs, prepositions = map(stored.words, VOCABULARIES)
        summary, pairs = stored.json("summary"), Pairs.load(stored, len(verbs), len(nouns))
        sizes = len(nouns), len(verbs), len(prepositions), len(pairs.phrases)
        frequent = stored.ids("svo/words", (0, len(nouns)), (0, len(verbs)), (0, len(nouns)))
        evidence = stored.json("phrases/evidence")
        stored.require(len(evidence) in (0, sizes[-1]), "phrases/evidence")
        return cls(
            nouns,
            verbs,
            prepositions,
            pairs,
            Parameters.load(stored, summary["settings"]["dim"], *sizes),
            stored.array("cues/overlap", np.float32, sizes[-1]),
            stored.array("cues/directness", np.float32, len(nouns)),
            stored.array("svo/subject_counts", np.int64, len(nouns)),
            frequent,
            stored.array("svo/counts", np.uint32, len(frequent)),
            stored.array("phrases/alpha_by_epoch", np.float16, len(summary["history"]), sizes[-1]),
            evidence,
            summary,
        )


def frequent_svo(table: TupleTable) -> tuple[np.ndarray, np.ndarray]:
    """The SVO tuples above the lowest count that leaves at most MAX_FREQUENT, commonest first."""
    svo = (table.rows[:, PREPOSITION] == ABSENT) & (table.rows[:, SUBJECT] != ABSENT)
    while np.count_nonzero(svo) > MAX_FREQUENT:
        svo &= table.counts > table.counts.min(where=svo, initial=2**32 - 1)
    rows = np.flatnonzero(svo)
    rows = rows[np.argsort(~table.counts[rows], kind="stable")]
    return np.ascontiguousarray(table.rows[rows, : OBJECT + 1]), table.counts[rows]
