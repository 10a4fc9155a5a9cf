"""`score --uses` beside two baselines: the area under the ROC curve, literal against idiomatic.

One baseline is the phrase's usual score, whatever the sentence. The other is a small pretrained
transformer, which is downloaded once, and whose scores are kept in the work folder.

The nine weights of `score --uses` were fitted on these two files (tools/fit_weights.py), and the
baselines fit nothing. "Within a phrase" counts only pairs of uses of the same phrase.
"""

import logging
import zlib
from pathlib import Path

import numpy as np

import fastajl
from benchmarks import common
from fastajl.evaluation.metrics import auc
from fastajl.io.uses import read_uses

FILES = {"VNC": "vnc.tsv", "MAGPIE": "magpie.tsv.xz"}


def usual_scores(model, uses):
    phrases = list(dict.fromkeys(use.phrase for use in uses))
    scores = dict(zip(phrases, fastajl.score(phrases, model), strict=True))
    return [scores[use.phrase]["score"] for use in uses]


def transformer_scores(uses):
    from benchmarks import transformer

    key = zlib.crc32(Path(transformer.__file__).read_bytes() + repr(uses).encode())
    if not (path := common.WORK / f"transformer-{key:08x}.npy").exists():
        np.save(path, transformer.Encoder(common.cpu_limit()).literalness(uses))
    return np.load(path)


def areas(scores, uses):
    """Over all pairs of a literal and an idiomatic use, and over those that share a phrase."""
    scores, literal = np.asarray(scores), np.array([use.literal for use in uses])
    phrases = np.unique([use.phrase for use in uses], return_inverse=True)[1]
    pairs = np.bincount(phrases, literal) * np.bincount(phrases, ~literal)
    within = [auc(scores[phrases == at], literal[phrases == at]) for at in np.flatnonzero(pairs)]
    return auc(scores, literal), float(np.average(within, weights=pairs[pairs > 0]))


def main():
    parser = common.parser(__doc__)
    parser.add_argument("model", help='a model of sentences, or "en"')
    parser.add_argument("--no-transformer", action="store_true", help="download nothing")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)  # of unseen phrases, which stay in with their fallback
    model, header, rows = fastajl.load(arguments.model), ["AUC"], {}
    for name, file in FILES.items():
        uses = read_uses(path := common.DATA / "marked" / file)
        scores = {
            "`score --uses`": [row["score"] for row in fastajl.score(model=model, uses=path)],
            "the phrase's usual score": usual_scores(model, uses),
        }
        if not arguments.no_transformer:
            scores["all-MiniLM-L6-v2: the phrase against the rest"] = transformer_scores(uses)
        header += [f"{name}, {len(uses):,} uses", "within a phrase"]
        for label, values in scores.items():
            rows.setdefault(label, [label]).extend(areas(values, uses))
    common.table(header, rows.values())


if __name__ == "__main__":
    main()
