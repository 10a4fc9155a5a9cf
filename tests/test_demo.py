import numpy as np

from fastajl.lang import kinds

IDIOMS = ["take place", "take advantage", "pay tribute", "give rise", "take part", "give birth"]
IDIOMS += ["make use", "play role", "pay attention", "lose sight", "change hand", "lay foundation"]
IDIOMS += ["pay homage", "set record", "serve purpose"]
LITERAL = ["buy land", "read book", "visit city", "sell land", "destroy building", "kill people"]
LITERAL += ["purchase land", "describe film", "own land", "attack town", "teach student"]


def test_the_demo_separates_idioms_from_literal_phrases(cli):
    shown = cli("demo", "-o", "kept", "--json").json
    idioms, literal = (
        np.array(
            [row["score"] for row in cli("score", *some, "-m", "kept/model.h5", "--json").json]
        )
        for some in (IDIOMS, LITERAL)
    )
    assert (idioms[:, None] < literal).mean() > 0.95
    assert len({row["phrase"] for row in shown[:15]} & set(IDIOMS)) >= 3


def test_the_demo_shows_every_kind_and_marks_only_the_figurative_use(cli, monkeypatch):
    monkeypatch.setattr("fastajl.api.demo.run_demo", lambda *_: [])  # the test above trains
    shown = cli("demo").out
    assert all(f"  {kind} " in shown for kind in kinds.EXTRACTED)
    assert "They [[took]] the cost [[into account]]" in shown
    assert "[[bore fruit]]" in shown and "These shrubs bear small edible fruits in" in shown
