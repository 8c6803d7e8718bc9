"""The flags that stand for settings, and how a command takes them."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from monitor.cli.parsing import PAPERS

if TYPE_CHECKING:
    from monitor.commands.settings import Settings

Command = Callable[..., None]
Paths = Annotated[
    list[Path],
    Argument(
        metavar="FILE...", help="Dumps, sheets or text, packed or not; folders; - for a pipe."
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
FeedName = Annotated[Literal["bluesky", "mastodon", "x"], Argument(help="The service to follow.")]

# For each setting: its type, the name of its value in --help, its help text, and its flag if that
# differs from the setting's name.
_FLAGS: dict[str, tuple[Any, ...]] = {
    "config": (Path, "FILE", "A TOML file of settings."),
    "db": (Path, "PATH", "The SQLite store. Default: claimwatch.db"),
    "elasticsearch": (str, "URL", "Store in Elasticsearch instead."),
    "index": (str, "NAME", "The prefix of the index names. Default: claimwatch"),
    "kibana": (str, "URL", "Also import the dashboard into this Kibana."),
    "model": (str, "NAME", "compact (the default), roberta, or a model folder."),
    "workers": (int, "N", "How many processes analyse posts."),
    "cascade": (bool, None, "Stop early on plain chatter. Default: on", "--cascade/--no-cascade"),
    "quantise": (bool, None, "Use int8 weights. Default: on", "--quantise/--no-quantise"),
    "cleaning": (str, "NAME", "default, none, alex, corona, sw+c, or steps such as urls,emoji."),
    "splitter": (str, "NAME", "srl, sentence, none or allennlp."),
    "score_by": (str, "post|parts", "Score the whole post, or take its best part's score."),
    "head": (str, "NAME", "With roberta, one task's own score: ct20, ct22 or lesa."),
    "metadata": (str, "nine|twelve", "Rank with the post's metadata too. Needs --outlets."),
    "outlets": (Path, "FILE", "A sheet of domains and their factuality."),
    "rewrite": (str, "PROMPT", "Have GPT rewrite each post first. This sends posts to gpt_url."),
    "scorer": (str, "model|gpt", "Who says whether a post holds a claim."),
    "brokers": (str, "HOST:PORT", "Kafka brokers, comma-separated."),
    "topic": (str, "NAME", "The Kafka topic. Default: posts"),
    "claims_topic": (str, "NAME", "Also publish the stored claims to this Kafka topic."),
    "sentence_encoder": (Path, "FOLDER", "A copy of the encoder that matches fact-checks."),
    "group": (str, "NAME", "The consumer group. Default: claimwatch"),
    "metrics_port": (int, "PORT", "Serve /metrics, /healthz and /readyz on loopback."),
    "desk_host": (str, "ADDRESS", "Where to listen. Default: 127.0.0.1", "--host"),
    "desk_port": (int, "N", "Default: 8000. 0 takes any free port.", "--port"),
    "desk_names": (
        list[str],
        "NAME",
        "A name by which people reach it. Repeatable.",
        "--allow-host",
    ),
    "alert_old": (bool, None, "Send alerts for old or undated posts too.", "--alert-old"),
    "max_rejects": (int, "N", "Stop after N rejects in a row; 0 never stops. Default: 1000"),
    "keywords": (list[str], "WORDS", "Only posts with one of these. Repeatable.", "--keyword"),
    "languages": (list[str], "CODE", "Languages to take, or any. Default: en", "--language"),
    "since": (str, "DATE", "Only posts from this date on, such as 2026-01-31 (UTC)."),
    "until": (str, "DATE", "Only posts before this date."),
    "state": (Path, "FILE", "Where the feed's position is saved."),
    "url": (str, "URL", "The service's address."),
    "x_max_posts": (int, "N", "For X: the most posts, over all runs. Default: 1000", "--max-posts"),
    "source": (str, "NAME", "Names the posts that have no platform, to keep their ids apart."),
    "encoding": (str, "NAME", "Of sheets and text, such as cp1252 or utf-16. Default: utf-8"),
    "date_order": (str, "dmy|mdy", "How to read a sheet's 01/02/2026."),
    **{
        f"{field}_column": (str, "NAME", f"The column or key for the {field}, by name or number.")
        for field in ("text", "id", "author", "date", "language", "url")
    },
}
STORE = ("db", "elasticsearch", "index")
METHODS = ("cleaning", "splitter", "score_by", "head", "metadata", "outlets", "rewrite", "scorer")
SHORTCUTS = ("cascade", "quantise")
ANALYSIS = ("model", "workers", *SHORTCUTS, *METHODS)
FILTERS = ("keywords", "languages", "since", "until")
READING = ("source", "encoding", "date_order", *(name for name in _FLAGS if "_column" in name))
FEED = ("keywords", "languages", "url", "state", "x_max_posts")
# In --help. A flag that is not here goes under "Options".
_HEADINGS = {
    "The store": STORE,
    "The models": ("model", "workers", *SHORTCUTS, "sentence_encoder"),
    "Which posts": FILTERS,
    "Reading files": READING,
    "The feed": ("url", "state", "x_max_posts"),
    "Kafka": ("brokers", "topic", "group", "claims_topic"),
    PAPERS: METHODS,
}


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Gives a command these flags and --config, and calls it with the settings that result."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            flags = {name: arguments.pop(name) for name in (*names, "config")}
            if "url" in flags:
                flags[f"{arguments['feed']}_url"] = flags.pop("url")
            command(_load(**flags), **arguments)

        _, *own = inspect.signature(command).parameters.values()
        parameters = [*own, *map(_parameter, (*names, "config"))]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    kind, word, summary, *flag = _FLAGS[name]
    heading = next((heading for heading, names in _HEADINGS.items() if name in names), None)
    flag = flag or [f"--{name.replace('_', '-')}"]
    option = Option(*flag, metavar=word, help=summary, rich_help_panel=heading)
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _load(config: Path | None, **flags: object) -> "Settings":
    """Loads the settings and sets up logging. A flag that was not given is None."""
    from monitor.commands.settings import load_settings, warn_of_unknown_variables
    from monitor.console.logs import configure_logs

    settings = load_settings(config, **flags)
    configure_logs(settings.log_level, settings.log_format)
    warn_of_unknown_variables()
    return settings
