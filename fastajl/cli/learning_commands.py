"""demo, train, sweep and lsa."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Json, Threads, output, placement, with_options
from fastajl.cli.console import can_highlight, highlighted, stop
from fastajl.training.settings import LsaSettings, Settings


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


def _running(
    threads: Threads = None,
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
    """Mark a paragraph, list new expressions, and train on a bundled cut of Wikipedia."""
    from fastajl.api.demo import SENTENCES, run_demo
    from fastajl.models.ready import ENGLISH_FILE

    if as_json:
        return printing.show(run_demo(output, threads), as_json, printing.extremes)
    model = fastajl.load(ENGLISH_FILE)
    _heading("1. A paragraph, with its literal use left alone", "tag FILE")
    fastajl.tag(SENTENCES, model, "-", highlight=highlighted if can_highlight() else None)
    _heading("   The meanings", "idioms --in FILE")
    glossary: list[dict[str, object]] = [
        row | {"examples": []} for row in fastajl.idioms(model, in_=SENTENCES)
    ]
    printing.show(glossary, as_json, printing.glossary)
    _heading("2. What the ready model's corpus has, and the dictionary lacks", "idioms --new")
    printing.show(fastajl.idioms(model, new=True, top=10), as_json, printing.expressions)
    steps = "preprocess TUPLES", "train", "rank"
    _heading("3. Hashimoto and Tsuruoka (2016), trained now on tuples from Wikipedia", *steps)
    printing.show(run_demo(output, threads), as_json, printing.extremes)
    _heading("   Almić and Šnajder (2014) needs running text, which you supply", "lsa FILE")


def _heading(title: str, *commands: str) -> None:
    print(f"\n{title}", *(f"   $ fastajl {one}" for one in commands), "", sep="\n", flush=True)


@with_options(Settings, _running)
def train(
    corpus: Corpus = "corpus.h5",
    output: Annotated[str, output("The model file.")] = "model.h5",
    from_model: Annotated[
        str | None,
        Option("--from", metavar="MODEL", help="Continue from it; en is the ready English model."),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Take a checkpoint's settings; keep a finished model.")
    ] = False,
    max_time: Annotated[
        float | None,
        Option(parser=_seconds, metavar="TIME", help="Save and exit with 75 after, say, 2h."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn embeddings, and how literal each phrase is. A stopped training goes on."""
    options |= {"from_model": from_model, "resume": resume, "max_time": max_time}
    printing.show(fastajl.train(corpus, output, stop=stop, **options), as_json, printing.facts)


@with_options(Settings, _running, placement)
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


@with_options(LsaSettings)
def lsa(
    inputs: Annotated[list[str], Argument(help="Lemma text, a sentence a line, or CoNLL-U.")],
    output: Annotated[str, output("The space's file.")] = "lsa.h5",
    phrases: Annotated[
        list[str], Option(metavar="FILE", help="More phrases: a list, ratings, corpus or model.")
    ] = [],  # noqa: B006
    threads: Threads = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Build the count-based model, for any language and kind of phrase."""
    sizes = fastajl.lsa(inputs, output, phrases=phrases, threads=threads, **options)
    printing.show(sizes, as_json, printing.facts)
