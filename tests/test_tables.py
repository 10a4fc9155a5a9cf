import bz2
import gzip
import lzma
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastajl
from fastajl.io import files as textfiles
from fastajl.io.tuples import codebook
from fastajl.io.tuples.table import HEADER, sort_rows
from tests.conftest import CASES, ROOT, command, write
from tests.planted import planted_rows

TUPLE_CASES = sorted(CASES.glob("*.*"))
EXPECTED = (CASES / "expected.tsv").read_text("utf-8")
COUNTS, PLAIN = ((CASES / name).read_text("utf-8") for name in ("counts.txt", "plain.txt"))
FAULTS = ROOT / "tests" / "faults"


def rows_of(outcome):
    assert outcome.status == 0, outcome.err
    return [line.split("\t") for line in outcome.out.split("\n")[1:-1]]


@pytest.mark.parametrize("case", TUPLE_CASES, ids=lambda path: path.name)
@pytest.mark.parametrize(
    "saved",
    [
        bytes,
        gzip.compress,
        lzma.compress,
        bz2.compress,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b"\xef\xbb\xbf" + data.rstrip(b"\n"),
        lambda data: b"\n\n" + data.replace("ë".encode(), "e\u0308".encode()) + b"\n\n",
    ],
)
def test_every_case_gives_the_same_tuples(cli, case, saved):
    assert cli("extract", write("input", saved(case.read_bytes()))).out == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        EXPECTED.replace("\t", ","),
        EXPECTED.replace("\t", ", ").upper().replace("NULL", "null"),
        EXPECTED.replace("\t", "|"),
        "sep=;\n" + EXPECTED.replace("\t", ";").replace(";1\n", ";1,00\n"),
        "My verbs and objects\n\n" + EXPECTED.replace("\n", "\n\t\t\t\t\t\n"),
        "".join('"' + line.replace("\t", '","') + '"\n' for line in EXPECTED.splitlines()),
        "".join(f"{at or 'id'}\t{line}\tnote\n" for at, line in enumerate(EXPECTED.splitlines())),
        EXPECTED.replace("\t", ",").replace("count", "count,note").replace(",2", ',2,"two\nlines"'),
        EXPECTED + HEADER,
        EXPECTED.replace("\t2", "\t2E+00"),
        EXPECTED.partition("\n")[2],
        COUNTS.replace(" ", "\t"),
        COUNTS.replace(" ", ";"),
        COUNTS.replace(" ", "   ").replace("\n", " \n  "),
        "Tuples from my corpus\n" + COUNTS,
        "count verb subject object\n" + COUNTS,
        "Tuples from my corpus\n\n" + PLAIN,
        "subject verb object preposition noun\n" + PLAIN,
        PLAIN.replace(" ", ","),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_tables_as_people_save_them(cli, text):
    assert cli("extract", write("input", text)).out == EXPECTED


def test_odd_words_stay_words(cli):
    words = [
        "a\xa0b",
        "nan",
        "null",
        "na",
        "true",
        '"',
        '"hi',
        "#",
        "1,000",
        "new york",
        "a\u2028b",
    ]
    text = HEADER + "\n" + "".join(f"{word}\tsee\t{word}\t\t\t1\n" for word in words)
    once = cli("extract", write("input", text.replace('"hi', '"""hi"'))).out
    assert cli("extract", write("again", once)).out == once
    assert {row[2] for row in rows_of(cli("extract", "input"))} == {
        {'"': '""""', '"hi': '"""hi"'}.get(word, word) for word in words
    }
    assert rows_of(cli("extract", write("counts", "2 cost 1,000 #\n"))) == [
        ["1,000", "cost", "#", "", "", "2"]
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        *(
            (f"{count} eat cat fish", "count")
            for count in ("0", "-1", "1.5", "x", "1,000", "9" * 12)
        ),
        ("1 eat cat", "3 cell"),
        ("1 eat cat fish now and then", "7 cell"),
        ("1 in pay,he,1,000 cash", "verb,subject,object"),
        ("1 in pay,he cash", "verb,subject,object"),
        ("1 in pay,,he,it cash", "verb,subject,object"),
        ("1 in pay, he,it cash", "5 cell"),
        ("1 cost 1,000,000 cash", "verb,subject,object"),
        ("1 eat cat,fish", "3 cell"),
        ("1 eat cat " + "x" * 1001, "1000 characters"),
    ],
)
@pytest.mark.parametrize("line", [1, 9])
def test_a_bad_row_is_named_or_counted(cli, caplog, row, message, line):
    lines = COUNTS.splitlines()
    write("input", "\n".join([*lines[: line - 1], row, *lines[line - 1 :]]))
    outcome = cli("preprocess", "input")
    assert outcome.status == 1
    assert f"input, line {line}: " in outcome.err and message in outcome.err
    assert [path.name for path in Path().iterdir()] == ["input"]
    caplog.set_level("INFO")
    assert cli("extract", "input", "--skip-bad-rows").out == EXPECTED
    assert (
        "skipped 1 bad rows" in caplog.text and "skipped 3 tuples with the verb be" in caplog.text
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no tuples"),
        (b"3 be rome city\n", "no tuples"),
        (b"a b c\nd e f\n", "too few to split"),
        (b"1 a b 2\n3 c d 4\n", "--format"),
        (b"verb,object,noun\na,b,c\n", "preposition and noun"),
        (
            PLAIN.encode("cp1252"),
            "line 14: this is not utf-8 text; name its encoding with --encoding",
        ),
        (PLAIN.encode("utf-16"), "--encoding"),
        (PLAIN.encode("utf-16-le"), "--encoding"),
        (lzma.compress(PLAIN.encode())[:-9], "truncated"),
        (gzip.compress(PLAIN.encode())[:-9], "truncated"),
        (b"a b c\n" + b"x" * 3_000_000, "line 2: longer than"),
        (b"1000000000 a b c\n" * 5, "the most that a corpus holds"),
        (b"Lorem ipsum dolor.\nZork frob quux blarg.\n", "--spacy-model"),
    ],
    # Named by the message alone: gzip's bytes hold the time, and workers must agree on the names.
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_bad_input_gets_a_clear_error(cli, content, message):
    outcome = cli("preprocess", write("input", content))
    assert outcome.status == 1 and message in outcome.err


@pytest.mark.parametrize("closed", [True, False])
def test_a_stray_quote_costs_only_its_own_row(cli, caplog, closed):
    text = (FAULTS / "stray-quote.csv").read_text()
    write("input", text if closed else text.replace('single"', "single"))
    assert "input, line 3: a quote opens" in cli("extract", "input").err
    caplog.set_level("INFO")
    subjects = [row[0] for row in rows_of(cli("extract", "input", "--skip-bad-rows"))]
    assert subjects == ["band", "bee", "child", "cook", "dog"]
    assert "skipped 1 bad rows" in caplog.text


def test_stray_quotes_in_an_unused_column_swallow_no_rows(cli):
    write("input", 'subject,verb,object,note\na,b,c,"12 inch\nd,e,f,x\ng,h,i,7"\n')
    assert "line 2: a quote opens" in cli("extract", "input").err


def test_a_quoted_line_break_survives_the_end_of_a_block(cli, monkeypatch):
    monkeypatch.setattr(textfiles, "FIRST_BLOCK", 99)
    monkeypatch.setattr(textfiles, "BLOCK", 99)
    write("input", "subject,verb,object,note\n" + 'cat,eat,fish,"one\ntwo\nthree"\n' * 50)
    assert rows_of(cli("extract", "input")) == [["cat", "eat", "fish", "", "", "50"]]


@pytest.mark.parametrize("separator", " ,\t")
@pytest.mark.parametrize("first", [0, 19, 20])
def test_a_tuple_about_grammar_is_no_header(cli, separator, first):
    lines = (FAULTS / "header-words-as-data.txt").read_text().splitlines(keepends=True)
    write("input", "".join(lines[first:] + lines[:first]).replace(" ", separator))
    assert sum(int(row[5]) for row in rows_of(cli("extract", "input"))) == 22


def test_a_header_below_tuples_is_refused(cli):
    write("input", "dog chase cat\n" * 5 + "verb subject object\neat cat fish\n")
    assert "line 6: this looks like a header" in cli("extract", "input").err


def test_options_override_the_content(cli):
    write("input", "7;car;x;buy;zoë\n".encode("utf-16"))
    options = "--columns", "count,object,_,verb,subject", "--encoding", "utf-16"
    assert rows_of(cli("extract", "input", *options)) == [["zoë", "buy", "car", "", "", "7"]]
    write("input", "1 a b 2\n")
    assert rows_of(cli("extract", "input", "--format", "counts")) == [["b", "a", "2", "", "", "1"]]
    assert rows_of(cli("extract", "input", "--format", "table")) == [["1", "a", "b", "", "", "2"]]
    write("input", "verb,object\nbuy,car\n")
    assert rows_of(cli("extract", "input", "--keep-subjectless")) == [
        ["", "buy", "car", "", "", "1"]
    ]


def test_a_folder_and_standard_input_mix():
    Path("cases").mkdir()
    for case in TUPLE_CASES:
        write(f"cases/{case.name}", case.read_bytes())
    rows = rows_of(command("extract", "cases", "-", stdin=PLAIN))
    expected = [line.split("\t") for line in EXPECTED.splitlines()[1:]]
    assert rows == [[*row[:5], str(8 * int(row[5]))] for row in expected]


def test_line_numbers_and_counts_survive_blocks_and_merges(cli, monkeypatch):
    rows = planted_rows(3000)
    whole = cli("extract", write("input", "".join(rows))).out
    monkeypatch.setattr(textfiles, "FIRST_BLOCK", 999)
    monkeypatch.setattr(textfiles, "BLOCK", 999)
    monkeypatch.setattr("fastajl.io.tuples.table.MERGE_AFTER", 50)
    assert cli("extract", "input").out == whole
    assert "line 3003:" in cli("extract", write("input", "".join(rows) + "\n\nx y\n")).err


@given(st.randoms(), st.integers(1, 4), st.booleans())
def test_order_files_and_merging_never_change_the_corpus(random, files, merge):
    rows = planted_rows(300) * 2
    with tempfile.TemporaryDirectory() as name:
        folder, output = Path(name), Path(name) / "corpus.h5"
        before = fastajl.preprocess(
            write(folder / "all", "".join(rows)), output, phrase_threshold=2
        )
        rows = [f"{row.strip()} 2\n" for row in rows[:300]] if merge else rows
        random.shuffle(rows)
        parts = [write(folder / str(at), "".join(rows[at::files])) for at in range(files)]
        after = fastajl.preprocess(parts, output, phrase_threshold=2)
    assert before | {"preprocessing": 0} == after | {"preprocessing": 0}


@given(st.lists(st.tuples(*[st.sampled_from([-1, 0, 5, 2**31 - 2])] * 5), min_size=1))
def test_rows_too_wide_to_pack_still_sort(rows):
    order, differs = sort_rows(list(np.array(rows, np.int32).T))
    assert [rows[at] for at in order[differs]] == sorted(set(rows))


@given(st.lists(st.lists(st.text("abé", max_size=19), min_size=1), min_size=1, max_size=4))
def test_the_codebook_is_exact_even_when_every_hash_collides(blocks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(codebook, "_SLOT_BITS", 2)
        book = codebook.Codebook(lambda words: np.array([hash(word) % 2**31 for word in words]))
        for words in blocks:
            starts, ends, *_ = codebook.cut(data := (",".join(words) + "\n").encode(), b",")
            assert book(data, starts, ends)[:-1].tolist() == [hash(w) % 2**31 for w in words]
