"""CoNLL bytes to columns of numbers and strings, with every tree checked."""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.plain import WIDE
from fastajl.kernels.simd.flat import (
    bit_count,
    copy_wide,
    less_than,
    load_eight,
    lowest_bit,
    matching,
)
from fastajl.lang.grammar import MAX_TOKENS

# The places of `Layout.columns`. The first five make a word type.
FORM, LEMMA, UPOS, XPOS, FEATS, ID, HEAD, DEPREL, MISC = range(9)
# The columns of `Scanned.sentences`. A bad sentence has no tokens.
END, LINE, SOURCE_LINE, NEW_DOCUMENT, FAULT, CELLS = range(6)
WRONG_WIDTH, TOO_LONG, MISNUMBERED, BAD_HEAD, CYCLE = range(1, 6)
# The columns of `Scanned.tokens`.
ITS_HEAD, SPACE, ITS_LINE = range(3)
KEYWORDS = (b"text", b"source", b"newdoc", b"global.columns")
TEXT, SOURCE, NEWDOC, DECLARATION = range(4)
_SPACE_AFT, _AFTER_NO = np.frombuffer(b"SpaceAftAfter=No", np.uint64)  # the two overlap


class Layout(NamedTuple):
    columns: np.ndarray  # a cell's number, or -1
    width: int
    in_order: bool  # whether the cells of a word type stand side by side, as CoNLL-U has them
    keywords: np.ndarray  # a row for each, ending in zeros


class Cells(NamedTuple):
    """Strings end to end, each followed by a tab."""

    text: np.ndarray
    ends: np.ndarray  # from a first entry of 0


class Scanned(NamedTuple):
    words: Cells
    labels: Cells
    sources: Cells  # for each sentence; empty if no comment names one
    tokens: np.ndarray
    sentences: np.ndarray


@inline
def _append(data: np.ndarray, start: int, stop: int, text: np.ndarray, at: int) -> int:
    """Copy data[start:stop] and a tab to text[at:], and return where they end."""
    copy_wide(data, start, text, at)
    for offset in range(WIDE, stop - start, WIDE):
        copy_wide(data, start + offset, text, at + offset)
    text[at + stop - start] = 9
    return at + stop - start + 1


@stage
def _after(data: np.ndarray, at: int, keywords: np.ndarray, keyword: int) -> int:
    """Where this keyword ends if it stands at `at`; else 0."""
    k = 0
    while keywords[keyword, k] and data[at + k] == keywords[keyword, k]:
        k += 1
    return 0 if keywords[keyword, k] else at + k


@inline
def _skip_blanks(data: np.ndarray, at: int) -> int:
    while data[at] == 32 or data[at] == 9:
        at += 1
    return at


@stage
def _value(data: np.ndarray, at: int, keywords: np.ndarray, keyword: int) -> int:
    """Where the value of the comment "keyword = value" starts; 0 for another comment."""
    at = _after(data, at, keywords, keyword)
    if at and data[_skip_blanks(data, at)] == 61:
        return _skip_blanks(data, _skip_blanks(data, at) + 1)
    return 0


@inline
def _digits(data: np.ndarray, at: int) -> tuple[int, int]:
    """The number that starts here, and where it ends."""
    number = 0
    while 48 <= data[at] <= 57:
        number, at = min(number * 10 + data[at] - 48, 0x7FFFFFFF), at + 1
    return number, at


@inline
def _number_in(data: np.ndarray, marks: np.ndarray, cell: int) -> int:
    """What a cell of one to four digits says, with no branch; -1 for any other cell."""
    size = marks[cell + 1] - marks[cell] - 1
    four = int64(load_eight(data, marks[cell] + 1) ^ uint64(0x30303030)) << (32 - 8 * size & 31)
    is_number = (size > 0) & (size < 5) & ((four | four + 0x06060606) & 0xF0F0F0F0 == 0)
    two = ((four & 0x0F0F0F0F) * 10 + (four >> 8 & 0x0F0F0F)) & 0xFF00FF
    return (two & 0xFF) * 100 + (two >> 16) if is_number else -1


@stage
def _fault_of(tokens: np.ndarray, first: int, size: int, above: np.ndarray) -> int:
    """Each round takes every word at least four times as far up, so all reach the root soon."""
    above[0] = 0
    for word in range(1, size + 1):
        above[word] = tokens[first + word - 1, ITS_HEAD]
        if not 0 <= above[word] <= size:
            return BAD_HEAD
    reach, astray = 1, size
    while astray and reach <= size:
        reach, astray = 4 * reach, 0
        for word in range(1, size + 1):
            above[word] = above[above[above[above[word]]]]
            astray |= above[word]
    return CYCLE if astray else 0


@stage
def _space_as_written(data: np.ndarray, at: int, out: Scanned, first: int, end: int) -> None:
    """Take the spacing from the sentence's own text, as far as its words are found there."""
    for token in range(first, end):
        k = out.words.ends[token]
        if out.words.text[k] == 9:  # a later word of a multiword token
            continue
        spaced, at = data[at] == 32, _skip_blanks(data, at)
        while out.words.text[k] != 9:
            if out.words.text[k] != data[at]:
                return
            k, at = k + 1, at + 1
        if token > first:
            out.tokens[token - 1, SPACE] = spaced


@stage
def _add_source(data: np.ndarray, start: int, out: Scanned, sentence: int) -> None:
    """The comment's name, apart from a last ":line"."""
    stop = start
    while start and data[stop] != 10:
        stop += 1
    while stop > start and data[stop - 1] <= 32:
        stop -= 1
    colon = stop - 1
    while colon > start and 48 <= data[colon] <= 57:
        colon -= 1
    out.sentences[sentence, SOURCE_LINE] = 0
    if start < colon < stop - 1 and data[colon] == 58:
        out.sentences[sentence, SOURCE_LINE], stop = _digits(data, colon + 1)[0], colon
    end = _append(data, start, stop, out.sources.text, out.sources.ends[sentence])
    out.sources.ends[sentence + 1] = end


@inline
def _add_word(
    data: np.ndarray,
    marks: np.ndarray,
    cell: int,
    layout: Layout,
    out: Scanned,
    token: int,
    form: int,
) -> None:
    """`cell` is the line's first. `form` is the cell to spell the word with, or -1 for none."""
    columns, text, at = layout.columns, out.words.text, out.words.ends[token]
    in_one_piece = layout.in_order and form == cell + columns[FORM]
    if in_one_piece:
        at = _append(data, marks[form] + 1, marks[form + FEATS + 1], text, at)
    for field in range(0 if in_one_piece else FEATS + 1):
        source = form if field == FORM else cell + columns[field] if columns[field] >= 0 else -1
        start = marks[max(source, 0)] + 1
        at = _append(data, start, marks[source + 1] if source >= 0 else start, text, at)
    out.words.ends[token + 1] = at
    label = cell + columns[DEPREL]
    at = _append(data, marks[label] + 1, marks[label + 1], out.labels.text, out.labels.ends[token])
    out.labels.ends[token + 1] = at
    out.tokens[token, ITS_HEAD] = _number_in(data, marks, cell + columns[HEAD])


@inline
def _says_no_space(data: np.ndarray, at: int) -> bool:
    return (load_eight(data, at) == _SPACE_AFT) & (load_eight(data, at + 5) == _AFTER_NO)


@inline
def _is_spaced(data: np.ndarray, marks: np.ndarray, cell: int, layout: Layout) -> bool:
    misc = cell + layout.columns[MISC]
    if misc < cell:  # there is no such column
        return True
    joined = _says_no_space(data, marks[misc] + 1)
    for at in range(marks[misc] + 2, marks[misc + 1] - 12):
        joined |= _says_no_space(data, at)
    return not joined


@stage
def _character_end(data: np.ndarray, at: int) -> int:
    """0 unless a character beyond ASCII starts here, in valid UTF-8, and is no byte order mark."""
    size = 2 + (data[at] >= 0xE0) + (data[at] >= 0xF0)
    code = data[at] & 0x7F >> size
    for k in range(1, size):
        if data[at + k] >> 6 != 2:
            return 0
        code = code << 6 | data[at + k] & 0x3F
    is_shortest = 0xC2 <= data[at] <= 0xF4 and (size == 2 or code >> 5 * size - 4 > 0)
    is_text = code <= 0x10FFFF and code >> 11 != 0x1B and code != 0xFEFF  # 0x1B: a surrogate
    return at + size if is_shortest and is_text else 0


@Kernel
def is_plain(data: np.ndarray, size: int, keywords: np.ndarray, longest: int) -> bool:
    """Whether these bytes can be scanned as they are, with nothing to mend or to refuse.

    So they are UTF-8 with no control codes, long lines or new declarations of columns.
    """
    checked = line_start = 0
    for at in range(0, size, WIDE):
        ends = matching(data, at, 10)
        line_start = at if ends else line_start
        if at + 2 * WIDE - line_start > longest:
            return False
        odd = less_than(data, at, 32) & ~ends & ~matching(data, at, 9) | matching(data, at, 35)
        while odd:
            place, odd = at + lowest_bit(odd), odd & odd - 1
            if data[place] == 35:
                if _after(data, place + 2, keywords, DECLARATION):
                    return False
            elif checked <= place < size:
                checked = _character_end(data, place)
                if not checked:
                    return False
    return True


@Kernel
def find_marks(data: np.ndarray, size: int, marks: np.ndarray) -> int:
    """Note the tabs and newlines, after a first mark at -1. Returns the number of lines."""
    marks[0], count, lines = -1, 1, 0
    for at in range(0, size, WIDE):
        ends = matching(data, at, 10)
        bits = ends | matching(data, at, 9)
        total = count + bit_count(bits)
        for first in range(count, max(total, count + 24), 8):  # too many cost less than a branch
            for k in range(8):
                marks[first + k] = at + lowest_bit(bits)
                bits &= bits - 1
        count, lines = total, lines + bit_count(ends)
    return lines


@Kernel
def scan(
    data: np.ndarray,
    marks: np.ndarray,
    lines: int,
    layout: Layout,
    out: Scanned,
    visits: np.ndarray,
) -> int:
    """Read whole sentences, the last line being blank, and return how many there are."""
    columns, keywords, tokens, sentences = (
        layout.columns,
        layout.keywords,
        out.tokens,
        out.sentences,
    )
    after = sentence = first = token = rows = fault = text = source = document = 0
    joined = joined_from = joined_to = 0  # a multiword token: its first cell, and its words
    for line in range(lines):
        cell, start = after, marks[after] + 1
        after = cell + 1
        while data[marks[after]] != 10:
            after += 1
        if data[start] == 35:
            at = _skip_blanks(data, start + 1)
            text = _value(data, at, keywords, TEXT) or text
            source = _value(data, at, keywords, SOURCE) or source
            document |= _after(data, at, keywords, NEWDOC) > 0
        elif data[_skip_blanks(data, start)] != 10:
            rows += 1
            if rows == 1:
                sentences[sentence, LINE] = line
            if fault:
                continue
            last = marks[min(cell + layout.width, after)]
            if after - cell < layout.width or data[_skip_blanks(data, last)] != 10:
                fault = WRONG_WIDTH
                sentences[sentence, LINE], sentences[sentence, CELLS] = line, after - cell
                continue
            number, at = _number_in(data, marks, cell + columns[ID]), marks[cell + columns[ID] + 1]
            if number < 0:
                number, at = _digits(data, marks[cell + columns[ID]] + 1)
            if data[at] == 45:
                joined, joined_from, joined_to = cell, number, _digits(data, at + 1)[0]
            elif data[at] == 46:
                pass  # an empty node is no word of the tree
            elif number != token - first + 1 or data[at] > 10:
                fault = MISNUMBERED
            elif number > MAX_TOKENS:
                fault = TOO_LONG
            else:
                # A multiword token ("del") is spelled by its first word, and spaced by its last.
                inside = joined_from <= number <= joined_to
                owner = joined if inside else cell
                form = owner + columns[FORM] if not inside or number == joined_from else -1
                _add_word(data, marks, cell, layout, out, token, form)
                spaced = _is_spaced(data, marks, owner, layout)
                tokens[token, SPACE] = spaced & (not inside or number == joined_to)
                tokens[token, ITS_LINE] = line
                token += 1
        elif rows:
            fault = fault or _fault_of(tokens, first, token - first, visits)
            token = first if fault else token
            if text:
                _space_as_written(data, text, out, first, token)
            _add_source(data, source, out, sentence)
            sentences[sentence, END], sentences[sentence, FAULT] = token, fault
            sentences[sentence, NEW_DOCUMENT] = document
            sentence, first = sentence + 1, token
            rows = fault = text = source = document = joined_to = 0
    return sentence
