"""The rows of `posts`, which is the truth, and the merge that makes writing them repeatable."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal

from monitor.detect.findings import Claim
from monitor.loop import Batch
from monitor.records import Deletion, Frozen, Post, Reject, make_key


class Version(Frozen):
    """One edit of a post, as one model analysed it."""

    post_id: str
    text: str | None  # kept only when it holds a claim
    text_hash: str
    cut: bool
    language: str | None
    author: str | None
    url: str | None
    skipped: str | None
    claim_score: float | None
    check_worthiness: float | None
    claims: tuple[Claim, ...]


class Row(Frozen):
    """A post, or a pointer to `original` from a repost or from an edit's own id.

    A deleted row keeps no more than it takes to keep the post deleted.
    """

    key: str
    kind: Literal["post", "repost", "alias", "deleted"]
    original: str | None = None
    author_id: str | None = None
    created_at: datetime | None = None
    model: str | None = None
    model_created: datetime | None = None
    version: Version | None = None
    reposts: int = 0  # as the platform counts them
    likes: int = 0
    slots: int = 0  # the most claims that any version had, so that all can be taken down


def merge(one: Row, other: Row) -> Row:
    """Commutative, associative and idempotent, so order and repetition do not matter."""
    slots = max(one.slots, other.slots)
    if "deleted" in (one.kind, other.kind):
        edited = [row.original for row in (one, other) if row.kind != "repost" and row.original]
        return Row(key=one.key, kind="deleted", original=max(edited, default=None), slots=slots)
    counts = {"reposts": max(one.reposts, other.reposts), "likes": max(one.likes, other.likes)}
    return max(one, other, key=_rank).model_copy(update={**counts, "slots": slots})


def _rank(row: Row) -> tuple[object, ...]:
    """The newer edit, the whole text, the later model, the fuller record, then any fixed order.

    Scores are left out: they differ by rounding from run to run.
    """
    version = row.version
    edit = (len(version.post_id), version.post_id, not version.cut) if version else ()
    model = row.model_created.timestamp() if row.model_created else 0
    facts = [row.kind, row.original, row.author_id, row.created_at, row.model]
    if version:
        facts += [version.text_hash, version.author, version.url, version.language]
    return edit, model, sum(fact is not None for fact in facts), list(map(str, facts))


def combine(rows: Iterable[Row]) -> dict[str, Row]:
    combined: dict[str, Row] = {}
    for row in rows:
        combined[row.key] = merge(combined[row.key], row) if row.key in combined else row
    return combined


def consequences(stored: Iterable[Row]) -> dict[str, Row]:
    """Deleting any edit of a post deletes the post, whichever of the two is stored first."""
    return combine(
        Row(key=row.original, kind="deleted")
        for row in stored
        if row.kind == "deleted" and row.original
    )


def rows_of(batch: Batch) -> Iterator[Row]:
    for record in batch.records:
        if isinstance(record, Deletion):
            yield Row(key=record.key, kind="deleted")
        elif isinstance(record, Post):
            yield _post_row(record, batch)
            if (own_key := make_key(record.namespace, record.id)) != record.key:
                yield Row(key=own_key, kind="alias", original=record.key)
            if repost := record.repost:
                yield Row(
                    key=make_key(record.namespace, repost.id),
                    kind="repost",
                    original=record.key,
                    author_id=repost.author_id,
                    created_at=repost.created_at,
                )


def rejects_of(batch: Batch) -> dict[str, Reject]:
    """Keyed by place and content, so that reading a bad line again adds nothing."""
    return {
        short_hash(record.model_dump_json()): record
        for record in batch.records
        if isinstance(record, Reject)
    }


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _post_row(post: Post, batch: Batch) -> Row:
    finding = batch.finding(post)
    claims = finding.claims if finding else ()
    version = Version(
        post_id=post.id,
        text=post.text if claims else None,
        text_hash=short_hash(post.text),
        cut=post.cut,
        language=post.language,
        author=post.author,
        url=post.url,
        skipped=post.skipped,
        claim_score=finding.claim_score if finding else None,
        check_worthiness=finding.check_worthiness if finding else None,
        claims=claims,
    )
    return Row(
        key=post.key,
        kind="post",
        author_id=post.author_id,
        created_at=post.created_at,
        model=batch.model.name,
        model_created=batch.model.created,
        version=version,
        reposts=post.reposts,
        likes=post.likes,
        slots=len(claims),
    )
