"""Arguments and options that several commands take. None means that the flag was not given."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from monitor.settings import Settings

Files = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="JSON Lines, plain or compressed; folders; - for a pipe."),
]
Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
Db = Annotated[Path | None, Option(metavar="PATH", help="The SQLite store. Default: claimwatch.db")]
Elasticsearch = Annotated[str | None, Option(metavar="URL", help="Store in Elasticsearch instead.")]
Index = Annotated[
    str | None, Option(metavar="NAME", help="How its indices' names begin. Default: claimwatch")
]
Model = Annotated[
    str | None, Option(metavar="NAME", help="compact (the default), roberta, or a model folder.")
]
Workers = Annotated[int | None, Option(metavar="N", help="Worker processes.")]
Source = Annotated[
    str | None,
    Option(metavar="NAME", help="Keeps these files' ids apart from others', for plain posts."),
]
Brokers = Annotated[str | None, Option(metavar="HOST:PORT", help="Kafka brokers, comma-separated.")]
Topic = Annotated[str | None, Option(metavar="NAME", help="The Kafka topic. Default: posts")]
Group = Annotated[
    str | None, Option(metavar="NAME", help="The consumer group. Default: claimwatch")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
MetricsPort = Annotated[
    int | None, Option(metavar="PORT", help="Serve /metrics, /healthz and /readyz on loopback.")
]
MaxRejects = Annotated[
    int | None,
    Option(metavar="N", help="Stop after N rejects in a row; 0 never stops. Default: 1000"),
]
FeedName = Annotated[Literal["bluesky", "mastodon", "x"], Argument(help="The service to follow.")]
Keywords = Annotated[
    list[str] | None,
    Option("--keyword", metavar="WORDS", help="Keep only posts with one of these. Repeatable."),
]
Languages = Annotated[
    list[str] | None,
    Option("--language", metavar="CODE", help="Languages to keep, or any. Default: en"),
]
Url = Annotated[str | None, Option("--url", metavar="URL", help="The service's address.")]
State = Annotated[Path | None, Option(metavar="FILE", help="Where the feed's place is saved.")]
MaxPosts = Annotated[
    int | None,
    Option("--max-posts", metavar="N", help="For X: the most posts, over all runs. Default: 1000"),
]


def load(config: Path | None, **flags: object) -> "Settings":
    """The settings, with logging set up as they say."""
    from monitor.logs import configure_logs
    from monitor.settings import load_settings, warn_of_unknown_variables

    settings = load_settings(config, **flags)
    configure_logs(settings.log_level, settings.log_format)
    warn_of_unknown_variables()
    return settings
