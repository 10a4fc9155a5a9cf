"""Progress as log records, so that the library prints nothing and the CLI chooses the form."""

import logging
import time
from datetime import timedelta

log = logging.getLogger("fastajl.progress")


class Meter:
    """Reports work done, a few times a second at most."""

    def __init__(self, label: str, total: float | None = None, done: float = 0) -> None:
        self.label, self.total, self.first = label, total, done
        self.began = self.reported = time.monotonic()

    def update(self, done: float, detail: str = "") -> None:
        now = time.monotonic()
        if now - self.reported < 0.2:
            return
        self.reported = now
        if self.total and done > self.first:
            left = (now - self.began) * (self.total - done) / (done - self.first)
            detail = f"{done / self.total:.0%} {detail}, {duration(left)} left"
        share = done / self.total if self.total else None
        log.info("%s: %s", self.label, detail, extra={"share": share})


def begin_phase(name: str) -> None:
    """It lasts until the next one begins. `benchmarks/phases.py` times them by these records."""
    logging.getLogger("fastajl.phases").debug(name)


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
