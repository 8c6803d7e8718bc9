"""What the fuzzer calls, and the invented inputs that it starts from. A check raises on a fault."""

import json
import uuid
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from monitor.commands.settings import Settings
from monitor.console.logs import configure_logs
from monitor.formats import decode, envelope
from monitor.records import Post, Record, Reject
from monitor.sources.files import Files
from monitor.sources.filters import Filters
from monitor.stores import Store
from monitor.stores.sqlite import SqliteStore
from tests.formats.test_cases import CASES
from tests.formats.test_damage import FILES, MESSAGES
from tests.sources.test_files import PACKINGS
from tests.support import servers
from tests.support.odd_records import check_stored_once_and_deleted, empty
from tests.support.stores import elastic

Check = Callable[[bytes], bool]  # false if the input never reached the target
_SETTINGS = Settings()
_FILTERS = Filters(_SETTINGS)
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".js", ".csv", ".tsv", ".txt", ".xlsx", ".parquet", "")


def open_target(
    name: str, folder: Path, url: str | None, stack: ExitStack
) -> tuple[Check, list[bytes]]:
    configure_logs("error")
    messages = [json.dumps(message).encode() for message in MESSAGES]
    if name == "messages":
        return check_message, messages + _envelopes(messages)
    if name == "files":
        return partial(check_file, folder), _files()
    unique = f"fuzz-{uuid.uuid4().hex[:8]}"
    if name == "sqlite":
        store = SqliteStore(folder / unique, create=True)
    else:
        store = elastic(url or stack.enter_context(servers.elasticsearch()), unique)
    return partial(check_store, store), _envelopes(messages)[:2]


def check_message(data: bytes) -> bool:
    _check_records(decode(data, "fuzz", 1))
    return True


def check_file(folder: Path, data: bytes) -> bool:
    """The last byte chooses the file's suffix."""
    path = folder / f"input{_SUFFIXES[sum(data[-1:]) % len(_SUFFIXES)]}"
    path.write_bytes(data[:-1])
    _check_records(Files([path], _SETTINGS))
    return True


def check_store(store: Store, data: bytes) -> bool:
    """Through the decoder, so that the store gets only what a message can give it."""
    posts = [record for record in decode(data, "fuzz", 1) if isinstance(record, Post)]
    if posts:
        try:
            check_stored_once_and_deleted(store, posts[0])
        except Exception:
            empty(store)  # or what this input left would fail every later one
            raise
    return bool(posts)


def _check_records(records: Iterable[Record]) -> None:
    for record in records:
        _FILTERS.mark(record)
        if isinstance(record, Reject):
            record.model_dump_json()
        else:
            (again,) = decode(envelope.write(record), "fuzz", 1)
            assert again.model_dump() == record.model_dump()


def _envelopes(messages: list[bytes]) -> list[bytes]:
    """The fullest first, since the mutator changes fields and adds none."""
    records = [each for message in messages for each in decode(message, "seed", 1)]
    posts = [each for each in records if isinstance(each, Post)]
    edit = {"first_id": "5", "revision": "2", "quote_of": "6", "likes": 3, "language": "en"}
    records += [post.model_copy(update=edit) for post in posts[:2]]
    written = {envelope.write(each) for each in records if not isinstance(each, Reject)}
    return sorted(written, key=lambda each: (-len(each), each))


def _files() -> list[bytes]:
    def named(data: bytes, suffix: str) -> bytes:
        return data + bytes([_SUFFIXES.index(suffix)])

    suffixes = {path.read_bytes(): path.suffix for path in CASES.iterdir()}
    plain = [named(data, suffixes.get(data, ".csv" * (data[:1] not in b"{[w"))) for data in FILES]
    return plain + [named(pack(FILES[0]), "") for pack in PACKINGS.values()]
