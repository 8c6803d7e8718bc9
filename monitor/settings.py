"""Settings: flags first, then CLAIMWATCH_* variables, then a TOML file."""

import codecs
import os
import re
import tomllib
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import structlog
from pydantic import (
    AfterValidator,
    BeforeValidator,
    DirectoryPath,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from monitor.detect.method import Cleaning, ScoreBy, Splitter
from monitor.errors import StopError, first_problem
from monitor.formats.dates import Order, parse_time
from monitor.records import DEFAULT_NAMESPACE, SourceName

log = structlog.get_logger()
_PREFIX = "CLAIMWATCH_"
_SECRETS = (
    *("elasticsearch", "elasticsearch_password", "elasticsearch_api_key"),
    *("kafka_password", "mastodon_token", "x_token", "gpt_key"),
)
_SECRET_FILES = [f"{name}_file" for name in _SECRETS]
_STORES = ("db", "elasticsearch")
_COLUMNS = ("text", "id", "author", "date", "language", "url")
# What decides a file's results. When one changes, a finished file is read again.
DECIDING = {
    *("source", "encoding", "date_order", "keywords", "languages", "since", "until"),
    *("allennlp_model", "outlets", "gpt_url", "gpt_model"),  # the rest are in the model's name
    *(f"{field}_column" for field in _COLUMNS),
}
_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


def _secret(value: SecretStr) -> SecretStr:
    """A line break inside a token would end up in an error about the header, secret and all."""
    text = value.get_secret_value().strip("\r\n")
    if not text.isprintable():
        raise ValueError("expected one line of text")
    return SecretStr(text)


def _listed(value: object) -> object:
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list):
        return items
    return [item.strip() if isinstance(item, str) else item for item in items if str(item).strip()]


def _time(value: object) -> object:
    if time := parse_time(str(value), None):
        return time
    raise ValueError("expected a date such as 2026-01-31, or 2026-01-31T14:00+01:00")


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")
    except LookupError:
        raise ValueError("expected an encoding such as utf-8, utf-16 or cp1252") from None
    return codecs.lookup(name).name


Time = Annotated[datetime, BeforeValidator(_time)]
Secret = Annotated[SecretStr, AfterValidator(_secret)]
WebUrl = Annotated[str, Field(pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$")]
Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Prompt = Literal["rewrite", "explain", "clarify", "rephrase", "normalize", "long", "guidelines"]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}$"), _Lower]


class Settings(BaseSettings):
    """config/claimwatch.toml says what each one means."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, extra="forbid")

    db: Path = Path("claimwatch.db")
    elasticsearch: Secret | None = None  # a URL, which may hold a password
    elasticsearch_user: str = "elastic"
    elasticsearch_password: Secret | None = None
    elasticsearch_api_key: Secret | None = None
    elasticsearch_ca_file: FilePath | None = None
    index: str = Field(default="claimwatch", pattern=r"^[a-z0-9][a-z0-9._-]{0,99}$")
    kibana: WebUrl | None = None

    model: str = "compact"
    workers: int | None = Field(default=None, ge=1, le=256)
    worker_timeout: float = Field(default=300, gt=0, le=86_400)
    cascade: bool = True
    quantise: bool = True
    cleaning: Cleaning | None = None
    splitter: Annotated[Splitter | None, _Lower] = None
    score_by: Annotated[ScoreBy | None, _Lower] = None
    head: Annotated[str | None, _Lower] = None
    allennlp_python: Path | None = None
    allennlp_model: Path | None = None
    metadata: Annotated[Literal["nine", "twelve"] | None, _Lower] = None
    outlets: FilePath | None = None
    rewrite: Annotated[Prompt | None, _Lower] = None
    scorer: Annotated[Literal["model", "gpt"], _Lower] = "model"
    gpt_url: WebUrl = "https://api.openai.com/v1"
    gpt_key: Secret | None = None
    gpt_model: str = "gpt-3.5-turbo"
    gpt_cache: Path = Path("claimwatch-gpt.db")
    gpt_requests: int = Field(default=4, ge=1, le=64)
    gpt_timeout: float = Field(default=30, gt=0, le=3600)

    sentence_encoder: DirectoryPath | None = None

    source: SourceName = DEFAULT_NAMESPACE
    max_rejects: int = Field(default=1000, ge=0)

    brokers: Annotated[list[str], NoDecode] = []
    topic: Topic = "posts"
    claims_topic: Topic | None = None
    group: str = Field(default="claimwatch", min_length=1)
    partitions: int = Field(default=6, ge=1)
    kafka_session_timeout: int = Field(default=20, ge=1)
    kafka_poll_interval: int = Field(default=300, ge=1)
    kafka_tls: bool = False
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_user: str | None = None
    kafka_password: Secret | None = None
    kafka_sasl_mechanism: Annotated[Literal["plain", "scram-sha-256", "scram-sha-512"], _Lower] = (
        "plain"
    )

    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    date_order: Annotated[Order | None, _Lower] = None
    text_column: str | None = None
    id_column: str | None = None
    author_column: str | None = None
    date_column: str | None = None
    language_column: str | None = None
    url_column: str | None = None

    since: Time | None = None
    until: Time | None = None
    keywords: Annotated[list[str], NoDecode, BeforeValidator(_listed)] = []
    languages: Annotated[list[Language], NoDecode, BeforeValidator(_listed)] = ["en"]

    state: Path | None = None
    feed_silence: float | None = Field(default=None, gt=0, le=86_400)
    bluesky_url: str = Field(
        default="wss://jetstream1.us-east.bsky.network/subscribe", pattern=r"^wss?://[^\s@?#]+$"
    )
    mastodon_url: WebUrl | None = None
    mastodon_token: Secret | None = None
    x_url: WebUrl = "https://api.x.com"
    x_token: Secret | None = None
    x_max_posts: int = Field(default=1000, ge=1)

    metrics_port: int | None = Field(default=None, ge=1, le=65_535)
    metrics_host: str = "127.0.0.1"
    stuck_after: float = Field(default=120, gt=0)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _Lower] = "info"
    log_format: Annotated[Literal["text", "json"], _Lower] = "text"

    def columns(self) -> dict[str, str]:
        """The sheet columns that were named."""
        return {field: name for field in _COLUMNS if (name := getattr(self, f"{field}_column"))}

    @field_validator("brokers", mode="before")
    @classmethod
    def _addresses(cls, value: object) -> object:
        listed = value.replace(",", " ").split() if isinstance(value, str) else value
        for address in listed if isinstance(listed, list) else ():
            found = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", str(address))
            if not found or int(found[1]) > 65535:
                raise ValueError("expected HOST:PORT, or several with commas between them")
        return listed

    @field_validator("elasticsearch")
    @classmethod
    def _url(cls, value: SecretStr | None) -> SecretStr | None:
        if value is None:
            return None
        try:
            parts = urlsplit(value.get_secret_value())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:  # its message would quote the URL
            valid = False
        if not valid or "@" in parts.path + parts.query + parts.fragment:
            raise ValueError(
                "expected a URL such as http://localhost:9200, with any password percent-encoded"
            )
        if parts.port is None:
            port = 443 if parts.scheme == "https" else 80
            return SecretStr(parts._replace(netloc=f"{parts.netloc}:{port}").geturl())
        return value


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def load_settings(config: Path | None, **flags: object) -> Settings:
    """A flag of None was not given. The first layer that names a store chooses it."""
    layers: dict[str, dict[str, Any]] = {
        "the flags": {name: value for name, value in flags.items() if value is not None},
        "the environment": _with_secrets(EnvSettingsSource(Settings)() | _file_variables()),
        str(config): _with_secrets(_read_config(config)) if config else {},
    }
    values: dict[str, Any] = {}
    for origin, layer in layers.items():
        if any(store in values for store in _STORES):
            layer = {name: value for name, value in layer.items() if name not in _STORES}
        elif all(store in layer for store in _STORES):
            raise StopError(f"both db and elasticsearch are set in {origin}: choose one store")
        values = layer | values
    try:
        values.setdefault("elasticsearch", None)  # or the variable would come back
        settings = Settings(**values)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        origin = next(origin for origin, layer in layers.items() if name in layer)
        raise StopError(f"wrong setting in {origin}: {first_problem(error)}") from None
    if bool(settings.kafka_user) != bool(settings.kafka_password):
        raise StopError("kafka_user and kafka_password go together: set both, or neither")
    if settings.claims_topic == settings.topic:
        raise StopError("--claims-topic must not be the topic that posts are read from")
    if settings.since and settings.until and settings.since >= settings.until:
        raise StopError("--until must be later than --since: the day that it names is left out")
    if (
        settings.rewrite or settings.scorer == "gpt"
    ) and 6 * settings.gpt_timeout > settings.worker_timeout:
        raise StopError(
            "worker_timeout must be at least six times gpt_timeout, to allow for retries"
        )
    settings.db = settings.db.expanduser()
    return settings


def warn_of_unknown_variables() -> None:
    """Not an error, because Kubernetes and Docker add variables named after a service."""
    for variable in os.environ:
        name = variable.removeprefix(_PREFIX).lower()
        if variable.startswith(_PREFIX) and name not in (*_names(), "test_data"):
            log.warning("this variable is not a setting", variable=variable)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise StopError(f"{path} is not TOML in UTF-8: {error}") from error
    if unknown := [name for name in values if name not in _names()]:
        near = get_close_matches(unknown[0].lower(), _names(), 1)
        advice = f"did you mean {near[0]!r}?" if near else "config/claimwatch.toml lists them all"
        raise StopError(f"unknown setting {unknown[0]!r} in {path}: {advice}")
    return values


def _names() -> list[str]:
    return [*Settings.model_fields, *_SECRET_FILES]


def _file_variables() -> dict[str, str]:
    found = {name: os.environ.get(_PREFIX + name.upper()) for name in _SECRET_FILES}
    return {name: path for name, path in found.items() if path}


def _with_secrets(layer: dict[str, Any]) -> dict[str, Any]:
    """Any secret can be read from the file that its name plus "_file" gives."""
    for name, file in zip(_SECRETS, _SECRET_FILES, strict=True):
        if file in layer:
            layer[name] = Path(str(layer.pop(file))).read_text("utf-8-sig", "replace")
    return layer
