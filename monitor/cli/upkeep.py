"""The operator's commands."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from typer import Exit, Option

from monitor.cli import options as o
from monitor.cli.running import make_app
from monitor.errors import StopError

rejects = make_app("List the records that were rejected, or try them again.")


def check(
    brokers: o.Brokers = None,
    topic: o.Topic = None,
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    model: o.Model = None,
    config: o.Config = None,
) -> None:
    """Try the settings, the model and each server, and say what to fix."""
    flags = dict(locals())
    from monitor.checks import run_checks
    from monitor.cli.output import print_lines

    failed = False
    for part, passed, message in run_checks(o.load(**flags)):
        print_lines([f"{'ok' if passed else 'FAILED':<8}{part:<10}{message}"])
        failed |= not passed
    raise Exit(int(failed))


def setup(
    elasticsearch: o.Elasticsearch = None,
    kibana: Annotated[
        str | None, Option(metavar="URL", help="Also import the dashboard into this Kibana.")
    ] = None,
    index: o.Index = None,
    config: o.Config = None,
) -> None:
    """Install the index templates and indices, and Kibana's dashboard. Safe to repeat."""
    flags = dict(locals())
    from contextlib import closing

    from monitor.kibana import import_objects
    from monitor.stores.elastic import ElasticStore

    settings = o.load(**flags)
    if not settings.elasticsearch:
        raise StopError("SQLite needs no setup: give --elasticsearch URL")
    with closing(ElasticStore(settings, create=True)) as store:
        store.install_templates()
    print(f"Installed the templates and indices {settings.index}-*")
    if settings.kibana:
        print(f"Imported the dashboard: {import_objects(settings)}")
    else:
        print("Give --kibana URL to import the dashboard too")


def prune(
    before: Annotated[
        str, Option(metavar="DATE", help="Such as 2026-01-31 (UTC), or 90d for 90 days ago.")
    ],
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    config: o.Config = None,
) -> None:
    """Remove the posts from before a date, with their claims."""
    from monitor.commands import open_store

    settings, date = o.load(config, db=db, elasticsearch=elasticsearch, index=index), _date(before)
    with open_store(settings, create=False) as store:
        store.refresh()
        removed = store.prune(date)
        store.refresh()
    print(f"Removed {removed:,} posts and reposts from before {date:%Y-%m-%d %H:%M %Z}")


def _date(text: str) -> datetime:
    if days := re.fullmatch(r"(\d{1,5}) ?d(ays?)?", text.strip().lower()):
        return datetime.now(UTC) - timedelta(int(days[1]))
    try:
        date = datetime.fromisoformat(text.strip().replace("/", "-"))
    except ValueError as error:
        raise StopError(f"--before {text!r} is not a date: write YYYY-MM-DD, or 90d") from error
    return date.replace(tzinfo=date.tzinfo or UTC)


@rejects.command("list")
def list_rejects(
    as_json: o.Json = False,
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    config: o.Config = None,
) -> None:
    """Show each reject's place and reason."""
    from monitor.cli import output
    from monitor.commands import open_store

    settings = o.load(config, db=db, elasticsearch=elasticsearch, index=index)
    with open_store(settings, create=False) as store:
        if as_json:
            output.print_json(reject.model_dump() for reject in store.rejects())
        else:
            output.print_lines(f"{r.source}:{r.line}: {r.reason}" for r in store.rejects())


@rejects.command()
def retry(
    as_json: o.Json = False,
    brokers: o.Brokers = None,
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    model: o.Model = None,
    workers: o.Workers = None,
    config: o.Config = None,
) -> None:
    """Read each reject again from its file or topic. Those that now work are stored and cleared."""
    flags = dict(locals())
    from monitor.cli.output import print_ledger
    from monitor.retry import retry_rejects

    del flags["as_json"]
    print_ledger(retry_rejects(o.load(**flags)), as_json=as_json)
