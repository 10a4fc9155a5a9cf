"""Lists of expressions."""

import logging
from collections.abc import Iterable
from typing import Any

from fastajl.api.queries import Models, load, texts_of
from fastajl.model import idiom_list
from fastajl.model.scorer import KINDS
from fastajl.model.verdicts import CLASSES
from fastajl.support.errors import check_choice, check_range

log = logging.getLogger(__name__)


def _choices(name: str, given: str | Iterable[str] | None, choices: tuple[str, ...]) -> list[str]:
    spelled = {choice.replace("-", " "): choice for choice in choices}
    chosen = [
        spelled.get(one.lower().replace("-", " ").replace("_", " "), one)
        for one in texts_of(name, given)
    ]
    for one in chosen:
        check_choice(name, one, choices)
    return chosen


def idioms(
    model: Models | None = None,
    *,
    kind: str | Iterable[str] | None = None,
    class_: str | Iterable[str] | None = None,
    word: str | Iterable[str] | None = None,
    min_count: int = 0,
    top: int | None = None,
    examples: bool = False,
) -> list[dict[str, Any]]:
    """The model's expressions of all kinds, from the one that it is surest of.

    Args:
        model: As for `load`.
        kind: Only this kind or these kinds, such as "noun-noun".
        class_: Only "idiom", "light verb", "phrasal verb", "collocation" or "free", or several.
        word: Only expressions with this word, or with all of these, in any form.
        min_count: Only those seen this often.
        top: Only this many.
        examples: Add example sentences, the evidence, and how fixed each expression is.
    """
    check_range("top", 1 if top is None else top, 1, 2**31)
    filters = (
        _choices("kind", kind, KINDS),
        _choices("class", class_, CLASSES),
        texts_of("word", word),
    )
    scores = idiom_list.surest(load(model), idiom_list.Wanted(*filters, min_count), top, examples)
    if not scores:
        log.warning("no expression is left; loosen the filters, or lower --phrase-threshold")
    return [one.as_json() for one in scores]
