"""A labelled post or sentence, on the product's two scales."""

from dataclasses import dataclass, replace
from math import nan
from typing import Literal

from monitor.detect.clean import Span
from monitor.records import Post

Target = Literal["both", "claim", "worth"]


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

    def aimed_at(self, target: Target) -> "Row":
        """A model for one task learns that task's label on both scales."""
        if target == "both":
            return self
        label = self.claim if target == "claim" else self.worth
        return replace(self, claim=label, worth=label)
