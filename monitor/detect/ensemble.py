"""Scores texts with one large encoder, or with the mean of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monitor.detect.manifest import Manifest
from monitor.detect.method import Method
from monitor.detect.pooling import Floats, ReadTexts, TokenScores, alone, pooled
from monitor.detect.profiles import cleaned_by
from monitor.detect.sentences import sentences
from monitor.findings import Span

AlreadyRead = dict[tuple[ReadTexts, str], TokenScores]  # by the reader and the text


class View(NamedTuple):
    """A passage or a candidate, after the default cleaning and before it."""

    cleaned: str
    original: str
    passage: str = ""  # for a candidate, the cleaned passage that holds it
    pieces: tuple[Span, ...] = ()  # and its ranges there


@dataclass(frozen=True)
class Ensemble:
    members: Sequence[tuple[ReadTexts, str]]  # each with the cleaning that it is to be given
    column: int | None  # of the head that answers for the claim score, if that is not the usual one
    by_sentences: bool  # a text is as strong as its strongest sentences, and not its mean
    in_context: bool  # a candidate's score is taken from the pass over its passage

    @classmethod
    def of(cls, readers: list[ReadTexts], manifest: Manifest, method: Method) -> "Ensemble":
        as_trained = method.cleaning == manifest.method.cleaning
        cleanings = [own if as_trained else method.cleaning for own in manifest.adapters().values()]
        by_sentences = manifest.pooling == "sentences"
        return cls(
            list(zip(readers, cleanings, strict=True)),
            manifest.column(method.head) if method.head else None,
            by_sentences,
            by_sentences and set(cleanings) == {"default"} and method.score_by == "post",
        )

    def score(self, views: Sequence[View], known: AlreadyRead) -> list[Floats]:
        """Each view's two logits. What is in `known` is not read again, and the rest is added."""
        by_member = []
        for read, cleaning in self.members:
            texts = [self._text(view, cleaning) for view in views]
            if new := [text for text in dict.fromkeys(texts) if (read, text) not in known]:
                known.update(zip(((read, text) for text in new), read(new), strict=True))
            pairs = zip(texts, views, strict=True)
            by_member.append([self._logits(known[read, text], view) for text, view in pairs])
        return list(_mean_chance(np.array(by_member)))

    def _text(self, view: View, cleaning: str) -> str:
        if self.in_context and view.pieces:
            return view.passage
        return view.cleaned if cleaning == "default" else cleaned_by(cleaning, view.original)

    def _logits(self, read: TokenScores, view: View) -> Floats:
        is_part = self.in_context and bool(view.pieces)
        values = read.at(view.pieces) if is_part else read.values
        ranges = sentences(read.tokens.text) if self.by_sentences and not is_part else []
        logits = pooled(read, ranges) if ranges else alone(values[:, :4])
        if self.column is not None:
            logits[0] = values[:, self.column].mean()
        return logits


def _mean_chance(logits: Floats) -> Floats:
    """The logit of the members' mean probability."""
    yes, no = (np.logaddexp.reduce(-np.logaddexp(0, sign * logits)) for sign in (-1, 1))
    mean: Floats = yes - no
    return mean
