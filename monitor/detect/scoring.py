"""Gives one batch's posts and candidates their logits: claim, then check-worthiness."""

from collections.abc import Sequence

import numpy as np

from monitor.detect.candidates import Candidate
from monitor.detect.encoders import Encoders
from monitor.detect.ensemble import AlreadyRead
from monitor.detect.passages import Passage
from monitor.detect.pooling import Floats, TokenScores, alone, pooled, strongest


class Scoring:
    """Lasts for one batch, in which no encoder reads a text twice."""

    def __init__(self, encoders: Encoders) -> None:
        self._encoders = encoders
        self._by_compact: dict[str, TokenScores] = {}
        self._by_ensemble: AlreadyRead = {}

    def of_posts(self, posts: list[list[Passage]]) -> list[Floats]:
        """A post is as strong as its strongest passage."""
        flat = [passage for post in posts for passage in post]
        compact = self._compact_logits(flat) if self._encoders.compact_share else []
        logits = iter(self._with_head(flat, self._blended(flat, compact)))
        return [strongest([next(logits) for _ in post]) for post in posts]

    def of_candidates(self, posts: list[list[Candidate]]) -> list[list[Floats]]:
        flat = [candidate for post in posts for candidate in post]
        compact = [alone(candidate.logits) for candidate in flat]
        logits = iter(self._with_head(flat, self._blended(flat, compact)))
        return [[next(logits) for _ in post] for post in posts]

    def of_rivals(self, posts: list[list[Candidate]], whole: list[Floats]) -> list[list[Floats]]:
        """As `of_candidates`, but a post's only candidate takes the logits of the `whole` post."""
        several = self.of_candidates([post if len(post) > 1 else [] for post in posts])
        return [
            own or [logits] * len(post)
            for post, own, logits in zip(posts, several, whole, strict=True)
        ]

    def token_scores(self, texts: list[str]) -> dict[str, TokenScores]:
        """The compact model's full pass over these texts, among others."""
        unread = [text for text in texts if text not in self._by_compact]
        self._by_compact.update(zip(unread, self._encoders.compact.read(unread), strict=True))
        return self._by_compact

    def _compact_logits(self, flat: list[Passage]) -> list[Floats]:
        compact, texts = self._encoders.compact, [passage.text for passage in flat]
        found = compact.screen(texts) if self._encoders.cascade else compact.read(texts)
        logits = []
        for passage, read in zip(flat, found, strict=True):
            if isinstance(read, TokenScores):
                self._by_compact[passage.text] = read
                logits.append(pooled(read, passage.sentences))
            else:  # it left early, with a guess at its logits
                logits.append(read)
        return logits

    def _blended(self, parts: Sequence[Passage | Candidate], compact: list[Floats]) -> list[Floats]:
        """Mix in the ensemble's logits, except where the cascade spares it a text."""
        ensemble, share = self._encoders.ensemble, self._encoders.compact_share
        if not ensemble:
            return compact
        if not share:
            return ensemble.score([part.view for part in parts], self._by_ensemble)
        doubted = [at for at, own in enumerate(compact) if not self._encoders.rules_out(own)]
        found = ensemble.score([parts[at].view for at in doubted], self._by_ensemble)
        logits = list(compact)
        for at, own in zip(doubted, found, strict=True):
            logits[at] = own + share * (compact[at] - own)
        return logits

    def _with_head(
        self, parts: Sequence[Passage | Candidate], logits: list[Floats]
    ) -> list[Floats]:
        """A task's head replaces one logit of each part."""
        if not self._encoders.head or not parts:
            return logits
        place, head = self._encoders.head
        found = head.score([part.view for part in parts], self._by_ensemble)
        mixed = np.array(logits)
        mixed[:, place] = np.array(found)[:, place]
        return list(mixed)
