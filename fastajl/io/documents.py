"""The running text of a document, in fragments that say where they stand."""

import contextlib
import io
import itertools
import posixpath
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from html import unescape
from urllib.parse import unquote
from xml.parsers import expat

from fastajl.io import markup
from fastajl.io.files import BLOCK, Block, Fragment, decoded, numbered_lines, tidied, whole_lines
from fastajl.io.passages import STOP
from fastajl.support.errors import FastajlError, import_extra

MAX_FILE = 1_000_000_000  # bytes of a PDF, Word file or e-book, which is held in memory
MAX_UNPACKED = 100_000_000  # bytes of its text and markup, and of a Markdown file
TIMING = re.compile(r"\s*((?:\d+:)?\d+:\d\d)[.,:]\d+\s*-+>\s*(?:\d+:)?\d+:\d\d")
STRUCTURE = re.compile(r"<(/?)([\w.:-]+)(\s[^<>]*|/)?>\s*")  # a line of a vertical corpus

_ENDED = re.compile(rf"(?:{STOP}|[♪\]])$")
_OPENING = re.compile(r"""[(\[{“‘„¿¡$£€]""")
_CLOSING = re.compile(r"""[.,;:!?…%)\]}”’]+|['’]\w{1,2}|\w['’]\w""")


def plain_text(text: Iterable[Block]) -> Iterator[Fragment]:
    offset = 0
    for block in text:
        yield Fragment(own := block.text, block.first_line, offset=offset)
        offset += len(own)


def html_text(text: Iterable[Block], name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    texts = (re.sub(r"\r\n?", "\n", block.text) for block in text)
    return (one._replace(place="") for one in markup.HtmlReader(name, skipped).read(texts))


def xml_text(text: Iterable[Block], name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    prose = markup.Prose(markup.TEI, name, skipped)
    return markup.xml_text((block.data for block in text), prose, "utf-8")


def markdown_text(text: Iterable[Block], name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    from markdown_it import MarkdownIt

    written = tidied(_held((block.data for block in text), name, MAX_UNPACKED)).decode()
    if front := re.match(r"(?s)(---|\+\+\+) *\n\w[\w -]*[:=].*?\n(\1|\.\.\.) *\n", written):
        written = "\n" * front[0].count("\n") + written[front.end() :]
    written = re.sub(r"(?m)^\[\^[^\]\n]+\]:", "", written)  # a footnote, and no link's address
    library, reader = MarkdownIt().enable("table"), markup.HtmlReader(name, skipped)

    def as_html() -> Iterator[str]:
        for token in library.parse(written):
            if token.type in ("fence", "code_block"):
                skipped[markup.CODE] += 1
            if token.map:
                reader.lines_before = token.map[0] + 1 - reader.getpos()[0]
            if token.type == "inline":
                yield f"<p>{library.renderer.render([token], library.options, {})}</p>"
            elif token.type == "html_block":
                yield token.content

    return (one._replace(place="") for one in reader.read(as_html()))


def subtitle_text(text: Iterable[Block], name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    """SRT and WebVTT. A sentence runs on across lines and cues, until a stop or a new speaker."""
    held: Fragment | None = None
    before: list[str] = []
    for place, written in _cues(
        line.strip() for _, line in numbered_lines(whole_lines(text, name))
    ):
        lines = []
        for line in written:
            words = " ".join(unescape(re.sub(r"</?\w[^<>]*>|\{\\[^{}]*\}", "", line)).split())
            said = re.sub(r"^(?:[-–—]|>>) ?", "", words)
            lines.append(said)
            # Live captions scroll, and so repeat the last line of the cue before.
            if not said or (len(lines) == 1 < len(written) and [said] == before[-1:]):
                continue
            if held:
                opens = said != words or line.startswith("<v") or said[0] in "[♪"
                goes_on = said.lstrip(".… ")[:1].islower() and held.text.endswith(("...", "…"))
                if goes_on and not opens:
                    held, said = held._replace(text=held.text.rstrip(".… ")), said.lstrip(".… ")
                ends = opens or _ENDED.search(held.text[-9:])
                yield held._replace(text=held.text + ("\n\n" if ends else " "))
            held = Fragment(said, place=place)
        before = lines
    if held:
        yield held._replace(text=held.text + "\n")


def _cues(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    place, own, count = "", list[str](), 0
    for line in itertools.chain(lines, ["0:00.0 --> 0:00"]):
        if timing := TIMING.match(line):
            is_named = own and own[-1] and (own[-1].isdigit() or own[-2:-1] == [""])
            label, count = own.pop() if is_named and line[:6] != "0:00.0" else "", count + 1
            said = re.split(r"\n\n(?:NOTE|STYLE|REGION)\s", "\n".join(own))[0].split("\n")
            yield from [(place, [*filter(None, said)])] * bool(place)
            place, own = f"cue {label if label.isdigit() else count} ({timing[1]})", []
        else:
            own.append(line)


def vertical_text(text: Iterable[Block], name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    """A word a line, before any tags, as Sketch Engine and the Corpus Workbench have it."""
    words, first, glued, quoted = list[str](), 0, True, False
    document, identifier = 0, None
    for number, line in itertools.chain(numbered_lines(whole_lines(text, name)), [(0, "<s>")]):
        tag = STRUCTURE.fullmatch(line.strip())
        if line.strip() and not tag and not line.startswith(("<!--", "<?xml")):
            form = unescape(line.split("\t")[0].strip())
            quoted ^= form == '"'
            closes = _CLOSING.fullmatch(form) or (form == '"' and not quoted)
            words.append(form if glued or closes else f" {form}")
            first, glued = first or number, bool(_OPENING.fullmatch(form) or form == '"' * quoted)
            if len(words) < 500 or not (closes or len(words) > 5000):
                continue
        elif tag and tag[2] not in ("s", "sentence", "p", "paragraph", "head", "doc", "text", "u"):
            glued |= tag[2] == "g"
            continue
        if words:
            yield Fragment("".join(words) + "\n\n", first, "", document, identifier)
        words, first, glued, quoted = [], 0, True, False
        if tag and not tag[1] and tag[2] in ("doc", "text"):
            named = re.search(r"""\sid=["']([^"']*)""", tag[3] or "")
            document, identifier = document + 1, unescape(named[1]) if named else identifier


def pdf_text(data: Iterable[bytes], name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    pdfium, pages, size = import_extra("pypdfium2", "text"), list[list[str]](), 0
    try:
        with contextlib.closing(pdfium.PdfDocument(_held(data, name, MAX_FILE))) as document:
            for page in document:
                text = page.get_textpage().get_text_range()
                page.close()
                text = re.sub("[\x02\ufffe]\\s*", "-\n", text)  # a hyphen at a line's end
                pages.append([line.strip() for line in text.splitlines() if line.strip()])
                if (size := size + len(text)) > MAX_UNPACKED:
                    raise _too_large(name, MAX_UNPACKED)
    except pdfium.PdfiumError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise FastajlError(
                f"{name} is encrypted; open it with its password, and save a copy that has none"
            ) from None
        raise FastajlError(f"{name} is a truncated or damaged PDF; copy it again") from None
    pages = _without_running_heads(pages, skipped)
    letters = sum(sum(map(str.isalpha, line)) for page in pages for line in page)
    if letters < len(pages) or 5 * letters <= sum(len(line) for page in pages for line in page):
        raise FastajlError(
            f"{name} has no text that can be copied: it is scanned, or made of pictures; run it "
            "through text recognition (OCR), such as OCRmyPDF"
        )
    for number, lines in enumerate(pages, 1):
        if lines:
            end = "\n\n" if _ENDED.search(lines[-1][-9:]) and number < len(pages) else "\n"
            yield Fragment("\n".join(lines) + end, place=f"page {number}")
        else:
            skipped["PDF page(s) with no text, which are blank or scanned"] += 1


def _without_running_heads(pages: list[list[str]], skipped: Counter[str]) -> list[list[str]]:
    """They and the page numbers would stand inside a sentence that runs over two pages."""

    def shape(line: str) -> str:
        return re.sub(r"\d+|^[ivxl]+$", "0", line)

    edges = Counter(own for page in pages for own in {*map(shape, page[:2] + page[-2:])})

    def is_running(line: str) -> bool:
        repeated = edges[shape(line)] > (1 if "0" in shape(line) else 2)
        return shape(line).strip("-– ") == "0" or (repeated and not re.search(r"\w\w\.$", line))

    for page in pages:
        for at in (0, 0, -1, -1):
            if len(page) > 1 and is_running(page[at]):
                skipped["running head(s) and page number(s)"] += 1
                del page[at]
    return pages


def archive_text(data: Iterable[bytes], name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    """A Word file or an e-book, each of which is a ZIP archive."""
    try:
        with zipfile.ZipFile(io.BytesIO(_held(data, name, MAX_FILE))) as archive:
            parts = archive.namelist()
            if any(part.flag_bits & 1 for part in archive.infolist()):
                raise FastajlError(f"{name} is encrypted; unpack it with its password")
            if "META-INF/container.xml" in parts:
                yield from _book_text(archive, name, skipped)
            elif main := [part for part in parts if re.fullmatch(r"word/document\d*\.xml", part)]:
                notes = [
                    part for part in ("word/footnotes.xml", "word/endnotes.xml") if part in parts
                ]
                yield from _word_text(archive, [main[0], *notes], name, skipped)
            else:
                raise FastajlError(
                    f"{name} is a ZIP archive, but no Word file or e-book; save a table as CSV "
                    "and a text as .docx, or unpack it and name the folder"
                )
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, *_MALFORMED):
        raise FastajlError(f"{name} is truncated or damaged; copy it again") from None


_MALFORMED = (LookupError, EOFError, ValueError, NotImplementedError, OSError)


def _word_text(
    archive: zipfile.ZipFile, parts: list[str], name: str, skipped: Counter[str]
) -> Iterator[Fragment]:
    for part, data in zip(parts, _unpacked(archive, parts, name), strict=True):
        where, number = "" if part == parts[0] else f"{part[5:-4]}, ", 1
        for one in markup.xml_text(data, markup.Prose(markup.WORD_FILE, name, skipped)):
            yield Fragment(one.text, place=f"{where}paragraph {number}")
            number += one.text.endswith("\n\n")


def _book_text(archive: zipfile.ZipFile, name: str, skipped: Counter[str]) -> Iterator[Fragment]:
    def elements(part: str) -> dict[str, list[dict[str, str]]]:
        found, parser = dict[str, list[dict[str, str]]](), expat.ParserCreate()
        parser.DefaultHandler = lambda _: None
        parser.StartElementHandler = lambda tag, own: found.setdefault(
            tag.rpartition(":")[2], []
        ).append(own)
        parser.Parse(b"".join(_unpacked(archive, [part], name)[0]), True)
        return found

    package = elements("META-INF/container.xml")["rootfile"][0]["full-path"]
    listed = elements(package)
    items = {item["id"]: item for item in listed["item"]}
    spine = [items[one["idref"]] for one in listed["itemref"]]
    parts = [
        posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(item["href"])))
        for item in spine
        if "html" in item.get("media-type", "html")
    ]
    if "META-INF/encryption.xml" in archive.namelist():  # which may list only fonts
        locked = elements("META-INF/encryption.xml").get("CipherReference", [])
        if {unquote(one["URI"]) for one in locked} & set(parts):
            raise FastajlError(f"{name} is encrypted against copying (DRM); use a copy that is not")
    number = 0
    for part, data in zip(parts, _unpacked(archive, parts, name), strict=True):
        texts = (block.text for block in decoded(data, f"{name}, {part}", "utf-8"))
        for at, one in enumerate(markup.HtmlReader(f"{name}, {part}", skipped).read(texts)):
            number += at == 0
            yield Fragment(
                one.text, place=f"chapter {number}" + f" ({one.place})" * bool(one.place)
            )


def _unpacked(archive: zipfile.ZipFile, parts: list[str], name: str) -> list[Iterator[bytes]]:
    """`zipfile` reads no more than the size that a part declares."""
    if sum(archive.getinfo(part).file_size for part in parts) > MAX_UNPACKED:
        raise _too_large(name, MAX_UNPACKED)

    def read(part: str) -> Iterator[bytes]:
        with archive.open(part) as file:
            yield from iter(lambda: file.read(BLOCK), b"")

    return [read(part) for part in parts]


def _held(data: Iterable[bytes], name: str, limit: int) -> bytes:
    whole = io.BytesIO()
    for piece in data:
        if whole.write(piece) and whole.tell() > limit:
            raise _too_large(name, limit)
    return whole.getvalue()


def _too_large(name: str, limit: int) -> FastajlError:
    return FastajlError(
        f"{name} unpacks past the limit of {limit // 10**6:,} MB; split it in parts"
    )
