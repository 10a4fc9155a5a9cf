"""Other languages than English: looking up a list, and what a trained model finds.

    python -m benchmarks.languages [GERMAN_OR_SPANISH_MODEL…]

Only expressions of two or more words count, and a mark is right when it has exactly their words.
For the lookup the list is a PARSEME file's own expressions, each as its lemmas in the text's order.
"Found" is by the marks of `tag --phrases --all`; a .cupt file lacks those with no sign of a verb.
"""

import logging
from importlib.machinery import SourceFileLoader

import numpy as np
from scipy.special import xlogy

import fastajl
from benchmarks import common
from fastajl.api.marking import search_for
from fastajl.io.marked import annotation_of
from fastajl.io.options import Reading
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.identify import language_name
from fastajl.tagging.cupt import categories_of
from fastajl.tagging.stream import tagged

CODES, FIRST = ("de", "es", "it", "hr", "fa"), 2000


def compared(code, search):
    """People's marks with their lemmas, ours, and those of ours that a .cupt file would hold."""
    source = common.DATA / "marked" / f"parseme-{code}-dev.cupt.xz"
    gold, ours, verbal, is_listed = {}, set(), set(), search.phrases is not None
    for number, batch in enumerate(tagged([source], search, Reading(), 1)):
        lexicon, marks = batch.tagger.lexicon, batch.marks
        lemmas = lexicon.traits[batch.sentences.words, g.LEMMA]
        for tokens in annotation_of(batch.parse, source.name)[0]:
            if len(tokens) > 1:
                gold[number, *tokens] = " ".join(lexicon.lemmas.strings[lemmas[x]] for x in tokens)
        marks = marks if is_listed else (shown := marks.shown())[~shown.literal]
        categories = categories_of(marks, batch.sentences, lexicon, is_listed)
        for row, category in zip(marks.fixed, categories, strict=True):
            if len(tokens := row[row >= 0].tolist()) > 1:
                ours.add((number, *tokens))
                verbal.update([(number, *tokens)] * bool(category))
    return gold, ours, verbal


def looked_up(code):
    listed = sorted(set(compared(code, search_for(None, ["no such phrase"]))[0].values()))
    gold, ours, verbal = compared(code, search_for(None, listed))
    right = len(gold.keys() & ours)
    return len(gold), right / len(gold), right / len(ours), len(gold.keys() & verbal) / len(gold)


def marking(model):
    gold, _, ours = compared(model.language.code, search_for(model))
    right = len(gold.keys() & ours)
    return 2 * right / (len(gold) + len(ours)), right / len(ours), right / len(gold)


def by_log_likelihood(table):
    """A model's rows by Dunning's G² for their two rarest words, without names and fragments."""
    counts = np.append(table.words.vocabulary.counts, np.inf)[table.lemmas]
    total, (first, second) = table.words.vocabulary.counts.sum(), np.sort(counts)[:, :2].T
    rows = np.flatnonzero(table.is_ordinary & (second < np.inf) & (first > 0))
    first, second = first[rows], second[rows]
    both = np.minimum(table.counts[rows], first)
    seen = np.array([both, first - both, second - both, total - first - second + both])
    expected = np.array([x * y for y in (second, total - second) for x in (first, total - first)])
    expected = expected[[0, 2, 1, 3]] / total
    ratios = xlogy(seen, seen / expected).sum(axis=0) * np.sign(both - expected[0])
    return rows[np.argsort(-ratios, kind="stable")]


def listed_idioms(model):
    """How many of the first rows are in the list of German idioms, by each ranking."""
    measure = SourceFileLoader("measure", str(common.DATA / "list-precision")).load_module()
    idioms = measure.listed([common.DATA / "lists" / "german-idioms.txt"], measure.german_key)
    table = model.expressions
    rival = [
        {
            "kind": kinds.NAMES[table.kinds[row]],
            "phrase": table.phrase(row),
            "expression": table.expression(row),
            "form": table.forms[row],
        }
        for row in by_log_likelihood(table)[: 2 * FIRST].tolist()
    ]
    rankings = fastajl.idioms(model, top=2 * FIRST), rival
    return [sum(measure.hits(rows, idioms, measure.german_key)[:FIRST]) for rows in rankings]


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("models", nargs="*")
    models = [*map(fastajl.load, parser.parse_args().models)]
    logging.disable(logging.WARNING)
    rows = ((language_name(code), *looked_up(code)) for code in CODES)
    common.table(["lookup", "marked uses", "found", "precision", "found in .cupt"], rows)
    rows = (
        (
            one.name,
            *marking(one),
            *(listed_idioms(one) if one.language.code == "de" else [None] * 2),
        )
        for one in models
    )
    common.table(["model", "F1", "precision", "recall", "listed idioms", "by G²"], rows)
