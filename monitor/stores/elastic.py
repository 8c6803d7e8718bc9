"""The Elasticsearch store, safe for several daemons at once."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from elasticsearch import ApiError, BadRequestError, Elasticsearch, TransportError

from monitor.errors import RetryError, StopError
from monitor.loop import Batch
from monitor.records import Reject
from monitor.stores import Counts
from monitor.stores.claims import ClaimRow, claim_key, claims_of
from monitor.stores.mappings import FORMAT_VERSION, PROPERTIES, definition
from monitor.stores.rows import Row, combine, consequences, merge, rejects_of, rows_of

Json = dict[str, Any]
_Write = tuple[Json, Json]  # a bulk action and its document
_PAGE = 1000
_CONFLICT = 409


class ElasticStore:
    def __init__(self, url: str, prefix: str, *, create: bool) -> None:
        self._address = urlsplit(url).netloc.rpartition("@")[2]  # without the password
        self._names = {table: f"{prefix}-{table}" for table in PROPERTIES}
        self._posts, self._claims, self._rejects = self._names.values()
        # The client's own retries have no delay; the loop's do.
        self._client = Elasticsearch(url, request_timeout=30, max_retries=0)
        with self._sorting_errors():
            for table, alias in self._names.items():
                self._prepare(table, alias, create=create)

    def write(self, batch: Batch) -> None:
        with self._sorting_errors():
            rows = combine(rows_of(batch))
            while rows:
                stored = self._merge(rows)
                # Unchanged posts too: an earlier writer may have died between the two steps.
                self._bulk(write for each in stored for write in self._claim_writes(*each))
                rows = consequences(row for row, _ in stored)
            self._bulk(
                ({"index": {"_index": self._rejects, "_id": key}}, {"key": key, **vars(reject)})
                for key, reject in rejects_of(batch).items()
            )

    def counts(self) -> Counts:
        def count(index: str, query: Json | None = None) -> int:
            return int(
                self._client.count(index=index, query=query, ignore_unavailable=True)["count"]
            )

        with self._sorting_errors():
            posts, reposts = (count(self._posts, _is(kind=kind)) for kind in ("post", "repost"))
            return Counts(posts, reposts, count(self._claims), count(self._rejects))

    def matching(self, terms: Collection[str]) -> Iterator[ClaimRow]:
        query = {"bool": {"filter": [_is(terms=term) for term in terms]}}
        found = self._scan(self._claims, query, [{"check_worthiness": "desc"}])
        return map(ClaimRow.model_validate, found)

    def worded(self, fingerprints: Collection[str]) -> Iterator[ClaimRow]:
        for some in _pages(list(fingerprints)):
            found = self._scan(self._claims, {"terms": {"fingerprint": some}}, [])
            yield from map(ClaimRow.model_validate, found)

    def reposts(self, post_keys: Collection[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for some in _pages(list(post_keys)):
            with self._sorting_errors():
                reply = self._client.search(
                    index=self._posts,
                    size=0,
                    query={"bool": {"filter": [_is(kind="repost"), {"terms": {"original": some}}]}},
                    aggs={"originals": {"terms": {"field": "original", "size": _PAGE}}},
                )
            for bucket in reply["aggregations"]["originals"]["buckets"]:
                counts[bucket["key"]] = bucket["doc_count"]
        return counts

    def rejects(self) -> Iterator[Reject]:
        order = [{"source": "asc"}, {"line": "asc"}]
        return map(Reject.model_validate, self._scan(self._rejects, {"match_all": {}}, order))

    def refresh(self) -> None:
        """Make what is written searchable now, not within the next second."""
        with self._sorting_errors():
            self._client.indices.refresh(index=[*self._names.values()], ignore_unavailable=True)

    def close(self) -> None:
        self._client.close()

    def _prepare(self, table: str, alias: str, *, create: bool) -> None:
        found = self._client.indices.get_mapping(index=alias, ignore_unavailable=True).body
        for index, described in found.items():
            version = described["mappings"].get("_meta", {}).get("claimwatch_format")
            if version is None:
                raise StopError(f"the index {index} is not claimwatch's: choose another --index")
            if version > FORMAT_VERSION:
                raise StopError(f"the index {index} is from a later release: upgrade claimwatch")
        if create and not found:
            index = f"{alias}-v{FORMAT_VERSION}"
            try:
                self._client.indices.create(index=index, **definition(table, alias))
            except BadRequestError:
                if not self._client.indices.exists(index=index):  # else another daemon was first
                    raise

    def _merge(self, rows: dict[str, Row]) -> list[tuple[Row, int]]:
        """Merge rows into `posts`, and give each as stored, with its sequence number."""
        stored: list[tuple[Row, int]] = []
        while rows:
            changes: list[tuple[Row, _Write]] = []
            for found in self._client.mget(index=self._posts, ids=list(rows))["docs"]:
                if "error" in found:
                    raise self._failure(_status_of_read(found["error"]), found["error"]["reason"])
                row, place = rows[found["_id"]], {"_index": self._posts, "_id": found["_id"]}
                action = {"create": place}
                if found["found"]:
                    old = Row.model_validate(found["_source"])
                    if (row := merge(old, row)) == old:
                        stored.append((row, found["_seq_no"]))
                        continue
                    seen = {
                        "if_seq_no": found["_seq_no"],
                        "if_primary_term": found["_primary_term"],
                    }
                    action = {"index": place | seen}
                changes.append((row, (action, row.model_dump(mode="json", exclude_defaults=True))))
            results = self._bulk(write for _, write in changes)
            rows = {}
            for (row, _), result in zip(changes, results, strict=True):
                if result["status"] == _CONFLICT:
                    rows[row.key] = row
                else:
                    stored.append((row, result["_seq_no"]))
        return stored

    def _claim_writes(self, row: Row, sequence: int) -> Iterator[_Write]:
        """Versioned by the post's row, so a slow writer cannot bring back an older claim.

        Unused slots are blanked, because the version of a deleted document is soon forgotten.
        """
        claims = claims_of(row)
        for slot in range(row.slots):
            place = {"_index": self._claims, "_id": claim_key(row.key, slot)}
            action = {"index": place | {"version": sequence, "version_type": "external_gte"}}
            yield action, claims[slot].model_dump(mode="json") if slot < len(claims) else {}

    def _bulk(self, writes: Iterable[_Write]) -> list[Json]:
        """Each write's result: a success or a conflict. Any other raises, even inside a 200."""
        results: list[Json] = []
        for some in _pages(list(writes)):
            lines = [line for write in some for line in write]
            # Through aliases only, or a write to a deleted index would make one with no mapping.
            reply = self._client.bulk(operations=lines, require_alias=True)
            results += [result for item in reply["items"] for result in item.values()]
        for result in results:
            if "error" in result and result["status"] != _CONFLICT:
                raise self._failure(
                    result["status"], f"{result['error']['type']} on {result['_id']}"
                )
        return results

    def _scan(self, index: str, query: Json, order: list[dict[str, str]]) -> Iterator[Json]:
        after = None
        while True:
            with self._sorting_errors():
                hits = self._client.search(
                    index=index,
                    query=query,
                    sort=[*order, {"key": "asc"}],
                    search_after=after,
                    size=_PAGE,
                    ignore_unavailable=True,
                    allow_partial_search_results=False,
                )["hits"]["hits"]
            yield from (hit["_source"] for hit in hits)
            if len(hits) < _PAGE:
                return
            after = hits[-1]["sort"]

    @contextmanager
    def _sorting_errors(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            raise self._failure(error.status_code, error.message) from error
        except TransportError as error:
            raise RetryError(
                f"cannot reach Elasticsearch at {self._address} ({error.message.splitlines()[0]})"
            ) from error

    def _failure(self, status: int, reason: str) -> Exception:
        """Replies are sorted by status, since the names of errors change between versions."""
        message = f"Elasticsearch at {self._address} answered {status} ({reason[:200]})"
        if status in (408, 429) or status >= 500:
            return RetryError(message)
        advice = ": check the user and password in its URL" if status in (401, 403) else ""
        return StopError(message + advice)


def _status_of_read(error: Json) -> int:
    """An item of mget fails with no status. Unless its index is gone, a shard is away."""
    return 404 if error["type"] == "index_not_found_exception" else 503


def _is(**field: str) -> Json:
    return {"term": field}


def _pages(items: list[Any]) -> Iterator[list[Any]]:
    return (items[start : start + _PAGE] for start in range(0, len(items), _PAGE))
