"""The `claimwatch` command. Each subcommand imports what it needs, so that --help is quick."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from monitor.cli import options as o
from monitor.cli.running import make_app, run_app
from monitor.errors import StopError

if TYPE_CHECKING:
    from monitor.loop import Ledger
    from monitor.settings import Settings

app = make_app("Find factual claims in social media posts, and rank them for fact-checkers.")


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


def _settings(config: Path | None, **flags: object) -> "Settings":
    from monitor.logs import configure_logs
    from monitor.settings import load_settings, warn_of_unknown_variables

    settings = load_settings(config, **flags)
    configure_logs(settings.log_level, settings.log_format)
    warn_of_unknown_variables()
    return settings


def _fail_if_all_rejected(ledger: "Ledger") -> None:
    if ledger.rejected and not ledger.posts and not ledger.deletions:
        raise StopError(
            "every line was rejected: expected JSON Lines of Twitter v1.1 or v2, "
            'or of {"id": "1", "text": "..."}'
        )


@app.command()
def detect(
    files: o.Files, model: o.Model = None, workers: o.Workers = None, config: o.Config = None
) -> None:
    """Print one JSON line for each post, and store nothing."""
    from monitor import commands
    from monitor.cli.output import print_results

    settings = _settings(config, model=model, workers=workers)
    _fail_if_all_rejected(commands.detect(settings, files, print_results))


@app.command()
def replay(
    files: o.Files,
    as_json: o.Json = False,
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    model: o.Model = None,
    workers: o.Workers = None,
    source: o.Source = None,
    config: o.Config = None,
) -> None:
    """Run files or folders into the store."""
    from monitor import commands
    from monitor.cli import output

    store = {"db": db, "elasticsearch": elasticsearch, "index": index}
    settings = _settings(config, **store, model=model, workers=workers, source=source)
    with output.progress() as report:
        ledger = commands.replay(settings, files, report)
    if as_json:
        output.print_json([ledger.totals()])
    else:
        print(output.describe(ledger))
    _fail_if_all_rejected(ledger)


@app.command()
def publish(
    files: o.Files,
    brokers: o.Brokers = None,
    topic: o.Topic = None,
    source: o.Source = None,
    config: o.Config = None,
) -> None:
    """Send files' posts and deletions to Kafka."""
    from monitor import commands

    settings = _settings(config, brokers=brokers, topic=topic, source=source)
    ledger = commands.publish(settings, files)
    print(
        f"{ledger.posts:,} posts and {ledger.deletions:,} deletions sent to {settings.topic}, "
        f"{ledger.rejected:,} rejected"
    )
    _fail_if_all_rejected(ledger)


@app.command()
def run(
    brokers: o.Brokers = None,
    topic: o.Topic = None,
    group: o.Group = None,
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    model: o.Model = None,
    workers: o.Workers = None,
    source: o.Source = None,
    config: o.Config = None,
) -> None:
    """Run a Kafka topic into the store, until stopped."""
    from monitor import commands

    kafka = {"brokers": brokers, "topic": topic, "group": group}
    store = {"db": db, "elasticsearch": elasticsearch, "index": index}
    commands.run(_settings(config, **kafka, **store, model=model, workers=workers, source=source))


@app.command()
def search(
    query: Annotated[
        list[str] | None, Argument(metavar="[QUERY]", help="Words that a claim must all hold.")
    ] = None,
    as_json: o.Json = False,
    limit: Annotated[int, Option(min=1, metavar="N", help="The most claims to show.")] = 20,
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    config: o.Config = None,
) -> None:
    """Show stored claims, the most check-worthy first."""
    from monitor.cli import output
    from monitor.commands import open_store
    from monitor.stores.search import search as search_store

    settings = _settings(config, db=db, elasticsearch=elasticsearch, index=index)
    with open_store(settings, create=False) as store:
        hits = search_store(store, " ".join(query or ()), limit)
    if as_json:
        output.print_json(hit.model_dump(mode="json") for hit in hits)
    elif hits:
        output.print_hits(hits)
    else:
        print("No claims found.", file=sys.stderr)


@app.command()
def status(
    as_json: o.Json = False,
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    config: o.Config = None,
) -> None:
    """Count the store's posts, claims and rejects."""
    from monitor.cli.output import print_json
    from monitor.commands import open_store

    settings = _settings(config, db=db, elasticsearch=elasticsearch, index=index)
    with open_store(settings, create=False) as store:
        counts = vars(store.counts())
    if as_json:
        print_json([counts])
    else:
        print("\n".join(f"{name:<8}{count:>12,}" for name, count in counts.items()))
