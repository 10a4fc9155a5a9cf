"""How to read the input."""

from dataclasses import dataclass

from fastajl.support.errors import check_choice

FORMATS = ("auto", "counts", "table", "enju", "conllu", "text")
PARTICLES = ("ignore", "join", "skip")
DITRANSITIVES = ("direct", "both", "skip")


@dataclass(frozen=True)
class Reading:
    format: str = "auto"
    columns: str | None = None
    encoding: str = "utf-8"
    skip_bad_rows: bool = False
    keep_subjectless: bool = False
    pronouns: bool = True
    proper_nouns: bool = True
    particles: str = "ignore"
    ditransitives: str = "direct"
    spacy_model: str | None = None

    def __post_init__(self) -> None:
        check_choice("format", self.format, FORMATS)
        check_choice("particles", self.particles, PARTICLES)
        check_choice("ditransitives", self.ditransitives, DITRANSITIVES)
