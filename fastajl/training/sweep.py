"""Several trainings of one corpus: a grid of settings, or the seeds of an ensemble."""

import csv
import io
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastajl.io import hdf5, outputs
from fastajl.training.checkpoint import finished_summary
from fastajl.training.run import RESULTS, train_model
from fastajl.training.settings import Settings

GRID = ("learning_rate", "l2", "seed")
COLUMNS = (*GRID, *RESULTS, "best", "model")


@dataclass(frozen=True)
class Trial:
    """One training, which does nothing once it is done and resumes if it was stopped."""

    corpus: Path
    output: Path
    settings: Settings
    interval: float

    @property
    def name(self) -> str:
        return self.output.stem

    def is_done(self) -> bool:
        problem = "is from another sweep: {}. Choose another folder"
        return (
            finished_summary(self.corpus, self.output, self.settings, problem=problem) is not None
        )

    def run(self, threads: int, stop: threading.Event) -> None:
        train_model(
            self.corpus, self.output, self.settings, threads, True, self.interval, stop=stop
        )


def conclude(trials: list[Trial], folder: Path) -> list[dict[str, Any]]:
    """Write the table and best.h5. Settings compete by their mean development accuracy."""
    rows: list[dict[str, Any]] = []
    for trial in trials:
        summary = hdf5.summary(trial.output, "model")
        row = {name: summary["settings"][name] for name in GRID}
        rows.append(row | {name: summary[name] for name in RESULTS} | {"model": str(trial.output)})

    def merit(row: dict[str, Any]) -> tuple[float, float]:
        peers = [other for other in rows if all(other[name] == row[name] for name in GRID[:2])]
        return sum(other["dev_accuracy"] for other in peers) / len(peers), row["dev_accuracy"]

    rows = [row | {"best": not at} for at, row in enumerate(sorted(rows, key=merit, reverse=True))]
    with hdf5.claim(folder / "best.h5", "model") as file, open(rows[0]["model"], "rb") as best:
        shutil.copyfileobj(best, file)
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"model": Path(row["model"]).name} for row in rows)
    with outputs.write(folder / "results.csv", "sweep table") as file:
        file.write(text.getvalue().encode())
    return rows
