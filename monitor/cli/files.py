"""The commands that read files."""

from typing import TYPE_CHECKING

from monitor.cli import options as o
from monitor.errors import StopError

if TYPE_CHECKING:
    from monitor.batch import Ledger


def detect(
    files: o.Files, model: o.Model = None, workers: o.Workers = None, config: o.Config = None
) -> None:
    """Print one JSON line for each post, and store nothing."""
    from monitor import commands
    from monitor.cli.output import print_results

    settings = o.load(config, model=model, workers=workers)
    _fail_if_all_rejected(commands.detect(settings, files, print_results))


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
    settings = o.load(config, **store, model=model, workers=workers, source=source)
    with output.progress() as report:
        ledger = commands.replay(settings, files, report)
    output.print_ledger(ledger, as_json=as_json)
    _fail_if_all_rejected(ledger)


def publish(
    files: o.Files,
    brokers: o.Brokers = None,
    topic: o.Topic = None,
    source: o.Source = None,
    config: o.Config = None,
) -> None:
    """Send files' posts and deletions to Kafka."""
    from monitor import commands

    settings = o.load(config, brokers=brokers, topic=topic, source=source)
    ledger = commands.publish(settings, files)
    print(
        f"{ledger.posts:,} posts and {ledger.deletions:,} deletions sent to {settings.topic}, "
        f"{ledger.rejected:,} rejected"
    )
    _fail_if_all_rejected(ledger)


def _fail_if_all_rejected(ledger: "Ledger") -> None:
    if ledger.rejected and not ledger.posts and not ledger.deletions:
        raise StopError(
            "every line was rejected: expected JSON Lines from Twitter, Bluesky or Mastodon, "
            'or of {"id": "1", "text": "..."}'
        )
