"""The errors that a user can act on."""

import importlib
from types import ModuleType


class FastajlError(Exception):
    """Bad input or a failed run. The message names the cause and the remedy."""


class SettingError(FastajlError):
    """A setting is out of range, or contradicts another."""


class Stopped(FastajlError):
    """Training stopped on request, and left a checkpoint to resume from."""


class Damaged(FastajlError):
    """A stored file is truncated, or fails a check."""


def bad_line(source: object, line: int, problem: str) -> FastajlError:
    return FastajlError(f"{source}, line {line}: {problem}")


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:  # false for NaN too
        raise SettingError(f"--{name} must be between {low:,} and {high:,}, not {value}")


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise SettingError(f"--{name} must be one of {', '.join(choices)}, not {value!r}")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FastajlError(
            f"this needs the {extra} extra ({error}); "
            f'in fastajl\'s source folder, run: pip install ".[{extra}]"'
        ) from None
