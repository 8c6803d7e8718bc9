"""What the commands print. Results go to standard output, and progress to standard error."""

import shutil
import sys
import textwrap
from collections.abc import Collection, Iterable
from typing import Any

from monitor.batch import Batch, Ledger
from monitor.commands.results import result
from monitor.desk.controls import json_line, without_controls
from monitor.desk.related import Lead
from monitor.desk.search import Hit
from monitor.desk.wording import counted, denial, progress
from monitor.matches import Match
from monitor.records import Post
from monitor.stories.listing import Story, Tally
from monitor.stories.members import needs_its_post
from monitor.stories.topics import Topic

_LONGEST_POST = 500  # characters
_REWRITTEN = "in GPT's words"


def print_json(values: Iterable[object]) -> None:
    for value in values:
        sys.stdout.buffer.write(json_line(value))
    sys.stdout.buffer.flush()


def print_results(batch: Batch) -> Batch:
    posts = (record for record in batch.records if isinstance(record, Post))
    print_json(result(post, batch.finding(post), batch.model_name(post)) for post in posts)
    return batch


def print_hits(hits: list[Hit]) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    for hit in hits:
        details = [
            *_post_if_needed(hit, width),
            _facts(hit),
            *([_spread(hit)] if hit.times_posted > 1 else []),
            hit.url or f"post {hit.post_id}",
            *(line for match in hit.matches for line in _suggestion(match)),
        ]
        print_lines([*textwrap.wrap(hit.text, width), *(f"    {line}" for line in details), ""])


def print_stories(listed: list[Lead]) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    for story, related in listed:
        details = [
            *_post_if_needed(story, width),
            " | ".join(filter(None, (progress(story), story.reason, _REWRITTEN * story.rewritten))),
            *_story_facts(story),
            f"story {story.id} | {story.url or f'post {story.post_id}'}",
            *(line for match in story.matches for line in _suggestion(match, story.confirmed)),
            *(line for each in related for line in _related(each, width)),
        ]
        print_lines([*textwrap.wrap(story.text, width), *(f"    {line}" for line in details), ""])


def print_topics(topics: list[Topic]) -> None:
    for topic in topics:
        fields = topic.model_dump(exclude_defaults=True, exclude={"name"})
        said = {k: ", ".join(v) if isinstance(v, tuple) else v for k, v in fields.items()}
        print_lines([topic.name, *(f"    {k.replace('_', ' ')}: {v}" for k, v in said.items())])


def _post_if_needed(row: Hit | Story, width: int) -> list[str]:
    """Of a long post, the part that leads up to the claim, where its subject is likely to be."""
    if not needs_its_post(row.text) or row.post_text.strip() == row.text:
        return []
    start = max(min((start for start, _ in row.spans), default=0) - _LONGEST_POST // 2, 0)
    end = start + _LONGEST_POST
    post = "\u2026" * (start > 0) + row.post_text[start:end] + "\u2026" * (end < len(row.post_text))
    return textwrap.wrap(f"In the post: {' '.join(post.split())}", max(width - 4, 1))


def _related(story: Story, width: int) -> list[str]:
    said = f"Related: {story.text} ({counted(story.reach, 'account')}, story {story.id})"
    return textwrap.wrap(said, max(width - 4, 8), subsequent_indent="    ")


def _story_facts(story: Story) -> Iterable[str]:
    authors = f" by {counted(story.authors, 'author')}" if story.authors else ""
    first = f" by @{story.first_author}" if story.first_author else ""
    yield (
        f"priority {story.priority:.2f} | worth {story.check_worthiness:.2f} | "
        f"{counted(story.posts, 'post')}{authors} | first seen {story.first_seen:%Y-%m-%d}{first}"
    )
    if busy := [each for each in story.top_authors if each.posts > 1]:
        yield f"most active: {_tallies(busy, '@')}"
    if story.denying:
        yield f"of the posts that match: {story.repeating:,} repeat it, {story.denying:,} deny it"
    if story.domains:
        yield f"links to: {_tallies(story.domains)}"


def _tallies(tallies: Iterable[Tally], sign: str = "") -> str:
    return ", ".join(f"{sign}{each.name} ({each.posts:,})" for each in tallies)


def _facts(hit: Hit) -> str:
    facts = [
        f"worth {hit.check_worthiness:.2f}",
        f"claim {hit.score:.2f}",
        "posted once" if hit.times_posted == 1 else f"posted {hit.times_posted:,} times",
        f"{hit.created_at:%Y-%m-%d}" if hit.created_at else "",
        f"@{hit.author}" if hit.author else "",
        _REWRITTEN * hit.rewritten,
    ]
    return " | ".join(filter(None, facts))


def _spread(hit: Hit) -> str:
    authors = f" by {counted(hit.authors, 'author')}" if hit.authors else ""
    return (
        f"{counted(hit.posts, 'post')}{authors} | first seen {hit.first_seen:%Y-%m-%d %H:%M} | "
        f"{hit.recent:,} in the last day ({hit.growth:+,})"
    )


def _suggestion(match: Match, confirmed: Collection[tuple[str, str]] = ()) -> Iterable[str]:
    source = ", ".join(map(str, filter(None, (match.publisher or match.library, match.date))))
    checked = "Checked" if (match.library, match.id) in confirmed else "Possibly checked"
    yield f"{denial(match) or f'{checked} before,'} by {source} (match {match.score:.2f}):"
    yield f'    "{match.claim}"'
    if match.verdict:
        yield f"    Their verdict on that: {match.verdict}"
    if match.url:
        yield f"    {match.url}"


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(without_controls(line), flush=True)


def print_claims(batch: Batch) -> None:
    """Each claim of a batch on a line, after its check-worthiness."""
    print_lines(
        f"{claim.check_worthiness:.2f}  {claim.text}{f' ({_REWRITTEN})' * claim.rewritten}  "
        f"{post.url or ''}"
        for post in batch.records
        if isinstance(post, Post) and (finding := batch.finding(post))
        for claim in finding.claims
    )


def print_ledger(ledger: Ledger, *, as_json: bool) -> None:
    if as_json:
        print_json([ledger.totals()])
    else:
        print(describe(ledger))


def describe(ledger: Ledger) -> str:
    skipped = "".join(f", {count:,} skipped for {why}" for why, count in ledger.skipped.items())
    return (
        f"{ledger.posts:,} posts ({ledger.analysed:,} analysed{skipped}), "
        f"{ledger.claims:,} claims, {ledger.deletions:,} deletions, {ledger.rejected:,} rejected"
    )


def print_survey(totals: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print_json([totals])
        return
    listed, dates = totals["rejects"], [totals["first"], totals["last"]]
    rows = {
        "files": f"{totals['files']:,}, of which {len(totals['without_posts']):,} hold no posts",
        "formats": _counted(totals["formats"]),
        "posts": f"{totals['posts']:,}, of which {totals['reposts']:,} are reposts",
        "dates": f"{' to '.join(filter(None, dates)) or 'none'}; {totals['undated']:,} undated",
        "languages": _counted(dict(list(totals["languages"].items())[:10])),
        "to be skipped": _counted(totals["skipped"]),
        "cut texts": f"{totals['cut']:,}",
        "deletions": f"{totals['deletions']:,}",
        "rejected": f"{totals['rejected']:,}" + ", the first:" * (totals["rejected"] > len(listed)),
    }
    print_lines(f"{name:<15}{value}" for name, value in rows.items())
    print_lines("  {source}:{line}: {reason}".format(**reject) for reject in listed)
    print_lines(line for layout in totals["layouts"] for line in _layout(layout))


def _layout(layout: dict[str, Any]) -> Iterable[str]:
    yield from ("", f"Columns of {layout['file']}" + f" ({layout['tool']})" * bool(layout["tool"]))
    found = {name: f"<- {column}" for name, column in layout["columns"].items()}
    main = dict.fromkeys(("text", "id", "author", "date", "url"), "no column")
    yield from (f"  {name:<20}{column}" for name, column in (main | found).items())
    yield "A post from it"
    yield from (f"  {name:<20}{value or 'none'}" for name, value in layout["sample"].items())


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"
