"""The prose of HTML and XML: web pages, TEI, and the parts of Word files and e-books.

Both parsers stream, and fetch nothing. No entity that a file declares is expanded.
"""

import html.entities
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from typing import NamedTuple
from xml.parsers import expat

from fastajl.io.files import Fragment
from fastajl.support.errors import FastajlError, bad_line

MAX_DEPTH = 10_000  # elements, one inside another
MAX_TAG = 50_000_000  # characters in one tag or comment, which may hold a whole picture
CODE = "block(s) of code"

# What an element is to the text. Any other runs on within its paragraph.
BLOCK, HEADING, NOTE, SKIP, BREAK, SPACE, HYPHEN, WORD, RAISED, LITERAL, PRE, FRAME = range(12)
_NOTE_MARK = re.compile(r"[\s\[(]*(?:(?:\w+ )?\d+|[a-z*†‡])(?:[-–, ]+\d+)*[\s\])]*|\s*\[.*\]\s*")
_NOT_PROSE = re.compile(r"[=(){}<>\[\]_#$|\\/*%+]|--\w")
_HIDDEN = re.compile(r"\b(?:noteref|pagebreak|pagenum|mw-editsection|headerlink)\b|display: *none")
_VOID = "area base br col embed hr img input link meta param source track wbr".split()


def _roles(names: dict[int, str]) -> dict[str, int]:
    return {name: role for role, listed in names.items() for name in listed.split()}


HTML = _roles(
    {
        BLOCK: """address article aside blockquote body caption center dd details dialog div dl dt
            fieldset figcaption figure footer form h4 h5 h6 header hr legend li main ol p section
            summary table td th tr ul""",
        HEADING: "h1 h2 h3",
        SKIP: "title script style template svg math nav select button noscript iframe del rt rp",
        BREAK: "br",
        SPACE: "img",
        RAISED: "sup",
        LITERAL: "code kbd samp",
        PRE: "pre",
    }
)
TEI = _roles(
    {
        BLOCK: """p head ab u s seg item cell lg sp speaker div div1 div2 div3 list label opener
            closer salute signed dateline byline trailer titlePart para""",
        NOTE: "note stage footnote",
        SKIP: """teiHeader facsimile standOff fw del rdg figDesc desc linkGrp formula egXML
            choice/sic choice/orig choice/abbr programlisting""",
        BREAK: "l",
        SPACE: "lb pb cb gap space",
        WORD: "w",
        LITERAL: "code",
    }
)
WORD_FILE = _roles(
    {
        BLOCK: "p",
        NOTE: "txbxContent",
        SKIP: "del moveFrom Fallback instrText pPr posOffset align pctWidth pctHeight oMath rt",
        BREAK: "br cr",
        SPACE: "tab",
        HYPHEN: "noBreakHyphen",
    }
)


class _Open(NamedTuple):
    tag: str
    role: int | None
    start: int  # how many bits of text its paragraph had
    in_block: bool


class Prose:
    """Takes a parser's events, and gives paragraphs. A fragment's place is the last heading."""

    def __init__(self, roles: dict[str, int], name: str, skipped: Counter[str]) -> None:
        self.roles, self.name, self.skipped = roles, name, skipped
        self.open = [_Open("", FRAME, 0, roles is not TEI)]
        self.bits: list[list[tuple[str, int]]] = [[]]  # with their lines; a list for each open note
        self.done, self.notes = list[Fragment](), list[Fragment]()
        self.line, self.heading, self.after_word, self.count = 1, "", False, Counter[str]()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self.open[-1]
        role = self.roles.get(f"{parent.tag}/{tag}", self.roles.get(tag))
        styles = " ".join(
            attributes.get(one, "") for one in ("class", "role", "epub:type", "style")
        )
        if parent.role == SKIP or "hidden" in attributes or _HIDDEN.search(styles):
            role = SKIP
        elif tag == "seg" and self.bits[-1]:  # a paragraph of a speech, or else a part of one
            role = None
        elif role is None and not parent.in_block:
            role = FRAME
        elif role == LITERAL and parent.role in (PRE, LITERAL):
            role = SKIP
            if parent.role == PRE:
                self.skipped[CODE] += 1
        elif attributes.get("w:val") == "superscript" and len(self.open) > 2:
            self.open[-2] = self.open[-2]._replace(role=RAISED)  # Word's run, above its properties
        if role in (BLOCK, HEADING, FRAME, PRE):
            self._end_paragraph()
        elif role == NOTE:
            self.bits.append([])
        elif role == SPACE and attributes.get("break") == "no":
            self._join_word()
        elif role == SPACE and tag == "lb" and re.search(r"\w[-¬]\s*$", self._since(-2)):
            self._join_word("-\n")
        elif role in (BREAK, SPACE, HYPHEN) or (role == WORD and self.after_word):
            self.bits[-1].append(({BREAK: "\n", HYPHEN: "-"}.get(role, " "), self.line))
        if len(self.open) > MAX_DEPTH:
            raise FastajlError(f"{self.name} nests over {MAX_DEPTH:,} elements; save it as text")
        self.open.append(_Open(tag, role, len(self.bits[-1]), parent.in_block or role != FRAME))
        self.count[tag] += 1

    def end(self, tag: str) -> None:
        """HTML may leave elements open, and close what it never opened."""
        while self.count[tag]:
            own, role, start, _ = self.open.pop()
            self.count[own] -= 1
            self.after_word = role == WORD
            if role in (RAISED, LITERAL, PRE):
                self._rewrite(role, start)
            if role == HEADING:
                self.heading = " ".join(self._since(0).split())[:60] or self.heading
            if role in (BLOCK, HEADING, FRAME, PRE, NOTE):
                self._end_paragraph()
            if role == NOTE:
                self.bits.pop()
            if own == tag:
                return

    def data(self, text: str) -> None:
        if self.open[-1].role != SKIP and (self.bits[-1] or text.strip()):
            end = "\n" if self.count["pre"] else " "
            *lines, last = text.replace("\r\n", "\n").split("\n")
            self.bits[-1] += [(line + end, at) for at, line in enumerate(lines, self.line)]
            self.bits[-1] += [(last, self.line + len(lines))] * bool(last)
            self.after_word = False

    def entity(self, name: str, _is_parameter: bool) -> None:
        if f"{name};" not in html.entities.html5:
            self.skipped["reference(s) to XML entities, which are never expanded"] += 1
        self.data(html.entities.html5.get(f"{name};", " "))

    def take(self, to_the_end: bool = False) -> list[Fragment]:
        """What is finished since the last call."""
        while to_the_end and len(self.open) > 1:
            self.end(self.open[-1].tag)
        if to_the_end:
            self._end_paragraph()
        done, self.done = self.done, []
        return done

    def _since(self, start: int) -> str:
        return "".join(text for text, _ in self.bits[-1][start:])

    def _join_word(self, joint: str = "") -> None:
        bits = self.bits[-1]
        while bits and not bits[-1][0].strip():
            bits.pop()
        if bits:
            bits[-1] = bits[-1][0].rstrip().rstrip("-¬") + joint, bits[-1][1]

    def _rewrite(self, role: int, start: int) -> None:
        bits, text = self.bits[-1], self._since(start)
        if role == PRE and 40 * len(_NOT_PROSE.findall(text)) > len(text):
            self.skipped[CODE] += 1
            del bits[start:]
        elif role == RAISED and len(text) < 40 and _NOTE_MARK.fullmatch(text):
            del bits[start:]
        elif role == LITERAL and text.strip():
            bits[start:] = [(f"`{text.strip()}`", bits[start][1])]

    def _end_paragraph(self) -> None:
        """A note waits for the end of the paragraph that it interrupts."""
        fragments, last = list[Fragment](), "\n"
        for line, text in self._by_line():
            text = re.sub(r" ?\n ?", "\n", re.sub(r"[^\S\n]+", " ", text))
            if text := text.lstrip() if last == "\n" else text.lstrip(" ") if last == " " else text:
                fragments.append(Fragment(text, line, self.heading))
                last = text[-1]
        while fragments and not fragments[-1].text.strip():
            fragments.pop()
        if fragments:
            fragments[-1] = fragments[-1]._replace(text=fragments[-1].text.rstrip() + "\n\n")
        self.bits[-1] = []
        if len(self.bits) > 1:
            self.notes += fragments
        else:
            self.done += fragments + self.notes
            self.notes = []

    def _by_line(self) -> Iterator[tuple[int, str]]:
        for line, bits in itertools.groupby(self.bits[-1], lambda bit: bit[1]):
            yield line, "".join(text for text, _ in bits)


class HtmlReader(HTMLParser):
    def __init__(self, name: str, skipped: Counter[str]) -> None:
        super().__init__()
        self.prose, self.lines_before = Prose(HTML, name, skipped), 0

    def read(self, texts: Iterable[str]) -> Iterator[Fragment]:
        for text in texts:
            try:
                self.feed(text)
            except AssertionError:  # how the library refuses a broken declaration
                problem = "this HTML is damaged; save the page again, or save it as text"
                raise bad_line(self.prose.name, self.getpos()[0], problem) from None
            if len(self.rawdata) > MAX_TAG:
                problem = f"a tag of over {MAX_TAG:,} characters; save the page as text"
                raise bad_line(self.prose.name, self.getpos()[0], problem)
            yield from self.prose.take()
        if re.match("<[!/a-zA-Z]", self.rawdata) and not self.cdata_elem:
            problem = "a tag or comment opens here and never ends; mend it, or save the page again"
            raise bad_line(self.prose.name, self.getpos()[0], problem)
        self.close()
        yield from self.prose.take(to_the_end=True)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == self.prose.open[-1].tag and tag in ("p", "li", "td", "dd", "dt", "rt", "option"):
            self.prose.end(tag)
        self.prose.start(tag, {name: value or "" for name, value in attrs})
        if tag in _VOID:
            self.prose.end(tag)

    def handle_endtag(self, tag: str) -> None:
        self.prose.end(tag)

    def handle_data(self, data: str) -> None:
        self.prose.line = self.getpos()[0] + self.lines_before
        self.prose.data(data.replace("\ufeff", ""))


def xml_text(
    data: Iterable[bytes], prose: Prose, encoding: str | None = None
) -> Iterator[Fragment]:
    """`data` is in `encoding`, or else in the one that it declares."""
    parser = expat.ParserCreate(encoding)

    def characters(text: str) -> None:
        prose.line = parser.CurrentLineNumber
        prose.data(text)

    parser.StartElementHandler = lambda tag, own: prose.start(tag.rpartition(":")[2], own)
    parser.EndElementHandler = lambda tag: prose.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = characters
    parser.DefaultHandler = lambda _: None  # to have one is what stops expat expanding entities
    parser.SkippedEntityHandler = prose.entity
    parser.ExternalEntityRefHandler = lambda *_: prose.entity("", False) or 1  # type: ignore[func-returns-value]
    parser.UseForeignDTD(True)  # so that &nbsp; is no error
    try:
        for piece in data:
            parser.Parse(piece, False)
            yield from prose.take()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        problem = f"the XML is damaged ({expat.ErrorString(error.code)}); mend it, or copy it again"
        raise bad_line(prose.name, error.lineno, problem) from None
    yield from prose.take(to_the_end=True)
