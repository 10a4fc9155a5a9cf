"""Everything that decides what a training run learns."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar

from fastajl.io.outputs import Location
from fastajl.lang.kinds import KINDS
from fastajl.support.declaring import check, setting
from fastajl.support.errors import SettingError, check_choice, check_range

MAX_DIM = 256
MAX_BATCH = 10_000
MAX_EPOCHS = 1000
WEIGHTINGS = ("shifted-ppmi", "ppmi", "log-entropy", "none")


def _tuning(default: float, meaning: str, low: float, high: float) -> Any:
    """One that comes with the preset, and has no flag. docs/method.md gives the reasons."""
    return setting(default, meaning, within=(low, high), flag=False)


@dataclass(frozen=True)
class Settings:
    """Of `train` and `sweep`."""

    preset: str = setting("default", "Or paper, for the exact method. It supplies the rest.")
    epochs: int = setting(30, "At most this many.", within=(1, MAX_EPOCHS))
    early_stop: bool = setting(True, "Stop when development accuracy no longer rises.")
    seed: int = setting(1, "With one thread, a seed fixes every bit.", within=(0, 2**63 - 1))
    dim: int = setting(25, f"Of the tuple model, up to {MAX_DIM}.", within=(1, MAX_DIM))
    learning_rate: float = setting(0.085, "AdaGrad's.", within=(1e-9, 1000))
    l2: float = setting(1e-6, "The penalty on the gate's weights.", within=(0, 1000))
    batch_size: int = setting(256, "Tuples in an AdaGrad step.", within=(1, MAX_BATCH))
    alpha: float | str = setting("learned", "Or a fixed number from 0 to 1.")
    agreement: bool = setting(False, "Give the gate cos(c, n) as a learned feature (Eq. 6).")
    cue_weight: float = _tuning(0.5, "Each cue's spread in a score, against the gate's.", 0, 1000)
    gate_rate: float = _tuning(0.3, "The gate's share of the learning rate.", 0, 1000)
    initial_scale: float = _tuning(0.1, "Of the first vectors, against the paper's.", 0, 1000)
    initial_sums: float = _tuning(0.03, "AdaGrad's first sums.", 1e-12, 1e9)
    row_sums: bool = setting(True, "Keep one AdaGrad sum for each row of a matrix.", flag=False)
    run: int = _tuning(16, "Occurrences of one verb that the shuffle keeps together.", 1, MAX_BATCH)
    share: int = _tuning(16, "Tuples with one corrupt verb; 0 draws each afresh.", 0, MAX_BATCH)
    bunch: int = _tuning(8, "How many of those have one object too.", 1, MAX_BATCH)
    noun_share: int = _tuning(2, "Tuples with one corrupt noun.", 1, MAX_BATCH)
    patience: int = _tuning(2, "Epochs over which development accuracy must rise.", 1, MAX_EPOCHS)
    min_gain: float = _tuning(0.001, "The least such rise that keeps training going.", 0, 1)

    # What the user asked for, where `choose` knows it. A checkpoint may supply the rest.
    given: ClassVar[frozenset[str] | None] = None

    def __post_init__(self) -> None:
        check(self)
        if self.alpha != "learned":
            try:
                object.__setattr__(self, "alpha", float(self.alpha))
            except ValueError:
                raise SettingError(
                    f"--alpha must be 'learned' or a number from 0 to 1, not {self.alpha!r}"
                ) from None
            check_range("alpha", float(self.alpha), 0, 1)

    @property
    def fixed_alpha(self) -> float | None:
        return None if self.alpha == "learned" else float(self.alpha)


UNBUNCHED: dict[str, Any] = {"bunch": 1, "noun_share": 1}  # as in files that do not name them
EXACT: dict[str, Any] = {"batch_size": 100, "row_sums": False, "run": 1, "share": 0} | UNBUNCHED
PRESETS = {
    "default": Settings(),
    "paper": Settings(
        preset="paper",
        learning_rate=0.05,
        cue_weight=0.0,
        gate_rate=1.0,
        initial_scale=1.0,
        initial_sums=1.0,
        patience=1,
        min_gain=0.0,
        **EXACT,
    ),
}


def choose(preset: str | None = None, **changes: Any) -> Settings:
    """A preset, with these changes."""
    check_choice("preset", preset or "default", tuple(PRESETS))
    settings = dataclasses.replace(PRESETS[preset or "default"], **changes)
    object.__setattr__(settings, "given", frozenset([*changes, *["preset"] * bool(preset)]))
    return settings


@dataclass(frozen=True)
class LsaSettings:
    """Of `lsa`."""

    kind: str | None = setting(None, "Of listed phrases whose file does not say.", among=KINDS)
    top_phrases: int = setting(10_000, "The most frequent phrases to find.", within=(0, 10**6))
    min_count: int = setting(3, "Rarer words and phrases get no vector.", within=(1, 2**31))
    max_words: int = setting(20_000, "Words with a vector, beside phrases' own.", within=(2, 10**6))
    contexts: int = setting(10_000, "The most frequent words that are contexts.", within=(2, 10**5))
    window: int = setting(5, "Words on each side.", within=(1, 100))
    weighting: str = setting(WEIGHTINGS[0], f"Or {', '.join(WEIGHTINGS[1:])}.", among=WEIGHTINGS)
    dim: int = setting(300, "Dimensions that the SVD keeps.", within=(1, 2000))
    power: float = setting(0.5, "Of the singular values, as weights.", within=(0, 1))
    language: str = setting("en", "Of lemma text, for its stop words: en, hr…")
    stop_words: Location | None = setting(None, "A file with your own list of those.")  # noqa: RUF009
    format: str = setting("auto", "Or lemmas, conllu.", among=("auto", "lemmas", "conllu"))
    encoding: str = setting("utf-8", "Of text files that are not UTF-8, such as cp1252.")

    def __post_init__(self) -> None:
        check(self)
