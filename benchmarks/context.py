"""An experiment: does the subject tell "tree bears fruit" from "effort bears fruit"?

A use counts as literal as far as the composed vector fits its subject better than the phrase's own
vector does. The subjects below are model-labelled, and were listed before any score was seen.
"""

import numpy as np

import fastajl
from benchmarks import common, recipe

USES = {  # literal subjects, idiomatic subjects
    "bear fruit": ("tree plant vine", "effort talk strategy"),
    "open door": ("guard woman driver", "decision law discovery"),
    "shed light": ("lamp sun candle", "study document research"),
    "break ground": ("plow root bulldozer", "film book study"),
    "take root": ("seed plant tree", "idea movement democracy"),
    "draw line": ("pen artist pencil", "court government law"),
    "pave way": ("worker crew contractor", "agreement victory reform"),
    "raise flag": ("soldier sailor marine", "report transaction behavior"),
    "lay foundation": ("mason builder worker", "theory research treaty"),
    "hit wall": ("car bullet ball", "negotiation talk career"),
    "send signal": ("transmitter sensor satellite", "decision vote verdict"),
    "cross line": ("train runner road", "comment joke behavior"),
    "build bridge": ("engineer army company", "dialogue music diplomacy"),
    "catch fire": ("house engine ship", "idea campaign movement"),
    "close door": ("driver guard woman", "ruling decision law"),
    "turn corner": ("car truck bus", "economy industry war"),
}


def literalness(model, subjects, phrase):
    """s·c − s·n for each subject."""
    uses = [(subject, *phrase.split()) for subject in subjects]
    return (model.vector(uses, "composed") - model.vector(uses, "noncompositional")).sum(axis=1)


def main():
    common.parser(__doc__).parse_args()
    rows = []
    for name, paths in zip(
        recipe.CORPORA, zip(*map(recipe.members, (1, 2, 3)), strict=True), strict=True
    ):
        shares = []
        for model in map(fastajl.load, paths):
            wins, listed, nouns = [], set(model.listed()), set(model.contents.nouns)
            for phrase, sides in USES.items():
                if tuple(phrase.split()) in listed:
                    known = ([word for word in side.split() if word in nouns] for side in sides)
                    literal, idiomatic = (literalness(model, side, phrase) for side in known)
                    wins.append((literal[:, None] > idiomatic).ravel())
            shares.append(np.concatenate(wins).mean())
        rows.append([name, len(wins), sum(map(len, wins)), ", ".join(f"{s:.2f}" for s in shares)])
    common.table(
        ["corpus", "phrases", "pairs of uses", "ordered rightly, by seed (chance 0.5)"], rows
    )


if __name__ == "__main__":
    main()
