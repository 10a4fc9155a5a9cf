"""How an LSA space is built."""

from dataclasses import dataclass

from fastajl.model.scorer import KINDS
from fastajl.support.errors import check_choice, check_range
from fastajl.support.outputs import Location

WEIGHTINGS = ("shifted-ppmi", "ppmi", "log-entropy", "none")


@dataclass(frozen=True)
class Options:
    kind: str | None = None
    top_phrases: int = 10_000
    min_count: int = 3
    max_words: int = 20_000
    contexts: int = 10_000
    window: int = 5
    weighting: str = "shifted-ppmi"
    dim: int = 300
    power: float = 0.5
    language: str = "en"
    stop_words: Location | None = None
    format: str = "auto"
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        check_choice("kind", self.kind or KINDS[0], KINDS)
        check_choice("weighting", self.weighting, WEIGHTINGS)
        check_choice("format", self.format, ("auto", "lemmas", "conllu"))
        check_range("top-phrases", self.top_phrases, 0, 1_000_000)
        check_range("min-count", self.min_count, 1, 2**31)
        check_range("max-words", self.max_words, 2, 1_000_000)
        check_range("contexts", self.contexts, 2, 100_000)
        check_range("window", self.window, 1, 100)
        check_range("dim", self.dim, 1, 2000)
        check_range("power", self.power, 0, 1)
