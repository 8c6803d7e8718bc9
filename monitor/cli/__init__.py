"""The `claimwatch` command. Each subcommand imports what it needs, so that --help is quick."""

import io
import sys
from typing import Annotated

from typer import Exit, Option

from monitor.cli import daemons, factchecks, files, queries, upkeep
from monitor.cli.asking import WordsCommand
from monitor.cli.running import make_app, run_app

app = make_app("Find factual claims in social media posts, and rank them for fact-checkers.")
_WITH_WORDS = (queries.search, queries.report, queries.export)
for command in (
    *(files.detect, files.replay, files.inspect, *_WITH_WORDS, queries.status),
    *(daemons.watch, files.publish, daemons.collect, daemons.run),
    *(upkeep.check, upkeep.setup, upkeep.prune),
):
    app.command(cls=WordsCommand if command in _WITH_WORDS else None)(command)
app.add_typer(factchecks.app, name="factchecks")
app.add_typer(upkeep.rejects, name="rejects")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every post
    run_app(app, "claimwatch")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"claimwatch {version('claimwatch')}")
        raise Exit


@app.callback()
def _program(
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
