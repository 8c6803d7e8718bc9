"""The smallest post, {"id": "1", "text": "..."}, with a few optional fields."""

from monitor.formats.common import Json, unescape
from monitor.formats.dates import read_time
from monitor.records import Post

NAME = "plain JSON"


def post(message: Json, namespace: str) -> Post:
    author = message.get("author")
    return Post(
        namespace=namespace,
        id=message["id"],
        text=unescape(message.get("text")),
        language=message.get("lang") or message.get("language"),
        author=author.get("username") if isinstance(author, dict) else author,
        created_at=read_time(message.get("created_at")),
        url=message.get("url"),
    )
