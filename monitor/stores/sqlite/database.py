"""A connection to the SQLite file, which sorts every error into: retry or stop."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from monitor.errors import RetryError, StopError

AMONG = "IN (SELECT value FROM json_each(?))"


def listed(values: Iterable[object]) -> str:
    """The value for `AMONG`."""
    return json.dumps(list(values))


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._sorting_errors():
            self._db = sqlite3.connect(path, timeout=10, isolation_level=None)
            self._db.execute("PRAGMA recursive_triggers = ON")  # or REPLACE would skip them
            self._db.execute("PRAGMA cache_size = -65536")  # KiB: the indexes' busy pages

    def query(self, statement: str, *values: object) -> Iterator[Any]:
        with self._sorting_errors():
            cursor = self._db.execute(statement, values)
            while rows := cursor.fetchmany(64):
                yield from rows

    def run(self, statement: str, *values: object) -> Any:
        """The first value of the first row, if there is one."""
        with self._sorting_errors():
            rows = self._db.execute(statement, values).fetchall()
        return rows[0][0] if rows else None

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._sorting_errors():
            self._db.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._sorting_errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _sorting_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise RetryError(f"{self.path} is locked by another writer") from error
            raise StopError(f"cannot use the store {self.path}: {error}") from error
