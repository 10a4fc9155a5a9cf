"""What a lexicographer wants beside a phrase: how it is written, and sentences that use it."""

import bisect
import zlib
from collections import Counter
from typing import Any

EXAMPLES = 3
MAX_EXAMPLE = 400  # characters
READABLE = range(40, 181)  # lengths that show a use without burying it

Pair = tuple[str, str]
Example = tuple[int, str, str]  # rank, sentence, source


class Evidence:
    """Examples are chosen by a hash of their text, so any order of reading picks the same ones."""

    def __init__(self) -> None:
        self.forms: Counter[tuple[str, str, str]] = Counter()
        self.examples: dict[Pair, list[Example]] = {}

    def add(self, pair: Pair, form: str, sentence: str, source: str) -> None:
        self.forms[(*pair, form)] += 1
        rank = zlib.crc32(sentence.encode()) + (len(sentence) not in READABLE) * 2**32
        if len(sentence) > MAX_EXAMPLE:
            rank, sentence = rank + 2**32, sentence[: MAX_EXAMPLE - 1] + "…"
        self._offer(pair, (rank, sentence, source))

    def _offer(self, pair: Pair, example: Example) -> None:
        kept = self.examples.setdefault(pair, [])
        if all(example[1] != other[1] for other in kept):
            bisect.insort(kept, example)
            del kept[EXAMPLES:]

    def absorb(self, other: "Evidence") -> None:
        self.forms.update(other.forms)
        for pair, examples in other.examples.items():
            for example in examples:
                self._offer(pair, example)

    def of(self, pairs: list[Pair]) -> list[dict[str, Any] | None]:
        """Each pair's commonest form and its examples; empty if the input was only tables."""
        if not self.examples:
            return []
        commonest: dict[Pair, tuple[int, str]] = {}
        for (verb, noun, form), count in self.forms.items():
            commonest[verb, noun] = min(commonest.get((verb, noun), (0, "")), (-count, form))
        return [
            {
                "form": commonest[pair][1],
                "examples": [{"text": text, "source": at} for _, text, at in self.examples[pair]],
            }
            if pair in commonest
            else None
            for pair in pairs
        ]
