"""demo, train, sweep and lsa."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Encoding, Json, Threads, output, placement, with_options
from fastajl.cli.console import can_highlight, highlighted, stop


def _seconds(text: str) -> float:
    if match := re.fullmatch(r"(\d+\.?\d*)([smhd]?)", str(text)):
        return float(match[1]) * {"m": 60, "h": 3600, "d": 86400}.get(match[2], 1)
    if match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", text):
        days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    raise BadParameter("write a time as 90, 90s, 15m, 2h or 1:30:00")


def _numbers(texts: list[str]) -> list[float]:
    try:
        return [float(number) for text in texts for number in text.split(",")]
    except ValueError:
        raise BadParameter("list numbers with commas, such as 0.02,0.05") from None


Corpus = Annotated[str, Argument(help="From preprocess.")]


def _settings(
    threads: Threads = None,
    preset: Annotated[str, Option(help="default, or paper for the exact method.")] = "default",
    epochs: Annotated[int | None, Option(help="At most this many.  [default: 30]")] = None,
    early_stop: Annotated[bool, Option(help="Stop when accuracy no longer rises.")] = True,
    seed: Annotated[int, Option(help="With one thread, a seed fixes every bit.")] = 1,
    dim: Annotated[int | None, Option(help="Dimensions, up to 256.  [default: 25]")] = None,
    batch_size: Annotated[int | None, Option(help="Tuples in an AdaGrad step.")] = None,
    alpha: Annotated[str, Option(help="learned, or a fixed number from 0 to 1.")] = "learned",
    agreement: Annotated[
        bool, Option("--agreement", help="Give the gate cos(c, n) as a learned feature (Eq. 6).")
    ] = False,
    checkpoint_every: Annotated[
        float, Option(parser=_seconds, metavar="TIME", help="Seconds, or such as 15m.")
    ] = 600,
) -> None:
    """What train and sweep share."""


def demo(
    output: Annotated[Path | None, output("Keep the corpus and model in this folder.")] = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Train on a bundled cut of Wikipedia, then show idioms of each kind and a marked text."""
    from fastajl.api.demo import ENGLISH_FILE, SENTENCES, run_demo, surest_by_kind

    printing.show(run_demo(output, threads), as_json, printing.extremes)
    if not as_json:
        printing.show(surest_by_kind(), False, printing.tour)
        fastajl.tag(
            SENTENCES, ENGLISH_FILE, "-", highlight=highlighted if can_highlight() else None
        )


@with_options(_settings)
def train(
    corpus: Corpus = "corpus.h5",
    output: Annotated[str, output("The model file.")] = "model.h5",
    from_model: Annotated[
        str | None,
        Option("--from", metavar="MODEL", help="Continue from it; en is the ready English model."),
    ] = None,
    learning_rate: Annotated[float | None, Option(help="AdaGrad's.  [default: 0.085]")] = None,
    l2: Annotated[float | None, Option(help="On the gate's weights.  [default: 1e-6]")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from a checkpoint, if any.")] = False,
    max_time: Annotated[
        float | None,
        Option(parser=_seconds, metavar="TIME", help="Save and exit with 75 after, say, 2h."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn embeddings, and how literal each phrase is."""
    options |= {"learning_rate": learning_rate, "l2": l2, "resume": resume, "max_time": max_time}
    options |= {"from_model": from_model}
    printing.show(fastajl.train(corpus, output, stop=stop, **options), as_json, printing.facts)


@with_options(_settings, placement)
def sweep(
    corpus: Corpus = "corpus.h5",
    output: Annotated[str, output("The folder for the models and their table.")] = "sweep",
    learning_rate: Annotated[list[str], Option(metavar="LIST", help="Such as 0.02,0.05.")] = [],  # noqa: B006
    l2: Annotated[list[str], Option(metavar="LIST", help="Such as 0,1e-4.")] = [],  # noqa: B006
    seeds: Annotated[int | None, Option(help="Seeds of each setting, as for an ensemble.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Train a grid of settings (by default the paper's), or several seeds. It resumes."""
    options |= {"learning_rates": _numbers(learning_rate), "l2s": _numbers(l2), "seeds": seeds}
    printing.show(fastajl.sweep(corpus, output, stop=stop, **options), as_json, printing.trials)


def _latent(
    phrases: Annotated[
        list[str], Option(metavar="FILE", help="More phrases: a list, ratings, corpus or model.")
    ] = [],  # noqa: B006
    kind: Annotated[str | None, Option(help="Of listed phrases whose file does not say.")] = None,
    top_phrases: Annotated[int, Option(help="The most frequent phrases to find.")] = 10_000,
    min_count: Annotated[int, Option(help="Rarer words and phrases get no vector.")] = 3,
    max_words: Annotated[int, Option(help="Words with a vector, beside phrases' own.")] = 20_000,
    contexts: Annotated[int, Option(help="The most frequent words that are contexts.")] = 10_000,
    window: Annotated[int, Option(help="Words on each side.")] = 5,
    weighting: Annotated[str, Option(help="Or ppmi, log-entropy, none.")] = "shifted-ppmi",
    dim: Annotated[int, Option(help="Dimensions that the SVD keeps.")] = 300,
    power: Annotated[float, Option(help="Of the singular values, as weights.")] = 0.5,
    language: Annotated[str, Option(help="Of lemma text, for stop words: en, hr…")] = "en",
    stop_words: Annotated[str | None, Option(metavar="FILE", help="Your own list.")] = None,
    format: Annotated[str, Option(help="auto, lemmas or conllu.")] = "auto",
    encoding: Encoding = "utf-8",
    threads: Threads = None,
) -> None:
    """How an LSA space is built."""


@with_options(_latent)
def lsa(
    inputs: Annotated[list[str], Argument(help="Lemma text, a sentence a line, or CoNLL-U.")],
    output: Annotated[str, output("The space's file.")] = "lsa.h5",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Build the count-based model, for any language and kind of phrase."""
    printing.show(fastajl.lsa(inputs, output, **options), as_json, printing.facts)
