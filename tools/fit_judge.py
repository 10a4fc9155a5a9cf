"""Fit the judge's weights, write them to fastajl/data/, and print the blind figures.

    python tools/fit_judge.py MODEL DATA

DATA holds marked/, in-text/ and find-rate. The fit reads the uses of MAGPIE and VNC, and what was
marked in the reviews and in PARSEME's English file. A blind figure scores each use with weights
that were fitted without any use of its expression, in five folds, which are pooled.
"""

import argparse
import json
import zlib
from bisect import bisect_right
from dataclasses import replace
from importlib.machinery import SourceFileLoader
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fastajl
from fastajl.corpus.parsed import ParsedInputs
from fastajl.evaluation.metrics import auc
from fastajl.io.inputs import text_source
from fastajl.io.marked import Use, annotation_of, read_uses
from fastajl.io.options import Reading
from fastajl.models.stored import sigmoid
from fastajl.tagging import judge, supervised
from fastajl.tagging.cupt import categories_of
from fastajl.tagging.dictionary_files import NONE, load_dictionary
from fastajl.tagging.judge import PIECES
from fastajl.tagging.scoring_uses import judged
from fastajl.tagging.search import ALL_CLASSES, LIMITS, MARKED, THRESHOLD, Search
from fastajl.tagging.tagger import Marks, Tagger

FOLDS, NAMES = 5, [*PIECES, "bias"]
VNC_TIMES = 4  # its rows are few, and the only ones of common verbs with their objects
# Every set holds only expressions, so none can teach what the model's score says of other phrases.
# And no set has names.
SET = {"no_expression": 2.5, "usual_score": 0.8, "name": 2.0}
WORDING = ("modifiers", "gaps", "other_article", "other_form", "other_order", "short_and_changed")


class Examples(NamedTuple):
    evidence: np.ndarray
    classes: np.ndarray
    folds: np.ndarray
    literal: np.ndarray
    counts: np.ndarray
    phrases: np.ndarray


def folds_of(names: list[str]) -> np.ndarray:
    return np.array([zlib.crc32(name.rstrip(",").encode()) % FOLDS for name in names], int)


def of_uses(search: Search, file: Path, times: int) -> Examples:
    assert search.model
    rows, model = read_uses(file), search.model
    found, entries = (
        judged(search, rows, file.name),
        load_dictionary(None, model.language, model.vocabulary),
    )
    names = {x: getattr(entries.find(x), "text", x) for x in {row.phrase for row in rows}}
    classes, literal = [one.verdict for one in found.expressions], [row.literal for row in rows]
    folds, counts = folds_of([names[row.phrase] for row in rows]), times * np.isfinite(found.scores)
    phrases = np.unique([row.phrase for row in rows], return_inverse=True)[1]
    return Examples(found.evidence, np.array(classes), folds, np.array(literal), counts, phrases)


class Text:
    """A marked text, which is parsed once."""

    def __init__(self, file: Path, rate: Any) -> None:
        self.name, self.rate, self.parsed = (
            file.name,
            rate,
            ParsedInputs(Reading(), 1, language="en"),
        )
        self.marked = rate.read(file) if file.suffix == ".tsv" else None
        source = text_source(rate.text(self.marked)) if self.marked else file
        self.parts = list(self.parsed.parts([source]))

    def marks(self, search: Search) -> list[Marks]:
        tagger = Tagger(search, self.parsed.lexicon)
        return [tagger(part.sentences) for part in self.parts]

    def spans(self, marks: list[Marks]) -> list[tuple[int, list[list[int]]]]:
        """Each mark's sentence of the set, and its characters there."""
        assert self.marked
        starts, found, before = [0, *accumulate(len(one) + 2 for one in self.marked)], [], 0
        for part, own in zip(self.parts, marks, strict=True):
            assert part.written
            for tokens in own.tokens:
                spans = part.written.spans[tokens[tokens >= 0]] + before
                at = bisect_right(starts, spans[0, 0]) - 1
                found.append((at, (spans - starts[at]).tolist()))
            before += len(part.written.text)
        return found

    def outcomes(self, marks: list[Marks]) -> tuple[np.ndarray, int]:
        """For each mark: 1 if people made it too, 0 if not, and -1 if they would not have said."""
        if self.marked:
            gold = list(self.marked.values())
            hit = [
                {use for use, own in gold[at] if self.rate.hits(spans, own)}
                for at, spans in self.spans(marks)
            ]
            return np.array([-1 if one == {"name"} else "idiomatic" in one for one in hit], int), 0
        found, total = [], 0
        for part, own in zip(self.parts, marks, strict=True):
            assert part.parse
            expressions, _ = annotation_of(part.parse, self.name)
            right = [tuple(row[row >= 0].tolist()) in expressions for row in own.fixed]
            found.append(
                np.where(categories_of(own, part.sentences, self.parsed.lexicon) == "", -1, right)
            )
            total += len(expressions)
        return np.concatenate(found), total

    def examples(self, search: Search) -> Examples:
        marks = [replace(one, literal=one.literal & False).shown() for one in self.marks(search)]
        outcomes, every = self.outcomes(marks)[0], [x for one in marks for x in one.expressions]
        classes, folds = (
            np.array([x.verdict for x in every]),
            folds_of([x.expression for x in every]),
        )
        evidence = np.vstack([one.evidence for one in marks])
        return Examples(evidence, classes, folds, outcomes == 0, 1.0 * (outcomes >= 0), 0 * folds)

    def agreement(self, search: Search) -> float:
        """The share of `tag`'s uses that `score --uses` scores within 0.05 of `tag`."""
        marks, rows = self.marks(search), []
        for part, own in zip(self.parts, marks, strict=True):
            assert part.written
            text, spans, starts = part.written.text, part.written.spans, part.sentences.starts
            for at, one in zip(own.sentences, own.expressions, strict=True):
                sentence = text[spans[starts[at], 0] : spans[starts[at + 1] - 1, 1]]
                rows.append(Use(0, one.expression, sentence, None))
        apart = judged(search, rows, self.name).scores - np.concatenate([x.scores for x in marks])
        return float((abs(apart) <= 0.05).mean())

    def figures(self, marks: list[Marks], weights: list[judge.Weights]) -> dict[str, float]:
        kept = []
        for one in marks:
            classes, folds = (
                np.array(ALL_CLASSES)[one.classes],
                folds_of([x.expression for x in one.expressions]),
            )
            scores = blind(one.evidence, classes, folds, weights)
            limits = np.array([LIMITS.get(name, THRESHOLD) for name in classes])
            one = replace(one, scores=scores, literal=scores > limits).shown()
            kept.append(one[~one.literal])
        if self.marked:
            by_sentence: list[list[Any]] = [[] for _ in self.marked]
            for at, spans in self.spans(kept):
                by_sentence[at].append(spans)
            return self.rate.rates(self.marked, by_sentence)
        outcomes, total = self.outcomes(kept)
        right, found = int((outcomes == 1).sum()), int((outcomes >= 0).sum())
        return {
            "f1": 2 * right / (found + total),
            "precision": right / found,
            "recall": right / total,
        }


def fit(every: Examples, kept: np.ndarray) -> judge.Weights:
    """The other classes have few examples, so their weights are pulled toward the idioms'."""
    table, weights = np.column_stack([every.evidence, np.ones(len(kept))]), {}
    start, is_set = np.array([SET.get(name, 0.0) for name in NAMES]), np.isin(NAMES, list(SET))
    for name in MARKED:
        own = every.classes == name
        pull = np.where(is_set, 1e5, 3.0 if name == "idiom" else 6.0)
        pull[-1] = 0.1
        own &= kept
        found = supervised.regression(
            table[own], every.literal[own], start, pull, every.counts[own]
        )
        weights[name] = dict(zip(NAMES, found.round(2).tolist(), strict=True))
        if name == "idiom":  # an idiom keeps its wording, and the others need not
            start = np.where(is_set, found, found / 2) * ~np.isin(NAMES, WORDING)
    return weights


def blind(
    evidence: np.ndarray, classes: np.ndarray, folds: np.ndarray, weights: list[judge.Weights]
) -> np.ndarray:
    scores = np.zeros(len(folds))
    for fold, own in enumerate(weights):
        scores[folds == fold] = judge.literalness(
            evidence[folds == fold], classes[folds == fold].tolist(), own
        )
    return scores


def learning(every: Examples, vnc: Examples, rows: slice) -> str:
    """Whether `--learn` helps on idioms outside the user's file, from weights blind to VNC."""
    unmet = np.ones(len(every.folds), bool)
    unmet[rows] = False
    before = judge.literalness(vnc.evidence, vnc.classes.tolist(), fit(every, unmet))
    table, after = supervised.with_logits(before, vnc.evidence), before.copy()
    for own in (vnc.phrases == one for one in np.unique(vnc.phrases)):
        learned = supervised.corrections(table[~own], vnc.literal[~own], vnc.phrases[~own])
        after[own] = sigmoid(table[own] @ learned)
    figures = (
        f"AUC {auc(one, vnc.literal):.3f}, accuracy {((one > THRESHOLD) == vnc.literal).mean():.3f}"
        for one in (before, after)
    )
    return "--learn, on the other VNC idioms: from {} to {}".format(*figures)


def main(model: str, data: Path) -> None:
    rate, search = (
        SourceFileLoader("rate", str(data / "find-rate")).load_module(),
        Search(fastajl.load(model)),
    )
    sets = {
        "MAGPIE": of_uses(search, data / "marked" / "magpie.tsv.xz", 1),
        "VNC": of_uses(search, data / "marked" / "vnc.tsv", VNC_TIMES),
    }
    texts = [
        Text(data / name, rate)
        for name in ("in-text/reviews.tsv", "marked/parseme-en-train.cupt.xz")
    ]
    # With no dictionary, the texts also teach how far to trust the corpus alone.
    searches = search, replace(search, dictionaries=NONE)
    parts = [*sets.values(), *(text.examples(one) for text in texts for one in searches)]
    every = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    judge.WEIGHTS_FILE.write_text(json.dumps(fit(every, every.folds >= 0), indent=1) + "\n")

    weights = [fit(every, every.folds != fold) for fold in range(FOLDS)]
    for name, own in sets.items():
        scores = np.where(own.counts > 0, blind(*own[:3], weights), 0.5)
        print(f"{name}: AUC {auc(scores, own.literal):.3f}")
    first = len(sets["MAGPIE"].folds)
    print(learning(every, sets["VNC"], slice(first, first + len(sets["VNC"].folds))))
    magpie = Text(data / "in-text" / "magpie.tsv", rate)
    agreed = magpie.agreement(replace(search, weights=judge.shipped_weights()))
    print(f"tag and score --uses agree on {agreed:.3f} of the uses")
    for text in (*texts, magpie):
        for one in searches:
            figures = {
                name: round(x, 3) for name, x in text.figures(text.marks(one), weights).items()
            }
            print(f"{text.name}{', no dictionary' * (one is not search)}: {figures}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    main(**vars(parser.parse_args()))
