"""Strings as arrays, interpreted and compiled, against Python's own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastajl.io.strings import Numbering, Strings, joined, spliced
from fastajl.kernels import strings as kernels
from fastajl.lang.language import plain
from fastajl.support.parallel import in_order

WORDS = st.lists(
    st.text("aZ é’ﬁ-İ\t😀", max_size=9).map(lambda x: x * (1 + 9 * ("-" in x))), max_size=30
)
KERNELS = kernels.gather, kernels.add_hashes, kernels.look_up, kernels.intern, kernels.rehash


@pytest.fixture(params=[-1, 10**12], ids=["compiled", "interpreted"], scope="module", autouse=True)
def mode(request):
    with pytest.MonkeyPatch.context() as patch:
        for name in "LITTLE", "MANY":
            patch.setattr(f"fastajl.kernels.plain.{name}", request.param)
        for kernel in KERNELS:
            patch.setattr(kernel, "_loaded", None)
        yield


@given(WORDS)
def test_strings_do_what_pythons_do(words):
    strings = Strings.of(words)
    assert strings.tolist() == [strings[at] for at in range(len(words))] == words
    assert strings[::-1].packed().tolist() == words[::-1]
    assert strings.lowered(plain).tolist() == [*map(plain, words)]
    assert strings[strings.alphabetical()].tolist() == sorted(words)
    assert strings.holding(lambda text: text == ord("Z")).tolist() == ["Z" in x for x in words]
    parts, owners = strings.words()
    expected = [(part, at) for at, word in enumerate(words) for part in word.split(" ") if part]
    assert [*zip(parts, owners.tolist(), strict=True)] == expected


@given(WORDS, st.lists(st.integers(0, 10**12), min_size=30, max_size=30))
def test_columns_are_joined_as_python_joins_them(words, numbers):
    numbers = np.array(numbers[: len(words)], np.int64)
    rows = joined("é", Strings.of(words).only(numbers % 2 == 0), Strings.numerals(numbers))
    expected = [f"é{word * (1 - n % 2)}{n}" for word, n in zip(words, numbers, strict=True)]
    assert rows.tolist() == expected
    cut = len(words) // 2
    halves = rows.grouped(np.array([0, cut, len(words)]))
    assert halves.tolist() == ["".join(expected[:cut]), "".join(expected[cut:])]


def test_stretches_of_a_text_are_replaced():
    text, others = Strings.of(["año nuevo"]).text, Strings.of(["el ", "n", ""])
    changed = spliced(text, np.array([0, 1, 5]), np.array([0, 3, 8]), others)
    assert changed.tobytes().rstrip(b"\0") == b"el ano vo"


@given(WORDS, WORDS, WORDS)
def test_a_numbering_is_by_first_appearance(new, more, asked):
    numbering, numbers = Numbering(), {}
    numbering.add_new(Strings.of(dict.fromkeys(new)))
    expected = [numbers.setdefault(word, len(numbers)) for word in new + more]
    assert numbering.add(more).tolist() == expected[len(new) :]
    assert numbering.find(asked + new).tolist() == [numbers.get(x, -1) for x in asked + new]
    assert numbering.strings.tolist() == list(numbers)


def test_a_hash_is_of_the_bytes_alone():
    words = ["", "a", "eight ch", "eight cha", "é" * 40]
    alone = np.vstack(
        [
            Strings.of([word]).hashes(usual)
            for word, usual in zip(words, range(0, 80, 16), strict=True)
        ]
    )
    hashes = np.empty_like(alone)
    kernels.add_hashes.interpreted((x := Strings.of(words)).text, x.starts, x.stops, 8, hashes)
    assert alone.tolist() == Strings.of(words).hashes().tolist() == hashes.tolist()
    assert len(set(alone[:, 0].tolist())) == len(words)


def test_threads_agree_on_the_numbers():
    numbering, batches = (
        Numbering(),
        np.random.default_rng(0).integers(900, size=(30, 50)).astype(str),
    )
    numbers = list(in_order(numbering.add, batches.tolist(), 8))
    assert numbering.strings[np.concatenate(numbers)].tolist() == batches.ravel().tolist()
    assert len(numbering) == len(np.unique(batches))
