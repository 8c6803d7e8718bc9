"""Bluesky's Jetstream, version 1."""

from contextlib import suppress
from datetime import UTC, datetime

from monitor.errors import RejectError
from monitor.formats.common import Json, Reading
from monitor.records import Deletion, Post

POSTS = "app.bsky.feed.post"


def read(message: Json) -> list[Reading] | None:
    if "did" not in message or "time_us" not in message:
        return None
    did, commit = message["did"], message.get("commit") or {}
    namespace = f"bluesky/{did}"
    if (message.get("account") or {}).get("status") == "deleted":
        return [lambda: Deletion(namespace=namespace, id=did, account=True)]
    if commit.get("collection") != POSTS:  # likes, follows, and reposts, which have no text
        return []
    if commit["operation"] == "delete":
        return [lambda: Deletion(namespace=namespace, id=commit["rkey"])]
    return [lambda: _post(message, namespace)]


def _post(event: Json, namespace: str) -> Post:
    commit = event["commit"]
    record = commit["record"]
    if not isinstance(record.get("text"), str):
        raise RejectError("the post's text is missing or is not a string")
    languages = record.get("langs") or [None]
    english = (each for each in languages if each and each.lower().split("-")[0] == "en")
    return Post(
        namespace=namespace,
        id=commit["rkey"],
        revision=commit["rev"] if commit["operation"] == "update" else "",
        text=record["text"],
        language=next(english, languages[0]),
        author=event["did"],  # an event does not hold the handle
        author_id=event["did"],
        created_at=_time(record.get("createdAt"), event["time_us"]),
        url=f"https://bsky.app/profile/{event['did']}/post/{commit['rkey']}",
    )


def _time(claimed: object, microseconds: int) -> datetime:
    """A client can write any date, so an unreadable or future one gives way to the event's."""
    seen = datetime.fromtimestamp(microseconds / 1e6, UTC)
    with suppress(ValueError, OverflowError):
        written = datetime.fromisoformat(str(claimed))
        return min(seen, written.replace(tzinfo=written.tzinfo or UTC).astimezone(UTC))
    return seen
