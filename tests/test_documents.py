"""Web pages, Word files, e-books, PDF, subtitles and records, as running text with places."""

import csv
import io
import json
import zipfile
from collections import Counter
from pathlib import Path

import pytest

import fastajl
from fastajl import FastajlError
from fastajl.io import documents, files, inputs
from fastajl.io.options import Reading
from tests.conftest import CASES, write

DOCUMENTS = CASES / "documents"
TEI = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><p>Header</p></teiHeader>{}</TEI>'


def fragments(source, skipped=None, **options):
    def reject(line, problem, _):
        raise FastajlError(f"line {line}: {problem}")

    reading = Reading(**options)
    opened = inputs.open_source(*inputs.sources_of(source), reading, tuples=False)
    return list(inputs.text_of(opened, reading, reject, Counter() if skipped is None else skipped))


def paragraphs(source, skipped=None, **options):
    return "".join(one.text for one in fragments(source, skipped, **options)).strip().split("\n\n")


def archive(name, parts):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as file:
        for part, content in parts.items():
            file.writestr(part, content)
    return name


def parts_of(name):
    with zipfile.ZipFile(DOCUMENTS / name) as file:
        return {part: file.read(part).decode() for part in file.namelist()}


def pdf(pages, trailer=""):
    """PDFium finds the objects without a table of them."""
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        text = "BT /F 12 Tf 14 TL 72 720 Td " + "".join(f"({line})' " for line in lines) + "ET"
        font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}"
        objects.append(f"{page}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(text)}>>\nstream\n{text}\nendstream")
    body = "".join(f"{at} 0 obj\n{one}\nendobj\n" for at, one in enumerate(objects, 1))
    return write("a.pdf", f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n")


@pytest.fixture(scope="module")
def english():
    return fastajl.load("en")


@pytest.mark.spacy
@pytest.mark.parametrize("path", sorted(DOCUMENTS.glob("*.*")), ids=lambda path: path.name)
def test_each_case_gets_the_marks_of_its_plain_twin(english, path):
    own, plain = (
        [use["phrase"] for one in fastajl.tag(name, english) for use in one["expressions"]]
        for name in (path, DOCUMENTS / "plain" / f"{path.name}.txt")
    )
    assert own == plain and len(own) > 1


@pytest.mark.spacy
def test_a_source_leads_to_the_place():
    places = {"page.html": ":8", "notes.md": ":10", "tei.xml": ":7", "corpus.vrt": ":13"}
    places |= {"essay.docx": ", paragraph 3", "book.epub": ", chapter 1", "paper.pdf": ", page 1"}
    places |= {"subtitles.srt": ", cue 5 (00:00:15)", "posts.csv": ", row 5"}
    for name, place in places.items():
        last = fastajl.extract(DOCUMENTS / name, occurrences=True)[-1]
        assert last["source"] == f"{DOCUMENTS / name}{place}"


def test_html_gives_its_prose():
    page = """<!DOCTYPE html><title>No</title><script>if (a<b) c()</script><nav><a>Log in</nav>
    <h1>One</h1><p>It to<b>ok</b>\n  place<sup><a href=#n>[1]</a></sup> on the 1<sup>st</sup>.
    <p hidden>No<p>Run <code>give up</code>&nbsp;&amp; go<br>on</div><pre><code>x</code></pre>
    <pre>if (x) { y = 1; }</pre><pre>A verse\nof ours</pre><ul><li>a<li>b</ul><!-- no -->"""
    skipped = Counter()
    assert paragraphs(write("page", page), skipped) == [
        *(
            "One",
            "It took place on the 1st.",
            "Run `give up` & go\non",
            "A verse\nof ours",
            "a",
            "b",
        )
    ]
    assert skipped.total() == 2


@pytest.mark.parametrize("saved", ["cp1252", "utf-8", "utf-8-sig"])
def test_a_page_is_read_in_the_encoding_that_it_has(saved):
    page = '<html><meta charset="iso-8859-1"><p>It’s a café'
    assert paragraphs(write("a.html", page.encode(saved))) == ["It’s a café"]


def test_tei_keeps_notes_and_variants_out_of_its_sentences():
    body = """<p><persName>Ann</persName> took<note><p>A note.</p></note> <choice><sic>plaec</sic>
    <corr>place</corr></choice> <pb n="2"/><fw>2</fw>to <lb break="no"/>day&mdash;so.</p>
    <u><seg><w>One</w><w>two</w><pc>.</pc></seg><seg>Three</seg></u>"""
    assert paragraphs(write("a", TEI.format(body))) == [
        *("Ann took place today—so.", "A note.", "One two.", "Three")
    ]


def test_no_entity_is_expanded_or_fetched():
    secret, skipped = Path(write("secret", "hidden")).resolve().as_uri(), Counter()
    declared = f'<!DOCTYPE TEI SYSTEM "{secret}" [<!ENTITY a "ha"><!ENTITY b SYSTEM "{secret}">]>'
    name = write("a.xml", declared + TEI.format("<p>One &a; &b; two</p>"))
    assert paragraphs(name, skipped) == ["One two"] and skipped.total() == 2


def test_markdown_gives_its_prose():
    text = (
        "---\ntitle: No\n---\n# One\n\nIt *took*\n[place](x).\n\n    code\n\n|a|b|\n|-|-|\n|c|d|\n"
    )
    assert paragraphs(write("a.md", text)) == ["One", "It took place.", *"abcd"]
    assert [one.line for one in fragments("a.md")][:3] == [4, 6, 7]


def test_webvtt_joins_a_sentence_and_parts_speakers():
    text = """WEBVTT\n\nNOTE no\n\nfirst\n00:01.000 --> 00:02.000 align:start\n<v Ann>We gave...\n
NOTE nor this\n\n00:03.000 --> 00:04.000\n...up at\n<c.x>last</c>\n\n00:05.000 --> 00:06.000
- In\n\n00:07.000 --> 00:08.000\n1984"""
    assert paragraphs(write("a", text)) == ["We gave up at last", "In 1984"]
    assert fragments("a")[1].place == "cue 2 (00:03)"


def test_a_vertical_corpus_is_spelled_as_text():
    text = '<text id="t">\n<s>\nWe\ndid\nn\'t\n(\nre\n<g/>\ndo\n)\n"\nit\n"\n.\n</s>\n<s>\nGo\n</s>'
    assert paragraphs(write("a", text)) == ['We didn\'t (redo) "it".', "Go"]


def test_word_gives_the_text_as_it_reads_with_changes_accepted():
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>12</w:t></w:r>'
    body = (
        "<w:p><w:r><w:t>It to</w:t></w:r><w:ins><w:r><w:t>ok</w:t><w:tab/></w:r></w:ins><w:del>"
        "<w:r><w:delText>no</w:delText></w:r></w:del><w:txbxContent><w:p><w:r><w:t>Box</w:t></w:r>"
        f"</w:p></w:txbxContent><w:r><w:instrText>REF</w:instrText><w:t>place</w:t></w:r>{raised}"
        "</w:p>"
    )
    notes = "<w:footnotes><w:p><w:r><w:t>A note</w:t></w:r></w:p></w:footnotes>"
    parts = {"word/document.xml": f"<w:body>{body}</w:body>", "word/footnotes.xml": notes}
    assert paragraphs(archive("a.docx", parts)) == ["It took place", "Box", "A note"]


def test_a_book_is_read_in_the_order_of_its_spine():
    parts = parts_of("book.epub") | {
        "z 1.xhtml": "<html><title/><h1>Start</h1><p>First.</p></html>"
    }
    item = '<item id="z" href="z%201.xhtml"/></manifest><spine><itemref idref="z"/>'
    parts["book.opf"] = parts["book.opf"].replace("</manifest><spine>", item)
    places = [one.place for one in fragments(archive("a.epub", parts))]
    assert places == ["chapter 1 (Start)"] * 2 + ["chapter 2"] * 3


def test_a_sentence_of_a_pdf_runs_on_past_page_numbers_and_heads():
    pages = [["A Title", line, str(at)] for at, line in enumerate(["It took", "place.", "So."], 1)]
    skipped = Counter()
    assert paragraphs(pdf([*pages, []]), skipped) == ["It took\nplace.", "So."]
    assert sorted(skipped.values()) == [1, 6]
    assert fragments(DOCUMENTS / "paper.pdf", skipped := Counter()) and not skipped


def drm():
    locked = '<encryption><CipherReference URI="c.xhtml"/></encryption>'
    return archive("a.epub", parts_of("book.epub") | {"META-INF/encryption.xml": locked})


def cut_short(name):
    return lambda: write(name, (DOCUMENTS / name).read_bytes()[:200])


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
REFUSED = {
    "it is scanned": lambda: pdf([[], []]),
    "a.pdf is encrypted": lambda: pdf([["Text."]], LOCK),
    "truncated or damaged PDF": cut_short("paper.pdf"),
    "essay.docx is truncated or damaged": cut_short("essay.docx"),
    "line 6: the XML is damaged": cut_short("tei.xml"),
    "is no .pdf file": lambda: write("a.pdf", "Not found"),
    "DRM": drm,
    "past the limit": lambda: archive("a.docx", {"word/document.xml": " " * 20_000}),
    "no Word file or e-book": lambda: archive("a.xlsx", {"xl/workbook.xml": ""}),
    "old format of Word": lambda: write("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1"),
    "line 2: a tag or comment opens": lambda: write("a.html", "<p>One\n<!-- two <p>Three"),
    "nests over": lambda: write("a.xml", "<a>" * 20_000),
    "no column text, only: id, body": lambda: write("a.csv", "id,body\n1,It took place.\n"),
    "no column text, only: body": lambda: write("a.jsonl", '{"body": "It took place."}\n'),
    "line 3: 3 cells, not 2": lambda: write("a.csv", "id,text\n1,a\n2,Well, then\n"),
    "line 2: a quote in this row": lambda: write("a.csv", 'id,text\n1,"a\n2,b\n3,c\n'),
    "line 2: this is no JSON": lambda: write("a.jsonl", '{"text": "a"}\n{"text": "b\n'),
    "row 1: its text is a list": lambda: write("a.jsonl", '{"text": ["a"]}\n'),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(monkeypatch, cause):
    monkeypatch.setattr(documents, "MAX_UNPACKED", 10_000)
    with pytest.raises(FastajlError, match=cause):
        fragments(REFUSED[cause]())


ROWS = [{"Key": "a", "Body": 'He said, "go";\nnow'}, {"Key": "b", "Body": None}]
ROWS += [{"Key": "c", "Body": '"Yes" he said'}]


@pytest.mark.parametrize(
    "form", ["csv", "semicolons", "tsv", "jsonl", "json", "pandas", "index", "polars", "dicts"]
)
def test_records_of_every_form_give_their_texts_and_ids(form):
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    frame = pandas.DataFrame(ROWS)
    source = {
        "csv": lambda: write("a", frame.to_csv(index=False)),
        "semicolons": lambda: write("a.csv", "\ufeffPosts\r\n\r\n" + frame.to_csv(sep=";")),
        "tsv": lambda: write("a.tsv", frame.to_csv(sep="\t", index=False)),
        "jsonl": lambda: write("a", "\n\n".join(map(json.dumps, ROWS))),
        "json": lambda: write("a.json", json.dumps(ROWS, indent=2)),
        "pandas": lambda: frame,
        "index": lambda: frame.set_index("Key"),
        "polars": lambda: polars.DataFrame(ROWS).lazy(),
        "dicts": lambda: iter(ROWS),
    }[form]()
    found = fragments(source, skipped := Counter(), text_column="body", id_column="Key")
    assert [(x.id, x.text.strip()) for x in found] == [(x["Key"], x["Body"]) for x in ROWS[::2]]
    assert skipped == {"row(s) with no text": 1}


def test_quotes_between_tabs_may_be_part_of_the_text():
    name = write("a.tsv", 'text\tid\n"Go," he said\t1\n"Never\t2\nSo"\t3\n')
    assert paragraphs(name) == ['"Go," he said', '"Never', 'So"']


def test_strings_are_texts_unless_they_name_files():
    assert paragraphs(iter(["Hi", None, "It took place."])) == ["Hi", "It took place."]
    for names in (["my notes.txt"], ["corpsu"], [write("a b", "x"), "c d"]):
        with pytest.raises(FastajlError, match="no such file"):
            inputs.sources_of(names)


def test_on_the_command_line_no_string_is_a_text(cli):
    assert "no such file or folder; to read these words" in cli("tag", "it took place").err


def test_a_folder_gives_no_picture_and_no_lock_file(caplog):
    Path("site").mkdir()
    for name in ("a.html", "a.png", "a.css", "~$b.docx"):
        write(f"site/{name}", "x")
    assert files.expand("site") == [Path("site/a.html")] and "left out 2 picture" in caplog.text


@pytest.mark.spacy
def test_the_id_is_in_every_row_of_every_output(english):
    texts = {1: "We gave up.\nIt took place.", 2: "Good.", 3: "The talks took place."}
    posts = write("p", "\n".join(json.dumps({"id": at, "text": texts[at]}) for at in texts))
    assert [one["id"] for one in fastajl.tag(posts, english)] == [1, 1, 2, 3]
    fastajl.tag([write("first.txt", "It took place."), posts], english, "a.csv")
    rows = csv.DictReader(io.StringIO(Path("a.csv").read_text("utf-8-sig")))
    assert [row["id"] for row in rows] == ["", "1", "1", "3"]
    fastajl.extract(posts, "found.csv", occurrences=True, save_parse="posts.conllu")
    rows = list(csv.DictReader(io.StringIO(Path("found.csv").read_text("utf-8-sig"))))
    assert (rows[0]["id"], rows[-1]["id"]) == ("1", "3")
    assert fastajl.tag("posts.conllu", english)[-1]["id"] == 3


@pytest.mark.spacy
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_goes_in_and_a_frame_comes_out(english, library):
    texts = ["Hello there."] * 150 + ["The talks took place, and we gave up."]
    frame = pytest.importorskip(library).DataFrame({"id": range(151), "text": texts})
    found = fastajl.to_frame(fastajl.tag(frame, english), library)
    assert type(found) is type(frame)
    assert [*zip(found["id"], found["phrase"], strict=True)] == [
        (150, "take place"),
        (150, "give up"),
    ]
    assert len(fastajl.to_frame(fastajl.tag(frame["text"], english), library)) == 2
    assert "phrase" in fastajl.to_frame(fastajl.tag(text="Hello.", model=english), library).columns
    assert len(fastajl.to_frame(fastajl.idioms(english, top=3, examples=True), library)) == 3
