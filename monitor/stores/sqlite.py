"""The default store: one SQLite file, with full-text search."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from monitor.batch import Batch
from monitor.errors import RetryError, StopError
from monitor.records import Reject
from monitor.stores import Counts
from monitor.stores.claims import ClaimRow, claims_of
from monitor.stores.rows import Row, merge, reject_key
from monitor.stores.writing import write_batch

FORMAT_VERSION = 1
_AMONG = "IN (SELECT value FROM json_each(?))"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT OR IGNORE INTO meta VALUES ('claimwatch_format', {FORMAT_VERSION});
CREATE TABLE IF NOT EXISTS posts (
    key TEXT PRIMARY KEY, kind TEXT NOT NULL, original TEXT, account TEXT, time REAL,
    document TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS posts_by_account ON posts (account) WHERE account IS NOT NULL;
CREATE INDEX IF NOT EXISTS posts_by_time ON posts (time) WHERE time IS NOT NULL;
CREATE INDEX IF NOT EXISTS posts_by_kind ON posts (kind, original);
CREATE TABLE IF NOT EXISTS claims (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, post_key TEXT NOT NULL, fingerprint TEXT NOT NULL,
    check_worthiness REAL NOT NULL, terms TEXT NOT NULL, document TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS claims_by_post ON claims (post_key);
CREATE INDEX IF NOT EXISTS claims_by_fingerprint ON claims (fingerprint);
CREATE INDEX IF NOT EXISTS claims_by_worth ON claims (check_worthiness DESC, key);
CREATE VIRTUAL TABLE IF NOT EXISTS claim_terms
    USING fts5 (terms, content = claims, content_rowid = id, tokenize = ascii);
CREATE TRIGGER IF NOT EXISTS claim_added AFTER INSERT ON claims BEGIN
    INSERT INTO claim_terms (rowid, terms) VALUES (new.id, new.terms);
END;
CREATE TRIGGER IF NOT EXISTS claim_removed AFTER DELETE ON claims BEGIN
    INSERT INTO claim_terms (claim_terms, rowid, terms) VALUES ('delete', old.id, old.terms);
END;
CREATE TABLE IF NOT EXISTS rejects (
    key TEXT PRIMARY KEY, source TEXT NOT NULL, line INTEGER NOT NULL, document TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS places (key TEXT PRIMARY KEY, place INTEGER NOT NULL) WITHOUT ROWID;
COMMIT;
"""


class SqliteStore:
    def __init__(self, path: Path, *, create: bool) -> None:
        self._path = path
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise StopError(f"no store at {path}: fill one with 'claimwatch replay', or check --db")
        with self._sorting_errors():
            self._db = sqlite3.connect(path, timeout=10, isolation_level=None)
            if not self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._db.execute("PRAGMA journal_mode = WAL")  # readers never wait for the writer
                self._db.executescript(_SCHEMA)
        self._check_format()
        if create and not [*self._query("SELECT 1 FROM sqlite_master WHERE name = 'places'")]:
            with self._sorting_errors():
                self._db.executescript(_SCHEMA)  # it only adds what is missing

    def write(self, batch: Batch) -> Batch:
        with self._transaction():
            return write_batch(self, batch)

    def counts(self) -> Counts:
        (counts,) = self._query(
            "SELECT (SELECT count(*) FROM posts WHERE kind = 'post'),"
            " (SELECT count(*) FROM posts WHERE kind = 'repost'),"
            " (SELECT count(*) FROM claims), (SELECT count(*) FROM rejects)"
        )
        return Counts(*counts)

    def matching(self, terms: Collection[str]) -> Iterator[ClaimRow]:
        best_first = "ORDER BY check_worthiness DESC, key"
        if not terms:
            return self._claims(best_first)
        matches = "WHERE id IN (SELECT rowid FROM claim_terms WHERE claim_terms MATCH ?)"
        return self._claims(f"{matches} {best_first}", " ".join(f'"{term}"' for term in terms))

    def worded(self, fingerprints: Collection[str]) -> Iterator[ClaimRow]:
        return self._claims(f"WHERE fingerprint {_AMONG}", json.dumps(list(fingerprints)))

    def reposts(self, post_keys: Collection[str]) -> Counter[str]:
        found = self._query(
            f"SELECT original, count(*) FROM posts WHERE kind = 'repost' AND original {_AMONG}"
            " GROUP BY original",
            json.dumps(list(post_keys)),
        )
        return Counter(dict(found))

    def rejects(self) -> Iterator[Reject]:
        found = self._query("SELECT document FROM rejects ORDER BY source, line, key")
        return (Reject.model_validate_json(document) for (document,) in found)

    def remove_rejects(self, rejects: Collection[Reject]) -> None:
        with self._transaction():
            keys = json.dumps([reject_key(reject) for reject in rejects])
            self._db.execute(f"DELETE FROM rejects WHERE key {_AMONG}", [keys])

    def places(self, keys: Collection[str]) -> dict[str, int]:
        return dict(self._query(f"SELECT * FROM places WHERE key {_AMONG}", json.dumps([*keys])))

    def save_places(self, places: Mapping[str, int]) -> None:
        with self._transaction():
            self._db.executemany("INSERT OR REPLACE INTO places VALUES (?, ?)", places.items())

    def prune(self, before: datetime) -> int:
        removed = 0
        while True:
            with self._transaction():  # a short one, so that a daemon can write in between
                old = self._db.execute(
                    "SELECT key, kind FROM posts WHERE time < ? LIMIT 5000", [before.timestamp()]
                ).fetchall()
                keys = [json.dumps([key for key, _ in old])]
                self._db.execute(f"DELETE FROM claims WHERE post_key {_AMONG}", keys)
                self._db.execute(f"DELETE FROM posts WHERE key {_AMONG}", keys)
            if not old:
                return removed
            removed += sum(kind != "alias" for _, kind in old)

    def refresh(self) -> None:
        """What is committed is searchable."""

    def close(self) -> None:
        self._db.close()

    def merge(self, rows: dict[str, Row]) -> tuple[list[Row], dict[str, str]]:
        found = self._query(
            f"SELECT key, document FROM posts WHERE key {_AMONG}", json.dumps([*rows])
        )
        stored = {key: Row.model_validate_json(document) for key, document in found}
        merged = [merge(stored[key], row) if key in stored else row for key, row in rows.items()]
        changed = [row for row in merged if row != stored.get(row.key)]
        self._db.executemany(
            "INSERT OR REPLACE INTO posts VALUES (?, ?, ?, ?, ?, ?)",
            [
                (
                    row.key,
                    row.kind,
                    row.original,
                    row.account,
                    row.time and row.time.timestamp(),
                    row.model_dump_json(exclude_defaults=True),
                )
                for row in changed
            ],
        )
        self._db.executemany(
            "DELETE FROM claims WHERE post_key = ?", [(row.key,) for row in changed if row.slots]
        )
        self._db.executemany(
            "INSERT INTO claims VALUES"
            " (NULL, :key, :post_key, :fingerprint, :check_worthiness, :terms, :document)",
            [
                {**vars(claim), "document": claim.model_dump_json()}
                for row in changed
                for claim in claims_of(row)
            ],
        )
        return merged, {}

    def present(self, keys: Collection[str]) -> set[str]:
        found = self._query(f"SELECT key FROM posts WHERE key {_AMONG}", json.dumps(list(keys)))
        return {key for (key,) in found}

    def keys_by(self, accounts: Collection[str]) -> set[str]:
        found = self._query(
            f"SELECT key FROM posts WHERE account {_AMONG}", json.dumps([*accounts])
        )
        return {key for (key,) in found}

    def add_rejects(self, rejects: Collection[Reject]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO rejects VALUES (?, ?, ?, ?)",
            [
                (reject_key(each), each.source, each.line, each.model_dump_json())
                for each in rejects
            ],
        )

    def _claims(self, clauses: str, *values: str) -> Iterator[ClaimRow]:
        found = self._query(f"SELECT document FROM claims {clauses}", *values)
        return (ClaimRow.model_validate_json(document) for (document,) in found)

    def _query(self, statement: str, *values: str) -> Iterator[Any]:
        with self._sorting_errors():
            cursor = self._db.execute(statement, values)
            while rows := cursor.fetchmany(256):
                yield from rows

    def _check_format(self) -> None:
        has_meta = [*self._query("SELECT 1 FROM pragma_table_info('meta') WHERE name = 'value'")]
        found = has_meta and [
            *self._query("SELECT value FROM meta WHERE key = 'claimwatch_format'")
        ]
        if not found:
            raise StopError(f"{self._path} is another program's database: give --db a new file")
        if found[0][0] > FORMAT_VERSION:
            raise StopError(f"{self._path} is from a later release: upgrade claimwatch")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._sorting_errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _sorting_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise RetryError(f"{self._path} is locked by another writer") from error
            raise StopError(f"cannot use the store {self._path}: {error}") from error
