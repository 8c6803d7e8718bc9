"""Turns a recipe's data sets into the seeded, ordered examples of one run."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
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
_JOINERS = (", and ", " and ", ", but ", " but ", ", ", "; ", " - ", " ")
_LONGEST_JOINED = 160  # characters of each half


@dataclass(frozen=True, slots=True)
class Example:
    """Texts that the encoder reads apart, with what is known about them."""

    segments: list[str]
    weight: float
    labels: Labels | None = None
    clauses: list[tuple[Span, Labels]] = field(default_factory=list)  # within the only segment
    gold: GoldSentence | None = None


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
        examples = list(_examples(_draw(kept, share.passes, rng), share, recipe, rng))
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
    rows: list[Row | GoldSentence], share: Share, recipe: Recipe, rng: random.Random
) -> Iterator[Example]:
    waiting: Row | None = None
    for row in rows:
        if isinstance(row, GoldSentence):
            yield Example([_as_typed(row.text, rng)], share.weight, gold=row)
            continue
        text = clean(row.text).text
        ranges = sentences(text)
        text = _as_typed(text, rng)
        if len(ranges) == 1 and len(text) <= _LONGEST_JOINED and rng.random() < recipe.joined:
            if waiting:
                yield _join(waiting, replace(row, text=text), share.weight, rng)
            waiting = None if waiting else replace(row, text=text)
            continue
        whole = rng.random() < recipe.whole_posts
        segments = [text] if whole else [text[start:end] for start, end in ranges]
        yield Example(segments, share.weight, (row.claim, row.worth))


def _as_typed(text: str, rng: random.Random) -> str:
    """Vary case and the last full stop as posts do, so that neither gives a label away."""
    draw = rng.random()
    varied = text.lower() if draw < 0.12 else text.upper() if draw < 0.13 else text
    if len(varied) != len(text):  # labels are tied to character positions
        varied = text
    return (
        varied[:-1]
        if varied[-1] == "." and varied[-2:-1].isalnum() and rng.random() < 0.3
        else varied
    )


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
    labels = _either(left.claim, right.claim), _either(left.worth, right.worth)
    return Example([text], weight, labels, clauses)


def _either(one: float, other: float) -> float:
    return one + other if isnan(one + other) else max(one, other)
