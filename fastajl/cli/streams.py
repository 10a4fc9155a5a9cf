"""The standard streams. Words from the user's files must not steer a terminal."""

import codecs
import io
import os
import re
import sys
from typing import Any, BinaryIO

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
