"""Finds a model's expressions in sentences, and judges each use."""

import logging
import threading
from collections.abc import Sequence

import numpy as np

from fastajl.io.options import Reading
from fastajl.io.sentences import Growing, Lexicon, Sentences
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.identify import language_name
from fastajl.models import evidence, verdicts
from fastajl.models.expression_model import SentenceModel
from fastajl.models.expression_table import SHARE
from fastajl.phrases import wording as w
from fastajl.phrases.extractor import OVERFULL, Extracted, Extractor
from fastajl.phrases.keys import KeyIndex
from fastajl.phrases.vocabulary import CONTENT
from fastajl.tagging import use_evidence
from fastajl.tagging.marks import Marks, in_order, without_parts
from fastajl.tagging.scoring_uses import genitive_of
from fastajl.tagging.use_evidence import Meanings, Uses, Weights

log = logging.getLogger(__name__)

MARKED = verdicts.CLASSES[: verdicts.COLLOCATION]
# The score from which a use is taken to be literal, for each class. The noun of a light verb, and
# often the verb of a phrasal one, keep their meaning, so those score higher than an idiom does.
LITERAL_FROM = np.array([0.55, 0.99, 0.9, 0.7, 0.5])
# An adverb keeps its meaning, as in "came back", so a use has to score far lower. The parser says
# what is one, and so does the model, of a word that is an adverb in most of its corpus.
ADVERB_LITERAL_FROM = 0.1
USUAL_ARTICLE = 0.4  # the share from which an article is a word of its idiom
FREELY_MODIFIED = 0.2  # and that of modifiers from which it is not fixed: "take a closer look"
_PARTICLE = kinds.NAMES.index("verb-particle")


class Tagger:
    """Any number of threads may call one at once. `classes` are those that it looks for."""

    def __init__(
        self,
        model: SentenceModel,
        lexicon: Lexicon,
        classes: Sequence[str] = MARKED,
        weights: Weights | None = None,
    ) -> None:
        self.model, self.table, self.lexicon = model, model.expressions, lexicon
        self.weights, self.meanings = (
            weights or use_evidence.default_weights(),
            Meanings(self.table.words),
        )
        self.extractor, self.articles = (
            Extractor(lexicon, Reading()),
            w.article_classes(model.vocabulary),
        )
        self.wanted = np.array([name in classes for name in verdicts.CLASSES])
        self.genitive, self._numbers, self._lock = genitive_of(model), Growing(), threading.Lock()
        self.overfull = 0  # sentences that were skipped for holding too many phrases
        self._languages: set[str | None] = {None, model.summary.get("language")}
        # Only pairs with a wanted row are worth looking up, and those that may be unseen.
        rows = self.wanted[self.table.verdicts.classes] & (self.table.is_fragment == 0)
        self._is_wanted = np.append(rows, False)  # each with a last entry for "no row"
        self._scores = np.append(self.table.verdicts.scores, np.nan)
        self._classes = np.append(self.table.verdicts.classes, verdicts.FREE)
        self._worthwhile = KeyIndex(self.table.keys[rows])
        _ = self.table.variants, self.table.pairs  # built before any thread asks

    def numbers(self, lemmas: np.ndarray) -> np.ndarray:
        """From the text's numbers for lemmas to the model's. -1 stays, and an unknown one is -2."""
        with self._lock:
            new = self.lexicon.lemmas.strings[len(self._numbers.array) :]
            found = self.model.vocabulary.numbered(new)
            self._numbers.extend(np.where(found < 0, -2, found))
        return np.where(
            lemmas < 0,
            -1,
            self._numbers.array.take(lemmas, mode="clip") if len(self._numbers.array) else -1,
        )

    def __call__(self, sentences: Sentences) -> Marks:
        """Every use, the literal ones too."""
        self._check_language(sentences)
        found = self.extractor(sentences)
        with self._lock:
            self.overfull += found.skipped[OVERFULL]
        return self.mark(found)

    def _check_language(self, sentences: Sentences) -> None:
        for source in sentences.sources[:1].tolist() + sentences.sources[-1:].tolist():
            if (language := self.lexicon.language(source)) not in self._languages:
                self._languages.add(language)
                if language and (own := self.model.summary.get("language")):
                    log.warning(
                        f"{self.lexicon.place(source, 0)} seems to be in "
                        f"{language_name(language)}, but {self.model.name} is a model of "
                        f"{language_name(own)}; train one on text in the same language"
                    )

    def _candidates(self, found: Extracted, lemmas: np.ndarray) -> tuple[np.ndarray, ...]:
        """The places of the occurrences to judge, with their wording, rows and classes."""
        table, keys = self.table, found.keys.copy()
        keys[:, kinds.HEAD :] = self.numbers(keys[:, kinds.HEAD :])
        # A parser's particle makes a phrasal verb, however rare the pair.
        dependents = found.occurrences[:, g.DEPENDENT]
        roles = self.lexicon.roles(found.sentences.labels[dependents], found.traits[dependents])
        phrasal = (keys[:, kinds.KEY_KIND] == _PARTICLE) & (roles == g.AS_PARTICLE)
        phrasal &= found.traits[dependents, g.CLASS] & (g.NOMINAL | g.VERB) == 0
        some = np.flatnonzero((self._worthwhile.find(keys) >= 0) | phrasal)
        wording = w.wording_of(found.occurrences[some], lemmas, found.traits, self.articles)
        rows = w.expression_of(table.variants, table.pairs.find(keys[some]), wording)
        classes = np.where(phrasal[some], verdicts.PHRASAL_VERB, self._classes[rows])
        keep = np.where(phrasal[some], self.wanted[verdicts.PHRASAL_VERB], self._is_wanted[rows])
        keep &= (wording[:, w.CAPITALISED] == 0) | phrasal[some]
        keep &= ~self._is_another(keys[some], wording, rows, classes)
        return some[keep], wording[keep], rows[keep], classes[keep], phrasal[some][keep]

    def _is_another(
        self, keys: np.ndarray, wording: np.ndarray, rows: np.ndarray, classes: np.ndarray
    ) -> np.ndarray:
        """A modifier makes another phrase of a verbless one that takes many: "at the same time"."""
        shares, condition, _ = self._usual(rows)
        verbless = ~np.array([kind.is_verbal for kind in kinds.TABLE])[keys[:, kinds.KEY_KIND]]
        modified = (wording[:, w.MODIFIER] >= 0) & (condition != w.WITH_MODIFIER)
        freely = shares[:, evidence.MODIFIED] >= FREELY_MODIFIED
        return (classes == verdicts.IDIOM) & verbless & modified & freely

    def mark(self, found: Extracted) -> Marks:
        lemmas = np.maximum(self.numbers(found.traits[:, g.LEMMA]), -1)
        some, wording, rows, classes, by_parser = self._candidates(found, lemmas)
        occurrences, seen = found.occurrences[some], rows >= 0
        shares, condition, own_next = self._usual(rows)
        frames = shares[:, : w.FRAMES]
        has_noun = np.array([kind.has_noun for kind in kinds.TABLE])[occurrences[:, g.KIND]]
        own_frame = frames[np.arange(len(rows)), wording[:, w.FRAME]]
        own_kind = (frames[:, ::2] + frames[:, 1::2])[
            np.arange(len(rows)), wording[:, w.FRAME] // 2
        ]
        is_idiom = classes == verdicts.IDIOM

        tokens = w.own_tokens(occurrences)
        first = np.where(tokens < 0, len(lemmas), tokens).min(axis=1)
        article, modifier, following, its_noun = occurrences[:, g.ARTICLE : g.NEXT_NOUN + 1].T
        own_modifier, completed = condition == w.WITH_MODIFIER, condition == w.WITH_COMPLEMENT
        own_article = is_idiom & has_noun & (article > first) & (own_kind >= USUAL_ARTICLE)
        more = [
            np.where(occurrences[:, g.MORE] >> bit & 1, occurrences[:, g.MARKER] + 1 + bit, -1)
            for bit in range(2)
        ]
        fixed = [
            *tokens.T,
            *more,
            np.where(own_modifier, modifier, -1),
            np.where(completed, its_noun, -1),
        ]
        possessive, closing = (
            wording[:, w.FRAME] // 2 == w.POSSESSIVE,
            (own_next >= 0) & (wording[:, w.NEXT] == own_next),
        )
        whole = [
            *fixed,
            np.where(own_article, article, -1),
            np.where(closing | completed, following, -1),
        ]
        free = possessive | (shares[:, evidence.MODIFIED] >= FREELY_MODIFIED) & ~own_modifier
        fixed += [
            np.where(own_article & ~free, article, -1),
            np.where(completed, following, -1),
        ]
        spans = in_order(np.column_stack(whole))

        modified = has_noun & (modifier >= 0) & ~own_modifier
        inserted = wording[:, w.GAP] * (1 - shares[:, evidence.GAPPED]) + modified * (
            1 - shares[:, evidence.MODIFIED]
        )
        reworded = (
            has_noun * seen * (1 - own_frame / np.maximum(frames.max(axis=1, initial=0), 0.01))
        )
        sentences, starts = occurrences[:, g.SENTENCE], found.sentences.starts
        uses = Uses(
            self.meanings,
            np.where(found.traits[:, g.CLASS] & CONTENT, lemmas, -1),
            np.column_stack([starts[sentences], starts[sentences + 1]]),
            spans[:, :8],
            self._scores[rows],
            inserted,
            reworded,
            (wording[:, w.NEXT] == self.genitive) & ~closing & ~completed & has_noun,
        )
        measured = use_evidence.measure(uses)
        scores = use_evidence.literalness(measured, self.weights)
        particles = lemmas[occurrences[:, g.DEPENDENT]]
        usually = self.table.words.pick(self.model.vocabulary.main_class, particles)
        is_adverb = (classes == verdicts.PHRASAL_VERB) & (~by_parser | (usually == g.ADVERB))
        literal = scores >= np.where(is_adverb, ADVERB_LITERAL_FROM, LITERAL_FROM[classes])
        phrases, spelled = np.full(len(rows), None), self.lexicon.lemmas.strings
        for at in np.flatnonzero(~seen).tolist():
            phrases[at] = " ".join(
                spelled[lemma] for lemma in kinds.words_of(found.keys[some[at]].tolist())
            )
        columns = occurrences[:, g.KIND], classes, rows, phrases, measured, scores, literal
        return without_parts(Marks(sentences, spans, in_order(np.column_stack(fixed)), *columns))

    def _usual(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's shares of wordings, its condition and its closing preposition."""
        table, seen = self.table, rows >= 0
        shares = np.zeros((len(rows), table.fixedness.shape[1]))
        condition, own_next = np.full(len(rows), w.PLAIN), np.full(len(rows), -1)
        shares[seen] = table.fixedness[rows[seen]] / SHARE
        condition[seen], own_next[seen] = (
            table.conditions[rows[seen], 0],
            table.next_words[rows[seen]],
        )
        return shares, condition, own_next

    def phrase(self, marks: Marks, at: int) -> str:
        """As `idioms` and `score` name it."""
        return marks.phrases[at] or self.table.phrase(marks.rows[at])
