"""The cheap first stage of matching, which picks the few fact-checks that the pair model reads.

In a feed about vaccines, every post shares "vaccine" with dozens of fact-checks. So a passage is
compared with its rivals, the fact-checks that share most words with it, and whatever those have in
common counts for little.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.factchecks.encoder import WIDTH
from monitor.factchecks.overlap import WordIndex
from monitor.factchecks.scoring import Floats, Scoring
from monitor.factchecks.text import stems
from monitor.stores.library import Entry

_RIVALS = 40
_DISCOUNT = 0.7  # a word that n rivals hold has its weight divided by n to this power
_FEW = 5  # the mean of so few vectors is only half trusted
_LEAST_PROMISE = -2.5
# A few rivals cannot show which words are merely the subject, so every promise comes out too high:
# on the labelled feeds, by about this much times the logarithm of how many times too few they are.
_FLATTERY = 1.2
_MOST_LISTED = 4  # for one passage


class Rivals(NamedTuple):
    """The fact-checks that share most words with a passage."""

    passage: str
    indices: NDArray[np.intp]
    plain_overlaps: Floats  # the weight of the words that each shares with it
    overlaps: Floats  # the same, with the words that are common among the rivals discounted
    shares: Floats  # that, as a share of the weight of all the fact-check's words


class Candidate(NamedTuple):
    check: int  # its place in the library
    passage: str
    likeness: float
    promise: float | None = None  # only if it is on the shortlist


class Shortlist:
    def __init__(self, entries: Sequence[Entry], scoring: Scoring) -> None:
        self._stems, self._scoring = [entry.stems for entry in entries], scoring
        self.words = WordIndex(self._stems, scoring.rarity)
        halves = np.frombuffer(b"".join(entry.meaning for entry in entries), "<f2")
        self.vectors = halves.astype(np.float32).reshape(-1, WIDTH)
        shortfall = _RIVALS / np.clip(len(entries), 1, _RIVALS)
        self._least_promise = _LEAST_PROMISE + _FLATTERY * np.log(shortfall)

    def rivals(self, passage: str) -> Rivals:
        own = set(stems(passage))
        plain = self.words.overlaps(own)
        least = np.partition(plain, -_RIVALS)[-_RIVALS] if len(plain) > _RIVALS else 0
        near = np.flatnonzero(plain >= least)
        indices = near[np.argsort(-plain[near], kind="stable")[:_RIVALS]]
        theirs = [dict.fromkeys(self._stems[at].split()) for at in indices]
        weights = {
            stem: self._scoring.rarity.get(stem, 1) / count**_DISCOUNT
            for stem, count in Counter(chain(*theirs)).items()
        }
        shared = np.array([sum(weights[s] for s in each if s in own) for each in theirs], float)
        whole = np.array([sum(map(weights.__getitem__, each)) or 1 for each in theirs], float)
        return Rivals(passage, indices, plain[indices], shared, shared / whole)

    def hope(self, rivals: Rivals) -> float:
        """Under 0, the passage shares too few words with any of them to be worth encoding."""
        by_words = self._scoring.promise(0, rivals.overlaps, rivals.shares)
        plain = self._scoring.overlap * np.sqrt(rivals.plain_overlaps)
        return float((by_words + plain).max(initial=-np.inf))

    def nearness(self, rivals: Rivals, vector: Floats) -> Floats:
        """The passage's cosine with each rival, once the rivals' mean is taken from both."""
        theirs = self.vectors[rivals.indices]
        mean = theirs.sum(0) / (len(theirs) + _FEW)
        theirs, own = theirs - mean, vector - mean
        lengths: Floats = np.linalg.norm(theirs, axis=1) * np.linalg.norm(own)
        return _products(theirs, own) / lengths

    def listed(self, rivals: Rivals, vector: Floats) -> Iterator[Candidate]:
        """The rivals that the pair model should read."""
        if self.hope(rivals) < 0:
            return
        promises = self._scoring.promise(
            self.nearness(rivals, vector), rivals.overlaps, rivals.shares
        )
        cosines = _products(self.vectors[rivals.indices], vector)
        likeness = self._scoring.likeness(cosines, rivals.plain_overlaps)
        for at in np.argsort(-promises, kind="stable")[:_MOST_LISTED]:
            if promises[at] >= self._least_promise:
                check = int(rivals.indices[at])
                yield Candidate(check, rivals.passage, float(likeness[at]), float(promises[at]))

    def most_alike(self, passage: str, vector: Floats, count: int) -> Iterator[Candidate]:
        """Of the whole library, however unlike the passage they are."""
        overlaps = self.words.overlaps(set(stems(passage)))
        likeness = self._scoring.likeness(_products(self.vectors, vector), overlaps)
        for at in np.argsort(-likeness, kind="stable")[:count]:
            yield Candidate(int(at), passage, float(likeness[at]))


def _products(rows: Floats, vector: Floats) -> Floats:
    """Not a matrix product, whose threads would take the workers' cores."""
    return np.asarray(np.einsum("ij,j", rows, vector))
