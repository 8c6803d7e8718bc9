"""Where results are kept. One contract, which the tests run on every store."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from monitor.batch import Batch
from monitor.factchecks import Entry
from monitor.records import Reject
from monitor.stores.query import ClaimIndex
from monitor.stores.rows import Row


@dataclass(frozen=True)
class Counts:
    posts: int  # distinct and undeleted; a post and its edits and reposts are one
    reposts: int
    claims: int
    rejects: int
    factchecks: int = 0


class Store(Protocol):
    """Any method may raise RetryError while a server is away, or StopError for anything else."""

    @property
    def claims(self) -> ClaimIndex: ...

    def write(self, batch: Batch) -> Batch:
        """Store a batch durably. Any order and any repetition of batches gives the same store.

        Returns the batch as stored: a record that the store refused has become a reject.
        """

    def counts(self) -> Counts:
        """Totals, which can be read beside a writer."""

    def rows(self, keys: Collection[str]) -> dict[str, Row]:
        """The rows that exist, however lately they were written."""

    def rewrite(self, rows: Collection[Row]) -> None:
        """Merge rows that were read from the store and changed."""

    def factchecks(self) -> Iterator[Entry]:
        """The library, by key."""

    def save_factchecks(self, entries: Collection[Entry]) -> None:
        """Add or replace these. `factchecks` gives them as soon as this returns."""

    def rejects(self) -> Iterator[Reject]:
        """Every reject, by source and line."""

    def remove_rejects(self, rejects: Collection[Reject]) -> None:
        """Forget rejects that have been dealt with."""

    def places(self, keys: Collection[str]) -> dict[str, int]:
        """How far replays have read the files with these keys, or the library's revision."""

    def save_places(self, places: Mapping[str, int]) -> None:
        """Note that all before these places is stored."""

    def prune(self, before: datetime) -> int:
        """Remove older posts and reposts, with their claims, and count them. Deletions stay."""

    def refresh(self) -> None:
        """Make all that is written searchable now."""

    def close(self) -> None:
        """Release the connection."""
