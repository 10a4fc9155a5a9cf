"""The typer application, and the options that several commands share."""

import dataclasses
import functools
import inspect
import logging
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand, TyperOption

from fastajl.support.declaring import dashed_name

log = logging.getLogger(__name__)

app = typer.Typer(
    help="Learn from a parsed corpus, with no labels, how literal each phrase is.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Command(TyperCommand):
    """Says when an option that takes one value is repeated, since only the last one counts."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, [*args])
        values, _, given = self.make_parser(ctx).parse_args(args)
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, TyperOption):
                name, last = option.opts[0], values[str(option.name)]
                if not (option.multiple or option.is_flag):
                    log.warning(f"{name} takes one value, so only the last is used: {last}")
        return rest


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"fastajl {version('fastajl')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def output(what: str) -> Any:
    return Option("--output", "-o", metavar="PATH", help=what)


Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
Threads = Annotated[int | None, Option(help="Default: the CPUs that this job may use.")]
Encoding = Annotated[str, Option(help="Of text files that are not UTF-8, such as cp1252.")]


def placement(
    cluster: Annotated[str | None, Option(help="Run the pieces as jobs: slurm or local.")] = None,
    jobs: Annotated[int | None, Option(help="Pieces at once; alone, as local processes.")] = None,
    slurm: Annotated[
        list[str], Option(metavar="NAME=VALUE", help="An sbatch option, such as mem=16G.")
    ] = [],  # noqa: B006
) -> None:
    """Where pieces of work run."""


def _flag(field: dataclasses.Field[Any]) -> inspect.Parameter:
    """It is None unless it is typed, so that a preset or a checkpoint can supply it."""
    kind: Any = field.type if field.type in (int, float, bool) else str
    names = [f"--{dashed_name(field)}"] * (field.default is False)  # which has no --no- form
    shown = "" if field.default is None or kind is bool else f"  [default: {field.default}]"
    option = Option(*names, help=field.metadata["meaning"] + shown)
    return inspect.Parameter(
        field.name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _parameters(group: Any) -> list[inspect.Parameter]:
    if dataclasses.is_dataclass(group):
        return [_flag(field) for field in dataclasses.fields(group) if field.metadata.get("flag")]
    every = inspect.signature(group).parameters.values()
    return [one for one in every if one.kind is not one.VAR_KEYWORD]


def with_options(*groups: Any) -> Callable[[Callable[..., None]], Any]:
    """Give a command the parameters of these functions, or the flags of these declared settings.

    It receives them in its ** argument, but for any that it declares itself.
    """

    def extend(command: Callable[..., None]) -> Any:
        @functools.wraps(command)
        def extended(**arguments: Any) -> None:
            command(**arguments)

        parameters = _parameters(command)
        own = {one.name for one in parameters}
        parameters += [one for group in groups for one in _parameters(group) if one.name not in own]
        extended.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        extended.__annotations__ = {one.name: one.annotation for one in parameters}
        return extended

    return extend
