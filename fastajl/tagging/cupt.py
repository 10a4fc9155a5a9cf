"""Marks in PARSEME's format: CoNLL-U with one more column, for verbal expressions."""

import functools
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import numpy as np

from fastajl.io.conll_dialects import DECLARATION, STANDARD
from fastajl.io.marked import COLUMN
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.io.strings import Strings, joined, spliced
from fastajl.kernels.plain import WIDE
from fastajl.kernels.strings import JOINED
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.language import language_for, plain
from fastajl.support.errors import FastajlError
from fastajl.tagging.search import ALL_CLASSES
from fastajl.tagging.stream import Batch
from fastajl.tagging.tagger import KIND_NAMES, Marks

if TYPE_CHECKING:
    from fastajl.io.conllu import Parse

log = logging.getLogger(__name__)

_GENERATOR = "# generator = fastajl tag"
_TAB, _NEWLINE, _SPACE, _HASH, _STAR = b"\t\n #*"
_SENT_ID = re.compile(rb"^# *sent_id *= *(\S+)", re.MULTILINE)
_ARGUMENTS = g.AS_SUBJECT | g.AS_CLAUSAL_SUBJECT | g.AS_OBJECT
_CONNECTING = g.AS_PREPOSITION | g.AS_CASE | g.AS_MARKER | g.AS_FIXED
_NOTES = {
    "replaced": "the input had {:,} marked expression(s); the output has only new ones",
    "uncategorised": "left out {:,} expression(s) with no PARSEME category; .jsonl holds them",
    "literal": "left out {:,} literal use(s), which PARSEME does not mark; .jsonl holds them",
}


def categories_of(
    marks: Marks, sentences: Sentences, lexicon: Lexicon, are_listed: bool = False
) -> np.ndarray:
    """PARSEME's category for each mark, or "" for one that has none.

    It must have a verb for its head. Plain phrases, formulas ("thank you"), connectives ("according
    to") and verbs with only a preposition have no category, unless the user listed them.
    """
    language = language_for(lexicon.language(sentences.sources[0]) if len(marks) else None)
    tokens, class_ = marks.fixed, np.array(ALL_CLASSES)[marks.classes]
    own, words = tokens >= 0, sentences.words[tokens]
    word_classes, sizes = lexicon.traits[words, g.CLASS] * own, own.sum(axis=1)
    has_verb = np.array([*(one.heads == g.VERB for one in kinds.TABLE), False])
    is_verbal = has_verb[np.minimum(marks.kinds, len(kinds.TABLE))]
    is_particle = np.array(KIND_NAMES)[marks.kinds] == "verb-particle"
    is_particle |= (class_ == "phrasal verb") & (sizes < (marks.tokens >= 0).sum(axis=1))
    flags = lexicon.traits[words, g.FLAGS] * own
    is_reflexive = (flags & g.REFLEXIVE > 0) & (word_classes & (g.PERSONAL | g.PRONOUN) > 0)
    is_object = np.array(KIND_NAMES)[marks.kinds] == kinds.VERB_OBJECT
    is_pronominal = is_object & (class_ == "phrasal verb") & (sizes > 1)
    is_pronominal &= language.reflexive_citation is not None
    heads = sentences.starts[marks.sentences, None] + sentences.heads[tokens] - 1
    is_top = ~((heads[:, :, None] == tokens[:, None]) & own[:, None]).any(axis=2)
    is_top |= sentences.heads[tokens] == 0
    roles = lexicon.roles(sentences.labels[tokens].ravel(), words.ravel())
    roles = roles.reshape(tokens.shape) * own
    if are_listed:  # a verb may be tagged as anything, and still shows by what depends on it
        shows = (word_classes & (g.VERB | g.AUXILIARY) > 0) | is_reflexive
        shows |= (flags & (g.NONFINITE | g.PAST_PARTICIPLE) > 0) | (roles == g.AS_PARTICLE)
        shows |= (roles & _ARGUMENTS > 0) & (~is_top | (word_classes == g.PERSONAL))
        is_verbal |= shows.any(axis=1)
    elif len(marks):
        is_verbal |= (is_top & (word_classes == g.VERB)).any(axis=1)
        for at, place in zip(*np.nonzero(word_classes & (g.PERSONAL | g.PRONOUN)), strict=True):
            is_verbal[at] &= plain(lexicon.form(words[at, place])) not in language.speakers
        is_verbal &= ~((word_classes == g.VERB) & (roles & _CONNECTING > 0)).any(axis=1)
        is_verbal &= ~np.isin(class_, ["collocation", "free"])
        is_verbal &= (is_particle | is_pronominal) == (class_ == "phrasal verb")
    choices = [
        ~is_verbal,
        is_pronominal | is_reflexive.any(axis=1) & (sizes == 2),
        class_ == "light verb",
        is_particle,
    ]
    return np.select(choices, ["", "IRV", "LVC.full", "VPC.full"], "VID")


def as_cupt(batches: Iterable[Batch], supervised: bool, are_listed: bool) -> Iterator[bytes]:
    """A parse keeps its own lines, and gains the two comments that each sentence must have."""
    declared, count, counts = None, 0, Counter[str]()
    comment = f"{_GENERATOR}{', supervised' * supervised}\n"
    for batch in batches:
        parse, codes = batch.parse, _codes(batch, are_listed, counts)
        declaration = _declaration(parse.dialect.columns if parse else STANDARD)
        if parse:
            rows, old = _copied(batch, parse, codes, count)
            counts["replaced"] += old
        else:
            rows = "".join(_composed(batch, codes, count)).encode(errors="replace")
        if rows and not declared:
            declared = declaration
            yield (declared + comment * (supervised or not parse)).encode()
        elif rows and declaration != declared:
            raise FastajlError("a .cupt file has one set of columns; tag these inputs one by one")
        yield rows
        count += len(batch.sentences.lengths)
    if not declared:
        yield (_declaration(STANDARD) + comment).encode()
    for name, note in _NOTES.items():
        if counts[name]:
            log.warning(note.format(counts[name]))


def _declaration(columns: tuple[str, ...]) -> str:
    return f"{DECLARATION} = {' '.join(dict.fromkeys([*columns, COLUMN]))}\n"


def _codes(batch: Batch, are_listed: bool, counts: Counter[str]) -> dict[int, str]:
    """The cell of each marked token, such as "1:VID" or "1;2"."""
    categories = categories_of(batch.marks, batch.sentences, batch.tagger.lexicon, are_listed)
    literal, codes = batch.marks.literal, dict[int, str]()
    kept = ~literal & (categories != "")
    counts.update(literal=int(literal.sum()), uncategorised=int((~kept & ~literal).sum()))
    marks, categories = batch.marks[kept], categories[kept].astype(object)
    order = np.argsort(marks.fixed[:, 0], kind="stable")
    fixed, sentences = marks.fixed[order], marks.sentences[order]
    numbers = np.arange(1, len(marks) + 1) - sentences.searchsorted(sentences)
    owners, places = np.nonzero(fixed >= 0)
    cells = numbers.astype(str).astype(object)[owners]
    cells[places == 0] += ":" + categories[order]
    for token, cell in zip(fixed[owners, places].tolist(), cells.tolist(), strict=True):
        codes[token] = f"{codes[token]};{cell}" if token in codes else cell
    return codes


def _lacking(batch: Batch, before: int, own: dict[int, bytes]) -> Strings:
    """The comments that each sentence lacks, from the `own` ones of those that have any."""
    sources, named = batch.sentences.sources, dict[int, str]()
    place = functools.cache(lambda source: quote(Path(batch.tagger.lexicon.place(source, 0)).name))
    lacks_id, lacks_text = np.ones((2, len(sources)), bool)
    for at, comments in own.items():
        lacks_id[at] = b"# source_sent_id" not in comments
        lacks_text[at] = b"# text =" not in comments
        if found := _SENT_ID.search(comments):
            named[at] = f"{place(sources[at])} {found[1].decode()}"
    ids = joined(". ", Strings.numerals(before + np.arange(1, len(sources) + 1)))
    ids = ids.replaced(np.fromiter(named, int), named.values())
    return joined(
        joined("# source_sent_id = . ", ids, "\n").only(lacks_id),
        joined("# text = ", batch.text.sentences, "\n").only(lacks_text),
    )


def _copied(batch: Batch, parse: "Parse", codes: dict[int, str], before: int) -> tuple[bytes, int]:
    """The parse's own lines with new marks and any lacking comments, and the number of old marks.

    Multiword tokens and empty nodes get "*", and the rows of a skipped sentence "_".
    """
    columns, data = parse.dialect.columns, parse.data.data
    place = columns.index(COLUMN) if COLUMN in columns else len(columns)
    if place == 0:
        raise FastajlError(f"{COLUMN} is the first column of an input; move it to the end")
    text = np.append(parse.data, np.zeros(WIDE, np.uint8))
    ends = np.flatnonzero(text == _NEWLINE)
    starts = np.append(0, ends[:-1] + 1)
    openings = text[starts]
    blank = openings == _NEWLINE
    for line in np.flatnonzero((openings == _SPACE) | (openings == _TAB)).tolist():
        blank[line] = not bytes(data[starts[line] : ends[line]]).strip(b" \t")
    rows, sentences = ~blank & (openings != _HASH), np.cumsum(blank)
    is_read = np.zeros(sentences[-1] + 1, bool)
    is_read[sentences[parse.token_lines]] = True

    cells = dict(zip(parse.token_lines[list(codes)].tolist(), codes.values(), strict=True))
    cells |= dict.fromkeys(np.flatnonzero(rows & ~is_read[sentences]).tolist(), "_")
    # Most rows need no cutting: they end with the last column, or with an old "*" or "_".
    plain = rows & (text[ends - 1] > _SPACE)
    if place < len(columns):
        plain &= (text[ends - 2] == _TAB) & (place == len(columns) - 1)
    plain[list(cells)] = False
    read = sentences[parse.token_lines[parse.sentences.starts[:-1]]]
    tops, row_lines = sentences.searchsorted(read), np.flatnonzero(rows)
    firsts = row_lines[sentences[row_lines].searchsorted(read)]
    commented = np.flatnonzero(firsts > tops + blank[tops])
    spans = (
        one.tolist() for one in (commented, starts[tops[commented]], starts[firsts[commented]])
    )
    own = {at: bytes(data[top:first]) for at, top, first in zip(*spans, strict=True)}

    cut, width, old = np.flatnonzero(rows & ~plain), max(len(columns), place + 1), 0
    remade = list[str]()
    for line, whole in zip(cut.tolist(), Strings(text, starts[cut], ends[cut] + 1), strict=True):
        row, cell = whole.split("\t"), cells.get(line, "*")
        old += "".join(row[place : place + 1]).count(":")
        row[place : place + 1] = [cell]
        remade.append("\t".join(row if cell == "_" else row[:width]))

    # A row that gains a column takes two more bytes along, which are then written over.
    added, endings = 2 * plain * (place == len(columns)), np.full(len(ends), _NEWLINE, np.int8)
    lines = Strings(text, starts, ends + 1 + added).replaced(cut, remade)
    if bytes(data[: len(DECLARATION)]) == DECLARATION.encode():
        lines.stops[0], endings[0] = 1, JOINED
    lines = lines.packed(endings)
    lines.text[lines.stops[plain] - 3], lines.text[lines.stops[plain] - 2] = _TAB, _STAR
    places = lines.starts[firsts]
    merged = spliced(lines.text, places, places, _lacking(batch, before, own))
    return merged[:-WIDE].tobytes() + b"\n" * int(rows[-1]), old


def _composed(batch: Batch, codes: dict[int, str], before: int) -> Iterator[str]:
    """The lines of sentences that came from no CoNLL-U. `before` is how many precede them."""
    sentences, lexicon = batch.sentences, batch.tagger.lexicon
    labels = [one.split("\t")[1] for one in lexicon.labels.strings]
    columns = (
        lexicon.types.strings[sentences.words],
        sentences.heads,
        sentences.labels,
        sentences.spaces,
    )
    tokens, starts = [*zip(*(x.tolist() for x in columns), strict=True)], sentences.starts.tolist()
    for at, (first, end) in enumerate(itertools.pairwise(starts)):
        text = batch.text.sentences[at]
        place = lexicon.place(sentences.sources[at], sentences.lines[at])
        yield "# newdoc\n" * int(sentences.new_documents[at])
        yield f"# source_sent_id = . . {before + at + 1}\n# source = {' '.join(place.split())}\n"
        if not batch.text.is_spelled:  # whose words may be broken across lines
            text = "".join(
                word.partition("\t")[0] + " " * space for word, *_, space in tokens[first:end]
            )
        yield f"# text = {text.strip()}\n"
        for number, (word, head, label, space) in enumerate(tokens[first:end], 1):
            own = "\t".join(cell or "_" for cell in word.split("\t"))
            misc, code = "_" if space else "SpaceAfter=No", codes.get(first + number - 1, "*")
            relation = labels[label] if head else "root"
            yield f"{number}\t{own}\t{head}\t{relation}\t_\t{misc}\t{code}\n"
        yield "\n"
