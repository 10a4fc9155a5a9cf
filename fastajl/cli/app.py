"""The typer application, and the options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Option

app = typer.Typer(
    help="Learn from a parsed corpus, with no labels, how literal each phrase is.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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


def with_options(*groups: Callable[..., None]) -> Callable[[Callable[..., None]], Any]:
    """Give a command the parameters of these functions, which it receives in its ** argument."""

    def extend(command: Callable[..., None]) -> Any:
        @functools.wraps(command)
        def extended(**arguments: Any) -> None:
            command(**arguments)

        parameters = [
            parameter
            for function in (command, *groups)
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind is not parameter.VAR_KEYWORD
        ]
        extended.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        extended.__annotations__ = {one.name: one.annotation for one in parameters}
        return extended

    return extend
