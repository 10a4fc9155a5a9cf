import itertools
import lzma
import re

import pytest

from fastajl.lang.identify import language_name, language_of
from tests.conftest import SHARED

SAMPLES = [
    ("de", "Die Firma stellt die Produktion ein. Die Firma hat die Produktion eingestellt."),
    ("de", "der Firma stellen der Produktion ein der Firma haben der Produktion einstellen"),
    ("nl", "Het bedrijf heeft de productie stilgelegd, omdat er geen vraag meer naar was."),
    ("nl", "de man bellen zijn moeder op en zij geven de hoop niet op voor het kind"),
    ("hu", "A cég leállította a termelést, mert már nem volt rá kereslet, és az árak is estek."),
    ("en", "The firm has stopped production, as there was no more demand for it."),
    (None, "Læreren ber eleven lærer be elev"),
    (None, "make use work"),
    (None, "dog chase cat goat eat grass farmer grow wheat"),
    (None, "1 2 3 4 5 6 7 8 9"),
    (None, ""),
]


@pytest.mark.parametrize(("code", "text"), SAMPLES)
def test_a_language_is_named_only_when_sure(code, text):
    assert language_of(re.findall(r"\w+", text.lower())) == code


@pytest.mark.shared
@pytest.mark.parametrize("column", [1, 2], ids=["forms", "lemmas"])
@pytest.mark.parametrize("code", ["de", "en", "es", "fa", "hr", "it"])
def test_treebanks(code, column):
    (path,) = (SHARED / "marked").glob(f"parseme-{code}-*")
    with lzma.open(path, "rt", encoding="utf-8") as file:
        words = (line.split("\t")[column].lower() for line in file if line[0].isdigit())
        assert language_of(itertools.islice(words, 2000)) == code


def test_names():
    assert [language_name(code) for code in ("de", "zu", "xx")] == ["German", "Zulu", "xx"]
