"""The expressions of a user's text, with its own counts and examples."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fastajl.io.sentences import spell
from fastajl.models import verdicts
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Score
from fastajl.tagging.marks import KIND_NAMES

if TYPE_CHECKING:
    from fastajl.tagging.stream import Batch

EXAMPLES = 3
WORDINGS = 30  # uses of an expression from which its form is taken


@dataclass
class Entry:
    row: int  # in the model's table, or -1
    verdict: int
    uses: int = 0
    literal: int = 0
    scores: float = 0.0  # summed
    forms: Counter[str] = field(default_factory=Counter)
    examples: list[dict[str, Any]] = field(default_factory=list)


class Inventory:
    """Its memory grows with the distinct expressions alone."""

    def __init__(self, batches: Iterable["Batch"], with_examples: bool = True) -> None:
        self.tokens, self.entries = 0, dict[tuple[str, str], Entry]()  # by phrase and kind
        for batch in batches:
            self.tokens += len(batch.sentences.words)
            self._add(batch, with_examples)

    def _add(self, batch: "Batch", with_examples: bool) -> None:
        marks, sentences, lexicon = batch.marks, batch.sentences, batch.tagger.lexicon
        columns = marks.kinds, marks.rows, marks.classes, marks.scores, marks.literal
        starts = sentences.starts
        for at, (kind, row, verdict, score, literal) in enumerate(
            zip(*(one.tolist() for one in columns), strict=True)
        ):
            key = batch.tagger.phrase(marks, at), KIND_NAMES[kind]
            entry = self.entries.get(key) or self.entries.setdefault(key, Entry(row, verdict))
            entry.uses, entry.literal, entry.scores = (
                entry.uses + 1,
                entry.literal + literal,
                entry.scores + score,
            )
            if literal or not with_examples or entry.uses - entry.literal > WORDINGS:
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
        """Those ever meant as expressions. A score is the mean over all uses in the text."""
        table, found = model.expressions, []
        for (phrase, kind), entry in self.entries.items():
            if entry.uses == entry.literal:
                continue
            row, form = (
                entry.row,
                min(entry.forms, key=lambda form: (-entry.forms[form], len(form))),
            )
            details = {
                "form": form,
                "expression": table.expression(row) if row >= 0 else phrase,
                "class": verdicts.CLASSES[entry.verdict],
                "confidence": float(table.verdicts.confidences[row])
                if row >= 0
                else verdicts.LIKELY,
                "literal_count": entry.literal,
                "model_count": int(table.counts[row]) if row >= 0 else 0,
                "examples": entry.examples,
            }
            words, basis = (
                (table.words_of(row), "phrase") if row >= 0 else (tuple(phrase.split()), "words")
            )
            count = entry.uses - entry.literal
            found.append(
                Score(
                    words,
                    kind,
                    entry.scores / entry.uses,
                    basis,
                    count,
                    details=details,
                    name=phrase,
                )
            )
        return found
