"""Search on any store: each claim once, however often it was posted."""

from collections import defaultdict
from datetime import datetime

from monitor.detect.clean import Span
from monitor.records import Frozen
from monitor.stores import Store
from monitor.stores.claims import ClaimRow, terms


class Hit(Frozen):
    """A claim with its highest scores, as the earliest post that made it worded it."""

    post_id: str
    text: str
    score: float
    check_worthiness: float
    times_posted: int  # the stored posts that make the claim, and their stored reposts
    author: str | None
    created_at: datetime | None
    url: str | None
    platform: str
    post_text: str
    spans: tuple[Span, ...]
    rewritten: bool
    model: str


def search(store: Store, query: str, limit: int) -> list[Hit]:
    """The most check-worthy claims that hold every word of `query`, which has no syntax."""
    wanted = set(terms(query))
    if query.strip() and not wanted:
        return []
    best: dict[str, ClaimRow] = {}
    for claim in store.matching(wanted):
        best.setdefault(claim.fingerprint, claim)
        if len(best) == limit:
            break
    groups: dict[str, list[ClaimRow]] = defaultdict(list)
    for claim in store.worded(best):
        groups[claim.fingerprint].append(claim)
    reposts = store.reposts({claim.post_key for group in groups.values() for claim in group})
    hits = []
    for fingerprint, top in best.items():
        group = groups[fingerprint] or [top]  # a writer may have just deleted it
        found = min(group, key=_age).model_dump() | {
            "score": max(claim.score for claim in group),
            "check_worthiness": top.check_worthiness,
            "times_posted": sum(1 + reposts[key] for key in {claim.post_key for claim in group}),
        }
        hits.append(Hit.model_validate(found))
    return hits


def _age(claim: ClaimRow) -> tuple[float, str]:
    return claim.created_at.timestamp() if claim.created_at else float("inf"), claim.key
