"""X API v2: stream events, pages of results, and tweets flattened by twarc."""

import re
from functools import partial
from typing import Any

from monitor.formats.common import Json, Reading, tweet_url, unescape
from monitor.records import Deletion, Post, Repost

_TWEET_FIELDS = {
    *("author_id", "conversation_id", "public_metrics", "note_tweet", "note_post"),
    *("referenced_tweets", "referenced_posts", "edit_history_tweet_ids", "edit_history_post_ids"),
}
_REPOST_PREFIX = re.compile(r"RT @(\w+): ")


def read(message: Json) -> list[Reading] | None:
    if "text" in message:
        return None if _TWEET_FIELDS.isdisjoint(message) else [partial(_post, message, {}, {})]
    data = message.get("data")
    if not isinstance(data, dict | list):
        # An empty page, or word from the API that something could not be had.
        return [] if data is None and ("meta" in message or "errors" in message) else None
    if isinstance(data, dict) and "delete" in data:
        return [lambda: Deletion(namespace="twitter", id=_either(data["delete"], "tweet")["id"])]
    if isinstance(data, dict) and (gone := data.get("user_delete")):
        return [lambda: Deletion(namespace="twitter", id=gone["user"]["id"], account=True)]
    includes = message.get("includes") or {}
    tweets = {tweet.get("id"): tweet for tweet in _either(includes, "tweets") or ()}
    users = {user.get("id"): user for user in includes.get("users") or ()}
    return [
        partial(_post, tweet, tweets, users)
        for tweet in (data if isinstance(data, list) else [data])
        if not (isinstance(tweet, dict) and "tweet_count" in tweet)
    ]


def _either(record: Json, name: str) -> Any:
    """X has renamed every "tweet" in a field's name to "post"."""
    return record.get(name) or record.get(name.replace("tweet", "post"))


def _post(record: Json, tweets: dict[str, Json], users: dict[str, Json]) -> Post:
    tweet, repost = record, None
    for reference in _either(record, "referenced_tweets") or ():
        if reference.get("type") in ("retweeted", "reposted"):
            original = reference if "text" in reference else tweets.get(reference["id"])
            tweet = original or _from_repost(record, reference["id"])
            repost = Repost.model_validate(record)
    text = (_either(tweet, "note_tweet") or {}).get("text") or tweet.get("text")
    user = tweet.get("author") or users.get(tweet.get("author_id", "")) or {}
    named = _REPOST_PREFIX.match(record.get("text", "")) if repost else None
    author = user.get("username") or (named[1] if named else None)
    metrics = tweet.get("public_metrics") or {}
    return Post(
        namespace="twitter",
        id=tweet["id"],
        first_id=(_either(tweet, "edit_history_tweet_ids") or [None])[0],
        text=unescape(text),
        cut=tweet.get("cut", False),
        language=tweet.get("lang") or record.get("lang"),
        author=author,
        author_id=tweet.get("author_id"),
        created_at=tweet.get("created_at"),
        url=tweet_url(author, tweet["id"]),
        reposts=_either(metrics, "retweet_count") or metrics.get("repost_count") or 0,
        likes=metrics.get("like_count") or 0,
        repost=repost,
    )


def _from_repost(record: Json, original_id: str) -> Json:
    """As much of the original as a repost's own text tells."""
    prefix = _REPOST_PREFIX.match(record["text"])
    text = record["text"][prefix.end() if prefix else 0 :]
    return {"id": original_id, "text": text, "cut": text.endswith("\u2026")}
