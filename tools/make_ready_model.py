"""Make the ready English model, fastajl/data/en.h5, from parsed text.

    python tools/make_ready_model.py parsed/ --fit DATA

What is kept follows from counts and from the model's own confidence, and its training reads no list
or rating. With --fit, the shipped weights are made anew too: fit_weights.py runs first, on a model
of its own, and fit_judge.py runs last. Their --help says what DATA holds.
"""

import argparse
import logging
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import fastajl
from fastajl.corpus.pairs import Pairs
from fastajl.io import hdf5
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models.expression_model import SentenceModel
from fastajl.models.expression_table import OTHER, Expressions, in_half_bytes
from fastajl.models.ready import ENGLISH_FILE
from fastajl.models.stored import Contents, Parameters
from fastajl.models.words import TRAITS, Words, quantised
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.errors import FastajlError

MAX_BYTES = 24_000_000
INPUTS = ["English Wikipedia", "podcasts about software", "fiction and essays"]
CREDIT = (
    "Learned from English Wikipedia, by its contributors, from the Changelog's podcast "
    "transcripts, and from fiction in the public domain, and shared under CC BY-SA 4.0 "
    "(https://creativecommons.org/licenses/by-sa/4.0/)"
)
RATED_COMPOUNDS = "ratings/MeanAndDeviations.clean.txt", "lists/farahmand.tsv"
WORDS, ROWS, NOUNS, VERBS, PREPOSITIONS, CLAUSES = 60_000, 170_000, 14_000, 2_200, 60, 30_000
SUREST = 30_000  # rows that are kept whatever their count, with contexts and exact evidence
NAME_SHARE = 0.25  # of its count, with which a name competes for a place among the words
# The largest whole number in a stored vector or matrix. Fewer levels compress better.
WORD_LEVELS, CONTEXT_LEVELS, TUPLE_LEVELS = 11, 5, 31
EVIDENCE_STEP, SHARE_STEP = 4, 5  # in stored units


def renumbering(kept: np.ndarray, size: int) -> np.ndarray:
    """Each old number's new one, or -1; and -1 stays -1."""
    numbers = np.full(size + 1, -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    return numbers


def highest(merits: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.argsort(-merits, kind="stable")[:most])


def rounded(values: np.ndarray, step: float) -> np.ndarray:
    return (np.rint(values / step) * step).astype(values.dtype)


def fewer_tuples(full: Contents) -> Contents:
    """The commonest words of the tuple model, and what it knows of them."""
    pairs, old = full.pairs, full.parameters
    as_verb, as_object = (
        np.bincount(column, pairs.counts, len(words))
        for column, words in zip(pairs.words.T, (full.verbs, full.nouns), strict=True)
    )
    verbs, nouns = highest(as_verb, VERBS), highest(as_object + full.subject_counts / 2, NOUNS)
    verb, noun = renumbering(verbs, len(full.verbs)), renumbering(nouns, len(full.nouns))

    def known(table: np.ndarray, *numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        table = np.column_stack([new[ids] for new, ids in zip(numbers, table.T, strict=True)])
        rows = np.flatnonzero((table >= 0).all(axis=1))
        return table[rows], rows

    (words, seen), (phrases, kept) = (
        known(pairs.words, verb, noun),
        known(pairs.phrases, verb, noun),
    )
    clauses, common = (one[:CLAUSES] for one in known(full.frequent, noun, verb, noun))
    fine = 2.0**-8  # a power of two leaves a float's last bytes empty
    parameters = Parameters(
        old.noun_vectors[nouns],
        old.phrase_vectors[kept],
        old.verb_matrices[verbs],
        old.preposition_matrices[:PREPOSITIONS],
        old.feature_weights,
        rounded(old.verb_weights[verbs], fine),
        rounded(old.object_weights[nouns], fine),
        rounded(old.phrase_weights[kept], fine),
    )
    return Contents(
        [full.nouns[at] for at in nouns],
        [full.verbs[at] for at in verbs],
        full.prepositions[:PREPOSITIONS],
        Pairs(words, pairs.counts[seen], phrases),
        parameters,
        rounded(full.overlap[kept], fine),
        rounded(full.directness[nouns], fine),
        full.subject_counts[nouns],
        clauses,
        full.frequent_counts[common],
        rounded(full.alpha_by_epoch[:, kept], 1 / 32),
        [],
        full.summary,
    )


def chosen_rows(table: Expressions) -> tuple[np.ndarray, np.ndarray]:
    """The rows to keep, and which of them are the surest. Names and thin rows go first."""
    confidence = table.verdicts.confidences
    surest = np.isin(np.arange(len(table)), highest(confidence * table.is_ordinary, SUREST))
    is_name = ~table.is_ordinary & (table.is_fragment == 0)
    # Their words say least of compounds, so these gain most by a row of their own.
    is_compound = np.isin(table.kinds, [*map(kinds.NAMES.index, kinds.COMPOUNDS)])
    merit = np.log(table.documents) + 0.25 * np.log(confidence + 1e-4) + is_compound
    merit -= 3 * is_name + 2 * (table.kinds == OTHER)  # few would look up an ordinary run of words
    rows = highest(np.where(surest & table.is_ordinary, np.inf, merit), ROWS)
    return rows, surest[rows]


def fewer_words(words: Words, needed: np.ndarray) -> tuple[Words, np.ndarray]:
    """The commonest lemmas and those `needed`, with the new number of each old lemma."""
    old = words.vocabulary
    shares = np.where(old.main_class & (g.NAME | g.NUMERAL), NAME_SHARE, 1)
    kept = np.union1d(highest(old.counts * shares, WORDS), needed[needed >= 0])
    numbers, learned = renumbering(kept, len(old.lemmas)), kept[kept < len(words.vectors)]
    forms = np.flatnonzero(numbers[old.form_lemmas] >= 0)
    vocabulary = Vocabulary(
        [old.lemmas[at] for at in kept],
        old.counts[kept],
        old.main_class[kept],
        old.classes[kept],
        [old.forms[at] for at in forms],
        numbers[old.form_lemmas[forms]],
    )
    vectors = quantised(words.vectors[learned].astype(np.float32), WORD_LEVELS)
    traits = {name: getattr(words, name)[learned] for name in TRAITS}
    return replace(words, vocabulary=vocabulary, vectors=vectors, **traits), numbers


def fewer_expressions(full: Expressions) -> Expressions:
    rows, surest = chosen_rows(full)
    table = full.selected(rows)
    words, numbers = fewer_words(full.words, np.append(table.lemmas, table.keys[:, kinds.HEAD :]))
    keys = np.column_stack([table.kinds, numbers[table.keys[:, kinds.HEAD :]]])
    exact = surest[:, None]
    return replace(
        table,
        words=words,
        keys=keys,
        lemmas=numbers[table.lemmas],
        evidence=np.where(exact, table.evidence, rounded(table.evidence, EVIDENCE_STEP)),
        fixedness=np.where(exact, table.fixedness, rounded(table.fixedness, SHARE_STEP)),
        contexts=in_half_bytes(full.contexts_of(rows), CONTEXT_LEVELS) * exact,
    )


def shrunk(model: SentenceModel) -> dict[str, Any]:
    """What the file holds."""
    tuples = fewer_tuples(model.contents)
    table = fewer_expressions(model.expressions)
    sizes = {name: len(getattr(tuples, name)) for name in ("nouns", "verbs", "prepositions")}
    sizes |= {"phrases": len(tuples.pairs.phrases), "expressions": len(table)}
    by_kind = np.bincount(table.kinds, minlength=len(kinds.NAMES)).tolist()
    summary = model.summary | sizes | {"kinds": dict(zip(kinds.NAMES, by_kind, strict=True))}
    made = model.summary["preprocessing"] | {"inputs": INPUTS}
    summary |= {"preprocessing": made, "credit": CREDIT, "trimmed": True}
    contents = tuples.contents() | tuples.parameters.contents(TUPLE_LEVELS) | table.contents()
    return contents | {"summary": summary}


def make(source: Path, output: Path) -> None:
    model = fastajl.load(source)
    if not isinstance(model, SentenceModel):
        raise FastajlError(f"{source} was not trained on sentences; train it on a parse")
    if model.summary["preprocessing"]["listed_phrases"]:
        raise FastajlError(
            f"the corpus of {source} had listed phrases; preprocess it without --phrases"
        )
    with hdf5.claim(output, "model", [source]) as file:
        hdf5.write(file, "model", shrunk(model), compress=True)
        if (size := file.seek(0, 2)) > MAX_BYTES:
            raise FastajlError(f"it would have {size:,} bytes, over {MAX_BYTES:,}; lower ROWS")
    print(f"{output}: {size:,} bytes")


def trained(parses: list[str], model: Path, phrases: list[Path] | None = None) -> Path:
    corpus = model.with_name(f"{model.stem}-corpus.h5")
    fastajl.preprocess(parses, corpus, phrases=phrases)
    fastajl.train(corpus, model)
    return model


def refit(script: str, model: Path, data: Path) -> None:
    subprocess.run([sys.executable, Path(__file__).with_name(script), model, data], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parses", nargs="+", help="to preprocess and train on")
    parser.add_argument("--fit", type=Path, metavar="DATA", help="fit the shipped weights as well")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the full-sized models")
    parser.add_argument("-o", "--output", type=Path, default=ENGLISH_FILE)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder, data = arguments.keep or Path(scratch), arguments.fit
            if data:
                rated = [data / name for name in RATED_COMPOUNDS]
                listed = trained(arguments.parses, folder / "listed.h5", rated)
                refit("fit_weights.py", listed, data)
            make(trained(arguments.parses, folder / "model.h5"), arguments.output)
            if data:
                refit("fit_judge.py", arguments.output, data)
    except FastajlError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
