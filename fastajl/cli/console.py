"""Progress and warnings on standard error: a bar on a terminal, timed lines in a batch log."""

import codecs
import io
import logging
import os
import re
import sys
import threading
import time
from typing import Any, BinaryIO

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


# Noncharacters, which Unicode keeps for a program's own use, stand for the only escapes let out.
_START, _END = "\ufdd0", "\ufdd1"
_STYLES = {_START: "\x1b[1;4m", _END: "\x1b[0m"}
_CONTROL = re.compile(f"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f{_START}{_END}]|\r(?!\n)")


def can_highlight() -> bool:
    """Whether standard output is a terminal whose user accepts styled text."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return isinstance(getattr(sys.stdout, "buffer", None), _Terminal) and not plain


def highlighted(text: str) -> str:
    """`text`, to be printed bold and underlined on a terminal, and as it is anywhere else."""
    return f"{_START}{text}{_END}" if can_highlight() else text


class _Terminal(io.BufferedIOBase):
    """Spells out control characters. Files and pipes get the data as it is."""

    def __init__(self, target: BinaryIO) -> None:
        self.target = target
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.target.fileno()

    def write(self, data: Any) -> int:
        self.target.write(_CONTROL.sub(_spelled, self.decoder.decode(bytes(data))).encode())
        self.target.flush()
        return len(data)


def _spelled(match: re.Match[str]) -> str:
    return _STYLES.get(match[0]) or f"\\u{ord(match[0]):04x}"  # which keeps JSON valid


def prepare_streams() -> None:
    """Make standard output UTF-8 and safe for a terminal, and stand in for closed streams."""
    # Input and output are opened the wrong way round, so that using them is an error. Holding
    # their numbers also keeps a stray write out of the next file to be opened.
    closed = {
        "stdin": (os.O_WRONLY, "r"),
        "stdout": (os.O_RDONLY, "w"),
        "stderr": (os.O_WRONLY, "w"),
    }
    for name, (flags, mode) in closed.items():
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode))
    if isinstance(sys.stdout, io.TextIOWrapper):
        if sys.stdout.isatty():
            terminal: Any = _Terminal(sys.stdout.buffer)
            sys.stdout = io.TextIOWrapper(terminal, line_buffering=True)
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")
