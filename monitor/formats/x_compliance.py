"""X's compliance stream, and the results of its batch compliance jobs."""

from monitor.formats.common import Json, Reading
from monitor.formats.tweets import FIRST_SNOWFLAKE, TWITTER
from monitor.formats.twitter_v2 import either
from monitor.records import Deletion

NAME = "X compliance"
_OTHER_EVENTS = {
    *("withheld", "drop", "undrop", "tweet_edit", "post_edit", "scrub_geo", "user_undelete"),
    *("user_withheld", "user_protect", "user_unprotect", "user_suspend", "user_unsuspend"),
    "user_profile_modification",
}


def read(message: Json) -> list[Reading] | None:
    if "action" in message and "reason" in message and "text" not in message:
        deletes = message["action"] == "delete" and "scrub_geo" not in message["reason"]
        return [lambda: _of_a_job(message)] if deletes else []
    if not isinstance(event := message.get("data"), dict) or "text" in event:
        return None
    if "delete" in event:
        return [lambda: Deletion(namespace=TWITTER, id=either(event["delete"], "tweet")["id"])]
    if gone := event.get("user_delete"):
        return [lambda: Deletion(namespace=TWITTER, id=gone["user"]["id"], account=True)]
    return None if _OTHER_EVENTS.isdisjoint(event) else []


def _of_a_job(row: Json) -> Deletion:
    """A row does not say whether its id is a post's or an account's.

    Snowflake ids come from one sequence, so it is safe to delete both. Older ids overlap, and
    there the date's spelling tells: an account's ends in +00:00, and a post's in Z.
    """
    if int(row["id"]) >= FIRST_SNOWFLAKE:
        return Deletion(namespace=TWITTER, id=row["id"], account=True, or_post=True)
    return Deletion(namespace=TWITTER, id=row["id"], account=row["created_at"].endswith("+00:00"))
