"""Every measure of agreement with people, for some models trained on sentences.

    python -m benchmarks.agreement MODEL…

The compounds of Reddy and Farahmand are mostly rare. To give each a row of its own, name the two
files to `preprocess --phrases`, which takes their words and not their ratings.
"""

from importlib.machinery import SourceFileLoader

import fastajl
from benchmarks import common
from fastajl.evaluation.metrics import auc
from fastajl.evaluation.ratings import predict
from fastajl.io.ratings import read_ratings

FIRST = 100, 500, 2000
LISTED = f"listed in the first {', '.join(map(str, FIRST))}"
USES = {"VNC": "vnc.tsv", "MAGPIE": "magpie.tsv.xz"}


def listed(model):
    measure = SourceFileLoader("measure", str(common.DATA / "list-precision")).load_module()
    idioms = measure.listed([common.DATA / "lists" / "wiktionary-idioms.txt"])
    hits = measure.hits(fastajl.idioms(model, top=2 * FIRST[-1]), idioms)
    return ", ".join(str(sum(hits[:size])) for size in FIRST)


def marked(model, name):
    return fastajl.evaluate([common.DATA / "marked" / name], model)[0]


def measures(model):
    found = {LISTED: listed(model)}
    halves = "odd lines", "even lines", "all"
    for half, rho in zip(halves, common.by_half(model, common.ratings("VJ'05")), strict=True):
        found[f"VJ'05, {half}"] = rho
    compounds = read_ratings(common.DATA / "lists" / "farahmand.tsv")
    scores, literal = predict(model, compounds).values, compounds.gold() > 0
    for start, half in enumerate(halves[:2]):
        found[f"Farahmand, {half} (AUC)"] = auc(scores[start::2], literal[start::2])
    found["Reddy"] = common.by_half(model, common.ratings("Reddy"))[2]
    found |= {f"{name} (AUC)": marked(model, file)["auc"] for name, file in USES.items()}
    found["PARSEME (F1)"] = marked(model, "parseme-en-train.cupt.xz")["f1"]
    tuples_alone = fastajl.Model(model.contents, model.name)
    for name in "GS'11", "KS'13", "ML'10":
        for label, scorer in (name, model), (f"{name}, without contexts", tuples_alone):
            found[label] = common.by_half(scorer, common.ratings(name))[2]
    return found


def main():
    parser = common.parser(__doc__)
    parser.add_argument("models", nargs="+")
    names = parser.parse_args().models
    columns = [measures(fastajl.load(name)) for name in names]
    rows = ([measure, *(column[measure] for column in columns)] for measure in columns[0])
    common.table(["measure", *names], rows)


if __name__ == "__main__":
    main()
