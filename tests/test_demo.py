import numpy as np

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


def test_the_demo_marks_then_discovers_then_trains(cli, monkeypatch):
    monkeypatch.setattr("fastajl.api.demo.run_demo", lambda *_: [])  # the test above trains
    shown = cli("demo").out
    new = cli("idioms", "--new", "--top", 1, "-m", "en", "--json").json[0]["expression"]
    parts = ["The minister [[spilled the beans]]", "The cook spilled the beans on the"]
    parts += ["reveal a secret", new, "Least literal", "fastajl lsa"]
    places = [shown.index(part) for part in parts]
    assert places == sorted(places)
