"""A labelled post or sentence, on the product's two scales."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np

from monitor.detect.method import Target
from monitor.findings import Span
from monitor.records import Post

Labels = tuple[float, float]  # claim, check-worthiness
ROUTINE = 0.3  # the check-worthiness of level 2, where level 3 has 1
_WORTH_BY_LEVEL = (0, 0, ROUTINE, 1)


def labels_at(level: float) -> Labels:
    """The labels of a level from 0 to 3. One between two says that the labeller was torn."""
    return min(level, 1), float(np.interp(level, range(4), _WORTH_BY_LEVEL))


@dataclass(frozen=True, slots=True)
class Row:
    """A label is a probability, or NaN where the set does not say."""

    text: str
    claim: float
    worth: float = nan
    spans: tuple[Span, ...] = ()  # of its claims, where the set marks them
    tokens: tuple[Span, ...] = ()  # that the marks were made on
    parts: tuple[str, ...] = ()  # scored in place of the text, of which the strongest counts
    post: Post | None = None  # with its metadata
    level: float = nan  # from 0 to 3, in the sets that have levels
    sentences: tuple[tuple[int, Labels], ...] = ()  # where each starts in `text`, and its labels
    source: str = ""  # the feed, in a set that is drawn from several

    @classmethod
    def at_level(cls, text: str, level: float, source: str = "") -> "Row":
        return cls(text, *labels_at(level), level=level, source=source)

    def aimed_at(self, target: Target) -> "Row":
        """A model for one task learns that task's label on both scales."""
        if target == "both":
            return self
        label = self.claim if target == "claim" else self.worth
        return replace(self, claim=label, worth=label, sentences=())
