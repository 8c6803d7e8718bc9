"""The tip sheet: one HTML page that needs nothing but itself."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from monitor.desk.asked import stories_for, why_no_stories
from monitor.desk.chart import Chart, chart
from monitor.desk.controls import without_controls
from monitor.desk.related import Lead, leads
from monitor.desk.wording import counted, day, denial, moment, progress, top_of
from monitor.findings import Span
from monitor.stores import Store
from monitor.stores.query import Query
from monitor.stores.stories import StoryOrder
from monitor.stories.listing import UNDISMISSED, Story, Wanted, end_of
from monitor.stories.priority import RISING
from monitor.stories.topics import Topic

PAGE_FOLDER = Path(__file__).with_name("page")
_RISERS = 3
_CONTEXT = 280  # characters of a long post that are kept on each side of a mark


@dataclass(frozen=True)
class Sheet:
    """What a tip sheet is to show."""

    title: str
    query: Query
    topic: Topic | None
    order: StoryOrder
    limit: int
    wanted: Wanted = UNDISMISSED


@dataclass(frozen=True)
class Tip:
    rank: int
    story: Story
    post: list[tuple[str, bool]]  # each piece of its text, and whether it is marked
    chart: Chart | None  # a story whose posts have no dates has none
    rising: bool
    related: Sequence[Story] = ()


def write_report(file: BinaryIO, store: Store, sheet: Sheet) -> int:
    """Returns how many stories the page lists."""
    listing = stories_for(store, sheet.query, sheet.topic, sheet.wanted)
    end = end_of(listing.hour)
    stories = listing.top(sheet.order, sheet.limit)
    tips = tips_of(leads(store, stories, sheet.order), 1, sheet.query.since, end)
    page = _render(
        **vars(sheet),
        tips=tips,
        extent=top_of(len(stories), listing.count()),
        ranks={each.id: tip.rank for tip in tips for each in (tip.story, *tip.related)},
        risers=[story for story in listing.top("growth", _RISERS) if story.growth >= RISING],
        cause=None if tips else why_no_stories(store, sheet.query, sheet.topic),
        library=store.counts().factchecks,
        now=datetime.now(UTC),
        end=end,
        rising_from=RISING,
    )
    file.write(without_controls(page, keep="\n").encode(errors="replace"))
    return len(stories)


def tips_of(
    listed: Iterable[Lead], first_rank: int, since: datetime | None, end: datetime
) -> list[Tip]:
    return [
        replace(tip_of(story, rank, since, end), related=related)
        for rank, (story, related) in enumerate(listed, first_rank)
    ]


def tip_of(story: Story, rank: int, since: datetime | None, end: datetime) -> Tip:
    return Tip(
        rank=rank,
        story=story,
        post=list(pieces(story.post_text, story.spans)),
        chart=chart(story.timeline, since, end) if story.timeline else None,
        rising=story.growth >= RISING,
    )


def templates(*folders: Path) -> Environment:
    """Those of the tip sheet, and those in these folders."""
    pages = Environment(
        loader=FileSystemLoader([*folders, PAGE_FOLDER]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(counted=counted, day=day, denial=denial, moment=moment, sha256=_sha256)
    pages.filters.update(progress=progress)
    return pages


def _render(**values: object) -> str:
    style, script = ((PAGE_FOLDER / name).read_text("utf-8") for name in ("style.css", "filter.js"))
    return templates().get_template("report.html").render(values, style=style, script=script)


def _sha256(code: str) -> str:
    """How a Content-Security-Policy names the one style or script that it allows."""
    return f"sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}"


def pieces(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, bool]]:
    done = 0
    for start, end in sorted(spans):
        if end > done:
            yield _shortened(text[done:start]), False
            yield text[max(start, done) : end], True
            done = end
    yield _shortened(text[done:]), False


def _shortened(text: str) -> str:
    return text if len(text) < 3 * _CONTEXT else f"{text[:_CONTEXT]} [\u2026] {text[-_CONTEXT:]}"
