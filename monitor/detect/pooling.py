"""From an encoder's token logits to the logits of a clause or a post.

Each token has four: claim and check-worthiness of its own clause, then the same two as context
for the rest of the post. Every function here returns the pair (claim, check-worthiness).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from monitor.detect.tokens import Tokens

Floats = NDArray[np.float32]
STRONGEST = 3  # more would let a long post add its chatter up to a claim


@dataclass(frozen=True, slots=True)
class Reading:
    """One text after the encoder: a row for each token, whose first four values are its logits."""

    tokens: Tokens
    values: Floats

    @property
    def logits(self) -> Floats:
        return self.values[:, :4]

    def part(self, start: int, end: int) -> "Reading":
        """A range of the text's characters, as it was read in context."""
        tokens, inside = self.tokens.part(start, end)
        return Reading(tokens, self.values[inside])


Reader = Callable[[Sequence[str]], list[Reading]]


def alone(logits: Floats) -> Floats:
    """The logits that these tokens would get as a post of their own."""
    mean: Floats = logits.mean(0)
    return mean[:2] + mean[2:]


def pooled(sentences: Sequence[Reading]) -> Floats:
    """A passage's strongest sentences, in the context of all of it."""
    own = np.sort([sentence.logits[:, :2].mean(0) for sentence in sentences], axis=0)
    context = np.concatenate([sentence.logits[:, 2:] for sentence in sentences]).mean(0)
    logits: Floats = np.logaddexp.reduce(own[-STRONGEST:]) + context
    return logits
