"""Bytes to records. Each format's `read` returns None for a message that is not its own."""

import hashlib
import json
from functools import partial

from pydantic import ValidationError

from monitor.errors import RejectError, first_problem
from monitor.formats import bluesky, envelope, mastodon, plain, twitter_v1, twitter_v2
from monitor.formats.common import Reading
from monitor.records import DEFAULT_NAMESPACE, Origin, Record

LARGEST_MESSAGE = 16 * 2**20  # bytes; a page of 500 tweets is about 2 MB
# What reading a field of the wrong shape can raise.
_MALFORMED = (RejectError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError)
_PLATFORMS = (envelope.read, bluesky.read, mastodon.read, twitter_v1.read, twitter_v2.read)


def decode(
    message: bytes, source: str, line: int, namespace: str = DEFAULT_NAMESPACE
) -> list[Record]:
    """The records in one line or Kafka message. Whatever is wrong with it becomes a reject.

    `namespace` is for posts that name no platform.
    """
    origin = Origin(source, line, hashlib.sha256(message).hexdigest(), namespace)
    try:
        readings = _readings(message, namespace)
    except (*_MALFORMED, RecursionError) as error:
        return [origin.reject(_reason(error))]
    records: list[Record] = []
    for number, reading in enumerate(readings, 1):
        try:
            records.append(reading().model_copy(update={"origin": origin}))
        except _MALFORMED as error:
            place = f"post {number}: " if len(readings) > 1 else ""
            records.append(origin.reject(place + _reason(error)))
    return records


def _readings(message: bytes, namespace: str) -> list[Reading]:
    if len(message) > LARGEST_MESSAGE:
        raise RejectError(f"longer than the limit of {LARGEST_MESSAGE // 2**20} MiB")
    parsed = json.loads(message.decode("utf-8-sig"), strict=False)
    if not isinstance(parsed, dict):
        raise RejectError("not a JSON object: expected JSON Lines, one object on each line")
    smallest = partial(plain.read, namespace=namespace)
    for read in (*_PLATFORMS, smallest):
        if (readings := read(parsed)) is not None:
            return readings
    raise RejectError('not in a known format, nor a post with "id" and "text"')


def _reason(error: Exception) -> str:
    """Why a record was rejected, in words that quote none of it."""
    match error:
        case RejectError():
            return str(error)
        case ValidationError():
            return first_problem(error)
        case json.JSONDecodeError():
            return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        case UnicodeDecodeError():
            return f"not UTF-8 at byte {error.start + 1}: save the file as UTF-8"
        case RecursionError():
            return "nested too deeply"
        case KeyError():
            return f"the field {error} is missing"
    return "a field has the wrong type or an unreadable value"
