"""A SQLite store of a million invented claims, with their stories and a desk's decisions.

Grouping them all would take hours. So a fiftieth are grouped, by their words alone since those mean
nothing to the pair model, and SQL copies them under other ids. The store takes about 5 GB.
"""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path

from benchmarks.search import DAYS, WORDS, day, invent
from monitor.stores.decisions import Anchor, Decision, Kind, StoryRef
from monitor.stores.rows import PostRow
from monitor.stores.sqlite import SqliteStore
from monitor.stores.stories import StoryQuery, member_id
from monitor.stories.organiser import Organiser
from monitor.stories.shared_words import SharedWords
from monitor.stories.topics import Topic, save_topic

COPIES, PEOPLE, DECISIONS = 50, 20, 2000
_STEM = "1" + "0" * 11  # how the id of every invented post begins
_REKEYED = "replace({}, :stem, :own)"
# The columns that differ in a copy. Each row's number moves up by :shift.
_COPIED = {
    "posts": {name: _REKEYED.format(name) for name in ("key", "original", "document")},
    "claims": {"id": "id + :shift", **{n: _REKEYED.format(n) for n in ("key", "post_key")}},
    "claim_documents": {"id": "id + :shift", "document": _REKEYED.format("document")},
    "members": {
        "id": "new_id(id)",
        "story": "new_id(story)",
        "document": _REKEYED.format(
            "replace(replace(document, id, new_id(id)), story, new_id(story))"
        ),
    },
    "stories": {"number": "number + :shift", "id": "new_id(id)"},
    "story_documents": {
        "number": "number + :shift",
        "document": _REKEYED.format(
            "json_set(document, '$.id', new_id(document ->> 'id'), '$.former_ids', json('[]'))"
        ),
    },
}
_INDEXED = {
    "claim_terms (rowid, terms)": "id + :shift, terms FROM seed.claims",
    "story_terms (rowid, terms, tags)": "number + :shift, terms, tags FROM texts",
    "story_keys (rowid, keys)": "number + :shift, keys FROM texts",
}
_TEXTS = """
CREATE TEMP TABLE texts AS SELECT number, document ->> 'terms' AS terms,
    (SELECT group_concat(value, ' ') FROM json_each(document, '$.tags')) AS tags,
    (SELECT group_concat(value, ' ') FROM json_each(document, '$.keys')) AS keys
FROM seed.story_documents
"""


def build(path: Path, claims: int) -> None:
    seed, unfinished = (path.with_name(f"{path.name}.{end}") for end in ("seed", "part"))
    with closing(SqliteStore(seed, create=True)) as store:
        rows, organiser = invent(claims // COPIES), Organiser(store, SharedWords)
        while some := list(islice(rows, 5000)):
            store.rewrite(some)
        with organiser.in_charge():
            sum(organiser.catch_up())
    shutil.copy(seed, unfinished)
    with closing(sqlite3.connect(unfinished, isolation_level=None)) as db:
        multiply(db, seed)
    seed.unlink()
    with closing(SqliteStore(unfinished, create=False)) as store:
        decide(store, DECISIONS * claims // 10**6)
        save_topic(store.stories, Topic(name="beat", words=tuple(WORDS[300:305])))
    unfinished.rename(path)


def multiply(db: sqlite3.Connection, seed: Path) -> None:
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
    db.execute("PRAGMA cache_size = -500000")
    db.execute("ATTACH ? AS seed", [str(seed)])
    db.execute(_TEXTS)
    # Indexes are made much faster at the end, and the triggers would count reposts again.
    made_last = "SELECT type, name, sql FROM sqlite_master WHERE type != 'table' AND sql NOT NULL"
    definitions = db.execute(made_last).fetchall()
    members = "SELECT id, document ->> 'post_key', document ->> 'fingerprint' FROM seed.members"
    claims = db.execute(members).fetchall()
    db.execute("BEGIN")
    for kind, name, _ in definitions:
        db.execute(f"DROP {kind} main.{name}")
    for copy in range(1, COPIES):
        own = f"1{copy:03}{_STEM[4:]}"
        ids = {old: member_id(key.replace(_STEM, own), hashed) for old, key, hashed in claims}
        db.create_function("new_id", 1, ids.get)
        values = {"stem": _STEM, "own": own, "shift": 2 * copy * len(claims)}
        for table, changed in _COPIED.items():
            names = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(changed.get(name, name) for name in names)
            db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM seed.{table}", values)
        for table, source in _INDEXED.items():
            db.execute(f"INSERT INTO main.{table} SELECT {source}", values)
    db.execute("UPDATE main.wordings SET times = times * ?", [COPIES])
    for _, _, definition in definitions:
        db.execute(definition)
    db.execute("COMMIT")
    db.execute("PRAGMA main.journal_mode = WAL")


def decide(store: SqliteStore, decisions: int) -> None:
    """On every other one of the top stories, so that each list has to leave some out."""
    rows = store.stories.top(StoryQuery(), "priority", 2 * decisions)[::2]
    for number, row in enumerate(rows, 1):
        key, _, fingerprint = row.examples[0].rpartition(" ")
        story = StoryRef(id=row.id, claims=(Anchor(post_key=key, fingerprint=fingerprint),))
        kind: Kind = "dismiss" if number % 4 else "take"
        by = f"reader{number // 4 % PEOPLE}"
        fields = {"id": f"{number:016x}", "kind": kind, "by": by, "at": day(DAYS), "story": story}
        fields |= {"assignee": by if kind == "take" else None, "reach": row.reach}
        store.decisions.append(Decision.model_validate(fields), number)


def later_posts() -> Iterator[PostRow]:
    """Posts that the store does not hold yet, 50 for each second after its last."""
    posts, run = (row for row in invent(50_000) if row.kind == "post"), int(time.time())
    for number, row in enumerate(posts):
        now = day(DAYS) + timedelta(seconds=number / 50)
        fields = {"key": f"{row.key}.{run}", "created_at": now, "time": now, "last_repost": None}
        yield row.model_copy(update=fields)
