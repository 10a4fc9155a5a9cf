"""The expressions of a user's text, with its own counts and examples."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastajl.io.sentences import spell
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Score
from fastajl.tagging.search import Expression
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
            text, spans = spell(
                map(lexicon.form, sentences.words[own].tolist()), sentences.spaces[own].tolist()
            )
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
