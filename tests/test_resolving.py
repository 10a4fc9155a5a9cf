"""Typed words that fit more than one phrase."""

import numpy as np
import pytest

from fastajl.lang import grammar as g
from fastajl.phrases.resolving import Resolver
from fastajl.phrases.typed import Typed
from fastajl.phrases.vocabulary import Vocabulary

# Each lemma's commonest class, its other class, and its forms.
WORDS = {
    "the": (g.OTHER, 0, "the"),
    "his": (g.OTHER, 0, "his"),
    "'s": (g.OTHER, 0, "'s"),
    "to": (g.OTHER, g.ADPOSITION, "to"),
    "have": (g.OTHER, g.VERB, "have has had"),
    "of": (g.ADPOSITION, 0, "of"),
    "in": (g.ADPOSITION, 0, "in"),
    "up": (g.ADPOSITION, g.NOUN, "up"),
    "back": (g.ADVERB, g.NOUN, "back"),
    "line": (g.NOUN, g.VERB, "line lined"),
    "turn": (g.VERB, 0, "turn turned turning"),
    "root": (g.NOUN, 0, "root roots"),
    "top": (g.NOUN, 0, "top"),
    "be": (g.AUXILIARY, 0, "be is was been"),
    "will": (g.AUXILIARY, 0, "will"),
    "never": (g.ADVERB, 0, "never"),
    "tide": (g.NOUN, 0, "tide"),
    "set": (g.VERB, g.NOUN, "set"),
    "stage": (g.NOUN, g.VERB, "stage"),
    "clear": (g.ADJECTIVE, g.VERB, "clear"),
}
PHRASES = {
    "have root": {"verb-object": 50},
    "have up": {"verb-particle": 500},
    "to top": {"preposition-noun": 50},
    "line up": {"noun-noun": 200, "verb-particle": 50},
    "turn back": {"verb-particle": 200, "verb-object": 20},
    "turn tide": {"verb-object": 40},
    "tide turn": {"subject-verb": 30},
    "set stage": {"verb-object": 90},
    "set up stage": {"verb-object": 15},
    "clear stage": {"verb-object": 15},
    "line root": {"verb-object": 15},
    "clear line": {"adjective-noun": 300, "noun-noun": 11},
    "line 's root": {"other": 15},
    "tide be up": {"other": 15},
    "set in line": {"verb-preposition-noun": 15},
}


@pytest.mark.parametrize(
    ("typed", "lemmas", "kind"),
    [
        ("has his roots in", "have root", "verb-object"),
        ("to the top of", "to top", "preposition-noun"),
        ("lined up", "line up", "verb-particle"),
        ("line up", "line up", "verb-particle"),
        ("had turned back", "turn back", "verb-particle"),
        ("to turn back", "turn back", "verb-particle"),
        ("turned his back", "turn back", "verb-object"),
        ("the tide was turned", "turn tide", "verb-object"),
        ("the tide is turning", "tide turn", "subject-verb"),
        ("the tide will never turn", "tide turn", "subject-verb"),
        ("the stage is set", "set stage", "verb-object"),
        ("the stage was set up", "set up stage", "verb-object"),
        ("set the stage up", "set up stage", "verb-object"),
        ("the stage was set in line", "set in line", "verb-preposition-noun"),
        ("never set the stage", "set stage", "verb-object"),
        ("root lined", "line root", "verb-object"),
        ("tide turned", "tide turn", "subject-verb"),
        ("the root was turned", "turn root", "verb-object"),
        ("the stage is clear", "stage be clear", None),
        ("turn the tide of the stage", "turn tide of stage", None),
        ("at the top of the stage", "at top of stage", None),
        ("turn the tide/root", "turn tide", "verb-object"),
        ("turn the tide up", "turn up tide", "verb-object"),
        ("line up to", "line up to", None),
        ("line her up", "line up", "verb-particle"),
        ("the line's roots", "line 's root", "other"),
        ("the tide's up", "tide be up", "other"),
        ("set (up) the stage", "set up stage", "verb-object"),
    ],
)
def test_the_wording_decides_before_the_count(typed, lemmas, kind):
    found = resolved(typed)
    assert (found.words, found.kind) == (tuple(lemmas.split()), kind)


def test_a_listed_compound_is_the_commoner_of_its_two_kinds():
    assert resolved(Typed("clear line", "noun-noun")).occurrences == 300
    assert resolved(Typed("clear\tline", "noun-noun", is_lemmas=True)).occurrences == 11


def resolved(typed):
    main, other, forms = zip(*WORDS.values(), strict=True)
    spelled, owners = zip(
        *((f, at) for at, own in enumerate(forms) for f in own.split()), strict=True
    )
    classes = np.array(main), np.array(main) | other
    vocabulary = Vocabulary([*WORDS], np.ones(len(WORDS)), *classes, [*spelled], np.array(owners))
    return Resolver(vocabulary, lambda words: PHRASES.get(" ".join(words), {})).resolve(typed)
