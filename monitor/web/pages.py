"""The pages. All that one shows follows from its address."""

import shlex
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from monitor.desk.accounts import Accounts
from monitor.desk.deciding import NotFoundError, find_story
from monitor.desk.own_checks import LIBRARY
from monitor.desk.related import leads
from monitor.desk.report import tip_of, tips_of
from monitor.stores import Store
from monitor.stores.library import LIBRARY_REVISION
from monitor.stores.stories import StoryQuery
from monitor.stories.board import Board
from monitor.stories.listing import end_of
from monitor.stories.organiser import current_hour
from monitor.stories.topics import Topic, all_topics
from monitor.web import library, reading, shapes
from monitor.web.access import SIGNED_IN, Visitor
from monitor.web.background import LIBRARY_NEWS
from monitor.web.desk import Desk, TheDesk
from monitor.web.paging import cursor_of
from monitor.web.rendering import render

M = TypeVar("M", bound=BaseModel)
_MOST_COUNTED = 1000  # stories; counting a million would slow every page
_RECENT = 200  # decisions, among which to find what was just done, and whom to suggest
router = APIRouter(dependencies=[SIGNED_IN], include_in_schema=False)


class View:
    """One request for a page."""

    def __init__(self, request: Request, desk: Desk, who: str | None) -> None:
        self.request, self.desk, self.who = request, desk, who

    def asked(self, shape: type[M], **defaults: object) -> M:
        """A form sends its empty fields too, and they mean nothing."""
        given = {name: value for name, value in self.request.query_params.items() if value.strip()}
        return shape.model_validate(defaults | given)

    def render(self, store: Store, template: str, code: int = 200, **values: Any) -> Response:
        board, asked = self.desk.board(store), self.request.query_params
        recent = board.log[-_RECENT:]
        if self.desk.has_accounts:
            people = Accounts(store.stories).names()
        else:
            people = sorted({name for each in recent for name in (each.by, each.assignee) if name})
        values |= {
            "who": self.who,
            "people": people,
            "done": next((each for each in recent if each.id == asked.get("done")), None),
            "said": asked.get("said"),
            "mine": len(board.ids(["taken"], self.who)) if self.who else 0,
        }
        return render(self.request, template, code, **values)


async def _view(request: Request, desk: TheDesk, who: Visitor) -> View:
    return View(request, desk, who)


TheView = Annotated[View, Depends(_view)]


@router.get("/")
def today(view: TheView) -> Response:
    # What a colleague has taken is still theirs after the story has gone quiet.
    is_decided = view.request.query_params.get("status") in ("taken", "checked", "dismissed")
    filters = view.asked(shapes.StoryFilters, period="all" if is_decided else "day", status="open")
    return _stories(view, "today.html", filters, with_related=True)


@router.get("/search")
def search(view: TheView) -> Response:
    return _stories(view, "search.html", view.asked(shapes.StoryFilters, status="any"))


@router.get("/mine")
def mine(view: TheView) -> Response:
    if not view.who:
        return render(view.request, "sign_in.html", back="/mine", problem=None)
    filters = view.asked(shapes.StoryFilters, status="taken", assignee=view.who)
    return _stories(view, "mine.html", filters)


def _stories(
    view: View, template: str, filters: shapes.StoryFilters, *, with_related: bool = False
) -> Response:
    with view.desk.store() as store:
        board = view.desk.board(store)
        listing = reading.listing_for(store, board, filters)
        page, before = reading.story_page(store, board, listing, filters), cursor_of(filters).shown
        end, seen = end_of(listing.hour), before + len(page.stories)
        stories = reading.title_hits_first(page.stories, filters)
        listed = leads(store, stories, filters.sort if with_related else None)
        is_empty = not page.stories and not store.stories.count(StoryQuery(), 1)
        return view.render(
            store,
            template,
            filters=filters,
            tips=tips_of(listed, before + 1, None, end),
            next=page.next,
            total=listing.count(_MOST_COUNTED) if page.next else seen,
            is_capped=lambda total: total == _MOST_COUNTED,
            end=end,
            board=board,
            topics=all_topics(store.stories),
            has_library=bool(store.positions([LIBRARY_REVISION])),
            counts=store.counts() if is_empty else None,
            store_flag=_store_flag(view.desk),
        )


def _store_flag(desk: Desk) -> str:
    """Not Elasticsearch's address, which may hold a password."""
    settings = desk.settings
    if settings.elasticsearch:
        return f"--elasticsearch URL --index {settings.index}"
    return f"--db {shlex.quote(str(settings.db))}"


@router.get("/stories/{id}")
def story(view: TheView, id: str) -> Response:
    with view.desk.store() as store:
        board = view.desk.board(store)
        try:
            row = find_story(store, board, id)
        except NotFoundError:
            if not (history := _history(board, id)):
                raise
            return view.render(store, "gone.html", 404, history=history)
        like, paging = view.asked(shapes.Searching).q, view.asked(shapes.Paging)
        return view.render(
            store,
            "story.html",
            tip=tip_of(reading.as_shown(store, board, row), 0, None, end_of(current_hour(store))),
            case=board.case(row.id),
            posts=_each_once(reading.post_page(store, row, paging)),
            is_later_page=bool(paging.cursor),
            like=like,
            similar=reading.similar(store, board, row, like),
            history=_history(board, row.id),
        )


def _each_once(page: shapes.PostPage) -> shapes.PostPage:
    """A post that has several claims in the story is shown once, with all of them marked."""
    posts: dict[str, shapes.Post] = {}
    for each in page.posts:
        earlier = posts.get(each.post_key, each)
        spans = tuple({*earlier.spans, *each.spans})
        posts[each.post_key] = earlier.model_copy(update={"spans": spans})
    return page.model_copy(update={"posts": list(posts.values())})


def _history(board: Board, story: str) -> list[shapes.Entry]:
    return [reading.entry(board, each) for each in board.history(story)][::-1]


@router.get("/topics")
def topics(view: TheView) -> Response:
    with view.desk.store() as store:
        return view.render(
            store,
            "topics.html",
            topics=all_topics(store.stories),
            alerts=reading.alert_page(store, view.desk.board(store), view.asked(shapes.Paging)),
            blank=Topic(name=""),
            has_webhook=bool(view.desk.settings.alert_webhook),
        )


@router.get("/factchecks")
def factchecks(view: TheView) -> Response:
    page = library.page(view.desk, asked := view.asked(shapes.Searching))
    with view.desk.store() as store:
        news = store.note(LIBRARY_NEWS)
        return view.render(store, "factchecks.html", page=page, q=asked.q, news=news, own=LIBRARY)
