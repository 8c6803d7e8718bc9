"""Stories in SQLite.

`stories` is narrow, with its documents apart, so that counting and sorting read few pages. The two
full-text tables keep no copy of what they index, so removing a row takes its old document.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from monitor.stores.sqlite.database import AMONG, Database, listed
from monitor.stores.stories import (
    ORDER_FIELDS,
    Member,
    NoteKind,
    Position,
    StoryOrder,
    StoryQuery,
    StoryRow,
)

_NEAR = 40  # stories for each set of keys, the newest first
_LEADERS, _FOR_EACH = 1000, 4  # stories that `top` tries in order, and more for each one wanted
_DOCUMENTS = "SELECT document FROM story_documents WHERE number IN"


class SqliteStories:
    def __init__(self, db: Database) -> None:
        self._db = db

    def members_of_posts(self, post_parts: Collection[str]) -> list[Member]:
        starting_so = "m.id > value AND m.id < value || 'g'"  # ids are hexadecimal
        return self._members(f"json_each(?) CROSS JOIN members m ON {starting_so}", post_parts)

    def members_of_stories(self, ids: Collection[str]) -> list[Member]:
        return self._members(f"members WHERE story {AMONG}", ids)

    def latest_members(self, story: str, limit: int, after: Position | None = None) -> list[Member]:
        later, values = _after("time", after)
        statement = f"SELECT document FROM members WHERE story = ? AND {later}"
        found = self._db.query(f"{statement} ORDER BY time DESC, id LIMIT ?", story, *values, limit)
        return [Member.model_validate_json(document) for (document,) in found]

    def write_members(self, members: Collection[Member], removed: Collection[str]) -> None:
        rows = ((m.id, m.story, m.time, m.model_dump_json(exclude_defaults=True)) for m in members)
        with self._db.transaction():
            self._db.run(f"DELETE FROM members WHERE id {AMONG}", listed(removed))
            self._db.run_each("REPLACE INTO members VALUES (?, ?, ?, ?)", rows)

    def get(self, ids: Collection[str]) -> list[StoryRow]:
        return self._stories(f"SELECT number FROM stories WHERE id {AMONG}", listed(ids))

    def reaches(self, ids: Collection[str]) -> dict[str, int]:
        # As one row, since each row that is fetched waits for the other threads.
        statement = f"SELECT json_group_object(id, reach) FROM stories WHERE id {AMONG}"
        return dict(json.loads(self._db.run(statement, listed(ids))))

    def tagged(self, tags: Collection[str]) -> list[StoryRow]:
        each = "SELECT t.rowid FROM json_each(?) CROSS JOIN story_terms t ON t.tags MATCH value"
        return self._stories(each, listed(tags))

    def near(self, key_sets: Collection[Collection[str]]) -> list[StoryRow]:
        statement = f"SELECT rowid FROM story_keys(?) ORDER BY rowid DESC LIMIT {_NEAR}"
        numbers = {
            number for keys in key_sets for (number,) in self._db.query(statement, _any_of(keys))
        }
        return self._stories("SELECT value FROM json_each(?)", listed(numbers))

    def stale(self, hour: int, limit: int) -> list[StoryRow]:
        return self._stories(
            "SELECT number FROM stories WHERE ranked_until <= ?1"
            " UNION ALL SELECT number FROM stories WHERE ranked_from > ?1 LIMIT ?2",
            *(hour, limit),
        )

    def write_stories(self, stories: Collection[StoryRow], removed: Collection[str]) -> None:
        with self._db.transaction():
            ids = listed([*removed, *(story.id for story in stories)])
            numbers = dict(self._db.query(f"SELECT id, number FROM stories WHERE id {AMONG}", ids))
            old = {numbers[story.id]: story for story in self.get(numbers)}
            new = {self._put(story, numbers.get(story.id)): story for story in stories}
            gone = listed(old.keys() - new.keys())
            self._db.run(f"DELETE FROM stories WHERE number {AMONG}", gone)
            self._db.run(f"DELETE FROM story_documents WHERE number {AMONG}", gone)
            self._index("story_terms", "terms, tags", _terms(old), _terms(new))
            self._index("story_keys", "keys", _keys(old), _keys(new))

    def top(
        self, query: StoryQuery, order: StoryOrder, limit: int, after: Position | None = None
    ) -> list[StoryRow]:
        tests, values = _tests(query)
        later, bounds = _after(field := ORDER_FIELDS[order], after)
        first, limit = f"{field} DESC, id LIMIT ?", min(limit, 2**50)
        # Broad filters are answered soonest among the leaders, and narrow ones from their own
        # index. SQLite cannot tell which these are. A + keeps it from using a column's index.
        leaders = f"(SELECT * FROM stories WHERE {later} ORDER BY {first})"
        statement = f"SELECT number FROM {leaders} WHERE {tests} ORDER BY {first}"
        tried = _LEADERS + _FOR_EACH * limit
        numbers = list(self._db.query(statement, *bounds, tried, *values, limit))
        if len(numbers) < limit:
            later, _ = _after(f"+{field}", after)
            statement = f"SELECT number FROM stories WHERE {tests} AND {later} ORDER BY +{first}"
            numbers = list(self._db.query(statement, *values, *bounds, limit))
        rows = self._stories("SELECT value FROM json_each(?)", listed(n for (n,) in numbers))
        by_id = sorted(rows, key=lambda story: story.id)
        return sorted(by_id, key=lambda story: getattr(story, field), reverse=True)

    def count(self, query: StoryQuery, most: int | None = None) -> int:
        if query.without_ids and query.only_ids is None and not most:
            # It is quicker to count the few that are left out than to test each story's id.
            every = replace(query, without_ids=frozenset())
            return self.count(every) - self.count(replace(every, only_ids=query.without_ids))
        tests, values = _tests(query)
        found = f"stories WHERE {tests}"
        if most:
            found, values = f"(SELECT 1 FROM {found} LIMIT ?)", [*values, most]
        return int(self._db.run(f"SELECT count(*) FROM {found}", *values))

    def clear(self) -> None:
        with self._db.transaction():
            for table in ("members", "stories", "story_documents"):
                self._db.run(f"DELETE FROM {table}")
            for table in ("story_terms", "story_keys"):
                self._db.run(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")

    def notes(self, kind: NoteKind, keys: Collection[str] | None = None) -> dict[str, str]:
        statement = "SELECT key, note FROM notes WHERE kind = ?"
        if keys is None:
            return dict(self._db.query(statement, kind))
        return dict(self._db.query(f"{statement} AND key {AMONG}", kind, listed(keys)))

    def write_notes(self, kind: NoteKind, notes: Mapping[str, str | None]) -> None:
        kept = ((kind, key, note) for key, note in notes.items() if note is not None)
        with self._db.transaction():
            self._db.run(f"DELETE FROM notes WHERE kind = ? AND key {AMONG}", kind, listed(notes))
            self._db.run_each("INSERT INTO notes VALUES (?, ?, ?)", kept)

    def swap_note(self, kind: NoteKind, key: str, old: str | None, new: str) -> bool:
        with self._db.transaction():
            if unchanged := self.notes(kind, [key]).get(key) == old:
                self._db.run("REPLACE INTO notes VALUES (?, ?, ?)", kind, key, new)
        return unchanged

    def _members(self, source: str, among: Collection[str]) -> list[Member]:
        found = self._db.query(f"SELECT document FROM {source}", listed(among))
        return [Member.model_validate_json(document) for (document,) in found]

    def _stories(self, numbers: str, *values: object) -> list[StoryRow]:
        found = self._db.query(f"{_DOCUMENTS} ({numbers})", *values)
        return [StoryRow.model_validate_json(document) for (document,) in found]

    def _put(self, story: StoryRow, number: int | None) -> int:
        number = self._db.run(
            f"REPLACE INTO stories VALUES ({', '.join('?' * 14)}) RETURNING number",
            *(number, story.id, story.priority, story.ceiling, story.growth, story.times_posted),
            *(story.score, story.check_worthiness, bool(story.matches)),
            *(story.first_seen.timestamp(), story.last_seen.timestamp()),
            *(story.ranked_from, story.ranked_until, story.reach),
        )
        document = story.model_dump_json(exclude_defaults=True)
        self._db.run("REPLACE INTO story_documents VALUES (?, ?)", number, document)
        return int(number or 0)

    def _index(
        self, table: str, columns: str, old: set[tuple[object, ...]], new: set[tuple[object, ...]]
    ) -> None:
        """Bring a full-text table from the old rows to the new. Each starts with its number."""
        values = ", ".join("?" * (2 + columns.count(",")))
        removal = f"INSERT INTO {table} ({table}, rowid, {columns}) VALUES ('delete', {values})"
        self._db.run_each(removal, sorted(old - new))
        addition = f"INSERT INTO {table} (rowid, {columns}) VALUES ({values})"
        self._db.run_each(addition, sorted(new - old))


def _terms(stories: Mapping[int, StoryRow]) -> set[tuple[object, ...]]:
    return {(number, story.terms, " ".join(story.tags)) for number, story in stories.items()}


def _keys(stories: Mapping[int, StoryRow]) -> set[tuple[object, ...]]:
    return {(number, " ".join(story.keys)) for number, story in stories.items()}


def _any_of(phrases: Iterable[str]) -> str:
    """Stems, tags and keys hold no quotation marks."""
    return "(" + " OR ".join(f'"{phrase}"' for phrase in phrases) + ")"


def _after(field: str, position: Position | None) -> tuple[str, list[object]]:
    if not position:
        return "1", []
    return f"{field} <= ? AND ({field} < ? OR id > ?)", [position.value, *position]


def _tests(query: StoryQuery) -> tuple[str, list[object]]:
    choices = [[phrase] for phrase in query.phrases] + [list(query.any_phrases)]
    held = [f"terms : {_any_of(choice)}" for choice in choices if choice]
    held += [f"tags : {_any_of(choice)}" for choice in query.tag_choices]
    left_out = query.without_phrases and f"terms : {_any_of(query.without_phrases)}"
    tests: list[tuple[str, object]] = [
        ("number IN (SELECT rowid FROM story_terms(?))", " AND ".join(held) or None),
        ("number NOT IN (SELECT rowid FROM story_terms(?))", left_out or None),
        ("last_seen >= ?", query.since and query.since.timestamp()),
        (f"{'+' if query.since else ''}first_seen < ?", query.until and query.until.timestamp()),
        (f"id {AMONG}", None if query.only_ids is None else listed(query.only_ids)),
        (f"id NOT {AMONG}", listed(query.without_ids) if query.without_ids else None),
    ]
    for each in query.filters:
        tests += [
            ("score >= ?", each.min_score or None),
            ("+check_worthiness >= ?", each.min_worth or None),
            ("checked = ?", each.checked),
        ]
    wanted = [(test, value) for test, value in tests if value is not None]
    return " AND ".join(test for test, _ in wanted) or "1", [value for _, value in wanted]
