"""Reads dictionaries: the bundled one, a user's table, or a Wiktextract dump."""

import itertools
import json
import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fastajl.io import columns
from fastajl.io.files import as_list, blocks, display_name, numbered_lines
from fastajl.io.lists import Listed, read_listed
from fastajl.io.outputs import Location
from fastajl.lang.language import Language, plain
from fastajl.models.verdicts import CLASSES
from fastajl.phrases.pattern import (
    BadPattern,
    pattern_of,
)
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.errors import FastajlError, SettingError, bad_line
from fastajl.tagging.dictionary import LITERAL, Dictionary, Entry

log = logging.getLogger(__name__)

NONE, BUNDLED = "none", {"en": Path(__file__).parent.parent / "data" / "en.tsv"}
MAX_ENTRIES = 500_000
MEANINGS = 3  # senses that are taken from a Wiktextract entry
_LETTERS = re.compile(r"[^\W_]+")
Dictionaries = Location | Iterable[Location] | None


def own_files(names: Dictionaries) -> list[Location]:
    """Those of the names that are the user's files."""
    return [name for name in as_list(names or ()) if name != NONE and not _is_bundled(name)]


def _is_bundled(name: Location) -> bool:
    return name in BUNDLED and not os.path.isfile(name)


def load_dictionary(
    names: Dictionaries,
    language: Language,
    vocabulary: Vocabulary | None = None,
    encoding: str = "utf-8",
) -> Dictionary:
    """Read some dictionaries as one.

    Args:
        names: Files, "en" for the bundled one, or "none". None means the language's bundled one.
            A bundled dictionary is never used for another language.
        language: That of the text or the model.
        vocabulary: The model's, if there is one.
        encoding: Of the files.
    """
    chosen = as_list(
        [language.code or NONE] * (language.code in BUNDLED) if names is None else names
    )
    if NONE in chosen and len(chosen) > 1:
        raise SettingError("--dictionary none goes with no other dictionary; leave one out")
    entries: list[Entry] = []
    for name in chosen:
        if name == NONE or (_is_bundled(name) and name != language.code):
            continue
        if _is_bundled(name):
            lines = BUNDLED[str(name)].read_text("utf-8").splitlines()
            rows = (line.split("\t")[:5] for line in lines if line and not line.startswith("#"))
            more = [*map(Entry._make, rows)][1:]
        else:
            more = _checked(name, _read(name, language, encoding), language)
        if entries:
            earlier = Dictionary(entries, language, vocabulary)
            beaten = {
                entry for one in more for apart, entry, _ in earlier.like(one.text) if not apart
            }
            entries = [one for one in entries if one not in beaten]
        entries += more
    return Dictionary(entries, language, vocabulary)


def _checked(
    source: Location, rows: Iterable[tuple[int, Entry]], language: Language
) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for line, entry in rows:
        try:
            pattern_of(entry.text, language)
        except BadPattern as error:
            raise bad_line(display_name(source), line, str(error)) from None
        entries[plain(entry.text)] = entry
        if len(entries) > MAX_ENTRIES:
            raise FastajlError(f"{source} has over {MAX_ENTRIES:,} entries; give a part of it")
    return list(entries.values())


def _read(source: Location, language: Language, encoding: str) -> Iterator[tuple[int, Entry]]:
    if not os.path.isfile(source):
        raise FastajlError(f"{source}: no such file; give --dictionary a file, en or none")
    lines = (one for one in numbered_lines(blocks(source, encoding)) if one[1].strip())
    if (first := next(lines, None)) and first[1].lstrip().startswith("{"):
        return _from_wiktextract(itertools.chain([first], lines), source, language)
    return ((one.line, _from_row(one, source)) for one in read_listed(source, encoding))


def _from_row(row: Listed, source: Location) -> Entry:
    def chosen(column: str, choices: Sequence[str], default: str) -> str:
        cell = " ".join(re.split(r"[-_\s]+", row.cells.get(column, "").lower())) or default
        if cell not in choices:
            problem = f"its {column} is {cell[:30]!r}; write one of: {', '.join(choices)}"
            raise bad_line(display_name(source), row.line, problem)
        return cell

    meaning = next(filter(None, map(row.cells.get, columns.MEANING)), None)
    verdict, literal = chosen("class", CLASSES, "idiom"), chosen("literal", LITERAL, "sometimes")
    return Entry(
        " ".join(row.phrase.split()), verdict, literal, meaning, row.cells.get("scene", "")
    )


def _from_wiktextract(
    lines: Iterable[tuple[int, str]], source: Location, language: Language
) -> Iterator[tuple[int, Entry]]:
    """The idioms, sayings and phrasal verbs of a dump, which is read a line at a time."""
    left_out = Counter[str]()
    for number, line in lines:
        try:
            item = json.loads(line)
            entry = _from_item(item) if "word" in item or "redirect" not in item else None
            if entry and language.code not in (None, item.get("lang_code", language.code)):
                left_out["in other languages"] += 1
                continue
            if entry:
                pattern_of(entry.text, language)
        except BadPattern:
            entry = None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            problem = 'not a Wiktextract entry, such as {"word": …, "senses": […]}; mend the line'
            raise bad_line(display_name(source), number, problem) from None
        if entry:
            yield number, entry
        else:
            left_out["that are no idiom, saying or phrasal verb"] += 1
    for reason, count in left_out.items():
        log.info(f"{source}: left out {count:,} entries {reason}")


def _from_item(item: dict[str, Any]) -> Entry | None:
    if len(_LETTERS.findall(item["word"])) < 2:
        return None
    senses = [one for one in item.get("senses", ()) if not {"form_of", "alt_of"} & one.keys()]
    labels = json.dumps([[one.get(x) for x in ("tags", "categories")] for one in (item, *senses)])
    is_phrasal = "phrasal verb" in labels
    is_phrase = item.get("pos") in ("phrase", "proverb", "prep_phrase")
    if not senses or not (is_phrasal or is_phrase or re.search("idiom|figurative|simile", labels)):
        return None
    glosses = [(one.get("glosses") or [""])[-1].rstrip(".") for one in senses]
    is_literal = [
        "literally" in one.get("tags", ()) or "other than figuratively" in gloss
        for one, gloss in zip(senses, glosses, strict=True)
    ]
    meanings = [gloss for gloss, no in zip(glosses, is_literal, strict=True) if gloss and not no]
    return Entry(
        item["word"],
        "phrasal verb" if is_phrasal else "idiom",
        "often" if any(is_literal) else "sometimes",
        "; ".join(meanings[:MEANINGS]) or None,
    )
