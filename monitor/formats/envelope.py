"""The message that `publish` puts on a topic: one post or deletion, with a format version."""

from monitor.errors import RejectError
from monitor.formats.common import Json, Reading
from monitor.records import Deletion, Post

NAME = "claimwatch envelope"
FORMAT_VERSION = 1


def write(record: Post | Deletion) -> bytes:
    kind = "post" if isinstance(record, Post) else "deletion"
    body = record.model_dump_json(exclude_defaults=True)
    return f'{{"claimwatch":{FORMAT_VERSION},"{kind}":{body}}}'.encode()


def read(message: Json) -> list[Reading] | None:
    if "claimwatch" not in message:
        return None
    if message["claimwatch"] != FORMAT_VERSION:
        raise RejectError(f"not an envelope of format {FORMAT_VERSION}: upgrade claimwatch")
    if "deletion" in message:
        return [lambda: Deletion.model_validate(message["deletion"])]
    return [lambda: Post.model_validate(message["post"])]
