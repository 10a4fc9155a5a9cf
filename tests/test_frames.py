from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastajl
from fastajl import FastajlError
from fastajl.io.options import Reading
from fastajl.io.tuples import readers
from fastajl.io.tuples.table import Tally
from tests.conftest import CASES
from tests.test_tables import COUNTS, EXPECTED, PLAIN

TABLE = pl.read_csv(CASES / "expected.tsv", separator="\t")
PANDAS = pd.DataFrame(TABLE.to_dict(as_series=False))


def counted(value, **options):
    tally = Tally(Reading(**options), "the table")
    (readers.read_frame if readers.is_frame(value) else readers.read_tuples)(value, tally)
    return "".join(tally.finish().lines()), tally.skipped


@pytest.mark.parametrize(
    "value",
    [
        TABLE,
        TABLE.lazy(),
        TABLE.select(TABLE.columns[::-1]).with_row_index().rename(str.title),
        TABLE.with_columns(pl.col(pl.String).cast(pl.Categorical), pl.col("count") * 1.0),
        pl.DataFrame(TABLE.rows(), orient="row"),
        PANDAS,
        PANDAS.convert_dtypes().set_index(PANDAS.index[::-1]),
        PANDAS.astype("category"),
        pd.DataFrame(TABLE.rows()),
        pd.DataFrame([*line.split(), None, None][:5] for line in PLAIN.splitlines()),
        pd.DataFrame(
            map(str.split, COUNTS.splitlines()), columns=["count", "verb", "subject", "object"]
        ),
        TABLE.rows(),
        PANDAS.convert_dtypes().itertuples(index=False),
        [tuple(line.upper().split()) for line in PLAIN.replace("null", "xnull").splitlines()],
        np.array(TABLE.rows(), object),
    ],
    ids=lambda value: type(value).__name__,
)
def test_tuples_in_memory_equal_the_file(value, monkeypatch):
    monkeypatch.setattr(readers, "CHUNK", 5)
    assert counted(value)[0].replace("xnull", "null") == EXPECTED


def test_columns_can_be_listed():
    rows, expected = [(2, "car", 0.5, "buy", 1984)], "1984\tbuy\tcar\t\t\t2\n"
    for value in (rows, pd.DataFrame(rows)):
        assert counted(value, columns="count,object,_,verb,subject")[0].endswith(expected)
    with pytest.raises(FastajlError, match="lists 3 columns, but the table has 6"):
        counted(TABLE, columns="subject,verb,object")


@pytest.mark.parametrize(
    "columns", [["noun", "verb", "object"], ["verb", "x", "y"], ["a", "b"], list("abcdefg"), []]
)
def test_unclear_columns_are_refused(columns):
    with pytest.raises(FastajlError, match="among its columns"):
        counted(pd.DataFrame([["x"] * len(columns)], columns=columns))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("a", "b", "c", 0), "the count '0'"),
        (("a", "b", "c", 1.5), "the count '1.5'"),
        (("a", "b", ["c"], 1), "the object is not plain text"),
        (("a\nb", "b", "c", 1), "the subject is not plain text"),
        ("dog", "1 cell"),
        (("a", "b"), "2 cell"),
    ],
)
def test_a_bad_row_is_named_or_counted(row, message, monkeypatch):
    monkeypatch.setattr(readers, "CHUNK", 2)
    rows = [("cat", "eat", "fish", 1)] * 3 + [row]
    for value in [rows] + [pd.DataFrame(rows[: len(row)])] * (len(row) == 4):
        with pytest.raises(FastajlError, match=f"the table, row 3 .*: {message}"):
            counted(value)
        table, skipped = counted(value, skip_bad_rows=True)
        assert table.endswith("cat\teat\tfish\t\t\t3\n") and skipped == {"bad rows": 1}


def test_other_values_are_not_frames():
    assert not any(map(readers.is_frame, ("a.csv", [], {"verb": []}, TABLE["verb"], PANDAS.verb)))


def test_a_counter_keeps_its_counts():
    fastajl.extract(Counter({("a", "v", "o"): 5, ("a", "v", "o", "in", "n"): 2}), "out.tsv")
    assert Path("out.tsv").read_text().splitlines()[1:] == ["a\tv\to\t\t\t5", "a\tv\to\tin\tn\t2"]
