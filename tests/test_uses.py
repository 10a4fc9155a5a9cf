import pytest

from fastajl import FastajlError
from fastajl.io.marked import is_uses_table, read_uses
from tests.conftest import SHARED, write

SEA, FRUIT = '" We were lost at sea, sadly.', 'It bore fruit; or so they say. "'
QUOTED_SEA, QUOTED_FRUIT = ('"' + text.replace('"', '""') + '"' for text in (SEA, FRUIT))
BROKEN_SEA = QUOTED_SEA.replace("lost ", "lost\n").replace(" sadly", "\nsadly")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"phrase\tuse\tsentence\nat sea\tliteral\t{SEA}\nbear fruit\tidiomatic\t{FRUIT}", [2, 3]),
        (f"sentence\tphrase\tuse\n{SEA}\tat sea\tL\n{FRUIT}\tbear fruit\tI\n", [2, 3]),
        (
            f"\ufeffMy uses;;\r\n;;\r\nIdiom;Usage;Context\r\nAt sea;Literal;{QUOTED_SEA}\r\n;;\r\n"
            f"bear fruit;Non-literal;{QUOTED_FRUIT}\r\n",
            [4, 6],
        ),
        (f"id,phrase,sentence,idiomatic\n1,at sea,{BROKEN_SEA},0\n2,bear fruit,{FRUIT},1", [2, 5]),
        (f"phrase\tliteral\tsentence\nat sea\tyes\t{BROKEN_SEA}\nbear fruit\tno\t{FRUIT}", [2, 5]),
        (f"sentence,phrase,use\n{BROKEN_SEA},at sea,l\n{FRUIT},bear fruit,i\n", [2, 5]),
    ],
    ids=["stray quotes", "sentence first", "spreadsheet", "break", "break in tabs", "break first"],
)
def test_uses_as_people_save_them(text, lines):
    assert is_uses_table(write("uses", text))
    assert read_uses("uses") == [
        (lines[0], "at sea", SEA, True),
        (lines[1], "bear fruit", FRUIT, False),
    ]


def test_repeats_and_unmarked_rows_stay(caplog):
    rows = "a b,,Yes, a b.\na b,,Yes, a b.\na b,unclear,Yes, a b.\n"
    uses = read_uses(write("uses", "phrase,use,sentence\n" + rows))
    assert uses == [(line, "a b", "Yes, a b.", None) for line in (2, 3, 4)]
    assert "1 use(s) are marked neither" in caplog.text and "'unclear' on line 4" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phrase,rating\na b,1\n", "no uses"),
        ("phrase,sentence\n", "no uses"),
        ("phrase,sentence\na b,x\nc d,\n", "line 3: the phrase or the sentence is missing"),
        ("sentence,phrase\nx,a b\nx, y,a b\n", "line 3: 3 cells under a header of 2"),
        ('phrase,sentence\na b,"x\nc d,y\n', "line 2: a quote opens"),
        ("phrase sentence\nat sea We are at sea\n", "use tabs or commas"),
    ],
)
def test_a_wrong_table_gets_a_message(text, message):
    with pytest.raises(FastajlError, match=message):
        read_uses(write("uses", text))


@pytest.mark.parametrize(
    "content", [b"", b"\xff\xfe\0", b"phrase,rating\na b,1\n", b"This sentence has a phrase.\n"]
)
def test_other_files_are_not_tables_of_uses(content):
    assert not any(map(is_uses_table, (write("other", content), "missing", ".", "-")))


@pytest.mark.shared
@pytest.mark.parametrize(("name", "rows"), [("vnc.tsv", 574), ("magpie.tsv.xz", 22_716)])
def test_the_published_files(name, rows):
    uses = read_uses(SHARED / "marked" / name)
    assert [use.line for use in uses] == list(range(2, rows + 2))
    assert {use.literal for use in uses} == {True, False}
