"""A setting is declared once, as a field of a dataclass.

Its check, its keyword in a public function, its line in that function's docstring and its flag
on the command line all come from there.
"""

import dataclasses
import functools
import inspect
import numbers
from collections.abc import Callable
from typing import Any, TypeVar

from fastajl.support.errors import SettingError, check_choice

Result = TypeVar("Result")


def setting(
    default: Any,
    meaning: str,
    *,
    within: tuple[float, float] | None = None,
    among: tuple[str, ...] = (),
    flag: bool = True,
) -> Any:
    """A field whose values lie `within` a range or `among` some names. Not all have a `flag`."""
    facts = {"meaning": meaning, "within": within, "among": among, "flag": flag}
    return dataclasses.field(default=default, metadata=facts)


def check(settings: Any) -> None:
    """Refuse a value that its field's declaration does not allow."""
    for field in dataclasses.fields(settings):
        value, facts, dashed = getattr(settings, field.name), field.metadata, dashed_name(field)
        if facts.get("among") and value is not None:
            check_choice(dashed, value, facts["among"])
        if facts.get("within"):
            name, (low, high) = f"--{dashed}" if facts["flag"] else field.name, facts["within"]
            is_whole = field.type is int
            if not isinstance(value, numbers.Integral if is_whole else numbers.Real):
                raise SettingError(
                    f"{field.name} must be a {'whole ' * is_whole}number, not {value!r}"
                )
            if not low <= value <= high:
                raise SettingError(f"{name} must be between {low:,} and {high:,}, not {value}")


def dashed_name(field: dataclasses.Field[Any]) -> str:
    return field.name.replace("_", "-")


def takes(
    declared: Any, make: Callable[..., Any] | None = None
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Replace a function's keyword `settings` by a keyword for each field of `declared`.

    The function gets `make(**those given)`; None counts as not given. By default `make` is the
    dataclass itself, and only then does the signature show its defaults. The function's docstring
    must end with its "Args".
    """
    fields = [field for field in dataclasses.fields(declared) if field.metadata]

    def extend(function: Callable[..., Result]) -> Callable[..., Result]:
        @functools.wraps(function)
        def extended(*arguments: Any, **keywords: Any) -> Result:
            signature.bind(*arguments, **keywords)
            values = {field.name: keywords.pop(field.name, None) for field in fields}
            given = {name: value for name, value in values.items() if value is not None}
            return function(*arguments, **keywords, settings=(make or declared)(**given))

        own = inspect.signature(function)
        parameters = [one for one in own.parameters.values() if one.name != "settings"]
        for field in fields:
            kind: Any = field.type
            default, kind = (None, kind | None) if make else (field.default, kind)
            only = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(field.name, only, default=default, annotation=kind))
        extended.__signature__ = signature = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        lines = (f"\n    {field.name}: {field.metadata['meaning']}" for field in fields)
        extended.__doc__ = inspect.cleandoc(function.__doc__ or "") + "".join(lines)
        return extended

    return extend
