"""What is looked for in a text: a model's expressions and a dictionary's, or the user's list."""

import contextlib
import copy
import functools
import itertools
import logging
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastajl.io.files import as_list
from fastajl.io.lists import Listed
from fastajl.io.sentences import Lexicon
from fastajl.lang import kinds
from fastajl.lang.language import Language
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import UNKNOWN
from fastajl.models.verdicts import CLASSES, COLLOCATION, IDIOM
from fastajl.phrases.match_index import Indexed
from fastajl.phrases.matcher import PATIENCE, Matcher, Uses
from fastajl.phrases.pattern import AFTER_OWNER, BadPattern, Pattern, pattern_of
from fastajl.support.errors import FastajlError
from fastajl.support.remembering import Result, remembered
from fastajl.tagging import judge
from fastajl.tagging.dictionary import LITERAL, Dictionary, Entry
from fastajl.tagging.dictionary_files import Dictionaries, load_dictionary, own_files
from fastajl.tagging.judge import Prior

log = logging.getLogger(__name__)

MARKED, ALL_CLASSES = CLASSES[:COLLOCATION], (*CLASSES, UNKNOWN)
LARGE = 2000  # entries, from which a dictionary's silence says something
CLEAR = 0.3  # the highest score of an idiom that is marked although such a dictionary lacks it
THRESHOLD = 0.5
MANY = 500  # new expressions in one batch, which show that a text is long
KEPT = 3  # searches that stay prepared, and so keep their models in memory
# The score above which a use of each other class is literal. Of a phrase that is not known as an
# expression, less can be said either way.
LIMITS = {"light verb": 0.6, "phrasal verb": 0.55, "collocation": 0.7, "free": 0.5, UNKNOWN: 0.75}
_TO_BE_SCORED = Prior()  # by its words, as it has neither a row nor an entry


@dataclass(frozen=True)
class Search:
    """What the user asks for."""

    model: SentenceModel | None
    phrases: Sequence[Listed] | None = None  # only these
    dictionaries: Dictionaries = None
    classes: Sequence[str] = MARKED
    threshold: float = THRESHOLD
    is_model_named: bool = True  # or else it is merely the default, and may not suit the text
    explains: bool = False
    list_name: str = "the list"
    encoding: str = "utf-8"  # of the dictionaries
    weights: judge.Weights = field(default_factory=judge.shipped_weights)


class Expression(NamedTuple):
    phrase: str  # its lemmas, as `idioms` and `score` name it
    expression: str  # as a dictionary cites it
    meaning: str | None
    origin: str  # "dictionary", "corpus", "both" or "list"
    kind: str | None  # None where only the words of a use can tell
    verdict: str  # its class
    row: int  # in the model's table, or -1
    prior: Prior
    sense: np.ndarray | None  # the vectors of its meaning, and of its literal scene


class Sought:
    """A search's patterns in one language, and what is known of each.

    The matcher has the list's patterns or the dictionary's, and then the model's, which compete for
    a use only with each other. An expression is described when it is first met.
    """

    def __init__(self, search: Search, language: Language, model: SentenceModel | None) -> None:
        self.search, self.language, self.model = search, language, model
        self.meanings = _meanings(model, language) if model else None
        vocabulary, names = model.vocabulary if model else None, search.dictionaries
        if own_files(names):
            self.dictionary = load_dictionary(names, language, vocabulary, search.encoding)
        else:
            self.dictionary = _bundled(model, language, _as_key(names))
        self._described: dict[int, Expression | None] = {}
        self._lock, self._is_bundled = threading.Lock(), False
        self.listed, self.entries, self.rows = list[Pattern](), list[Entry](), list[int]()
        patterns: Sequence[Pattern] | Indexed
        if search.phrases is not None:
            self.listed = self._patterns_of(search.phrases)
            patterns = [*map(self._as_entry_has_it, self.listed)]
        else:
            self.entries = self.dictionary.entries
            self._is_bundled = bool(self.entries) and not own_files(names)
            self.rows, patterns = self._indexed()
        self.matcher = Matcher(patterns, language, Lexicon(), vocabulary, PATIENCE)

    def _patterns_of(self, phrases: Sequence[Listed]) -> list[Pattern]:
        patterns = dict[object, Pattern]()
        for line, phrase, kind, _ in phrases:
            try:
                pattern = pattern_of(phrase, self.language, kind)
            except BadPattern as error:
                if not line:
                    raise
                log.warning(f"{self.search.list_name}, line {line} can never match: {error}")
            else:
                patterns.setdefault(pattern[1:], pattern)
        return list(patterns.values())

    def _as_entry_has_it(self, pattern: Pattern) -> Pattern:
        """A list of lemmas has "kick bucket". Its uses are measured against "kick the bucket"."""
        first = pattern.wordings[0]
        if len(pattern.wordings) > 1 or any(
            one.article or one.marks & AFTER_OWNER for one in first
        ):
            return pattern
        if len(first) > 3 or not self.language.articles:
            return pattern
        like = [one for apart, _, one in self.dictionary.like(pattern) if apart < 10]
        wordings = [
            tuple(own._replace(article=its.article) for own, its in zip(first, one, strict=True))
            for one in like
            if len(one) == len(first)
        ]
        return pattern._replace(wordings=tuple(dict.fromkeys(wordings)) or pattern.wordings)

    def _indexed(self) -> tuple[list[int], Indexed]:
        """The model's rows that are sought, and the index. A bundled dictionary's is remembered."""
        rows, vocabulary = self._wanted_rows(), self.dictionary.vocabulary

        def make() -> tuple[list[int], Indexed]:
            learned = {}
            for row in rows:
                with contextlib.suppress(BadPattern):  # a row of symbols
                    learned[row] = self._pattern_of_row(row)
            patterns = [*map(self.dictionary.pattern, self.entries), *learned.values()]
            own = Matcher(patterns, self.language, Lexicon(), vocabulary, apart=len(self.entries))
            return list(learned), own.indexed

        if not (self.model and self._is_bundled):
            return make()
        table = self.model.expressions
        return self._remembered(make, map(table.expression, rows), np.array(rows), table.kinds)

    def _remembered(
        self, make: Callable[[], Result], texts: Iterable[str], *arrays: np.ndarray
    ) -> Result:
        """What depends only on these, the bundled dictionary and the model's vocabulary."""
        vocabulary = self.dictionary.vocabulary
        assert vocabulary
        words = [f"{self.language.code} {len(self.entries)}"], vocabulary.lemmas, vocabulary.forms
        inputs = ["\n".join(one).encode(errors="surrogatepass") for one in (*words, texts)]
        arrays += vocabulary.main_class, vocabulary.form_lemmas
        return remembered(make, inputs + [one.tobytes() for one in arrays])

    def _wanted_rows(self) -> list[int]:
        """With their rivals: "take the place of" keeps uses from "take place"."""
        if not self.model:
            return []
        table = self.model.expressions
        wanted = np.array([name in self.search.classes for name in CLASSES])[table.verdicts.classes]
        words = ((table.lemmas + np.int64(1)) ** 3 % 1_000_003).sum(axis=1)  # in any order
        return np.flatnonzero(np.isin(words, words[wanted])).tolist()

    def _pattern_of_row(self, row: int) -> Pattern:
        assert self.model
        table = self.model.expressions
        return pattern_of(table.expression(row), self.language, kinds.NAMES[table.kinds[row]])

    def expressions(self, patterns: Sequence[int]) -> list[Expression | None]:
        """That of each pattern; None if it is not wanted, or if an entry stands for it."""
        if not all(map(self._described.__contains__, patterns)):
            with self._lock:
                new = [at for at in patterns if at not in self._described]
                is_long = self._is_bundled and len(new) > MANY
                self._described |= self._all_described() if is_long else self._describe(new)
        return [*map(self._described.__getitem__, patterns)]

    def _all_described(self) -> dict[int, Expression | None]:
        """A long text needs most of them, and that takes as long as marking ten million words."""
        every = functools.partial(self._describe, range(len(self.entries) + len(self.rows)))
        if not (self.model and self.meanings):
            return every()
        table, meanings = self.model.expressions, self.meanings
        texts = *self.search.classes, *table.headwords, *table.forms
        rows = table.keys, table.lemmas, table.counts, table.is_fragment, table.named_in_full
        words = table.words.vocabulary.classes, meanings.vectors, meanings.definiteness
        return self._remembered(every, texts, *rows, *table.verdicts, *words)

    def _describe(self, patterns: Sequence[int]) -> dict[int, Expression | None]:
        """The model is asked about many at once, which costs little more than one."""
        first_row = len(self.listed) + len(self.entries)
        known = {at: self._with_entry(at) for at in patterns if at < first_row}
        found = {at: self._of_pattern(*own) for at, own in known.items()}
        unscored = [at for at, one in found.items() if one.prior is _TO_BE_SCORED]
        if self.model and unscored:
            scores = self.model.score([self.listed[at].text for at in unscored])
            for at, own in zip(unscored, scores, strict=True):
                if own.basis == "words":
                    found[at] = found[at]._replace(prior=Prior(usual=own.score))
        entered = {at: (pattern, entry) for at, (pattern, entry) in known.items() if entry}
        if self.meanings and entered:
            texts = [
                (re.findall(r"\w+", text.lower()), pattern.words)
                for pattern, entry in entered.values()
                for text in (re.sub(r"\(.*?\)", "", entry.meaning or ""), entry.scene)
            ]
            senses = self.meanings.directions(texts).reshape(len(entered), 2, -1)
            for at, sense in zip(entered, senses, strict=True):
                found[at] = found[at]._replace(sense=sense)
        wanted = {at: one for at, one in found.items() if one.verdict in self.search.classes}
        return {
            at: wanted.get(at) if at < first_row else self._if_wanted(self.rows[at - first_row])
            for at in patterns
        }

    def _with_entry(self, at: int) -> tuple[Pattern, Entry | None]:
        if self.search.phrases is not None:
            return self.listed[at], self.dictionary.find(self.listed[at])
        return self.dictionary.pattern(self.entries[at]), self.entries[at]

    def _if_wanted(self, row: int) -> Expression | None:
        assert self.model
        table = self.model.expressions
        if CLASSES[table.verdicts.classes[row]] not in self.search.classes:
            return None
        is_choosy = len(self.search.classes) < len(CLASSES)
        if is_choosy and (table.is_fragment[row] or self._is_doubtful(row)):
            return None
        if self.entries and self.dictionary.find(self._pattern_of_row(row)):
            return None
        return self._of_row(row)

    def _is_doubtful(self, row: int) -> bool:
        """Most of what a corpus offers beside a large dictionary is plain: "spend a week"."""
        assert self.model
        table = self.model.expressions
        verdict, kind = table.verdicts.classes[row], kinds.NAMES[table.kinds[row]]
        if len(self.entries) < LARGE or verdict not in (IDIOM, COLLOCATION):
            return False
        content = set(self._pattern_of_row(row).words) - self.language.grammatical
        if verdict == COLLOCATION:
            return len(content) < 2 or kind == "subject-verb"
        return len(content) < 2 or table.verdicts.scores[row] > CLEAR

    def _of_row(self, row: int) -> Expression:
        assert self.model
        table = self.model.expressions
        score, confidence, number = (column[row].item() for column in table.verdicts)
        is_unlisted = len(self.dictionary.entries) >= LARGE
        prior = Prior(-1, number < COLLOCATION, score, confidence, is_unlisted)
        names, kind = (table.phrase(row), table.expression(row)), kinds.NAMES[table.kinds[row]]
        return Expression(*names, None, "corpus", kind, CLASSES[number], row, prior, None)

    def _of_pattern(self, pattern: Pattern, entry: Entry | None) -> Expression:
        """An entry gives the class and the meaning, and the model whatever else it knows."""
        is_listed = self.search.phrases is not None
        phrase, cited = " ".join(pattern.words), pattern.text.rstrip(",")
        found = Expression(phrase, cited, None, "", pattern.kind, UNKNOWN, -1, Prior(), None)
        if self.model:
            found = self._by_model(found, pattern)
        origin = "list" if is_listed else "both" if found.verdict in CLASSES[:-1] else "dictionary"
        found = found._replace(expression=cited, origin=origin)
        if is_listed:
            found = found._replace(phrase=pattern.text)
        elif entry and entry.verdict == "phrasal verb":
            is_particle = len(pattern.words) == 2 and not pattern.ends_in_slot
            found = found._replace(kind="verb-particle" if is_particle else kinds.OTHER)
        if not entry:
            return found
        prior = Prior(LITERAL.index(entry.literal), entry.verdict in MARKED, entry.score)
        if found.row >= 0:
            prior = prior._replace(of_entry=found.prior.usual)
        return found._replace(meaning=entry.meaning, verdict=entry.verdict, prior=prior)

    def _by_model(self, found: Expression, pattern: Pattern) -> Expression:
        assert self.model
        table = self.model.expressions
        rows = table.rows_with(pattern.words)
        if len(rows) == 1 and table.expression(rows[0]) == pattern.text:  # no need to resolve it
            return self._of_row(rows[0])
        try:
            resolved, row = self.model.find(pattern.text)
            if row >= 0 and not resolved.dropped:
                return self._of_row(row)
        except FastajlError:  # one word with a slot, or too many words for any row
            return found._replace(kind=kinds.OTHER)
        return found._replace(prior=_TO_BE_SCORED)

    def judged(
        self,
        expressions: Sequence[Expression],
        which: np.ndarray,
        words: np.ndarray,
        starts: np.ndarray,
        uses: Uses,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The evidence and the score of each use. A score is NaN where nothing can be known.

        Args:
            expressions: Those that are used.
            which: For each use, its place among them.
            words: The tokens, as `judge.Meanings.read` gives them.
            starts: Where each sentence starts, and where the last one ends.
            uses: From the matcher.
        """
        if not self.meanings or not len(uses):
            return np.zeros((len(uses), len(judge.PIECES)), np.float32), np.full(len(uses), np.nan)
        nothing = self.meanings.vectors[[-1, -1]]
        senses = np.array([nothing if one.sense is None else one.sense for one in expressions])
        fields = itertools.chain.from_iterable(one.prior for one in expressions)
        priors = np.fromiter(fields, np.float32).reshape(len(expressions), -1)
        case = judge.Case(self.meanings, words, starts, uses, priors[which], senses[which])
        evidence, classes = (
            judge.measure(case),
            np.array([one.verdict for one in expressions], object)[which],
        )
        scores = judge.literalness(evidence, classes.tolist(), self.search.weights)
        return evidence, np.where((classes == UNKNOWN) & (case.content_words == 0), np.nan, scores)


def sought_for(search: Search, language: Language, model: SentenceModel | None) -> Sought:
    """What depends on no file of the user's is prepared once, for a program that tags often."""
    if search.phrases is not None or own_files(search.dictionaries):
        return Sought(search, language, model)
    sought = copy.copy(_usual(model, language, _as_key(search.dictionaries), tuple(search.classes)))
    sought.search = search
    return sought


def _as_key(names: Dictionaries) -> tuple[str, ...] | None:
    return None if names is None else tuple(map(str, as_list(names)))


@functools.lru_cache(KEPT)
def _usual(
    model: SentenceModel | None, language: Language, names: Dictionaries, classes: Sequence[str]
) -> Sought:
    return Sought(Search(model, None, names, classes), language, model)


@functools.lru_cache(KEPT)
def _bundled(model: SentenceModel | None, language: Language, names: Dictionaries) -> Dictionary:
    return load_dictionary(names, language, model.vocabulary if model else None)


@functools.lru_cache(KEPT)
def _meanings(model: SentenceModel, language: Language) -> judge.Meanings:
    return judge.Meanings(model.expressions.words, language)
