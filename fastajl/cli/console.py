"""Progress and warnings on standard error: a bar on a terminal, timed lines in a batch log."""

import logging
import sys
import threading
import time
from typing import Any

LOG_EVERY = 30  # seconds between progress lines in a batch log


def printable(text: str) -> str:
    """Words come from the user's files, and must not steer the terminal."""
    if text.isprintable():
        return text
    return "".join(
        repr(c)[1:-1] if c != "\n" and (c < " " or "\x7f" <= c < "\xa0") else c for c in text
    )


class Console(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self.last_line = time.monotonic()
        self.bar: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        text = printable(record.getMessage())
        is_progress = hasattr(record, "share")
        if is_progress and self.on_terminal:
            self._show_bar(text, record.share)  # type: ignore[attr-defined]
        elif not is_progress or time.monotonic() - self.last_line > LOG_EVERY:
            self.clear()
            self.last_line = time.monotonic()
            stamp = "" if self.on_terminal else time.strftime("%H:%M:%S ")
            note = "note: " if record.levelno >= logging.WARNING else ""
            print(stamp + note + text, file=sys.stderr, flush=True)

    def _show_bar(self, text: str, share: float | None) -> None:
        if self.bar is None:
            from rich import console, progress

            columns = (
                progress.BarColumn(20),
                progress.TextColumn("{task.description}", markup=False),
            )
            self.bar = progress.Progress(
                *columns,
                console=console.Console(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self.bar.add_task(text, total=None if share is None else 1)
            self.bar.start()
        self.bar.update(self.bar.task_ids[0], description=text, completed=share or 0, refresh=True)

    def clear(self) -> None:
        if self.bar is not None:
            self.bar.stop()
            self.bar = None


console = Console()
stop = threading.Event()  # set by a signal, and passed to the commands that can save
