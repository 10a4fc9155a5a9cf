"""Every command, in the order that --help lists them."""

from fastajl.cli import corpus_commands, learning_commands, query_commands, text_commands
from fastajl.cli.app import Command, app

__all__ = ["app"]

for _command in (
    learning_commands.demo,
    corpus_commands.extract,
    corpus_commands.preprocess,
    learning_commands.train,
    query_commands.idioms,
    query_commands.compare,
    text_commands.tag,
    text_commands.concordance,
    query_commands.evaluate,
    query_commands.score,
    query_commands.rank,
    query_commands.neighbors,
    query_commands.info,
    query_commands.export,
    query_commands.report,
    learning_commands.sweep,
    learning_commands.lsa,
):
    app.command(cls=Command)(_command)
