"""How a corpus's words are written in a headword, and what each is as an article."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastajl.io.sentences import DESCRIBED, Lexicon, Sentences
from fastajl.io.strings import SPACE, Numbering, Strings, is_unusual
from fastajl.kernels.strings import JOINED
from fastajl.lang import grammar as g
from fastajl.lang.language import Language, plain
from fastajl.models import evidence
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.parallel import in_order
from fastajl.training.expressions import use_signs as u

NOTHING, _UNSEEN = 0, -1  # the first is the empty string's number
CAPITAL = 0.95  # the share of capitals from which a word is cited with one


@dataclass
class Spelling:
    """Each array has a last entry for no word at all, and the others are for word types.

    Forms, and the words of a headword, are numbers among the `strings`.
    """

    lexicon: Lexicon
    language: Language
    vocabulary: Vocabulary
    counts: np.ndarray
    lemmas: np.ndarray  # in the vocabulary, or -1
    threads: int = 1

    def __post_init__(self) -> None:
        self.classes, self.flags = (
            np.append(self.lexicon.traits[:, x], np.int32(0)) for x in (g.CLASS, g.FLAGS)
        )
        self.strings = Numbering([""])

        def lowered(start: int) -> Strings:
            (forms := self.lexicon.forms(slice(start, start + DESCRIBED)).lowered(plain)).hashes(16)
            return forms

        pieces = in_order(lowered, range(0, len(self.lexicon.types), DESCRIBED), self.threads)
        self.forms = np.concatenate([*map(self.strings.add, pieces), [NOTHING]], dtype=np.int32)
        capitals, self._forms = self.flags & g.CAPITALISED > 0, len(self.strings)
        totals = np.bincount(self.forms, self.counts)
        shares = np.bincount(self.forms, self.counts * capitals) / np.maximum(totals, 1)
        keeps = self.classes & (g.NAME | g.NOUN * self.language.capital_nouns) > 0
        keeps |= (shares >= CAPITAL)[self.forms] & (self.classes & (g.PERSONAL | g.ADJECTIVE) > 0)
        self._cited = np.where(keeps & capitals, _UNSEEN, self.forms)
        self.owners = (self.flags & g.POSSESSIVE > 0) & (self.classes & ~g.ADJECTIVE > 0)
        # What shows a name, which a noun's capital does not where every noun has one.
        self.named = capitals & (self.classes & g.NOUN * self.language.capital_nouns == 0)
        self.named = (self.named & (self.classes != g.PERSONAL)) | (self.classes == g.NAME)
        self.articles = self._articles()

    def number(self, word: str) -> int:
        return int(self.strings.add([word])[0])

    def cited(self, types: np.ndarray) -> np.ndarray:
        """Their forms, with a capital where a headword keeps one."""
        if len(new := np.unique(types[self._cited[types] == _UNSEEN])):
            self._cited[new] = self.strings.add(self.lexicon.forms(new))
        return self._cited[types]

    def forms_of(self, words: Iterable[str] | Strings) -> np.ndarray:
        """Their numbers, or -1 for those that no type is written as."""
        found = self.strings.find(words)
        return np.where(found < self._forms, found, -1)

    def among(self, words: Iterable[str], types: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Which of some types, or of all, are written as one of these words."""
        chosen = np.zeros(self._forms + 1, bool)
        chosen[self.forms_of(words)] = True
        return chosen.take(self.forms[types])

    def test(self, holds: Callable[[str], bool], types: np.ndarray) -> np.ndarray:
        """Whether something holds for the form of each of these types."""
        forms, which = np.unique(self.forms[types], return_inverse=True)
        return np.fromiter(map(holds, self.strings.strings[forms]), bool)[
            which.reshape(types.shape)
        ]

    @cached_property
    def commonest_types(self) -> np.ndarray:
        """For each form, the commonest type that is written so; the last of equals."""
        best = np.full(self._forms, -1)
        np.maximum.at(best, self.forms, self.counts << 32 | np.arange(len(self.forms)))
        return (best & 0xFFFFFFFF).astype(np.int32)

    @cached_property
    def table(self) -> np.ndarray:
        """Each type, as the kernels of `use_signs` read it."""
        language, traits = (
            self.language,
            self.classes | self.articles.astype(np.int32) << u.FRAME + 1,
        )
        for bit, has in (
            (u.PLURAL, self.flags & g.PLURAL > 0),
            (u.IS_ARTICLE, self.among(language.articles | language.possessives)),
            (u.IS_OWNER, self.articles == evidence.OWNED),
            (u.IS_PERSON, self.among(language.persons) | (self.classes == g.NAME)),
            (
                u.IS_PARTICIPLE,
                self.flags & (g.NONFINITE | g.BASE_FORM | g.INFINITIVE) == g.NONFINITE,
            ),
        ):
            traits |= has * np.int32(1 << bit)
        return np.column_stack([self.forms * 2 + self.named, self.lemmas, traits])

    def text(self, sentences: Sentences, roles: np.ndarray, first: tuple[int, int]) -> u.Text:
        """For those kernels. `first` is where the sentences start: at which token and sentence."""
        columns = sentences.starts, sentences.words, sentences.heads, sentences.spaces
        return u.Text._make([*columns, np.ascontiguousarray(roles), self.table, *map(int, first)])

    def joined(self, words: np.ndarray, spaces: np.ndarray) -> list[str]:
        """Each row of words as a text. NOTHING is no word, but a space may follow it."""
        is_word = words != NOTHING
        is_word[:, 0] |= ~is_word.any(axis=1)
        rows, _ = np.nonzero(is_word)
        before = (np.cumsum(spaces > 0, axis=1, dtype=np.int8) - (spaces > 0))[is_word]
        endings = np.where(np.diff(before, append=0) > 0, SPACE, JOINED)
        endings[np.diff(rows, append=-1) != 0] = 0
        pieces = self.strings.strings[words[is_word]]
        texts = Strings.parted(pieces.gathered(endings)).tolist()
        for row in np.unique(rows[pieces.holding(is_unusual)]).tolist():
            texts[row] = " ".join(texts[row].split())
        return texts

    @cached_property
    def _base_counts(self) -> np.ndarray:
        """How often each form is a verb's dictionary form. Any other use counts a little."""
        is_base = self.flags & (g.BASE_FORM | g.INFINITIVE) > 0
        return np.append(np.bincount(self.forms, self.counts * (is_base + 1e-6)), 0)

    def cited_verbs(self, lemmas: np.ndarray, types: np.ndarray) -> np.ndarray:
        """The dictionary form of verbs that have these lemmas, and are used as these types.

        A lemmatiser may make "bogge" of "bogged". Where the corpus prefers another spelling, the
        verb is cited as it was used, since no pattern with the right lemma would match it.
        """
        pairs, places = np.unique(lemmas.astype(np.int64) << 32 | types, return_inverse=True)
        counts = self._base_counts
        cited = [self.vocabulary.lemmas[lemma] for lemma in (pairs >> 32).tolist()]
        rare, language = np.flatnonzero(counts[self.forms_of(cited)] < 1), self.language
        forms = self.strings.strings[self.forms[pairs[rare] & 0xFFFFFFFF]].tolist()
        guesses = [
            (language.dictionary_forms(x, "verb") + language.infinitives(x))[1:] for x in forms
        ]
        every = [*{*cited, *itertools.chain(*guesses)}]
        seen = dict(zip(every, counts[self.forms_of(every)].tolist(), strict=True))
        for at, form, others in zip(rare.tolist(), forms, guesses, strict=True):
            best = max([cited[at], *others], key=seen.__getitem__)
            cited[at] = best if cited[at] in (best, form) else form
        return self.strings.add(cited)[places]

    def _articles(self) -> np.ndarray:
        """What each type is where it determines a noun."""
        found = np.full(len(self.forms), evidence.OTHER_ARTICLE, np.int8)
        for lemma, article in zip(
            evidence.commonest_articles(self.vocabulary).tolist(),
            (evidence.FIRST, evidence.SECOND),
            strict=False,
        ):
            same = self.language.stand_ins.get(self.vocabulary.lemmas[lemma], ())
            found[(self.lemmas == lemma) | self.among(same)] = article
        found[self.owners | (self.classes & (g.NOUN | g.NAME | g.PERSONAL) > 0)] = evidence.OWNED
        found[-1] = evidence.BARE
        return found
