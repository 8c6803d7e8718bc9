"""The numbered steps from each format of the store to the next. Both stores run them.

To add a stored field, give it a default in `PostRow` or `ClaimRow`, add it to Elasticsearch's
mappings, and add a step here. Never change a step that has been released.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

Document = dict[str, Any]  # a row of `posts` as JSON, since an old one may not fit `PostRow`


@dataclass(frozen=True)
class Step:
    """What a store of the previous format lacks.

    `change_row` is given each row of `posts`, and returns it in the new format. For a post that
    has had claims, it is also given the rows of its reposts. Elasticsearch may repeat a step
    after a stop, so a row that is already changed must come back as it is.
    """

    sql: Sequence[str] = ()  # for SQLite's tables, apart from those derived from `posts`
    change_row: Callable[[Document, Sequence[Document]], Document] | None = None
    rebuilds_claims: bool = False  # derive every claim again, once all the steps have run


def _add_last_repost(row: Document, reposts: Sequence[Document]) -> Document:
    """Only a repost with a date of its own counts, as when one is written."""
    times = [each["time"] for each in reposts if each["time"] == each.get("created_at")]
    if row["kind"] != "post" or not times:
        return row
    times.append(row.get("last_repost", times[0]))
    return row | {"last_repost": max(times, key=datetime.fromisoformat)}


STEPS = {  # by the format that each leads to
    2: Step(
        sql=(
            "DROP INDEX posts_by_kind",
            "CREATE INDEX posts_by_kind ON posts (kind, original, time)",
            "CREATE TABLE factchecks (key TEXT PRIMARY KEY, document TEXT NOT NULL)",
        ),
        change_row=_add_last_repost,
        rebuilds_claims=True,
    ),
    3: Step(
        sql=(
            "CREATE TABLE analyses (id INTEGER PRIMARY KEY, document TEXT NOT NULL UNIQUE)",
            # It is NULL in older rows. A daemon of format 2 fails on it at its next write.
            "ALTER TABLE posts ADD COLUMN analysis INTEGER",
            "CREATE TABLE packed_posts (id INTEGER PRIMARY KEY, key_hash INTEGER NOT NULL,"
            " account_hash INTEGER, last_seen INTEGER, analysis INTEGER, packed BLOB NOT NULL)",
            "CREATE INDEX packed_posts_by_key ON packed_posts (key_hash)",
            "CREATE INDEX packed_posts_by_account ON packed_posts (account_hash)"
            " WHERE account_hash IS NOT NULL",
            "CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE)",
            # For stories.
            "CREATE TABLE members (id TEXT NOT NULL UNIQUE, story TEXT NOT NULL,"
            " time REAL NOT NULL, document TEXT NOT NULL)",
            "CREATE INDEX members_by_story ON members (story, time)",
            "CREATE TABLE stories (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
            " priority REAL, ceiling REAL, growth INTEGER, times_posted INTEGER, score REAL,"
            " check_worthiness REAL, checked INTEGER, first_seen REAL, last_seen REAL,"
            " ranked_from INTEGER, ranked_until INTEGER, reach INTEGER)",
            "CREATE INDEX stories_by_priority ON stories (priority DESC, id)",
            "CREATE INDEX stories_by_growth ON stories (growth DESC, id)",
            "CREATE INDEX stories_by_worth ON stories (check_worthiness DESC, id)",
            "CREATE INDEX stories_by_spread ON stories (times_posted DESC, id)",
            "CREATE INDEX stories_by_ceiling ON stories (ceiling DESC, id)",
            "CREATE INDEX stories_by_time ON stories (last_seen)",
            "CREATE INDEX stories_by_start ON stories (first_seen)",
            "CREATE INDEX stories_checked ON stories (checked) WHERE checked = 1",
            "CREATE INDEX stories_ranked_from ON stories (ranked_from)",
            "CREATE INDEX stories_ranked_until ON stories (ranked_until)"
            " WHERE ranked_until IS NOT NULL",
            "CREATE TABLE story_documents (number INTEGER PRIMARY KEY, document TEXT NOT NULL)",
            "CREATE VIRTUAL TABLE story_terms"
            " USING fts5 (terms, tags, content = '', columnsize = 0, tokenize = ascii)",
            "CREATE VIRTUAL TABLE story_keys"
            " USING fts5 (keys, content = '', columnsize = 0, detail = none, tokenize = ascii)",
            # Each key is sought in every segment of this index, so few segments are kept.
            "INSERT INTO story_keys (story_keys, rank) VALUES ('automerge', 2), ('crisismerge', 2)",
            "CREATE TABLE notes (kind TEXT, key TEXT, note TEXT NOT NULL, PRIMARY KEY (kind, key))",
            # For the desk.
            "CREATE TABLE decisions (number INTEGER PRIMARY KEY, document TEXT NOT NULL)",
        ),
    ),
}


def current_format() -> int:
    return max(STEPS)


class Migration:
    """All the steps from one format to the current one, as one pass over the rows."""

    def __init__(self, from_format: int) -> None:
        steps = [STEPS[number] for number in range(from_format + 1, current_format() + 1)]
        self._changes = [step.change_row for step in steps if step.change_row]
        self.sql = [statement for step in steps for statement in step.sql]
        self.rebuilds_claims = any(step.rebuilds_claims for step in steps)
        self.reads_rows = self.rebuilds_claims or bool(self._changes)

    def apply(
        self, rows: Sequence[Document], reposts_of: Callable[[list[str]], Iterable[Document]]
    ) -> list[Document]:
        """The rows in the current format. `reposts_of` looks up the reposts of posts, by key."""
        reposts: dict[str, list[Document]] = {row["key"]: [] for row in rows if row.get("slots")}
        for repost in reposts_of(list(reposts)):
            reposts[repost["original"]].append(repost)
        for change in self._changes:
            rows = [change(row, reposts.get(row["key"], ())) for row in rows]
        return list(rows)
