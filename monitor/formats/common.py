"""What the format modules share."""

import html
import re
from collections.abc import Callable
from typing import Any

from monitor.errors import RejectError
from monitor.records import Deletion, Post

Json = dict[str, Any]
# A format gives one of these for each record in a message, so that a bad one spoils no other.
Reading = Callable[[], Post | Deletion]

# Without its semicolon, "&copy" is more likely part of a link than an entity.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,31});")


def unescape(text: object) -> str:
    if not isinstance(text, str):
        raise RejectError("the post's text is missing or is not a string")
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def tweet_url(author: object, post_id: object) -> str:
    handle = author if isinstance(author, str) and re.fullmatch(r"\w+", author) else "i"
    return f"https://x.com/{handle}/status/{post_id}"
