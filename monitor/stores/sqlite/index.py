"""Queries on SQLite's claims.

SQLite cannot tell how many rows a word or a period holds, so the plan is chosen here. If one
condition leaves few claims, those are fetched and sorted. If all leave many, the claims are walked
in the order asked for, and soon enough of them pass.
"""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from math import inf
from typing import Any, NamedTuple

from monitor.stores.claims import ClaimRow
from monitor.stores.query import Query, Sighting
from monitor.stores.sqlite.database import AMONG, Database, listed

_FEW = 15_000
_DOCUMENT = "(SELECT document FROM claim_documents WHERE id = claims.id)"


class _Sql(NamedTuple):
    text: str
    values: tuple[object, ...] = ()


class SqliteIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    def matching(self, query: Query) -> Iterator[ClaimRow]:
        return (ClaimRow.model_validate_json(each) for (each,) in self._sorted(_DOCUMENT, query))

    def leading(self, query: Query, limit: int) -> list[str]:
        rows = (
            self._widest(query) if query.order == "spread" else self._sorted("fingerprint", query)
        )
        found: dict[str, None] = {}
        while len(found) < limit and (row := next(rows, None)):
            found[row[0]] = None
        return list(found)

    def earliest(self, query: Query, fingerprints: Collection[str]) -> dict[str, ClaimRow]:
        tests = _all([*_words(query), *_facts(query)])
        statement = (
            f"SELECT {_DOCUMENT} FROM claims INDEXED BY claims_by_fingerprint"
            f" WHERE fingerprint = ? AND {tests.text} ORDER BY time, key LIMIT 1"
        )
        found = {each: self._db.run(statement, each, *tests.values) for each in fingerprints}
        return {each: ClaimRow.model_validate_json(row) for each, row in found.items() if row}

    def sightings(self, fingerprints: Collection[str]) -> Iterator[Sighting]:
        columns = "fingerprint, post_key, time, author_key, score, check_worthiness"
        statement = f"SELECT {columns} FROM claims WHERE fingerprint {AMONG}"
        return map(Sighting._make, self._db.query(statement, listed(fingerprints)))

    def repost_times(self, post_keys: Collection[str]) -> Iterator[tuple[str, float]]:
        statement = f"SELECT original, time FROM posts WHERE kind = 'repost' AND original {AMONG}"
        return self._db.query(statement, listed(post_keys))

    def newest(self) -> datetime | None:
        last = self._db.run("SELECT last_seen FROM claims WHERE dated ORDER BY 1 DESC LIMIT 1")
        return None if last is None else datetime.fromtimestamp(last, UTC)

    def _sorted(self, column: str, query: Query) -> Iterator[Any]:
        by_time, few = query.order == "time", self._few(query)
        index = "NOT INDEXED" if few else f"INDEXED BY claims_by_{'time' if by_time else 'worth'}"
        tests = _all([*few, *_words(query), *_facts(query)])
        return self._db.query(
            f"SELECT {column} FROM claims {index} WHERE {tests.text}"
            f" ORDER BY {'last_seen' if by_time else 'check_worthiness'} DESC, key",
            *tests.values,
        )

    def _widest(self, query: Query) -> Iterator[Any]:
        words, facts = _words(query), _facts(query)
        if few := self._few(query):
            own = _all([*few, *words, *facts])
            among = f"fingerprint IN (SELECT fingerprint FROM claims NOT INDEXED WHERE {own.text})"
            tests, index = _Sql(among, own.values), ""
        else:
            group = "FROM claims INDEXED BY claims_by_fingerprint WHERE fingerprint = w.fingerprint"
            worded, known = _all(words), _all(facts)
            # A group's claims share their words, so one of them answers for all.
            both = f"(SELECT {worded.text} {group}) AND EXISTS (SELECT 1 {group} AND {known.text})"
            tests, index = _Sql(both, worded.values + known.values), "INDEXED BY wordings_by_spread"
        return self._db.query(
            f"SELECT fingerprint FROM wordings w {index} WHERE {tests.text}"
            " ORDER BY times DESC, fingerprint",
            *tests.values,
        )

    def _few(self, query: Query) -> list[_Sql]:
        """The claims that pass one of the conditions, if any lets few through."""
        finders = [_Sql(f"id FROM claims WHERE {each.text}", each.values) for each in _facts(query)]
        if query.phrases:
            quoted = " ".join(f'"{phrase}"' for phrase in query.phrases)
            finders.insert(0, _Sql("rowid FROM claim_terms WHERE claim_terms MATCH ?", (quoted,)))
        for finder in finders:
            some = f"SELECT {finder.text} LIMIT {_FEW}"
            ids = [each for (each,) in self._db.query(some, *finder.values)]
            if len(ids) < _FEW:
                return [_Sql(f"id {AMONG}", (listed(ids),))]
        return []


def _words(query: Query) -> list[_Sql]:
    return [_Sql("instr(' ' || terms || ' ', ?)", (f" {each} ",)) for each in query.phrases]


def _facts(query: Query) -> list[_Sql]:
    """Each of these has an index of its own."""
    wanted = {
        "author = ?": query.author,
        "platform = ?": query.platform,
        "checked = ?": query.checked,
        "score >= ?": query.min_score or None,
        "check_worthiness >= ?": query.min_worth or None,
    }
    facts = [_Sql(test, (value,)) for test, value in wanted.items() if value is not None]
    if query.since or query.until:
        since = query.since.timestamp() if query.since else -inf
        until = query.until.timestamp() if query.until else inf
        facts.append(_Sql("last_seen >= ? AND time < ?", (since, until)))
    return facts


def _all(tests: list[_Sql]) -> _Sql:
    values = tuple(value for test in tests for value in test.values)
    return _Sql(" AND ".join(test.text for test in tests) or "1", values)
