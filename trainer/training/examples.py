"""Turns a recipe's data sets into the seeded, ordered examples of one run."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, count, islice
from math import isnan, nan
from pathlib import Path
from typing import TypeVar

import structlog

from monitor.detect.clean import Cleaned, clean
from monitor.detect.manifest import SPAN_HEAD
from monitor.detect.profiles import cleaned_by
from monitor.detect.sentences import sentences
from monitor.errors import StopError
from monitor.findings import Span
from trainer.datasets.families import family_of, has_roles, load_rows
from trainer.datasets.leaks import HeldOut
from trainer.datasets.propbank import GoldSentence, load_sentences
from trainer.datasets.rows import Labels, Row
from trainer.recipe import Recipe, Share
from trainer.training.names import name_swapper

log = structlog.get_logger()
T = TypeVar("T")
_JOINERS = (", and ", " and ", ", but ", " but ", ", ", "; ", " - ", " ")
_LONGEST_JOINED = 160  # characters of each half


@dataclass(frozen=True, slots=True)
class Example:
    """Texts that the encoder reads apart, with what is known about them.

    Ranges are within the only segment. Without `sentences`, each segment counts as one.
    """

    segments: list[str]
    weight: float
    labels: Labels | None = None
    sentences: list[Span] = field(default_factory=list)
    clauses: list[tuple[Span, Labels]] = field(default_factory=list)
    gold: list[GoldSentence] = field(default_factory=list)  # one for each of `sentences`
    marked: list[Span] | None = None  # where its claims are
    head: str | None = None  # the extra head that `labels` are for
    teacher: str | None = None  # the model that is to give it its labels


def plan(recipe: Recipe, root: Path) -> list[Example]:
    """Every example of the run, in training order. The same recipe gives the same list."""
    rng = random.Random(recipe.seed)
    held_out = HeldOut(row.text for name in recipe.held_out for row in _load(root, name))
    timed: list[tuple[float, Example]] = []
    for share in recipe.data:
        rows = _load(root, share.name)
        kept = [row for row in rows if row.text not in held_out and clean(row.text).text]
        log.info("data set", name=share.name, rows=len(kept), removed=len(rows) - len(kept))
        if not kept:
            raise StopError(f"{share.name} has no rows left once held-out matches are removed")
        drawn = _draw([row for row in kept if not recipe.leaves_out(row.text)], share, rng)
        examples = list(_examples(drawn, share, recipe, rng))
        if share.teacher:
            examples = [replace(example, teacher=share.teacher) for example in examples]
        elif share.stacked:
            examples = list(_stack_some(examples, share.stacked, rng))
        start, end = share.during
        for rank, example in enumerate(examples):
            timed.append((start + (end - start) * (rank + rng.random()) / len(examples), example))
    return [example for _, example in sorted(timed, key=lambda pair: pair[0])]


def _load(root: Path, name: str) -> Sequence[Row | GoldSentence]:
    return load_sentences(root, family_of(name)[1]) if has_roles(name) else load_rows(root, name)


def _draw(rows: list[T], share: Share, rng: random.Random) -> list[T]:
    each = (undersampled(rows, rng) if share.balanced else rows for _ in count())
    passes = [rng.sample(own, len(own)) for own in islice(each, int(share.passes) + 1)]
    return [row for own in passes for row in own][: max(1, round(share.passes * len(passes[0])))]


def undersampled(rows: list[T], rng: random.Random) -> list[T]:
    """As many rows with a claim as without."""
    yes = [row for row in rows if isinstance(row, Row) and row.claim > 0.5]
    no = [row for row in rows if isinstance(row, Row) and row.claim <= 0.5]
    if not (size := min(len(yes), len(no))):
        raise StopError("a set with only one label cannot be balanced")
    return [*rng.sample(yes, size), *rng.sample(no, size)]


def _examples(
    rows: list[Row | GoldSentence], share: Share, recipe: Recipe, rng: random.Random
) -> Iterator[Example]:
    waiting: Row | None = None
    for row in rows:
        if isinstance(row, GoldSentence):
            text = _as_typed(row.text, rng)
            yield Example([text], share.weight, sentences=[(0, len(text))], gold=[row])
            continue
        row = _as_shared(row.aimed_at(recipe.target), share)
        labels = row.claim, row.worth
        if recipe.plain or recipe.method.cleaning != "default":
            text = cleaned_by(recipe.method.cleaning, row.text) or "."
            yield Example([text], share.weight, labels, head=share.head)
            continue
        post = clean(row.text)
        if share.head or row.spans:
            yield _marked(row, post, share, rng)
            continue
        own = sentences(post.text)
        text, ranges = _with_other_names(post.text, own, name_swapper(share.swapped, rng))
        text = _as_typed(text, rng)
        if len(ranges) == 1 and len(text) <= _LONGEST_JOINED and rng.random() < recipe.joined:
            if waiting:
                yield _join(waiting, replace(row, text=text), share.weight, rng)
            waiting = None if waiting else replace(row, text=text)
        elif recipe.reads_in_context:
            known = zip(ranges, _sentence_labels(row, post, own), strict=False)
            yield Example([text], share.weight, labels, ranges, list(known))
        else:
            whole = rng.random() < recipe.whole_posts
            segments = [text] if whole else [text[start:end] for start, end in ranges]
            yield Example(segments, share.weight, labels)


def _as_shared(row: Row, share: Share) -> Row:
    if share.claims_only and row.claim > 0:
        return replace(row, worth=nan)
    if row.claim == 1 and row.worth < share.least_worth:
        return replace(row, worth=share.least_worth)
    return row


def _marked(row: Row, post: Cleaned, share: Share, rng: random.Random) -> Example:
    """A row that teaches an extra head, or marks where its claims are."""
    marked = [(bisect_left(post.origin, a), bisect_left(post.origin, b)) for a, b in row.spans]
    labels = None if share.head == SPAN_HEAD else (row.claim, row.worth)
    text = _as_typed(post.text, rng)
    return Example([text], share.weight, labels, marked=marked or None, head=share.head)


def _with_other_names(
    text: str, ranges: list[Span], swap: Callable[[str], str]
) -> tuple[str, list[Span]]:
    """The text with its names swapped, and where its sentences are then."""
    swapped, moved, done = "", list[Span](), 0
    for start, end in ranges:
        swapped += text[done:start]
        sentence, done = swap(text[start:end]), end
        moved.append((len(swapped), len(swapped) + len(sentence)))
        swapped += sentence
    return swapped, moved


def _sentence_labels(row: Row, post: Cleaned, ranges: list[Span]) -> list[Labels]:
    """Labels for all of a post's sentences or none. They keep chatter from sharing a claim's score.

    A sentence that was labelled in several parts takes the highest of them.
    """
    if len(ranges) == 1 or not (row.sentences or row.claim == 0):
        return []
    if not row.sentences:
        return [(row.claim, row.worth)] * len(ranges)
    starts = [start for start, _ in row.sentences]
    return [
        _any_of([labels for _, labels in row.sentences[max(first - 1, 0) : max(last, 1)]])
        for start, end in ranges
        for first, last in [[bisect_right(starts, post.origin[at]) for at in (start, end - 1)]]
    ]


def _as_typed(text: str, rng: random.Random) -> str:
    """Vary case and the last full stop as posts do, so that neither gives a label away."""
    draw = rng.random()
    varied = text.lower() if draw < 0.12 else text.upper() if draw < 0.13 else text
    if len(varied) != len(text):  # labels are tied to character positions
        varied = text
    has_stop = varied[-1] == "." and varied[-2:-1].isalnum()
    return varied[:-1] if has_stop and rng.random() < 0.3 else varied


def _join(left: Row, right: Row, weight: float, rng: random.Random) -> Example:
    """One sentence of two labelled clauses, which teaches that a score belongs to its own words."""
    first = left.text.rstrip(".!") or left.text
    joiner = rng.choice(_JOINERS)
    second = right.text[0].lower()[0] + right.text[1:] if rng.random() < 0.7 else right.text
    text = first + joiner + second
    clauses = [
        ((0, len(first)), (left.claim, left.worth)),
        ((len(text) - len(second), len(text)), (right.claim, right.worth)),
    ]
    return Example([text], weight, _any_of([labels for _, labels in clauses]), clauses=clauses)


def _stack_some(examples: list[Example], share: float, rng: random.Random) -> Iterator[Example]:
    waiting: list[Example] = []
    for example in examples:
        if not example.sentences or rng.random() >= share:
            yield example
            continue
        waiting.append(example)
        if len(waiting) >= rng.choice((2, 3)):
            yield _stack(waiting)
            waiting = []
    yield from waiting


def _stack(parts: list[Example]) -> Example:
    """One post made of several, such as a claim amid chatter."""
    texts = [part.segments[0] for part in parts]
    ranges: list[Span] = []
    clauses: list[tuple[Span, Labels]] = []
    for part, at in zip(parts, accumulate((len(t) + 1 for t in texts), initial=0), strict=False):
        own = part.clauses or ([(part.sentences[0], part.labels)] if part.labels else [])
        ranges += [(at + start, at + end) for start, end in part.sentences]
        clauses += [((at + start, at + end), labels) for (start, end), labels in own]
    known = [part.labels for part in parts if part.labels]
    gold = [sentence for part in parts for sentence in part.gold]
    labels = _any_of(known) if known else None
    return Example([" ".join(texts)], parts[0].weight, labels, ranges, clauses, gold)


def _any_of(labels: list[Labels]) -> Labels:
    claim, worth = (
        sum(each) if isnan(sum(each)) else max(each) for each in zip(*labels, strict=True)
    )
    return claim, worth
