"""How a corpus's words are written in a headword, and what each is as an article."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fastajl.io.sentences import Lexicon, Numbering
from fastajl.lang import grammar as g
from fastajl.lang.language import Language, plain
from fastajl.models import evidence
from fastajl.phrases.vocabulary import Vocabulary

CAPITAL = 0.95  # the share of capitals from which a word is cited with one


@dataclass
class Spelling:
    """Each array has a last entry for no word at all, and the others are for word types."""

    lexicon: Lexicon
    language: Language
    vocabulary: Vocabulary
    counts: np.ndarray
    lemmas: np.ndarray  # in the vocabulary, or -1

    def __post_init__(self) -> None:
        traits = np.vstack([self.lexicon.traits, np.zeros(4, np.int32)])
        self.classes, self.flags = traits[:, g.CLASS].copy(), traits[:, g.FLAGS].copy()
        written = [*self.lexicon.forms(0), ""]
        self.plain = Numbering()
        self.forms = self.plain.add([*map(plain, written)])
        capitals = self.flags & g.CAPITALISED > 0
        shares = np.bincount(self.forms, self.counts * capitals) / np.maximum(self.form_counts, 1)
        keeps = self.classes & (g.NAME | g.NOUN * self.language.capital_nouns) > 0
        keeps |= (shares[self.forms] >= CAPITAL) & (self.classes & (g.PERSONAL | g.ADJECTIVE) > 0)
        self.cited = np.array(self.plain.strings, object)[self.forms]
        for at in np.flatnonzero(keeps & capitals).tolist():
            self.cited[at] = written[at]
        self.owners = (self.flags & g.POSSESSIVE > 0) & (self.classes & ~g.ADJECTIVE > 0)
        # What shows a name, which a noun's capital does not where every noun has one.
        self.named = capitals & (self.classes & g.NOUN * self.language.capital_nouns == 0)
        self.named = (self.named & (self.classes != g.PERSONAL)) | (self.classes == g.NAME)
        self.articles = self._articles()

    @property
    def form_counts(self) -> np.ndarray:
        return np.bincount(self.forms, self.counts)

    def among(self, words: Iterable[str]) -> np.ndarray:
        """Which types are written as one of these words."""
        chosen, numbers = np.zeros(len(self.plain), bool), self.plain.numbers
        chosen[[numbers[word] for word in words if word in numbers]] = True
        return chosen[self.forms]

    def commonest_types(self) -> np.ndarray:
        """For each type, the commonest of those that are written like it."""
        order, best = np.argsort(self.counts, kind="stable"), np.zeros(len(self.plain), np.int32)
        best[self.forms[order]] = order
        return best[self.forms]

    def cited_verbs(self, lemmas: np.ndarray, types: np.ndarray) -> np.ndarray:
        """The dictionary form of verbs that have these lemmas, and are used as these types.

        A lemmatiser may make "bogge" of "bogged". Where the corpus prefers another spelling, the
        verb is cited as it was used, since no pattern with the right lemma would match it.
        """
        pairs, places = np.unique(lemmas.astype(np.int64) << 32 | types, return_inverse=True)
        is_base = self.flags & (g.BASE_FORM | g.INFINITIVE) > 0
        counts = np.append(np.bincount(self.forms, self.counts * (is_base + 1e-6)), 0).tolist()
        numbers, cited = self.plain.numbers, []
        for lemma, word in zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True):
            own, form = self.vocabulary.lemmas[lemma], self.plain.strings[self.forms[word]]
            guesses = self.language.dictionary_forms(form, "verb") + self.language.infinitives(form)
            if counts[numbers.get(own, -1)] < 1:
                best = max([own, *guesses[1:]], key=lambda x: counts[numbers.get(x, -1)])
                own = best if own in (best, form) else form
            cited.append(own)
        return np.array(cited, object)[places]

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


def joined(words: np.ndarray, spaces: np.ndarray) -> list[str]:
    """Each row of strings as a text. An empty string is no word, but may end one."""
    pieces = np.empty((len(words), 2 * words.shape[1]), object)
    pieces[:, ::2], pieces[:, 1::2] = words, np.array(["", " "], object)[spaces.astype(np.int8)]
    return [" ".join("".join(row).split()) for row in pieces.tolist()]
