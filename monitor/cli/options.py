"""Arguments and options that several commands take. None means that the flag was not given."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
