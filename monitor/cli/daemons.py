"""The commands that run until they are stopped."""

from typing import TYPE_CHECKING, Any

from monitor.cli import options as o

if TYPE_CHECKING:
    from monitor.settings import Settings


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
    max_rejects: o.MaxRejects = None,
    metrics_port: o.MetricsPort = None,
    config: o.Config = None,
) -> None:
    """Run a Kafka topic into the store, until stopped."""
    flags = dict(locals())
    from monitor import daemon

    daemon.run(o.load(**flags))


def watch(
    feed: o.FeedName,
    keywords: o.Keywords = None,
    languages: o.Languages = None,
    url: o.Url = None,
    state: o.State = None,
    x_max_posts: o.MaxPosts = None,
    db: o.Db = None,
    elasticsearch: o.Elasticsearch = None,
    index: o.Index = None,
    model: o.Model = None,
    workers: o.Workers = None,
    max_rejects: o.MaxRejects = None,
    metrics_port: o.MetricsPort = None,
    config: o.Config = None,
) -> None:
    """Run a live feed straight into the store, and print its claims."""
    flags = dict(locals())
    from monitor import daemon
    from monitor.cli.output import print_claims

    daemon.watch(_feed_settings(flags), feed, print_claims)


def collect(
    feed: o.FeedName,
    keywords: o.Keywords = None,
    languages: o.Languages = None,
    url: o.Url = None,
    state: o.State = None,
    x_max_posts: o.MaxPosts = None,
    brokers: o.Brokers = None,
    topic: o.Topic = None,
    config: o.Config = None,
) -> None:
    """Send a live feed's posts and deletions to Kafka."""
    flags = dict(locals())
    from monitor import daemon

    daemon.collect(_feed_settings(flags), feed)


def _feed_settings(flags: dict[str, Any]) -> "Settings":
    flags[f"{flags.pop('feed')}_url"] = flags.pop("url")
    return o.load(**flags)
