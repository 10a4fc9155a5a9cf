"""How to read the input."""

from dataclasses import dataclass

from fastajl.support.declaring import check, setting

TEXT_FORMATS = ("text", "html", "xml", "markdown", "subtitles", "vertical", "csv", "json")
FORMATS = ("auto", "counts", "table", "enju", "conllu", *TEXT_FORMATS)


@dataclass(frozen=True)
class Reading:
    format: str = setting("auto", f"Or one of {', '.join(FORMATS[1:])}.", among=FORMATS)
    columns: str | None = setting(None, "A table of tuples', such as verb,subject,_,object,count.")
    encoding: str = setting("utf-8", "Of text files that are not UTF-8, such as cp1252.")
    skip_bad_rows: bool = setting(False, "Count bad rows and sentences, and go on.")
    keep_subjectless: bool = setting(False, "Keep verb-object pairs that have no subject.")
    pronouns: bool = setting(True, "In a parse, take personal pronouns.")
    proper_nouns: bool = setting(True, "In a parse, take proper nouns.")
    particles: str = setting(
        "ignore",
        'In tuples, "give up hope": ignore (give), join (give up) or skip.',
        among=("ignore", "join", "skip"),
    )
    ditransitives: str = setting(
        "direct",
        'In tuples, "give her a book": direct (book), both (book, she) or skip.',
        among=("direct", "both", "skip"),
    )
    spacy_model: str | None = setting(None, "Parses raw text. By default, one for its language.")
    text_column: str | None = setting(None, "Holds the texts in CSV or JSON. By default, text.")
    id_column: str | None = setting(None, "Holds their ids. By default id, if there is one.")

    def __post_init__(self) -> None:
        check(self)
