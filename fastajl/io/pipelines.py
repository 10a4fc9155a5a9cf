"""spaCy's pipelines, loaded so that they give their usual annotations in less time.

By benchmarks/raw_text.py, parsing takes 1.5 times the CPU time without NumPy's products, 1.3 times
without the memo of rules, and 1.2 times without that of lemmas.
"""

import functools
import importlib.metadata
import re
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from fastajl.io.passages import Spelling
from fastajl.lang.identify import language_name, language_of
from fastajl.lang.language import language_for, plain
from fastajl.support.errors import FastajlError, import_extra

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

Item = TypeVar("Item")
_Match = tuple[int, int, int]  # a rule's number, and the start and end of its tokens

PIPE_BATCH = 10_000  # characters in the network at a time, so that its layers stay in the cache
PARSER_BATCH = 50_000  # and in the parser, each of whose steps is one product for all its texts
REMEMBERED = 200_000  # word types, past which a memo starts again
_WEB = ("en", "zh")  # spaCy's other pipelines are named for news
_ANNOTATIONS = ("TAG", "POS", "MORPH", "LEMMA", "DEP", "NORM")
_SPELLING = ("ORTH", "TEXT", "LOWER", "IS_SPACE")  # which follow from a token's text


@functools.cache
def _load(model: str) -> tuple["Language", Spelling]:
    spacy = import_extra("spacy", "text")
    if not (spacy.util.is_package(model) or Path(model).exists()):
        raise FastajlError(
            f"the spaCy model {model} is not installed; run: python -m spacy download {model}"
        )
    try:
        nlp = spacy.load(model, exclude=["ner"])
    except MemoryError:
        raise
    except Exception as error:  # a pipeline is a package, and may raise anything
        cause = " ".join(str(error).split())[:300]
        raise FastajlError(
            f"the spaCy model {model} is there, but fails to load ({type(error).__name__}: "
            f"{cause}); check it with `python -m spacy validate`, or install it again"
        ) from None
    if hasattr(nlp.tokenizer, "max_cache_size"):
        nlp.tokenizer.max_cache_size = REMEMBERED
    for _, component in nlp.pipeline:
        _multiply_with_numpy(component)
        _remember_matches(component)
        _remember_lemmas(component)
    words = [word for word in nlp.vocab.strings if word.isalpha()]  # before any text adds its own
    rules = frozenset(getattr(nlp.tokenizer, "rules", None) or ())
    language = language_for(language_code(nlp.lang))
    return nlp, Spelling({*words, *map(str.lower, words)}, nlp.Defaults.stop_words, rules, language)


def pipeline(model: str) -> "Language":
    """The spaCy pipeline with the name or path `model`, without its entity recogniser."""
    return _load(model)[0]


def spelling(model: str) -> Spelling:
    return _load(model)[1]


def edition(model: str) -> object:
    """Changes when `model` is upgraded or trained again. It is not loaded for this."""
    if Path(model).exists():
        return [path.stat().st_mtime_ns for path in sorted(Path(model).rglob("*"))]
    return [one.version for one in importlib.metadata.distributions(name=model)]


def _own_models(language: str) -> list[str]:
    code, genre = "nb" if language == "no" else language, "web" if language in _WEB else "news"
    return [f"{code}_core_{genre}_{size}" for size in ("sm", "md", "lg", "trf")]


def installed_for(language: str | None, name: str) -> str:
    """The smallest of spaCy's own pipelines for `language` that is there to parse `name` with."""
    if not language:
        raise FastajlError(
            f"{name} looks like raw text, in a language that cannot be told; name a parser, such "
            "as --spacy-model en_core_web_sm, or say what it is with --format"
        )
    models, has_spacy = _own_models(language), find_spec("spacy")
    if has_spacy and (model := next(filter(find_spec, models), None)):
        return model
    raise FastajlError(
        f"{name} is raw text, which needs a spaCy model of {language_name(language)}; run: "
        + "pip install spacy && " * (not has_spacy)
        + f"python -m spacy download {models[0]} (or name another with --spacy-model, or give a "
        "parse)"
    )


def language_in(text: str) -> str | None:
    """The language of a text, judged by its start, if that settles it."""
    return language_of(re.findall(r"\w+", text[:20_000].lower()))


def likeliest_language(text: str, usual: str | None) -> str | None:
    """For a text too short to settle it: the `usual` one, unless its words are another's.

    The only rivals are the languages whose pipelines the user has cared to install.
    """
    import stopwordsiso

    words = set(re.findall(r"\w+", plain(text[:2000])))
    installed = [x for x in sorted(stopwordsiso.langs()) if any(map(find_spec, _own_models(x)))]
    votes = {x: len(words & language_for(x).grammatical) for x in filter(None, [usual, *installed])}
    best = max(votes, key=votes.__getitem__, default=None)
    is_clear = usual and best and votes[best] >= 2 * max(votes[usual], 1)
    return best if is_clear else usual


def can_be_told(language: str) -> bool:
    """Whether a text in it would be recognised, and not taken for a relative's."""
    import stopwordsiso

    return bool(stopwordsiso.has_lang(language))


def language_code(code: str | None) -> str | None:
    """spaCy's code for a language, as `language_of` gives it."""
    return "no" if code in ("nb", "nn") else None if code in ("", "xx", "mul") else code


def _parsers(nlp: "Language") -> list[str]:
    return [name for name in nlp.pipe_names if "token.dep" in nlp.get_pipe_meta(name).assigns]


def parser_labels(nlp: "Language") -> list[str]:
    """The dependency labels that a pipeline can give, if it says."""
    return [label for name in _parsers(nlp) for label in nlp.pipe_labels.get(name, ())]


@functools.cache
def _thread_pools(model: str) -> Any:
    """Those of the libraries that are loaded with `model`, which take a while to find."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def parse(texts: Iterable[str], model: str) -> Iterator["Doc"]:
    """A parsed Doc for each of `texts`, in order, from the spaCy pipeline `model` on one thread."""
    nlp, pools = pipeline(model), _thread_pools(model)
    networks = [name for name in _parsers(nlp) if hasattr(nlp.get_pipe(name), "pipe")]
    for batch in batches(texts, len, PARSER_BATCH):
        size = max(1, len(batch) * PIPE_BATCH // (1 + sum(map(len, batch))))
        parsers = {name: {"batch_size": len(batch)} for name in networks}
        with pools.limit(limits=1):
            documents = list(nlp.pipe(batch, batch_size=size, component_cfg=parsers))
        if not all(document.has_annotation("DEP") for document in documents):
            raise FastajlError(f"the spaCy model {model} has no parser; name one that has")
        yield from documents


def batches(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """`items` in lists, each of which ends once the sum of `size` over it reaches `limit`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _multiply_with_numpy(component: Any) -> None:
    """NumPy's BLAS has kernels for more CPUs than Thinc's BLIS. Other back ends stay."""
    from thinc.api import Model, NumpyOps

    if isinstance(network := getattr(component, "model", None), Model):
        for layer in network.walk():
            if type(layer.ops) is NumpyOps:
                layer.ops = NumpyOps(use_blis=False)


def _remember_matches(component: Any) -> None:
    from spacy.pipeline import AttributeRuler

    ruler: Any = component
    # A rule that sets anything else may change the vocabulary, and so what later tokens match.
    if type(component) is AttributeRuler and all(
        set(rule["attrs"]) <= set(_ANNOTATIONS) for rule in ruler.patterns
    ):
        quick = _QuickRuler(ruler)
        ruler.match, ruler.set_annotations = quick.match, quick.set_annotations


class _QuickRuler:
    """An attribute ruler that tries its one-token patterns once for each annotated word type.

    Words that no rule names are of one type, if their annotations are the same.
    Longer patterns are matched as usual, in those documents in which one of them can start.
    """

    OPENER = -1  # in place of a rule's number: the word can start a longer pattern

    def __init__(self, ruler: Any) -> None:
        from spacy.matcher import Matcher

        self.ruler = ruler
        self.single, self.longer, self.others = (Matcher(ruler.vocab) for _ in range(3))
        tested: set[str] = set()
        for number, rule in enumerate(ruler.patterns):
            for pattern in rule["patterns"]:
                if not set(pattern[0]) <= {*_ANNOTATIONS, *_SPELLING}:
                    self.others.add(str(number), [pattern])
                    continue
                tested.update(pattern[0])
                self.single.add(str(number if len(pattern) == 1 else self.OPENER), [pattern[:1]])
                if len(pattern) > 1:
                    self.longer.add(str(number), [pattern])
        self.columns: list[int | str] = ["ORTH", "IS_SPACE", *tested & set(_ANNOTATIONS)]
        singled_out, strings = _singled_out(ruler), ruler.vocab.strings
        self.spelling = functools.lru_cache(REMEMBERED)(
            lambda orth: orth * singled_out(strings[orth])
        )
        self.rules: dict[tuple[int, ...], list[int]] = {}

    def match(self, document: "Doc") -> list[_Match]:
        if len(self.rules) > REMEMBERED:
            self.rules.clear()
        found = self._matches(self.others, document)
        spellings, *others = document.to_array(self.columns).T.tolist()
        for at, word in enumerate(zip(map(self.spelling, spellings), *others, strict=True)):
            if word not in self.rules:
                matches = self._matches(self.single, document[at : at + 1])
                self.rules[word] = [number for number, _, _ in matches]
            found += [(number, at, at + 1) for number in self.rules[word]]
        if any(match[0] == self.OPENER for match in found):
            found = [match for match in found if match[0] != self.OPENER]
            found += self._matches(self.longer, document)
        return sorted(found)  # later rules take precedence

    def set_annotations(self, document: "Doc", matches: list[_Match]) -> None:
        from spacy.tokens._retokenize import set_token_attrs

        for number, start, end in matches:
            at = range(start, end)[self.ruler.indices[number]]
            set_token_attrs(document[at], self.ruler.attrs[number])

    def _matches(self, matcher: Any, tokens: Any) -> list[_Match]:
        found = matcher(tokens, allow_missing=True) if len(matcher) else []
        return [(int(self.ruler.vocab.strings[key]), start, end) for key, start, end in found]


def _singled_out(ruler: Any) -> Callable[[str], bool]:
    """Whether the opening of any rule may treat a spelling unlike those that no rule names."""
    words, patterns = set[str](), list[re.Pattern[str]]()
    for opening in (pattern[0] for rule in ruler.patterns for pattern in rule["patterns"]):
        for test in (opening[name] for name in ("ORTH", "TEXT", "LOWER") if name in opening):
            if isinstance(test, str):
                words.add(test)
            elif set(test) <= {"IN", "NOT_IN"}:
                words.update(*test.values())
            else:  # the empty pattern singles every word out
                is_plain = len(test) == 1 and isinstance(test.get("REGEX"), str)
                patterns.append(re.compile(test["REGEX"] if is_plain else ""))
    return lambda text: any(
        form in words or any(one.search(form) for one in patterns) for form in (text, text.lower())
    )


def _remember_lemmas(lemmatizer: Any) -> None:
    """spaCy's own rules read only a token's text, part of speech and features."""
    from spacy.lang.en.lemmatizer import EnglishLemmatizer
    from spacy.pipeline import Lemmatizer

    if type(lemmatizer) not in (Lemmatizer, EnglishLemmatizer) or lemmatizer.mode != "rule":
        return
    index = lemmatizer.lookups.get_table("lemma_index", {})
    for part_of_speech, lemmas in list(index.items()):
        index[part_of_speech] = frozenset(lemmas)  # shipped as a list, and searched for each word
    by_rule = lemmatizer.lemmatize
    memo: dict[tuple[int, int, int], list[str]] = {}

    def lemmatize(token: "Token") -> list[str]:
        word = token.orth, token.pos, token.morph.key  # type: ignore[attr-defined]
        if word not in memo:
            if len(memo) > REMEMBERED:
                memo.clear()
            memo[word] = by_rule(token)
        return memo[word]

    lemmatizer.lemmatize = lemmatize
