"""The smallest post, {"id": "1", "text": "..."}, with a few optional fields."""

from monitor.formats.common import Json, Reading, unescape
from monitor.records import Post


def read(message: Json, namespace: str) -> list[Reading] | None:
    return [lambda: _post(message, namespace)] if "text" in message or "id" in message else None


def _post(message: Json, namespace: str) -> Post:
    author = message.get("author")
    return Post(
        namespace=namespace,
        id=message["id"],
        text=unescape(message.get("text")),
        language=message.get("lang") or message.get("language"),
        author=author.get("username") if isinstance(author, dict) else author,
        created_at=message.get("created_at") or None,
        url=message.get("url"),
    )
