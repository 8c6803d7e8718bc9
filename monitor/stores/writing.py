"""How a batch is written, in terms of the few steps that each store provides."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Protocol

from monitor.batch import Batch
from monitor.errors import StopError
from monitor.records import Deletion, Post, Reject
from monitor.stores.rows import Row, combine, rows_of


class Tables(Protocol):
    def merge(self, rows: dict[str, Row]) -> tuple[list[Row], dict[str, str]]:
        """Merge rows and rewrite their claims. Gives them as stored, and why any was refused."""

    def present(self, keys: Collection[str]) -> set[str]:
        """Those of the keys that have a row, however lately it was written."""

    def keys_by(self, accounts: Collection[str]) -> set[str]:
        """The keys of these accounts' rows, however lately they were written."""

    def add_rejects(self, rejects: Collection[Reject]) -> None: ...


def write_batch(tables: Tables, batch: Batch) -> Batch:
    """Each writer writes first and looks second.

    So when one stores a post while another deletes its account, at least one of them sees what
    the other did. Looking first would let both miss it.
    """
    records = [record for record in batch.records if not isinstance(record, Reject)]
    stored, refused = tables.merge(combine(row for each in records for row in rows_of(each, batch)))
    gone = tables.present({row.account for row in stored if row.account})
    doomed = {row.key for row in stored if row.account in gone}
    if accounts := {each.key for each in records if isinstance(each, Deletion) and each.account}:
        doomed |= tables.keys_by(accounts)
    # Deleting any edit of a post deletes the post, whichever of the two is stored first.
    doomed |= {row.original for row in stored if row.kind == "deleted" and row.original}
    stored += _delete(tables, doomed)

    def why_refused(record: Post | Deletion) -> str | None:
        return next((refused[r.key] for r in rows_of(record, batch) if r.key in refused), None)

    kept = batch.rejecting(why_refused) if refused else batch
    tables.add_rejects([record for record in kept.records if isinstance(record, Reject)])
    return replace(kept, touched=frozenset(row.key for row in stored if row.slots))


def _delete(tables: Tables, keys: Iterable[str]) -> list[Row]:
    deleted, refused = tables.merge({key: Row(key=key, kind="deleted") for key in keys})
    for key, reason in refused.items():
        raise StopError(f"cannot delete {key}: {reason}")
    return deleted
