"""Counting and sorting on many threads, against plain Python."""

from collections import Counter, defaultdict

import h5py
import numpy as np
import pytest

from fastajl.io import hdf5
from fastajl.io.long_columns import Column, ColumnWriter
from fastajl.io.tuples.table import SORT_ORDER, merge_rows
from fastajl.phrases.phrase_counts import PhraseCounts, SortedHashes, ValueCounts, hashes_of
from fastajl.support.parallel import in_order, tally_in_order


def some_rows(count):
    """A few values are common and most are rare, as words are."""
    rows = np.random.default_rng(0).zipf(1.7, (count, 5)).clip(0, 500).astype(np.int32) - 2
    return rows, np.array_split(rows, 40)


def test_phrases_and_values_are_counted_by_many_threads_at_once():
    keys, pieces = some_rows(20_000)
    keys[:, 0] = keys[:, 0].clip(0, 9)
    counts, values, expected = PhraseCounts(), ValueCounts(), Counter(map(tuple, keys.tolist()))
    list(in_order(lambda some: (counts.add(some), values.add(some[:, 1] + 1)), pieces, 8))
    assert values.first(600).tolist() == np.bincount(keys[:, 1] + 1, minlength=600).tolist()
    found, times = counts.above(2, 3)
    frequent = {key: count for key, count in expected.items() if count > 2}
    assert dict(zip(map(tuple, found.tolist()), times.tolist(), strict=True)) == frequent
    asked = np.vstack([keys, keys + np.int32([0, 1, 0, 7, 0])])
    answers = [expected[key] for key in map(tuple, asked.tolist())]
    assert 0 in answers and counts.of(asked).tolist() == answers


@pytest.mark.parametrize("how", [(1, np.int64), (8, np.uint32)])
def test_sorted_hashes_count_the_keys_whose_words_are_known(how):
    keys, _ = some_rows(20_000)
    numbers = np.int32([*range(40), -1, 40, -1])
    is_known = ((keys[:, 1:] < 40) | (keys[:, 1:] == 41)).all(axis=1)
    hashes, expected = hashes_of(keys, numbers), Counter(map(tuple, keys[is_known].tolist()))
    assert (hashes >= 0).tolist() == is_known.tolist() and not is_known.all()
    known, asked = SortedHashes(ordered := hashes[is_known], *how), np.vstack([keys, keys[:, ::-1]])
    places, times = known.find(hashes := hashes_of(asked, numbers))
    assert times.tolist() == [expected[key] for key in map(tuple, asked.tolist())]
    assert places[times > 0].tolist() == ordered.searchsorted(hashes[times > 0]).tolist()


@pytest.mark.parametrize("threads", [1, 2, 20])
def test_each_owners_rows_are_tallied_in_order(threads):
    owners, seen = np.random.default_rng(0).integers(500, size=6000), defaultdict(list)

    def tally(rows):
        for owner, place in rows.tolist():
            seen[owner].append(place)

    def work(some):
        return np.column_stack([owners[some], some])

    assert len([*tally_in_order(tally, work, np.array_split(np.arange(6000), 40), threads)]) == 40
    assert seen == {owner: np.flatnonzero(owners == owner).tolist() for owner in set(owners)}


@pytest.mark.parametrize("count", [0, 1, 5000])
def test_tuples_are_merged_in_order(count):
    rows, _ = some_rows(count)
    rows[:, SORT_ORDER[0]] += 1  # a verb is never absent
    merged, counts = merge_rows(list(rows.T), np.ones(count, np.uint32), 3)
    expected = Counter(map(tuple, rows.tolist()))
    order = sorted(expected, key=lambda row: [row[slot] for slot in SORT_ORDER])
    assert [*map(tuple, merged.tolist())] == order
    assert counts.tolist() == [expected[row] for row in order]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.uint32])
def test_hdf5_itself_reads_what_was_packed_for_it(dtype, monkeypatch):
    monkeypatch.setattr("fastajl.io.long_columns.COLUMN_CHUNK", 64)
    monkeypatch.setattr("fastajl.io.hdf5.CHUNK", 1000)
    values = np.random.default_rng(0).integers(2**32, size=3003).astype(dtype)
    with hdf5.claim("file", "model") as file, hdf5.writing(file, "model") as writer:
        writer.update({"table": values.reshape(3, -1).T}, "quick", 3)
        columns = ColumnWriter(writer, 3)
        for some in np.split(values, [0, 5, 5, 700, 2500]):
            columns.append("column", some)
        columns.finish()
    with h5py.File("file") as root:
        assert (
            root["column"][()].tolist() == values.tolist() == root["table"][()].T.ravel().tolist()
        )
    with hdf5.read("file") as stored:
        column = Column(stored, "column", dtype)
    for rows in slice(None), slice(0), slice(64, 128), slice(63, 2999):
        assert column[rows].tolist() == values[rows].tolist()
