"""The commands that read files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from monitor.cli import options as o
from monitor.errors import StopError

if TYPE_CHECKING:
    from monitor.commands.settings import Settings
    from monitor.sources.files import Files


@o.with_settings(*o.ANALYSIS, *o.FILTERS, *o.READING)
def detect(settings: "Settings", paths: o.Paths) -> None:
    """Print one JSON line for each post, and store nothing."""
    from monitor.cli.output import print_results
    from monitor.commands import files as commands

    with reading_files(paths, settings) as files:
        commands.detect(settings, files, print_results)


@o.with_settings(*o.STORE, *o.ANALYSIS, "sentence_encoder", *o.FILTERS, *o.READING)
def replay(
    settings: "Settings",
    paths: o.Paths,
    as_json: o.Json = False,
    again: Annotated[bool, Option("--again", help="Read finished files too.")] = False,
) -> None:
    """Analyse files of posts into the store. If interrupted, run it again to go on."""
    from monitor.cli.output import print_ledger
    from monitor.commands import files as commands
    from monitor.console.progress import showing_progress

    with reading_files(paths, settings) as files:
        with showing_progress() as progress:
            ledger = commands.replay(settings, files, progress, again=again)
        print_ledger(ledger, as_json=as_json)


@o.with_settings(*o.FILTERS, *o.READING)
def inspect(settings: "Settings", paths: o.Paths, as_json: o.Json = False) -> None:
    """Report what files hold: formats, counts, dates, cut texts and broken lines."""
    from monitor.cli.output import print_survey
    from monitor.commands import files as commands
    from monitor.console.progress import showing_progress

    with reading_files(paths, settings) as files:
        with showing_progress() as progress:
            survey = commands.inspect(settings, files, progress)
        counts = {"files": len(files.paths), "without_posts": files.notes.without_posts}
        print_survey(survey.totals() | counts | {"layouts": files.notes.layouts}, as_json=as_json)


@o.with_settings("brokers", "topic", *o.READING)
def publish(settings: "Settings", paths: o.Paths) -> None:
    """Send files' posts and deletions to Kafka."""
    from monitor.commands import files as commands
    from monitor.console.progress import showing_progress

    with reading_files(paths, settings) as files:
        with showing_progress() as progress:
            ledger = commands.publish(settings, files, progress)
        print(
            f"{ledger.posts:,} posts and {ledger.deletions:,} deletions sent to {settings.topic}, "
            f"{ledger.rejected:,} rejected"
        )


@contextmanager
def reading_files(paths: list[Path], settings: "Settings") -> Iterator["Files"]:
    """Yields the files to read. Afterwards, raises StopError if any of them was unreadable."""
    import structlog

    from monitor.sources.files import Files

    files = Files(paths, settings)
    yield files
    if files.notes.passed_over:
        structlog.get_logger().info("passed over what is not data", files=files.notes.passed_over)
    if failed := files.notes.unreadable:
        others = f" (and {len(failed) - 1:,} more that cannot be read)" if failed[1:] else ""
        line = f", line {failed[0].line}" if failed[0].line > 1 else ""
        raise StopError(f"{failed[0].source}{line}: {failed[0].reason}{others}")
