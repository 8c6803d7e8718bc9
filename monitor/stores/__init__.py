"""Where results are kept. One contract, which tests/test_stores.py runs on every store."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from monitor.batch import Batch
from monitor.records import Reject
from monitor.stores.claims import ClaimRow


@dataclass(frozen=True)
class Counts:
    posts: int  # distinct and undeleted; a post and its edits and reposts are one
    reposts: int
    claims: int
    rejects: int


class Store(Protocol):
    """Any method may raise RetryError while a server is away, or StopError for anything else."""

    def write(self, batch: Batch) -> Batch:
        """Store a batch durably. Any order and any repetition of batches gives the same store.

        Returns the batch as stored: a record that the store refused has become a reject.
        """

    def counts(self) -> Counts:
        """Totals, which can be read beside a writer."""

    def matching(self, terms: Collection[str]) -> Iterator[ClaimRow]:
        """Claims that hold every term: the most check-worthy first, and then by key."""

    def worded(self, fingerprints: Collection[str]) -> Iterator[ClaimRow]:
        """Every claim with one of these fingerprints."""

    def reposts(self, post_keys: Collection[str]) -> Counter[str]:
        """How many undeleted reposts of each post are stored."""

    def rejects(self) -> Iterator[Reject]:
        """Every reject, by source and line."""

    def remove_rejects(self, rejects: Collection[Reject]) -> None:
        """Forget rejects that have been dealt with."""

    def places(self, keys: Collection[str]) -> dict[str, int]:
        """How far replays have read the files with these keys."""

    def save_places(self, places: Mapping[str, int]) -> None:
        """Note that all before these places is stored."""

    def prune(self, before: datetime) -> int:
        """Remove older posts and reposts, with their claims, and count them. Deletions stay."""

    def refresh(self) -> None:
        """Make all that is written searchable now."""

    def close(self) -> None:
        """Release the connection."""
