"""Marks in PARSEME's format: CoNLL-U with one more column."""

import itertools
import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from fastajl.io.conll_dialects import DECLARATION, STANDARD
from fastajl.io.cupt import COLUMN
from fastajl.io.text import Written
from fastajl.lang import grammar as g
from fastajl.support.errors import FastajlError
from fastajl.tagging.marks import PAIR
from fastajl.tagging.spans import with_text
from fastajl.tagging.stream import Batch

if TYPE_CHECKING:
    from fastajl.io.conllu import Parse

log = logging.getLogger(__name__)

LITERAL = "NotMWE"  # PARSEME's category for a use that only looks like an expression
_GENERATOR = "# generator = fastajl tag"
_TAB, _NEWLINE, _SPACE, _HASH, _STAR = b"\t\n #*"
_UNMARKED = b"\xff"  # in no UTF-8 text, so it can stand for the end of a row


def as_cupt(batches: Iterable[Batch], supervised: bool, name_literal: bool) -> Iterator[bytes]:
    """With `name_literal`, a literal use has the category LITERAL in place of its own."""
    declared, replaced, count = None, 0, 0
    comment = f"{_GENERATOR}{', supervised' * supervised}\n"
    for batch, written in _with_text_if_unparsed(batches):
        parse, codes = batch.parse, _codes(batch, name_literal)
        columns = parse.dialect.columns if parse else STANDARD
        if parse:
            rows, old = _copied(parse, codes)
            replaced += old
        else:
            rows = "".join(_composed(batch, written, codes, count)).encode(errors="replace")
        if rows and columns != declared:
            signed = declared is None and (supervised or not parse)
            yield (_declaration(columns) + comment * signed).encode()
            declared = columns
        yield rows
        count += len(batch.sentences.lengths)
    if declared is None:
        yield (_declaration(STANDARD) + comment).encode()
    if replaced:
        log.warning(
            f"the input had {replaced:,} marked expression(s); the output has only new ones"
        )


def _with_text_if_unparsed(batches: Iterable[Batch]) -> Iterator[tuple[Batch, Written]]:
    unneeded = Written("", np.zeros((0, 2), int), None)
    return with_text(one._replace(written=unneeded) if one.parse else one for one in batches)


def _declaration(columns: tuple[str, ...]) -> str:
    return f"{DECLARATION} = {' '.join(dict.fromkeys([*columns, COLUMN]))}\n"


def _codes(batch: Batch, name_literal: bool) -> dict[int, str]:
    """The cell of each marked token, such as "1:VID" or "1;2"."""
    marks, codes = batch.marks, dict[int, str]()
    names = np.column_stack([marks.kinds, marks.classes]) @ [256, 1]
    _, examples, which = np.unique(names, return_index=True, return_inverse=True)
    categories = np.array([*map(marks.category, examples.tolist())], object)[which]
    classes = batch.tagger.lexicon.traits[batch.sentences.words[marks.fixed[:, 0]], g.CLASS]
    categories[(marks.kinds == PAIR) & (classes == g.VERB)] = "VID"
    categories[marks.literal & name_literal] = LITERAL
    order = np.argsort(marks.fixed[:, 0], kind="stable")
    fixed, sentences = marks.fixed[order], marks.sentences[order]
    numbers = np.arange(1, len(marks) + 1) - sentences.searchsorted(sentences)
    owners, places = np.nonzero(fixed >= 0)
    cells = numbers.astype(str).astype(object)[owners]
    cells[places == 0] += ":" + categories[order]
    for token, cell in zip(fixed[owners, places].tolist(), cells.tolist(), strict=True):
        codes[token] = f"{codes[token]};{cell}" if token in codes else cell
    return codes


def _copied(parse: "Parse", codes: dict[int, str]) -> tuple[bytes, int]:
    """The parse's own lines with new marks, and the number of old ones.

    Multiword tokens and empty nodes get "*", and the rows of a skipped sentence "_".
    """
    columns, data = parse.dialect.columns, bytearray(parse.block.data)
    place = columns.index(COLUMN) if COLUMN in columns else len(columns)
    if place == 0:
        raise FastajlError(f"{COLUMN} is the first column of an input; move it to the end")
    text = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(text == _NEWLINE)
    starts = np.append(0, ends[:-1] + 1)
    openings = text[starts]
    blank = openings == _NEWLINE
    for line in np.flatnonzero((openings == _SPACE) | (openings == _TAB)).tolist():
        blank[line] = not data[starts[line] : ends[line]].strip(b" \t")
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
    if place < len(columns):
        text[ends[plain] - 1] = _STAR
    else:
        text[ends[plain]] = ord(_UNMARKED)
    lines, whole = np.flatnonzero(rows & ~plain), bytes(data)
    pieces, old, width = list[bytes](), 0, max(len(columns), place + 1)
    done = ends[0] + 1 if whole.startswith(DECLARATION.encode()) else 0
    for line, start, end in zip(
        *(x.tolist() for x in (lines, starts[lines], ends[lines])), strict=True
    ):
        row, cell = whole[start:end].split(b"\t"), cells.get(line, "*")
        old += b"".join(row[place : place + 1]).count(b":")
        row[place : place + 1] = [cell.encode()]
        pieces += whole[done:start], b"\t".join(row if cell == "_" else row[:width])
        done = end
    pieces += whole[done:], b"\n" * int(rows[-1])
    return b"".join(pieces).replace(_UNMARKED, b"\t*\n"), old


def _composed(batch: Batch, written: Written, codes: dict[int, str], before: int) -> Iterator[str]:
    """The lines of sentences that came from no CoNLL-U. `before` is how many precede them."""
    sentences, lexicon = batch.sentences, batch.tagger.lexicon
    types, labels = lexicon.types.strings, [one.split("\t")[1] for one in lexicon.labels.strings]
    columns = sentences.words, sentences.heads, sentences.labels, sentences.spaces
    tokens, starts = [*zip(*(x.tolist() for x in columns), strict=True)], sentences.starts.tolist()
    for at, (first, end) in enumerate(itertools.pairwise(starts)):
        text = written.text[written.spans[first, 0] : written.spans[end - 1, 1]]
        place = lexicon.place(sentences.sources[at], sentences.lines[at])
        yield "# newdoc\n" * int(sentences.new_documents[at])
        yield f"# source_sent_id = . . {before + at + 1}\n# source = {' '.join(place.split())}\n"
        if batch.written:  # whose words may be broken across lines
            text = "".join(
                lexicon.form(word) + " " * space for word, *_, space in tokens[first:end]
            )
        yield f"# text = {text.strip()}\n"
        for number, (word, head, label, space) in enumerate(tokens[first:end], 1):
            own = "\t".join(cell or "_" for cell in types[word].split("\t"))
            misc, code = "_" if space else "SpaceAfter=No", codes.get(first + number - 1, "*")
            yield f"{number}\t{own}\t{head}\t{labels[label]}\t_\t{misc}\t{code}\n"
        yield "\n"
