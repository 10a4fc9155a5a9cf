"""Fit the weights that combine the evidence, and write them to fastajl/data/.

    fastajl preprocess wiki/ --phrases lists/farahmand.tsv && fastajl train
    python tools/fit_weights.py model.h5 DATA

DATA holds lists/, ratings/, marked/ and list-precision. Only these reach the fit: the Wiktionary
list, the odd lines of VJ'05 and of Farahmand's compounds, the uses of VNC and MAGPIE, and the
light and phrasal verbs of PARSEME's English file.
"""

import argparse
import dataclasses
import json
from importlib.machinery import SourceFileLoader
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import fastajl
from fastajl.corpus.parsed import ParsedInputs
from fastajl.evaluation.metrics import auc
from fastajl.io.cupt import annotation_of
from fastajl.io.inputs import open_source
from fastajl.io.options import Reading
from fastajl.io.ratings import read_ratings
from fastajl.io.uses import read_uses
from fastajl.lang.kinds import COMPOUNDS, NAMES, VERB_OBJECT
from fastajl.models.expression_model import SentenceModel
from fastajl.models.expression_table import STEP
from fastajl.models.verdicts import CLASSES, NEVER
from fastajl.phrases.typed import Typed
from fastajl.tagging import use_evidence
from fastajl.tagging.scoring_uses import evidence_of
from fastajl.tagging.tagger import Tagger

TARGET = Path(__file__).parent.parent / "fastajl" / "data" / "weights.json"
PARTICLE = "verb-particle"
ON_THE_LIST = """context_fit odd_wording modifiers gaps stand_ins attraction gate word_length
register noun_habit light_verb recurrence""".split()
ON_VERBS = "gate arguments preposition head_meaning word_frequency stand_ins burstiness".split()
ON_PARTICLES = ["context_fit", "stand_ins"]
ON_LIGHT_VERBS = "stand_ins light_verb attraction word_meaning action_noun".split()
MEANING = ("context_fit", "company", "word_similarity", "recurrence")  # of a compound
ESTABLISHED, ENOUGH = ("stand_ins", "word_length", "register"), 0.78
# The list holds titles and rare phrases too, so it cannot teach what makes a list worth reading.
SINKING = {
    "name": -1.6,
    "thin_evidence": -0.35,
    "topic": -0.15,
    "pronoun": -1.2,
    "common_verb": -0.8,
    "adverbial": -1.2,
}
LOWERED = {"preposition-noun": -0.4}  # its free phrases look most like its idioms ("in the back")
LISTED = 0.018  # the chance of being on the list that counts as a confidence of a half
SLOPE, USUAL = -0.55, 1.4  # a score's logit against the list's, and that of an average phrase
USUAL_SCORE = 0.8
# The list has hardly any of these kinds. Their places in a ranking were set by reading it.
COMPOUND_WEIGHT, BIASES = -0.43, {**dict.fromkeys(COMPOUNDS, -4.7), PARTICLE: -0.5}


def regression(x: np.ndarray, y: np.ndarray, prior: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """Logistic, for y from 0 to 1, with each weight pulled toward its prior."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = x @ weights, weights - prior
        value = (np.logaddexp(0, logits) - y * logits).sum() + (pull * away**2).sum() / 2
        return value, x.T @ (1 / (1 + np.exp(-logits)) - y) + pull * away

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x


def on_the_list(model: SentenceModel, data: Path) -> tuple[dict[str, float], dict[str, float]]:
    """The weights, and each kind's bias."""
    measure = SourceFileLoader("measure", str(data / "list-precision")).load_module()
    idioms, table = measure.listed([data / "lists" / "wiktionary-idioms.txt"]), model.expressions
    fitted = [name for name in NAMES if name not in BIASES]
    rows = np.flatnonzero(table.is_ordinary & np.isin(table.kinds, [*map(NAMES.index, fitted)]))
    keys = ({measure.key(table.phrase(row)), measure.key(table.forms[row])} for row in rows)
    listed = np.array([bool(own & idioms) for own in keys], float)
    x = table.evidence[rows][:, [*map(table.pieces.index, ON_THE_LIST)]] * STEP
    x = np.column_stack([x, table.kinds[rows, None] == [*map(NAMES.index, fitted)]])
    is_bias = np.arange(x.shape[1]) >= len(ON_THE_LIST)
    found = regression(x, listed, -7.5 * is_bias, np.where(is_bias, 2, 20))
    biases = found[is_bias] - np.log(LISTED) + [LOWERED.get(name, 0) for name in fitted]
    return dict(zip(ON_THE_LIST, found, strict=False)), dict(zip(fitted, biases, strict=True))


def odd_lines(model: SentenceModel, file: Path, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Their evidence, and their ratings from 0 to 1."""
    ratings, table = read_ratings(file), model.expressions
    gold = ratings.gold()[::2]
    found = [model.find(Typed(phrase, kind)) for (phrase,) in ratings.items[::2]]
    x = [
        table.evidence[row] * STEP if row >= 0 else model.evidence_by_words([one])[1][0]
        for one, row in found
    ]
    return np.array(x), (gold - gold.min()) / np.ptp(gold)


def on_verbs(model: SentenceModel, data: Path, prior: dict[str, float]) -> dict[str, float]:
    """The weights of ON_VERBS and the bias are fitted. The others stay at their prior."""
    x, y = odd_lines(model, data / "ratings" / "SVAJ2005compositionality_rating.txt", VERB_OBJECT)
    columns = [*model.expressions.pieces, "bias"]
    start = np.array([prior.get(name, 0.0) for name in columns])
    pulls = np.array(
        [0.01 if name == "bias" else 5 if name in ON_VERBS else 1e6 for name in columns]
    )
    weights = regression(np.column_stack([x, np.ones(len(x))]), y, start, pulls)
    return dict(zip(columns, weights, strict=True))


def on_compounds(model: SentenceModel, data: Path) -> dict[str, float]:
    """Farahmand's labels say as much of being an established term as of meaning, and a score is
    about meaning. So the signs of a term get the least weight with which the AUC is enough."""
    x, y = odd_lines(model, data / "lists" / "farahmand.tsv", COMPOUNDS[1])
    pieces = model.expressions.pieces
    table = np.column_stack([x[:, [*map(pieces.index, MEANING)]], np.ones(len(x))])
    found = regression(table, y, np.zeros(len(MEANING) + 1), np.append([5] * len(MEANING), 0.01))
    meaning = dict(zip(MEANING, found.clip(0), strict=False))  # none can speak against literalness
    for weight in np.arange(0, 1, 0.02):
        weights = meaning | dict.fromkeys(ESTABLISHED, weight)
        if (auc(x @ [weights.get(name, 0) for name in pieces], y > 0) or 0) >= ENOUGH:
            break
    return weights | {"bias": USUAL}


def on_marked(
    model: SentenceModel, data: Path, kind: str, category: str, pieces: list[str]
) -> dict[str, float]:
    """Among the occurrences of a kind in PARSEME's English file, those marked with a category."""
    parsed, table = ParsedInputs(Reading(), 1), model.expressions
    tagger, rows, marked = Tagger(model, parsed.lexicon, CLASSES), [], []
    source = open_source(data / "marked" / "parseme-en-train.cupt.xz", Reading())
    for parse in parsed.parses(source):
        marks, gold = tagger(parse.sentences), annotation_of(parse, "PARSEME").expressions
        wanted = [set(tokens) for tokens, name in gold.items() if name.startswith(category)]
        for at in np.flatnonzero((marks.kinds == NAMES.index(kind)) & (marks.rows >= 0)):
            rows.append(marks.rows[at])
            marked.append(any(map(set(marks.fixed[at].tolist()).issuperset, wanted)))
    x = table.evidence[rows][:, [*map(table.pieces.index, pieces)]] * STEP
    x, pull = np.column_stack([x, np.ones(len(x))]), np.append(np.full(x.shape[1], 3), 0.01)
    weights = regression(x, np.array(marked, float), np.zeros(x.shape[1]), pull)
    return dict(zip([*pieces, "bias"], weights, strict=True))


def fit(model: SentenceModel, data: Path) -> dict[str, dict[str, dict[str, float]]]:
    weights, biases = on_the_list(model, data)
    general = {name: SLOPE * weight for name, weight in weights.items()} | {"bias": USUAL}
    # Short words make a phrase likelier to be listed far more than they make it less literal.
    general["word_length"] /= 2
    verbs = on_verbs(model, data, {name: weight / 2 for name, weight in general.items()})
    compounds = on_compounds(model, data)
    phrasal = on_marked(model, data, PARTICLE, "VPC", ON_PARTICLES)
    particles = {name: -phrasal[name] for name in ON_PARTICLES}
    score = {"any": general, VERB_OBJECT: verbs, PARTICLE: particles}
    confidence = {
        kind: weights | SINKING | {"bias": bias} for kind, bias in (biases | BIASES).items()
    }
    for kind in COMPOUNDS:
        score[kind] = compounds
        sure = dict.fromkeys([*MEANING, *ESTABLISHED], COMPOUND_WEIGHT)
        confidence[kind] = sure | SINKING | {"topic": -0.5, "gaps": -0.4, "bias": BIASES[kind]}
    light = NEVER | {VERB_OBJECT: on_marked(model, data, VERB_OBJECT, "LVC", ON_LIGHT_VERBS)}
    confidence["any"] = weights | SINKING | {"bias": float(np.median(list(biases.values())))}
    return {
        name: {
            kind: {k: round(float(v), 3) for k, v in own.items() if abs(v) > 0.005}
            for kind, own in table.items()
        }
        for name, table in (("score", score), ("confidence", confidence), ("light", light))
    }


def on_uses(model: SentenceModel, data: Path) -> dict[str, float]:
    """VNC's few rows count ten times. The usual score keeps its weight, since both sets hold only
    phrases that can be idioms, and so say nothing of the others."""
    x, y = [], []
    for name, times in (("vnc.tsv", 10), ("magpie.tsv.xz", 1)):
        rows = read_uses(data / "marked" / name)
        x += [evidence_of(model, rows, name)[0]] * times
        y += [row.literal for row in rows] * times
    names = [*use_evidence.PIECES, "bias"]
    kept = np.array([name == "usual_score" for name in names])
    table = np.column_stack([np.vstack(x), np.ones(len(y))])
    weights = regression(table, np.array(y, float), USUAL_SCORE * kept, np.where(kept, 1e6, 1))
    return dict(zip(names, weights.round(3).tolist(), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    trained = fastajl.load(arguments.model)
    fitted = fit(trained, arguments.data)
    TARGET.write_text(json.dumps(fitted, indent=1) + "\n")
    table = dataclasses.replace(trained.expressions, weights=fitted)
    for_uses = on_uses(SentenceModel(trained.contents, table, trained.name), arguments.data)
    use_evidence.WEIGHTS_FILE.write_text(json.dumps(for_uses, indent=1) + "\n")
