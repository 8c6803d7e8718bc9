"""Settings: flags first, then CLAIMWATCH_* variables, then a TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import structlog
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from monitor.errors import StopError, first_problem
from monitor.formats.plain import DEFAULT_NAMESPACE
from monitor.records import Namespace

log = structlog.get_logger()
_PREFIX = "CLAIMWATCH_"
_STORES = ("db", "elasticsearch")
_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, extra="forbid")

    db: Path = Path("claimwatch.db")
    elasticsearch: SecretStr | None = None  # a URL, which may hold a password
    index: str = Field("claimwatch", pattern=r"^[a-z0-9][a-z0-9._-]{0,99}$")
    model: str = "compact"
    workers: int | None = Field(None, ge=1, le=256)
    source: Namespace = DEFAULT_NAMESPACE
    brokers: Annotated[list[str], NoDecode] = []
    topic: str = Field("posts", pattern=r"^[A-Za-z0-9._-]{1,249}$")
    group: str = Field("claimwatch", min_length=1)
    partitions: int = Field(6, ge=1)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _Lower] = "info"
    log_format: Annotated[Literal["text", "json"], _Lower] = "text"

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


def load_settings(config: Path | None, **flags: object) -> Settings:
    """A flag of None was not given. The first layer that names a store chooses it."""
    layers: dict[str, dict[str, Any]] = {
        "the flags": {name: value for name, value in flags.items() if value is not None},
        "the environment": EnvSettingsSource(Settings)(),
        str(config): _read_config(config) if config else {},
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
    settings.db = settings.db.expanduser()
    return settings


def warn_of_unknown_variables() -> None:
    """Not an error, because Kubernetes and Docker add variables named after a service."""
    for variable in os.environ:
        name = variable.removeprefix(_PREFIX).lower()
        if variable.startswith(_PREFIX) and name not in (*Settings.model_fields, "test_data"):
            log.warning("this variable is not a setting", variable=variable)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise StopError(f"{path} is not TOML in UTF-8: {error}") from error
    if unknown := [name for name in values if name not in Settings.model_fields]:
        known = ", ".join(Settings.model_fields)
        raise StopError(f"unknown setting {unknown[0]!r} in {path}: the settings are {known}")
    return values
