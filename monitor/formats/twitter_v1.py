"""Twitter API v1.1: tweets of the stream and of the REST API, and the stream's notices."""

from datetime import datetime
from email.utils import parsedate_to_datetime

from monitor.errors import RejectError
from monitor.formats.common import Json, Reading, tweet_url, unescape
from monitor.records import Deletion, Post, Repost

_TWEET_FIELDS = {"id_str", "full_text", "extended_tweet", "retweeted_status", "truncated"}
_NOTICES = {"limit", "scrub_geo", "status_withheld", "user_withheld", "warning", "disconnect"}


def read(message: Json) -> list[Reading] | None:
    if "text" not in message and "full_text" not in message:
        if "delete" in message:
            return [lambda: Deletion(namespace="twitter", id=_id(message["delete"]["status"]))]
        if account := message.get("user_delete"):
            return [lambda: Deletion(namespace="twitter", id=_id(account), account=True)]
        return None if _NOTICES.isdisjoint(message) else []
    if _TWEET_FIELDS.isdisjoint(message) and not isinstance(message.get("user"), dict):
        return None
    return [lambda: _post(message)]


def _post(record: Json) -> Post:
    tweet = record.get("retweeted_status") or record
    repost = None
    if tweet is not record:
        repost = Repost(id=_id(record), author_id=_author_id(record), created_at=_time(record))
    whole = (tweet.get("extended_tweet") or {}).get("full_text") or tweet.get("full_text")
    history = (tweet.get("edit_history") or {}).get("initial_tweet_id")
    author = (tweet.get("user") or {}).get("screen_name")
    return Post(
        namespace="twitter",
        id=_id(tweet),
        first_id=history,
        text=unescape(tweet.get("text") if whole is None else whole),
        cut=whole is None and bool(tweet.get("truncated")),
        language=tweet.get("lang") or record.get("lang"),
        author=author,
        author_id=_author_id(tweet),
        created_at=_time(tweet),
        url=tweet_url(author, _id(tweet)),
        reposts=_count(tweet.get("retweet_count")),
        likes=_count(tweet.get("favorite_count")),
        repost=repost,
    )


def _id(record: Json) -> str:
    found: str = record.get("id_str") or record["id"]
    return found


def _author_id(tweet: Json) -> str | None:
    user = tweet.get("user") or {}
    return user.get("id_str") or user.get("id")


def _time(tweet: Json) -> datetime | None:
    written = tweet.get("created_at")
    if not written:
        return None
    try:
        if written[0].isdigit():
            return datetime.fromisoformat(written)
        # "Wed Jul 03 06:29:00 +0000 2019". Unlike strptime, this does not depend on the locale.
        _, month, day, clock, zone, year = written.split()
        return parsedate_to_datetime(f"{day} {month} {year} {clock} {zone}")
    except ValueError as error:
        raise RejectError("created_at: not a date in Twitter's form or in ISO 8601") from error


def _count(value: object) -> int:
    return max(int(str(value or 0).rstrip("+")), 0)  # early dumps say "100+"
