"""Chooses which of a post's candidates are claims, and gives each its scores."""

from dataclasses import dataclass, replace

from monitor.detect.candidates import Candidate, with_context
from monitor.detect.manifest import Manifest
from monitor.detect.pooling import Floats
from monitor.findings import Claim, Finding

_SURE = 0.99  # the score of a post that someone else has said yes to
_UNEXPLAINED = 0.5  # what is left of a claim's check-worthiness if nobody can tell who it is about
_WORTH_OVER_SCORE = 3  # in finding the strongest claim, so that a doubtful one beats a sure one
_Scores = tuple[float, float]  # claim, check-worthiness


@dataclass(frozen=True)
class Chooser:
    manifest: Manifest
    head: str | None  # an extra head that answers for the claim score
    task_worth: bool = False  # a task's head gives the check-worthiness, with or without a claim

    def holds_claim(self, logits: Floats, verdict: bool | None) -> bool:
        return self._scores(logits)[0] >= self.manifest.threshold if verdict is None else verdict

    def finding(
        self, post: Floats, candidates: list[Candidate], logits: list[Floats], verdict: bool | None
    ) -> Finding:
        """A post with no claim has no candidates. One with a claim keeps at least its best."""
        whole = self._scores(post)
        score = whole[0]
        if verdict is not None:
            score = _SURE if verdict and candidates else round(1 - _SURE, 5)
        if not candidates:
            return Finding(score, whole[1] if self.task_worth else min(score, whole[1]))
        claims = _readable(self._chosen(whole, candidates, [self._scores(own) for own in logits]))
        return Finding(
            max(score, *(claim.score for claim in claims)),
            whole[1] if self.task_worth else max(claim.check_worthiness for claim in claims),
            claims,
        )

    def _chosen(
        self, whole: _Scores, candidates: list[Candidate], scores: list[_Scores]
    ) -> dict[Candidate, _Scores]:
        """The strongest candidate takes the post's scores, and no other may exceed them.

        The models learn from the labels of posts, so those scores are the better calibrated.
        """
        chances = [
            _agreed(own[0], each.inside) for each, own in zip(candidates, scores, strict=True)
        ]
        best = max(
            range(len(scores)), key=lambda at: chances[at] + _WORTH_OVER_SCORE * scores[at][1]
        )
        return {
            each: whole if at == best else (min(score, whole[0]), min(worth, whole[1]))
            for at, (each, (score, worth)) in enumerate(zip(candidates, scores, strict=True))
            if at == best or chances[at] >= self.manifest.threshold
        }

    def _scores(self, logits: Floats) -> _Scores:
        scale = self.manifest.heads[self.head] if self.head else self.manifest.claim
        claim = scale.chance(logits[0])
        worth = self.manifest.check_worthiness.chance(logits[1])
        return claim, worth if self.task_worth else min(claim, worth)  # only a claim is worth it


def _agreed(score: float, marked: float) -> float:
    """A candidate's score and its tokens' marks are two opinions, whose odds are multiplied."""
    return score * marked / max(score * marked + (1 - score) * (1 - marked), 1e-12)


def _readable(chosen: dict[Candidate, _Scores]) -> tuple[Claim, ...]:
    """Each claim with the earlier words that it needs. A claim that is taken in is not repeated."""
    claims: dict[Candidate, Claim] = {}
    for candidate, (score, worth) in chosen.items():
        whole = with_context(candidate)
        if candidate.unexplained:
            worth = round(worth * _UNEXPLAINED, 5)
        claim = Claim(whole.text, whole.spans, score, worth)
        for earlier in filter(None, (claims.pop(each, None) for each in candidate.context)):
            claim = replace(
                claim,
                score=max(claim.score, earlier.score),
                check_worthiness=max(claim.check_worthiness, earlier.check_worthiness),
            )
        claims[candidate] = claim
    return tuple(claims.values())
