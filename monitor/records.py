"""What a source yields, whatever the platform: posts, deletions and rejects."""

import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

LONGEST_TEXT = 100_000  # characters; X allows 25,000
NAMESPACE_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._/-]{0,79}$"
# ISO 639's and X's codes for "unknown", "no words", "only hashtags" and the like.
_NO_LANGUAGE = {"", "und", "unknown", "zxx", "mul", "mis", "art", "qam", "qct", "qht", "qme", "qst"}
_ENGLISH = {"en", "eng", "english"}


def _whole_characters(value: object) -> object:
    """Half of a surrogate pair, left by a cut emoji, cannot be encoded: it becomes U+FFFD."""
    if not isinstance(value, str):
        return value
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _id(value: object) -> object:
    if isinstance(value, float):
        raise ValueError(
            "a number with a fraction or exponent may be rounded; write ids as strings"
        )
    return str(value) if type(value) is int else value


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


Id = Annotated[str, Field(min_length=1, max_length=100), BeforeValidator(_id)]
Namespace = Annotated[str, Field(pattern=NAMESPACE_PATTERN)]
Label = Annotated[str, Field(max_length=2000), BeforeValidator(_whole_characters)]
Time = Annotated[datetime, AfterValidator(_in_utc)]
Count = Annotated[int, Field(ge=0, lt=2**63)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Repost(Frozen):
    id: Id
    author_id: Id | None = None
    created_at: Time | None = None


class Post(Frozen):
    """A post as its author wrote it. If what was read is a repost of it, `repost` says whose."""

    namespace: Namespace
    id: Id
    first_id: Id | None = None  # of its edit history
    text: Annotated[str, Field(max_length=LONGEST_TEXT), BeforeValidator(_whole_characters)]
    cut: bool = False  # the record holds only the start of the text
    language: Label | None = None
    author: Label | None = None
    author_id: Id | None = None
    created_at: Time | None = None
    url: Label | None = None
    reposts: Count = 0
    likes: Count = 0
    repost: Repost | None = None

    @property
    def key(self) -> str:
        """The same for every edit and every repost of the post."""
        return make_key(self.namespace, self.first_id or self.id)

    @property
    def record_id(self) -> str:
        return self.repost.id if self.repost else self.id

    @property
    def skipped(self) -> str | None:
        """Why the post is not for the model, if it is not."""
        language = re.split("[-_]", (self.language or "").strip().lower())[0]
        return None if language in _ENGLISH or language in _NO_LANGUAGE else "language"


class Deletion(Frozen):
    namespace: Namespace
    id: Id

    @property
    def key(self) -> str:
        return make_key(self.namespace, self.id)


class Reject(Frozen):
    """A record that could not be read. It holds the record's place and hash, never its text."""

    source: Label  # a file's path, or kafka:TOPIC/PARTITION
    line: int  # counted from 1, or a Kafka offset
    sha256: str
    reason: Label


Record = Post | Deletion | Reject


def make_key(namespace: str, post_id: str) -> str:
    return f"{namespace}:{post_id}"
