"""Which language a sample of words is in, judged by its function words."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from fastajl.lang.language import language_for

MIN_WORDS = 8
MIN_FUNCTION_WORDS = 3  # distinct ones
MIN_SHARE = 0.15  # of the sample; fewer are chance matches in a language that has no list
SHORT_LIST = 180  # stop words; a list that is shorter still is incomplete, not surer
MARGIN = 1.2  # the best language's score over the next one's

_NAMES = """af Afrikaans ar Arabic bg Bulgarian bn Bengali br Breton ca Catalan cs Czech da Danish
de German el Greek en English eo Esperanto es Spanish et Estonian eu Basque fa Persian fi Finnish
fr French ga Irish gl Galician gu Gujarati ha Hausa he Hebrew hi Hindi hr Croatian hu Hungarian
hy Armenian id Indonesian it Italian ja Japanese ko Korean ku Kurdish la Latin lt Lithuanian
lv Latvian mk Macedonian mr Marathi ms Malay nb Norwegian nl Dutch no Norwegian pl Polish
pt Portuguese ro Romanian ru Russian sk Slovak sl Slovenian so Somali sr Serbian st Sotho
sv Swedish sw Swahili th Thai tl Tagalog tr Turkish uk Ukrainian ur Urdu vi Vietnamese yo Yoruba
zh Chinese zu Zulu""".split()


def language_name(code: str) -> str:
    """The English name for the ISO 639-1 `code`, or the code itself if it has none here."""
    return dict(zip(_NAMES[::2], _NAMES[1::2], strict=True)).get(code, code)


@functools.cache
def _stop_words() -> dict[str, set[str]]:
    import stopwordsiso

    return {code: stopwordsiso.stopwords(code) for code in sorted(stopwordsiso.langs())}


@functools.lru_cache(1 << 14)
def _votes(word: str) -> list[tuple[str, float]]:
    """The languages that list a word share its vote, and a short list is the surer one."""
    sizes = {code: len(stop) for code, stop in _stop_words().items() if word in stop}
    claims = {code: max(size, SHORT_LIST) ** -0.5 for code, size in sizes.items()}
    return [(code, claim / sum(claims.values())) for code, claim in claims.items()]


def language_of(words: Iterable[str]) -> str | None:
    """The ISO 639-1 code of the language, or None when the sample does not settle it.

    `words` are lower-case word forms or lemmas of running text; 2,000 are plenty. A language
    without a list of stop words gives None, or a close relative: Serbian is taken for Croatian.
    """
    counts = Counter(word for word in words if any(map(str.isalpha, word)))
    scores: defaultdict[str, float] = defaultdict(float)
    found = defaultdict(list)
    for word, count in counts.items():
        for code, share in _votes(word):
            scores[code] += math.sqrt(count * share)
            found[code].append(count)
    if counts.total() < MIN_WORDS or not scores:
        return None
    for code in scores:  # a few words of Spanish could be Galician, but seldom are
        scores[code] *= MARGIN if language_for(code).function_words else 1
    best = max(scores, key=scores.__getitem__)
    lead = scores.pop(best)
    sure = (
        len(found[best]) >= MIN_FUNCTION_WORDS
        and sum(found[best]) >= MIN_SHARE * counts.total()
        and lead >= MARGIN * max(scores.values(), default=0)
    )
    return best if sure else None
