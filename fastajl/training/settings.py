"""Everything that decides what a training run learns."""

import dataclasses
import numbers
from dataclasses import dataclass
from typing import Any, ClassVar

from fastajl.support.errors import SettingError, check_choice, check_range

MAX_DIM = 256
MAX_BATCH = 10_000
MAX_EPOCHS = 1000
# The ranges of the settings that have no flag.
_FROM_PYTHON = dict.fromkeys(("cue_weight", "gate_rate", "initial_scale"), (0, 1000)) | {
    **dict.fromkeys(("run", "bunch", "noun_share"), (1, MAX_BATCH)),
    "share": (0, MAX_BATCH),
    "initial_sums": (1e-12, 1e9),
    "patience": (1, MAX_EPOCHS),
    "min_gain": (0, 1),
}


@dataclass(frozen=True)
class Settings:
    preset: str = "default"
    epochs: int = 30
    early_stop: bool = True
    seed: int = 1
    dim: int = 25
    learning_rate: float = 0.085
    l2: float = 1e-6
    batch_size: int = 256
    alpha: float | str = "learned"
    agreement: bool = False  # cos(c, n) as a learned feature of the gate (Eq. 6)
    # The rest come with the preset; docs/method.md gives the reasons.
    cue_weight: float = 0.5  # each cue's spread in a score, against that of the gate's logit
    gate_rate: float = 0.3  # as a share of the learning rate
    initial_scale: float = 0.1  # of the vectors, against the paper's
    initial_sums: float = 0.03
    row_sums: bool = True  # one AdaGrad sum for each row of a matrix
    run: int = 16  # occurrences of one verb that the shuffle keeps together
    share: int = 16  # tuples with one corrupt verb; 0 draws every corruption afresh
    bunch: int = 8  # of those, how many have one object too
    noun_share: int = 2  # tuples with one corrupt subject, or noun of a preposition
    patience: int = 2  # epochs over which development accuracy must rise by…
    min_gain: float = 0.001

    # What the user asked for, where `choose` knows it. A checkpoint may supply the rest.
    given: ClassVar[frozenset[str] | None] = None

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            kind = {int: numbers.Integral, float: numbers.Real}.get(field.type)  # type: ignore[arg-type]
            if kind and not isinstance(value := getattr(self, field.name), kind):
                raise SettingError(
                    f"{field.name} must be a {'whole ' * (field.type is int)}number, not {value!r}"
                )
        check_range("epochs", self.epochs, 1, MAX_EPOCHS)
        check_range("seed", self.seed, 0, 2**63 - 1)
        check_range("dim", self.dim, 1, MAX_DIM)
        check_range("learning-rate", self.learning_rate, 1e-9, 1000)
        check_range("l2", self.l2, 0, 1000)
        check_range("batch-size", self.batch_size, 1, MAX_BATCH)
        for name, (low, high) in _FROM_PYTHON.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise SettingError(f"{name} must be between {low:,} and {high:,}, not {value}")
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


def choose(preset: str = "default", **changes: Any) -> Settings:
    """A preset, with those of `changes` that are not None."""
    check_choice("preset", preset, tuple(PRESETS))
    given = {name: value for name, value in changes.items() if value is not None}
    settings = dataclasses.replace(PRESETS[preset], **given)
    object.__setattr__(settings, "given", frozenset({"preset", *given}))
    return settings
