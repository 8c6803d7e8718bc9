"""Turns a recipe's data sets into the seeded, ordered examples of one run."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from math import isnan
from pathlib import Path
from typing import TypeVar

import structlog

from monitor.detect.clean import Span, clean
from monitor.detect.sentences import sentences
from monitor.errors import StopError
from trainer.datasets import Row, family_of, has_roles, load_rows
from trainer.leaks import HeldOut
from trainer.propbank import GoldSentence, load_sentences
from trainer.recipe import Recipe, Share

log = structlog.get_logger()
T = TypeVar("T")
Labels = tuple[float, float]  # claim, check-worthiness
Teacher = Callable[[list[str]], list[Labels]]  # a post's sentences, each scored alone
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


def plan(recipe: Recipe, root: Path, teacher: Teacher | None = None) -> list[Example]:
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
        examples = list(_examples(_draw(kept, share.passes, rng), share, recipe, teacher, rng))
        if share.stacked:
            examples = list(_stack_some(examples, share.stacked, rng))
        start, end = share.during
        for rank, example in enumerate(examples):
            timed.append((start + (end - start) * (rank + rng.random()) / len(examples), example))
    return [example for _, example in sorted(timed, key=lambda pair: pair[0])]


def _load(root: Path, name: str) -> Sequence[Row | GoldSentence]:
    return load_sentences(root, family_of(name)[1]) if has_roles(name) else load_rows(root, name)


def _draw(rows: list[T], passes: float, rng: random.Random) -> list[T]:
    drawn = [row for _ in range(int(passes) + 1) for row in rng.sample(rows, len(rows))]
    return drawn[: max(1, round(passes * len(rows)))]


def _examples(
    rows: list[Row | GoldSentence],
    share: Share,
    recipe: Recipe,
    teacher: Teacher | None,
    rng: random.Random,
) -> Iterator[Example]:
    waiting: Row | None = None
    for row in rows:
        if isinstance(row, GoldSentence):
            text = _as_typed(row.text, rng)
            yield Example([text], share.weight, sentences=[(0, len(text))], gold=[row])
            continue
        cleaned = clean(row.text).text
        ranges, text, labels = sentences(cleaned), _as_typed(cleaned, rng), (row.claim, row.worth)
        if len(ranges) == 1 and len(text) <= _LONGEST_JOINED and rng.random() < recipe.joined:
            if waiting:
                yield _join(waiting, replace(row, text=text), share.weight, rng)
            waiting = None if waiting else replace(row, text=text)
        elif teacher:
            clauses = _taught(cleaned, ranges, labels, teacher) if len(ranges) > 1 else []
            yield Example([text], share.weight, labels, ranges, clauses)
        else:
            whole = rng.random() < recipe.whole_posts
            segments = [text] if whole else [text[start:end] for start, end in ranges]
            yield Example(segments, share.weight, labels)


def _taught(
    text: str, ranges: list[Span], labels: Labels, teacher: Teacher
) -> list[tuple[Span, Labels]]:
    """Read in context, a sentence should score as it does alone, and no higher than its post.

    Otherwise chatter takes on the score of the claim beside it.
    """
    if not labels[0] > 0:
        return [(span, labels) for span in ranges]
    alone = teacher([text[start:end] for start, end in ranges])
    return [
        (span, labels if own == max(alone) else (own[0], min(own[1], labels[1])))
        for span, own in zip(ranges, alone, strict=True)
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
