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
