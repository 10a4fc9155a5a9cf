"""Patterns, and the matcher that finds them."""

import contextlib
import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastajl.corpus.parsed import ParsedInputs
from fastajl.io.options import Reading
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.lang.kinds import NAMES
from fastajl.lang.language import language_for
from fastajl.phrases.match_index import Patterns
from fastajl.phrases.matcher import Matcher
from fastajl.phrases.pattern import BadPattern, pattern_of
from fastajl.tagging.dictionary_files import load_dictionary
from tests.conftest import SHARED

ENGLISH = language_for("en")


def unparsed(texts):
    """Sentences with no tree, whose words are their own lemmas."""
    lexicon, words = Lexicon(), [word for text in texts for word in text]
    types = lexicon.add_types([f"{word}\t{word}\tNOUN\tNN\t_" for word in words])
    lexicon.add_labels(["spaCy English\tdep"])
    tokens, lengths = np.zeros(len(words), np.int16), np.array([*map(len, texts)], np.int16)
    return Sentences(types, tokens, tokens, tokens, lengths, *[lengths * 0] * 3), lexicon


def found_in(text, *phrases):
    sentences, lexicon = unparsed([words := text.split()])
    uses = Matcher([pattern_of(one, ENGLISH) for one in phrases], ENGLISH, lexicon)(sentences)
    rows = zip(uses.patterns.tolist(), uses.tokens.tolist(), strict=True)
    return [(phrases[at], " ".join(words[x] for x in own if x >= 0)) for at, own in rows]


@pytest.mark.parametrize(
    ("phrase", "text", "words"),
    [
        ("add fuel to the fire/flames", "add fuel to the flames", "add fuel to the flames"),
        ("add fuel to the fire / flames", "add fuel to the fire", "add fuel to the fire"),
        ("a whale of a (good) time", "a whale of a good time", "a whale of a good time"),
        ("a whale of a (good) time", "a whale of a time", "a whale of a time"),
        ("pull sb’s leg", "pull his leg", "pull leg"),
        ("give someone the slip", "give them the slip", "give the slip"),
        ("stake a/one's claim", "stake her claim", "stake claim"),
        ("beside oneself", "beside herself", "beside"),
        ("face-to-face", "face to face", "face to face"),
        ("face to face", "face - to - face", "face to face"),
        ("well-heeled", "well-heeled", "well-heeled"),
        ("ham-fisted/handed", "ham handed", "ham handed"),
        ("ham-fisted/handed", "he handed it", None),
        ("raison d’être", "raison d' être", "raison d' être"),
        ("raison d'être", "raison d’être", "raison d’être"),
        ("can't help it", "ca n’t help it", "ca n’t help it"),
        ("Curry Favour", "CURRY FAVOR", "CURRY FAVOR"),
        ("theater of war", "theatre of war", "theatre of war"),
        ("fine line", "ﬁne line", "ﬁne line"),
        ("or something", "tea or something", "or something"),
        ("in the way", "in a way", None),
        ("at this point", "at some point", None),
        ("you know,", "you know , tea", "you know"),
        ("you know,", "you know tea", None),
    ],
)
def test_phrases_as_people_write_them(phrase, text, words):
    assert found_in(text, phrase) == ([(phrase, words)] if words else [])


def test_a_use_goes_to_the_closest_of_two_patterns_with_the_same_words():
    rivals = "take place", "take one's place"
    assert found_in("take place", *rivals) == [("take place", "take place")]
    assert found_in("take her place", *rivals) == [("take one's place", "take place")]


@pytest.mark.parametrize("phrase", ["", "?!", "(", "kick (the bucket", "the", "word " * 41])
def test_a_phrase_that_could_never_match_is_refused(phrase):
    with pytest.raises(BadPattern):
        pattern_of(phrase, ENGLISH)


WORDS = st.sampled_from(["cat", "dog", "hen", "owl"])


@given(
    st.lists(st.lists(WORDS, min_size=1, max_size=12), min_size=1, max_size=5),
    st.lists(st.lists(WORDS, min_size=2, max_size=4, unique=True), max_size=4, unique_by=tuple),
)
def test_with_no_tree_it_finds_what_a_plain_search_does(texts, phrases):
    sentences, lexicon = unparsed(texts)
    patterns = [pattern_of(" ".join(one), language_for(None)) for one in phrases]
    uses = Matcher(patterns, language_for(None), lexicon)(sentences)
    expected = {
        (number, start + at)
        for text, start in zip(texts, sentences.starts.tolist(), strict=False)
        for number, phrase in enumerate(phrases)
        for at in range(len(text))
        if text[at : at + len(phrase)] == phrase
    }
    assert set(zip(uses.patterns.tolist(), uses.tokens[:, 0].tolist(), strict=True)) == expected


def test_a_sentence_that_is_all_uses_loses_none():
    assert len(found_in("red tape " * 95, "red tape")) == 95


def test_with_no_parse_a_phrase_is_located_and_its_changes_counted():
    matcher = Matcher([pattern_of("kick the bucket", ENGLISH)], ENGLISH, Lexicon())
    texts = ["he kicked the bucket", "kick a big bucket", "the bucket was kicked", "a cow"]
    uses = matcher.locate([text.split() for text in texts], [0] * 4)
    assert uses.sentences.tolist() == [0, 1, 2]
    assert (uses.reworded.tolist(), uses.modifiers.tolist()) == ([0, 1, 0], [0, 1, 0])
    assert uses.moved.tolist() == [0, 0, 1]


@pytest.mark.shared
def test_compiled_code_finds_what_plain_python_does(monkeypatch):
    parsed, dictionary = ParsedInputs(Reading(), 1), load_dictionary(None, ENGLISH)
    sentences = next(parsed.all_sentences([SHARED / "parsed" / "en_ewt-ud-dev+test.conllu.xz"]))
    patterns, found = [*map(dictionary.pattern, dictionary.entries)], []
    for little in (0, 10**9):
        monkeypatch.setattr("fastajl.kernels.plain.LITTLE", little)
        uses = Matcher(patterns, ENGLISH, parsed.lexicon)(sentences)
        found.append([column.tolist() for column in vars(uses).values()])
    assert found[0] == found[1] and len(uses) > 50


@pytest.mark.parametrize("code", ["en", "de", "es", "fr", None])
def test_headwords_read_by_their_frames_are_the_patterns_of_each(code):
    language, draw = language_for(code), random.Random(0)
    words = (
        "spill beans Face aufwerfen darse cuenta a alguien l'eau face-to-face (very well) ) x/y / ,"
    )
    words = [*words.split(), "wait,", "can't", *sorted({*language.slots, *language.articles})[:9]]
    words += sorted(language.possessives)[:3] + words[:3] * 6
    texts = [" ".join(draw.choices(words, k=draw.randrange(6))) for _ in range(1500)]
    numbers, expected = np.array([draw.randrange(len(NAMES)) for _ in texts]), {}
    for row, text in enumerate(texts):
        with contextlib.suppress(BadPattern):
            pattern = pattern_of(text, language, NAMES[numbers[row]])
            if len(pattern.wordings[-1 if language.prefixes else 0]) > 1:
                expected[row] = pattern

    def spelled(patterns):
        own = [(patterns.choices[x], patterns.choices[y], z) for x, y, z in patterns.words.tolist()]
        ends = np.cumsum([0, *patterns.sizes]).tolist()
        wordings = (tuple(own[start:stop]) for start, stop in itertools.pairwise(ends))
        return [
            {*itertools.islice(wordings, x)} for x in patterns.wordings
        ], patterns.needs.tolist()

    patterns, rows = Patterns.read(texts, numbers, language)
    assert rows.tolist() == list(expected) and len(rows) > 500
    assert spelled(patterns) == spelled(Patterns.of([*expected.values()]))
