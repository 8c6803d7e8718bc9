"""Gnip's Activity Streams, as PowerTrack delivered tweets."""

from monitor.formats import twitter_v1
from monitor.formats.common import Json, Reading, dig
from monitor.formats.tweets import TWITTER
from monitor.records import Deletion

NAME = "Gnip"


def read(message: Json) -> list[Reading] | None:
    if dig(message, "info", "activity_count") is not None:  # the last line of a file
        return []
    if "verb" not in message or "text" in message:
        return None
    if message["verb"] == "delete":
        return [lambda: Deletion(namespace=TWITTER, id=_id(message["object"]))]
    if message["verb"] == "user_delete":
        return [lambda: Deletion(namespace=TWITTER, id=_id(message["object"]), account=True)]
    is_post = message["verb"] in ("post", "share")
    return [lambda: twitter_v1.post(_as_v1(message))] if is_post else []


def _as_v1(activity: Json) -> Json:
    actor, whole = activity.get("actor") or {}, activity.get("long_object") or activity
    is_share = activity.get("verb") == "share" and dig(activity, "object", "body") is not None
    quoted = activity.get("twitter_quoted_status")
    return {
        "id_str": _id(activity),
        "full_text": whole["body"],
        "lang": activity.get("twitter_lang"),
        "created_at": activity.get("postedTime"),
        "entities": whole.get("twitter_entities"),
        "quoted_status_id_str": quoted and _id(quoted),
        "retweet_count": activity.get("retweetCount"),
        "favorite_count": activity.get("favoritesCount"),
        "retweeted_status": _as_v1(activity["object"]) if is_share else None,
        "user": {
            "id_str": actor.get("id") and _id(actor),
            "screen_name": actor.get("preferredUsername"),
            "verified": actor.get("verified"),
            "friends_count": actor.get("friendsCount"),
            "followers_count": actor.get("followersCount"),
            "created_at": actor.get("postedTime"),
        },
    }


def _id(thing: Json) -> str:
    """From "tag:search.twitter.com,2005:123"."""
    return str(thing["id"].rpartition(":")[2])
