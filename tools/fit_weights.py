"""Fit the weights that combine the evidence, and write them to fastajl/data/weights.json.

    python tools/fit_weights.py MODEL DATA

MODEL's corpus must list the rated compounds, as in `make_ready_model.py --fit`, which runs this.
DATA holds lists/, ratings/, marked/ and list-precision. Only these reach the fit: the Wiktionary
list, the odd lines of VJ'05 and of Farahmand's and Reddy's compounds, and the light and phrasal
verbs of PARSEME's English file. The figures that it prints are blind: cross-validated for the list,
and on the even lines for the ratings.
"""

import argparse
import json
import zlib
from importlib.machinery import SourceFileLoader
from pathlib import Path

import numpy as np
from scipy.optimize import lsq_linear, minimize
from scipy.special import expit
from scipy.stats import rankdata, spearmanr, zscore

import fastajl
from fastajl.corpus.parsed import ParsedInputs
from fastajl.evaluation.metrics import auc
from fastajl.io.inputs import open_source
from fastajl.io.marked import annotation_of
from fastajl.io.options import Reading
from fastajl.io.ratings import read_ratings
from fastajl.lang.kinds import COMPOUNDS, EXTRACTED, NAMES, VERB_OBJECT
from fastajl.models.expression_model import SentenceModel
from fastajl.models.expression_table import STEP, Expressions
from fastajl.models.verdicts import NEVER, Weights, logits, matrix_of
from fastajl.phrases.matcher import Matcher
from fastajl.phrases.pattern import pattern_of
from fastajl.phrases.typed import Typed

TARGET = Path(__file__).parent.parent / "fastajl" / "data" / "weights.json"
PARTICLE = "verb-particle"
# Signs that a phrase is not literal, and signs that it is established and whole.
MEANING = """word_fit abstraction scene metaphor recurrence modifiers fixedness stand_ins arguments
light_verb noun_habit word_similarity concreteness word_length register""".split()
STANDING = """tone definite possessive ending leaning wholeness length frequency spread evenness
attraction pronoun""".split()
# A rated set is small, so each piece has its sign beforehand: "-" where it speaks for an idiom.
ON_VERBS = """gate arguments burstiness recurrence -preposition -light_verb gaps stand_ins register
word_fit pronoun setting""".split()
ON_COMPOUNDS = """company word_fit setting recurrence word_similarity register -concreteness
common_words action_noun""".split()
ON_PARTICLES = ["word_fit", "stand_ins"]
ON_LIGHT_VERBS = "stand_ins light_verb attraction action_noun".split()
ON_OBJECTS = {"gesture": 0.4, "metaphor": -0.9}  # VJ'05 has too few of either
# The list holds titles and rare phrases too, so it cannot teach what makes a list worth reading.
SINKING = {"name": -1.6, "thin_evidence": -0.1, "gesture": -2.5}
# Added to the fitted weights, against everyday scenes that are literal: "mow the lawn".
ADDED = {"setting": -0.3, "recurrence": -0.15, "attraction": 0.15}
LISTED = 0.025  # the chance of being on the list that counts as a confidence of a half
SLOPE, USUAL = -0.6, 1.4  # a score's logit against the list's, and that of an average phrase
SHARED_PULL, OWN_PULL = 10, 60  # on the weights of all kinds, and on what one kind adds to them
FOLDS, THINNED = 5, 3  # one in so many of the unlisted rows stands for them all
# The list has hardly any of these kinds. Their places in a ranking were set by reading it: a share
# of the general weights, a share of their own score's, and a bias.
BY_HAND = {**dict.fromkeys(COMPOUNDS, (0.5, -1.3, -5.6)), PARTICLE: (0.3, -0.5, -0.7)}

Own = dict[str, float]


def regression(
    x: np.ndarray, y: np.ndarray, pull: np.ndarray, times: np.ndarray | float = 1
) -> np.ndarray:
    """Logistic, with each weight pulled toward zero."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        z = x @ weights
        value = (times * (np.logaddexp(0, z) - y * z)).sum() + (pull * weights**2).sum() / 2
        return value, x.T @ (times * (expit(z) - y)) + pull * weights

    return minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B", tol=1e-7).x


def columns(table: Expressions, pieces: list[str]) -> list[int]:
    return [table.pieces.index(name.lstrip("-")) for name in pieces]


class Listing:
    """Which rows of a model are on the list. All rows of one idiom are in one fold."""

    def __init__(self, table: Expressions, data: Path) -> None:
        self.measure = SourceFileLoader("measure", str(data / "list-precision")).load_module()
        self.idioms = self.measure.listed([data / "lists" / "wiktionary-idioms.txt"])
        self.table, rows = table, range(len(table))
        self.rows = [
            {
                "phrase": table.phrase(row),
                "expression": table.expression(row),
                "form": table.forms[row],
            }
            for row in rows
        ]
        keys = [{*map(self.measure.key, one.values())} & self.idioms for one in self.rows]
        self.is_listed = np.array([*map(bool, keys)])
        hashes = [zlib.crc32(str(min(own, default=row)).encode()) for row, own in enumerate(keys)]
        self.folds, drawn = np.array(hashes) % FOLDS, np.array(hashes) // FOLDS % THINNED == 0
        self.kinds = [name for name in NAMES if name not in BY_HAND]
        is_fitted = np.isin(table.kinds, [*map(NAMES.index, self.kinds)])
        self.fitted = is_fitted & table.is_ordinary & (self.is_listed | drawn)

    def fit(self, pieces: list[str], left_out: int = -1) -> dict[str, Own]:
        """The logit of being listed: for each kind, and under "any" what they share."""
        rows, table = np.flatnonzero(self.fitted & (self.folds != left_out)), self.table
        x = table.evidence[rows][:, columns(table, pieces)] * STEP
        x = np.column_stack([x, np.ones(len(rows))])
        own = [x * (table.kinds[rows, None] == NAMES.index(name)) for name in self.kinds]
        pull = np.repeat([SHARED_PULL, *[OWN_PULL] * len(own)], x.shape[1]).reshape(-1, x.shape[1])
        pull = np.column_stack([pull[:, :-1], [0, *[0.5] * len(own)]]).ravel()
        y = self.is_listed[rows]
        shared, *more = regression(np.hstack([x, *own]), y, pull, np.where(y, 1, THINNED)).reshape(
            -1, x.shape[1]
        )
        found = {"any": shared} | {
            name: shared + one for name, one in zip(self.kinds, more, strict=True)
        }
        return {name: dict(zip([*pieces, "bias"], one, strict=True)) for name, one in found.items()}

    def blind(self, score: dict[str, Own], pieces: list[str]) -> dict[str, int]:
        """What `list-precision` counts, where each row is ranked by weights that never met it."""
        table, sureness = self.table, np.zeros(len(self.table))
        for fold in range(FOLDS):
            matrix = matrix_of(confidence_of(self.fit(pieces, fold), score), table.pieces)
            rows = self.folds == fold
            sureness[rows] = logits(matrix, table.evidence[rows] * STEP, table.kinds[rows])
        ranked = np.argsort(-np.where(table.is_fragment, -np.inf, sureness))[:100_000].tolist()
        listing = [self.rows[row] | {"kind": NAMES[table.kinds[row]]} for row in ranked]
        hits = self.measure.hits(listing, self.idioms)
        return {f"first {size:,}": sum(hits[:size]) for size in (100, 500, 2000, 100_000)}


def confidence_of(listed: dict[str, Own], score: dict[str, Own]) -> dict[str, Own]:
    found = {kind: own | {"bias": own["bias"] - np.log(LISTED)} for kind, own in listed.items()}
    for kind, (general, own, bias) in BY_HAND.items():
        names = dict.fromkeys([*listed["any"], *score[kind]])
        found[kind] = {
            name: general * listed["any"].get(name, 0) + own * score[kind].get(name, 0)
            for name in names
        } | {"bias": bias}
    return {
        kind: own | {name: own.get(name, 0) + more for name, more in ADDED.items()} | SINKING
        for kind, own in found.items()
    }


def rated(model: SentenceModel, file: Path, kind: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Each line's evidence, and its rating."""
    ratings, table = read_ratings(file), model.expressions
    x = np.zeros((len(ratings.items), len(table.pieces)))
    for line, (phrase,) in zip(x, ratings.items, strict=True):
        found, row = model.find(Typed(phrase, kind) if kind else phrase)
        if row >= 0:
            line[:] = table.evidence[row] * STEP
        elif found.kind in EXTRACTED:
            line[:] = model.evidence_by_words([found])[1][0]
    return x, ratings.gold()


def on_ratings(
    table: Expressions,
    sets: list[tuple[np.ndarray, np.ndarray, float]],
    pieces: list[str],
    pull: float,
    spread: float,
    start: Own,
) -> Own:
    """Least squares on the odd lines of weighted sets, with all weights pulled toward one size.

    The ratings stand for logits of this `spread`. The weights are added to those at the `start`.
    """
    signs, size = np.array([-1 if name[0] == "-" else 1 for name in pieces]), len(pieces)
    given = np.array([start.get(name, 0.0) for name in table.pieces])
    own = [
        (
            x[::2, columns(table, pieces)] * signs,
            spread * zscore(rankdata(y[::2])) - x[::2] @ given,
            w**0.5,
        )
        for x, y, w in sets
    ]
    a = np.vstack([*((x - x.mean(axis=0)) * w for x, _, w in own), pull**0.5 * np.eye(size)])
    b = np.concatenate([*(y * w for _, y, w in own), np.full(size, pull**0.5 * spread / size)])
    given[columns(table, pieces)] += lsq_linear(a, b, (0, np.inf)).x * signs
    return dict(zip(table.pieces, given, strict=True))


def on_marked(model: SentenceModel, data: Path, kind: str, category: str, pieces: list[str]) -> Own:
    """Among the uses of a kind in PARSEME's English file, those marked with a category."""
    parsed, table, language = ParsedInputs(Reading(), 1), model.expressions, model.language
    own = np.flatnonzero(table.kinds == NAMES.index(kind))
    patterns = [pattern_of(table.expression(row), language, kind) for row in own.tolist()]
    matcher, rows, marked = Matcher(patterns, language, parsed.lexicon, model.vocabulary), [], []
    for parse in parsed.parses(
        open_source(data / "marked" / "parseme-en-train.cupt.xz", Reading())
    ):
        uses, gold = matcher(parse.sentences), annotation_of(parse, "PARSEME").expressions
        wanted = [set(tokens) for tokens, name in gold.items() if name.startswith(category)]
        rows += own[uses.patterns].tolist()
        marked += [any(map(set(tokens).issuperset, wanted)) for tokens in uses.tokens.tolist()]
    x = np.column_stack(
        [table.evidence[rows][:, columns(table, pieces)] * STEP, np.ones(len(rows))]
    )
    weights = regression(x, np.array(marked, float), np.append(np.full(len(pieces), 3), 0.01))
    return dict(zip([*pieces, "bias"], weights, strict=True))


def fit(model: SentenceModel, data: Path) -> Weights:
    table, listing = model.expressions, Listing(model.expressions, data)
    verbs = rated(model, data / "ratings" / "SVAJ2005compositionality_rating.txt", VERB_OBJECT)
    reddy = rated(model, data / "ratings" / "MeanAndDeviations.clean.txt", None)
    farahmand = rated(model, data / "lists" / "farahmand.tsv", None)
    listed = listing.fit(MEANING + STANDING)
    general = {name: SLOPE * listed["any"][name] for name in MEANING}
    # Short words make a phrase likelier to be listed far more than they make it less literal.
    general["word_length"] /= 2
    # The rated verbs are common ones, so the list's weights have a say for the rarer idioms.
    start = {name: weight / 10 for name, weight in general.items()} | ON_OBJECTS
    for_verbs = on_ratings(table, [(*verbs, 1)], ON_VERBS, 40, 1.5, start)
    # Farahmand's labels say as much of being a term as of meaning, and a score is about meaning.
    compounds = on_ratings(table, [(*reddy, 10), (*farahmand, 1)], ON_COMPOUNDS, 600, 2.1, {})
    phrasal = on_marked(model, data, PARTICLE, "VPC", ON_PARTICLES)
    score = {"any": general, VERB_OBJECT: for_verbs, **dict.fromkeys(COMPOUNDS, compounds)}
    score = {kind: own | {"bias": USUAL} for kind, own in score.items()}
    score[PARTICLE] = {name: -phrasal[name] for name in ON_PARTICLES}
    light = NEVER | {VERB_OBJECT: on_marked(model, data, VERB_OBJECT, "LVC", ON_LIGHT_VERBS)}

    print("Wiktionary's idioms:", listing.blind(score, MEANING + STANDING))
    matrix = matrix_of(score, table.pieces)[:, :-1]
    for name, (x, y), kind in (("VJ'05", verbs, VERB_OBJECT), ("Reddy", reddy, COMPOUNDS[1])):
        z = x @ matrix[NAMES.index(kind)]
        print(f"{name}: ρ {spearmanr(z[1::2], y[1::2])[0]:.3f} on the even lines")
    x, y = (one[1::2] for one in farahmand)
    print(
        f"Farahmand: AUC {auc(x @ matrix[NAMES.index(COMPOUNDS[1])], y > 0):.3f} on the even lines"
    )
    tables = {"score": score, "confidence": confidence_of(listed, score), "light": light}
    return {
        name: {
            kind: {piece: round(float(x), 3) for piece, x in own.items() if abs(x) > 0.005}
            for kind, own in weights.items()
        }
        for name, weights in tables.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    fitted = fit(fastajl.load(arguments.model), arguments.data)
    TARGET.write_text(json.dumps(fitted, indent=1) + "\n")
