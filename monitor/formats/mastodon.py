"""Mastodon statuses. Ids belong to the server that was asked, and are kept under its name."""

from html.parser import HTMLParser
from urllib.parse import urlsplit

from monitor.formats.common import Json, Reading
from monitor.records import Deletion, Post, Repost


def read(message: Json) -> list[Reading] | None:
    """A status, or {"mastodon": HOST} with a "status" or the id of a "delete" from its stream."""
    if host := message.get("mastodon"):
        if "delete" in message:
            return [lambda: Deletion(namespace=f"mastodon/{host}", id=message["delete"])]
        return [lambda: _post(message["status"], host)]
    if "content" in message and isinstance(message.get("account"), dict):
        # A bare status does not say which server gave its id. Its own is the best stand-in.
        return [lambda: _post(message, urlsplit(message["uri"]).hostname)]
    return None


def _post(record: Json, host: str | None) -> Post:
    status, repost = record.get("reblog") or record, None
    if status is not record:
        author_id, created_at = record["account"]["id"], record.get("created_at")
        repost = Repost(id=record["id"], author_id=author_id, created_at=created_at)
    parts = status.get("spoiler_text"), _Text(status["content"]).text.strip()
    return Post(
        namespace=f"mastodon/{host}",
        id=status["id"],
        revision=status.get("edited_at") or "",
        text="\n\n".join(filter(None, parts)),
        language=status.get("language"),
        author=status["account"].get("acct"),
        author_id=status["account"]["id"],
        created_at=status.get("created_at"),
        url=status.get("url") or status.get("uri"),
        reposts=status.get("reblogs_count") or 0,
        likes=status.get("favourites_count") or 0,
        repost=repost,
    )


class _Text(HTMLParser):
    """The text of a status. A link's spans, hidden ones too, add up to its whole address."""

    def __init__(self, content: str) -> None:
        super().__init__()
        self._parts: list[str] = []
        self.feed(content)
        self.close()
        self.text = "".join(self._parts)

    def handle_data(self, data: str) -> None:
        self._parts.append(data)

    def handle_starttag(self, tag: str, _attributes: object) -> None:
        if tag == "br":
            self._parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        self._parts.append({"p": "\n\n", "li": "\n"}.get(tag, ""))
