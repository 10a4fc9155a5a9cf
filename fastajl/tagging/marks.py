"""The expressions that were found in some sentences."""

from dataclasses import dataclass, fields

import numpy as np

from fastajl.lang import kinds

WIDEST = 12  # tokens of an expression
PAIR = len(kinds.NAMES)  # the kind of a listed phrase that fits none
KIND_NAMES = (*kinds.NAMES, "pair")


@dataclass
class Marks:
    """A row for each use. Tokens count from the start of the `Sentences`, and -1 pads them."""

    sentences: np.ndarray
    tokens: np.ndarray  # all its words, in order
    fixed: np.ndarray  # the same without possessives and a closing preposition, as PARSEME marks
    kinds: np.ndarray  # places in KIND_NAMES
    classes: np.ndarray  # places in `verdicts.CLASSES`
    rows: np.ndarray  # in the model's table, or -1
    phrases: np.ndarray  # strings; None where the row names it
    evidence: np.ndarray  # for each piece of `use_evidence`
    scores: np.ndarray  # how literal this use is
    literal: np.ndarray  # whether it is taken to be meant literally

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, rows: np.ndarray) -> "Marks":
        return Marks(*(getattr(self, column.name)[rows] for column in fields(self)))


def in_order(tokens: np.ndarray) -> np.ndarray:
    """Each row sorted, with its padding last, and WIDEST wide."""
    ordered = np.full((len(tokens), WIDEST), -1, np.int32)
    ordered[:, : tokens.shape[1]] = np.sort(tokens.astype(np.uint32), axis=1).view(np.int32)
    return ordered


def without_parts(marks: Marks) -> Marks:
    """In the text's order, and without a mark whose words all lie in another ("under way")."""
    sizes = (marks.fixed >= 0).sum(axis=1)
    marks = marks[np.lexsort([marks.scores, -sizes, marks.tokens[:, 0]])]
    keep = np.ones(len(marks), bool)
    for step in range(1, min(4, len(marks))):
        near = np.flatnonzero(marks.tokens[:-step].max(axis=1) >= marks.tokens[step:, 0])
        first, second = marks.fixed[near], marks.fixed[near + step]
        meet = first[:, :, None] == second[:, None, :]
        inside_first = (meet.any(axis=1) | (second < 0)).all(axis=1) & ~marks.literal[near]
        inside_second = (meet.any(axis=2) | (first < 0)).all(axis=1) & ~marks.literal[near + step]
        keep[near[inside_first] + step] = False
        keep[near[inside_second & ~inside_first]] = False
    return marks[keep]
