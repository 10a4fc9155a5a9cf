"""The expressions of a text, with its own counts and examples; and two such lists compared."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fastajl.corpus.pairs import Pairs
from fastajl.io.sentences import spell
from fastajl.lang import kinds
from fastajl.lang.identify import language_name
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Score, Scorer
from fastajl.support.errors import FastajlError
from fastajl.tagging.search import MARKED, Expression
from fastajl.tagging.stream import Batch
from fastajl.tagging.tagger import KIND_NAMES

EXAMPLES = 3
WORDINGS = 30  # uses of an expression from which its form is taken


@dataclass
class Entry:
    expression: Expression
    kind: str
    uses: int = 0  # all that the matcher finds
    literal: int = 0
    scores: float = 0.0  # summed; NaN if there is no model
    forms: Counter[str] = field(default_factory=Counter)  # of those that `tag` would mark
    examples: list[dict[str, Any]] = field(default_factory=list)


class Inventory:
    """Its memory grows with the distinct expressions alone."""

    def __init__(self, batches: Iterable[Batch], with_examples: bool = True) -> None:
        self.tokens, self.entries = 0, dict[int, Entry]()  # by the identity of its expression
        for batch in batches:
            self.tokens += len(batch.sentences.words)
            self._count(batch)
            if with_examples:
                self._add_examples(batch)

    def _count(self, batch: Batch) -> None:
        marks = batch.marks
        keys = np.fromiter(map(id, marks.expressions), np.int64, len(marks))
        keys, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        sums = (np.bincount(which, one).tolist() for one in (None, marks.literal, marks.scores))
        for key, at, uses, literal, scores in zip(keys.tolist(), firsts, *sums, strict=True):
            if not (entry := self.entries.get(key)):
                entry = Entry(marks.expressions[at], KIND_NAMES[marks.kinds[at]])
                self.entries[key] = entry
            entry.uses, entry.literal = entry.uses + uses, entry.literal + int(literal)
            entry.scores += scores

    def _add_examples(self, batch: Batch) -> None:
        marks, sentences, lexicon = batch.marks.shown(), batch.sentences, batch.tagger.lexicon
        starts = sentences.starts
        for at in np.flatnonzero(~marks.literal).tolist():
            entry = self.entries[id(marks.expressions[at])]
            if entry.forms.total() >= WORDINGS:
                continue
            number = marks.sentences[at]
            own = slice(starts[number], starts[number + 1])
            text, spans = spell(lexicon.forms(sentences.words[own]), sentences.spaces[own].tolist())
            marked = [spans[token - own.start] for token in marks.tokens[at].tolist() if token >= 0]
            entry.forms[text[marked[0][0] : marked[-1][1]].lower()] += 1
            if len(entry.examples) < EXAMPLES:
                source = lexicon.place(sentences.sources[number], sentences.lines[number])
                entry.examples.append({"text": text, "source": source, "spans": marked})

    def scores(self, model: SentenceModel) -> list[Score]:
        """Those that `tag` would mark. A score is the mean over all uses in the text."""
        table, found = model.expressions, []
        for entry in (one for one in self.entries.values() if one.forms):
            own, row, forms = entry.expression, entry.expression.row, entry.forms
            confidence = table.verdicts.confidences[row] if row >= 0 else 0
            if own.prior.literal >= 0:
                confidence = max(confidence, 1 - own.prior.usual)
            details = {
                "form": min(forms, key=lambda form: (-forms[form], len(form))),
                "expression": own.expression,
                "meaning": own.meaning,
                "origin": own.origin,
                "class": own.verdict,
                "confidence": float(confidence),
                "literal_count": entry.literal,
                "model_count": int(table.counts[row]) if row >= 0 else 0,
                "examples": entry.examples,
            }
            words = table.words_of(row) if row >= 0 else tuple(own.phrase.split())
            basis = "none" if np.isnan(entry.scores) else "phrase" if row >= 0 else "dictionary"
            score, count = (
                np.nan_to_num(entry.scores / entry.uses, nan=0.5),
                entry.uses - entry.literal,
            )
            found.append(
                Score(
                    words, entry.kind, float(score), basis, count, details=details, name=own.phrase
                )
            )
        return found


log = logging.getLogger(__name__)

ABSENT = 0.5  # stands in for a count of zero in a ratio (Hardie 2014)
Key = tuple[str, str]  # a phrase and its kind


class Counted(NamedTuple):
    times: int
    pair: str = ""  # the lemmas that it grew from
    score: float | None = None
    verdict: str | None = None
    expression: str | None = None
    is_ordinary: bool = True  # neither a name nor a fragment
    lemmas: tuple[str, ...] = ()
    found_as: Expression | None = None  # in a text


@dataclass
class Side:
    phrases: dict[Key, Counted]
    tokens: int | None  # None for tuples alone
    verb_objects: int  # its size, where a side has no tokens
    floor: int = 0  # a phrase that it lacks may have been seen this often
    named_by: SentenceModel | None = None
    is_trimmed: bool = False  # as the ready model is, so that a phrase it lacks may be frequent
    is_text: bool = False  # whose scores are the means of its uses, and so on a scale of their own


def _pair_of(model: SentenceModel, row: int) -> str:
    if kinds.NAMES[model.expressions.kinds[row]] == kinds.OTHER:  # which grew from no pair
        return " ".join(model.expressions.words_of(row))
    lemmas = kinds.words_of(model.expressions.keys[row].tolist())
    return " ".join(model.vocabulary.lemmas[at] for at in lemmas)


def side_of_pairs(verbs: list[str], nouns: list[str], pairs: Pairs) -> Side:
    names = (f"{verbs[verb]} {nouns[noun]}" for verb, noun in pairs.words.tolist())
    phrases = {
        (name, kinds.VERB_OBJECT): Counted(count, name)
        for name, count in zip(names, pairs.counts.tolist(), strict=True)
    }
    return Side(phrases, None, int(pairs.counts.sum()))


def side_of_model(scorer: Scorer) -> Side:
    if scorer.tuple_models != [scorer]:
        raise FastajlError(f"{scorer.name} is not one trained model; give one, a corpus or a text")
    if not scorer.sentence_models:
        (tuples,) = scorer.tuple_models
        side = side_of_pairs(tuples.contents.verbs, tuples.contents.nouns, tuples.pairs)
        for one in scorer.candidates():
            side.phrases[one.phrase, one.kind] = Counted(one.count, one.phrase, one.score)
        return side
    (model,) = scorer.sentence_models
    phrases, is_ordinary = dict[Key, Counted](), model.expressions.is_ordinary.tolist()
    for row, one in enumerate(model.candidates()):
        facts = one.score, one.details["class"], one.expression, is_ordinary[row], one.words
        phrases.setdefault((one.phrase, one.kind), Counted(one.count, _pair_of(model, row), *facts))
    floor = model.summary["preprocessing"]["phrase_threshold"]
    # The counts of a continued model include those of its base.
    tokens = model.summary["tokens"] + model.summary.get("base", {}).get("tokens", 0)
    sizes = tokens, int(model.pairs.counts.sum())
    return Side(phrases, *sizes, floor, model, bool(model.summary.get("trimmed")))


def side_of_text(inventory: Inventory, model: SentenceModel) -> Side:
    """By the expressions of a model, with the mean score of each one's uses."""
    phrases = {}
    for one in inventory.entries.values():
        own, score = one.expression, None if math.isnan(one.scores) else one.scores / one.uses
        pair = _pair_of(model, own.row) if own.row >= 0 else own.phrase
        lemmas = model.expressions.words_of(own.row) if own.row >= 0 else ()
        counted = Counted(one.uses, pair, score, own.verdict, own.expression, True, lemmas, own)
        # Two entries may have the same lemmas: "take in", "take someone in".
        phrases[own.phrase if own.origin == "corpus" else own.expression, one.kind] = counted
    verb_objects = sum(one.times for key, one in phrases.items() if key[1] == kinds.VERB_OBJECT)
    return Side(phrases, inventory.tokens, verb_objects, named_by=model, is_text=True)


def _summed(parts: list[Counted]) -> Counted:
    """Rows of the same lemmas share out the uses, but a longer row may count them again."""
    by_lemmas = defaultdict(list)
    for one in parts:
        by_lemmas[one.lemmas].append(one)
    parts = max(by_lemmas.values(), key=lambda own: sum(one.times for one in own))
    commonest, times = max(parts, key=lambda one: one.times), sum(one.times for one in parts)
    if commonest.score is None or not times:
        return commonest._replace(times=times)
    score = sum((one.score or 0) * one.times for one in parts) / times
    return commonest._replace(times=times, score=score)


def _aligned(sides: list[Side]) -> list[dict[Key, Counted]]:
    """Where two models cut one pair into different expressions, the pair is counted whole.

    Otherwise "play a role" would be typical of one side, and "play a role in" of the other.
    """
    tables = [dict(side.phrases) for side in sides]
    if sides[0].named_by is sides[1].named_by:
        return tables
    groups: list[dict[Key, set[Key]]] = [defaultdict(set), defaultdict(set)]
    for table, group in zip(tables, groups, strict=True):
        for key, one in table.items():
            group[one.pair, key[1]].add(key)
    for pair in groups[0].keys() & groups[1].keys():
        if groups[0][pair] != groups[1][pair]:
            for table, group in zip(tables, groups, strict=True):
                table[pair] = _summed([table.pop(key) for key in sorted(group[pair])])
    # "Depend on" may be a verb with a particle in one model, and a run of words in the other.
    first, second = (dict(sorted(a.keys() - b.keys())) for a, b in (tables, tables[::-1]))
    for phrase in first.keys() & second.keys():
        tables[1][phrase, first[phrase]] = tables[1].pop((phrase, second[phrase]))
    return tables


def _may_be_passed_over(key: Key, one: Counted, model: SentenceModel) -> bool:
    """A model counts every pair of content words, but only some plain runs, such as "in there"."""
    words = one.lemmas or key[0].split()  # a side of tuples has only the phrase
    content = [word for word in words if word not in model.language.grammatical]
    return sum([one.verdict not in MARKED, key[1] == kinds.OTHER, len(content) < 2]) > 1


def _log_likelihood(counts: list[float], sizes: list[int]) -> float:
    """G², as Rayson and Garside (2000) compute it."""
    expected = (size * sum(counts) / sum(sizes) for size in sizes)
    return max(
        2 * sum(n * math.log(n / e) for n, e in zip(counts, expected, strict=True) if n), 0.0
    )


def compared(sides: list[Side], min_count: int) -> list[dict[str, Any]]:
    """From the greatest log-likelihood. A positive log ratio means typical of the first."""
    tables, sizes = _aligned(sides), [side.tokens or 0 for side in sides]
    keys = {key for table in tables for key, one in table.items() if one.is_ordinary}
    if None in (side.tokens for side in sides):  # tuples show only verbs and objects
        keys = {key for key in keys if key[1] == kinds.VERB_OBJECT}
        sizes = [side.verb_objects for side in sides]
    if not all(sizes):
        empty = "AB"[sizes.index(0)]
        raise FastajlError(f"{empty} holds nothing to compare with the other; give more text")
    languages = [side.named_by and side.named_by.summary.get("language") for side in sides]
    if languages[0] and languages[1] and languages[0] != languages[1]:
        names = " and B of ".join(language_name(str(one)) for one in languages)
        log.warning(f"A is a model of {names}, so they share few phrases")
    for side, table, name in zip(sides, tables, "AB", strict=True):
        if side.is_trimmed and (uncounted := keys - table.keys()):
            keys -= uncounted
            log.warning(
                f"{len(uncounted):,} phrase(s) are left out: {name} rests on the ready model, "
                "which keeps only some of its corpus's counts"
            )
    if sides[0].named_by is not sides[1].named_by:
        for side, table, other, name in zip(sides, tables, tables[::-1], "AB", strict=True):
            model, lacking = side.named_by, keys - table.keys()
            if model and (
                passed := {x for x in lacking if _may_be_passed_over(x, other[x], model)}
            ):
                keys -= passed
                log.info(f"{len(passed):,} plain run(s) of words are left out: {name} has no count")
    rows = []
    for key in keys:
        own = [table.get(key, Counted(0)) for table in tables]
        if max(one.times for one in own) < min_count:
            continue
        # A model lacks what was under its threshold: take the count there that differs least.
        rate = max(one.times / size for one, size in zip(own, sizes, strict=True))
        counts = [
            one.times or min(side.floor, rate * size)
            for one, side, size in zip(own, sides, sizes, strict=True)
        ]
        first, second = (
            (count or ABSENT) / size for count, size in zip(counts, sizes, strict=True)
        )
        both = all(one.score is not None and one.times >= min_count for one in own)
        both &= sides[0].is_text == sides[1].is_text
        found = own[0].found_as or own[1].found_as
        entry = found if found and found.origin != "corpus" else None
        rows.append(
            {
                "phrase": entry.phrase if entry else key[0],
                "kind": key[1],
                "expression": next(
                    (x.expression for x in sorted(own, key=lambda x: -x.times) if x.expression),
                    key[0],
                ),
                "class": next(
                    (one.verdict for one in own if one.verdict not in (None, "free")),
                    own[0].verdict or own[1].verdict,
                ),
                "counts": [one.times for one in own],
                "log_ratio": math.log2(first / second),
                "log_likelihood": _log_likelihood(counts, sizes),
                "scores": [one.score for one in own],
                "score_difference": (own[0].score or 0) - (own[1].score or 0) if both else None,
                "meaning": entry.meaning if entry else None,
                "origin": entry.origin if entry else "corpus",
            }
        )
    return sorted(rows, key=lambda row: (-row["log_likelihood"], row["phrase"], row["kind"]))
