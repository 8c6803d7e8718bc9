"""Reads stories, their posts and their history, for the pages and the API alike."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from fastapi import HTTPException

from monitor.desk.asked import stories_for, wanted
from monitor.formats.tweets import TWITTER
from monitor.stores import Store
from monitor.stores.claims import claims_of
from monitor.stores.decisions import Decision
from monitor.stores.query import Query
from monitor.stores.stories import Position, StoryQuery, StoryRow
from monitor.stores.words import terms
from monitor.stories.alerts import noted_alerts
from monitor.stories.board import Board
from monitor.stories.listing import EVERY, Listing, Story, Wanted, end_of, find_stories, shown
from monitor.stories.organiser import current_hour
from monitor.stories.topics import all_topics
from monitor.web import shapes
from monitor.web.paging import Cursor, cursor_of, page_of

_DAYS: dict[shapes.Period, int] = {"day": 1, "3days": 3, "week": 7, "month": 30}
_SIMILAR, _RIVALS, _LEAST_LIKENESS = 5, 20, 0.1


def listing_for(store: Store, board: Board, filters: shapes.StoryFilters) -> Listing:
    topics = {each.name: each for each in all_topics(store.stories)} if filters.topic else {}
    if filters.topic and filters.topic.lower() not in topics:
        raise HTTPException(404, f"there is no topic {filters.topic!r}")
    since = filters.since
    if not since and (days := _DAYS.get(filters.period)):
        since = (filters.until or end_of(current_hour(store))) - timedelta(days)
    platform = TWITTER if (filters.platform or "").lower() == "x" else filters.platform
    query = Query(
        text=filters.q,
        since=since,
        until=filters.until,
        authors=(filters.author.removeprefix("@"),) if filters.author else (),
        platforms=(platform,) if platform else (),
        checked=filters.checked,
    )
    statuses = Wanted(("new", "taken")) if filters.status == "open" else wanted(filters.status)
    topic = topics.get((filters.topic or "").lower())
    return stories_for(store, query, topic, replace(statuses, assignee=filters.assignee), board)


def story_page(
    store: Store, board: Board, listing: Listing, filters: shapes.StoryFilters
) -> shapes.StoryPage:
    cursor, limit = cursor_of(filters), filters.limit
    rows, following = listing.rows(filters.sort, limit + 1, cursor.after), None
    if len(rows) > limit:
        following = str(
            Cursor(cursor.shown + limit, listing.position(rows[limit - 1], filters.sort))
        )
    return shapes.StoryPage(stories=shown(store, rows[:limit], listing.hour, board), next=following)


def title_hits_first(stories: Sequence[Story], filters: shapes.StoryFilters) -> list[Story]:
    """A large story holds almost any word in one of its claims, and would lead every search."""
    sought = set(terms(filters.q)) if filters.sort == "priority" else set()
    return sorted(stories, key=lambda story: not sought <= set(terms(story.text)))


def as_shown(store: Store, board: Board, row: StoryRow) -> Story:
    for story in shown(store, [row], current_hour(store), board):
        return story
    raise HTTPException(404, "the story's posts have been deleted")


def post_page(store: Store, row: StoryRow, paging: shapes.Paging) -> shapes.PostPage:
    """Every word is read from the posts as they are now, so a deleted one is never shown."""
    cursor, limit = cursor_of(paging), paging.limit
    members, following = store.stories.latest_members(row.id, limit + 1, cursor.after), None
    if len(members) > limit:
        del members[limit:]
        following = str(Cursor(cursor.shown + limit, Position(members[-1].time, members[-1].id)))
    rows = store.rows({member.post_key for member in members}).values()
    claims = {(c.post_key, c.fingerprint): c for each in rows for c in claims_of(each)}
    best = [(match.library, match.id) for match in row.matches[:1]]
    posts = [
        shapes.Post.model_validate(vars(claim) | {"stance": next(stances, None)})
        for member in members
        if (claim := claims.get((member.post_key, member.fingerprint)))
        for stances in [(m.stance for m in claim.matches if (m.library, m.id) in best)]
    ]
    return shapes.PostPage(posts=posts, next=following)


def similar(store: Store, board: Board, row: StoryRow, words: str) -> list[Story]:
    """Stories to merge it with: those that hold the words, or else those most like it."""
    if words.strip():
        rows = stories_for(store, Query(words), None, EVERY, board).rows("priority", _SIMILAR + 1)
    else:
        telling = StoryQuery(any_phrases=tuple(row.profile)[:3], without_ids=frozenset([row.id]))
        rivals = store.stories.near([row.keys] if row.keys else [])
        rivals += store.stories.top(telling, "priority", _RIVALS) if row.profile else []
        likeness = {each.id: _likeness(row, each) for each in rivals}
        rows = list({r.id: r for r in rivals if likeness[r.id] >= _LEAST_LIKENESS}.values())
        rows.sort(key=lambda each: (-likeness[each.id] * each.reach**0.1, each.id))
    others = [each for each in rows if each.id != row.id][:_SIMILAR]
    return shown(store, others, current_hour(store), board)


def _likeness(one: StoryRow, other: StoryRow) -> float:
    """A cosine in which words count by their rank: a profile lists its most telling first."""
    a, b = ({word: 1 / (rank + 5) for rank, word in enumerate(r.profile)} for r in (one, other))
    lengths = math.hypot(*a.values()) * math.hypot(*b.values())
    return sum(a[word] * b[word] for word in a.keys() & b.keys()) / (lengths or 1)


def entry(board: Board, decision: Decision) -> shapes.Entry:
    undoing = board.undone.get(decision.id)
    if undoing and decision.kind == "note":  # the board may be older than the erasure
        decision = decision.model_copy(update={"text": None})
    by, at = (undoing.by, undoing.at) if undoing else (None, None)
    return shapes.Entry(decision=decision, undone_by=by, undone_at=at)


def alert_page(store: Store, board: Board, paging: shapes.Paging) -> shapes.AlertPage:
    noted = sorted(noted_alerts(store.stories).items(), key=lambda each: (-each[1].hour, each[0]))
    notes, following = page_of(noted, paging)
    rows = find_stories(store.stories, {note.story for _, note in notes})
    titles = {s.id: s.text for s in shown(store, list(rows.values()), current_hour(store), board)}
    alerts = [
        shapes.Alert(
            **note.model_dump(exclude={"hour"}),
            id=key,
            until=end_of(note.hour),
            text=titles.get(rows[note.story].id) if note.story in rows else None,
        )
        for key, note in notes
    ]
    return shapes.AlertPage(alerts=alerts, next=following)
