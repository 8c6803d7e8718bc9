"""The detector: texts in, findings out. It does no I/O once its model is loaded."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from monitor.detect.candidates import Candidate, find_candidates
from monitor.detect.compact import Compact
from monitor.detect.findings import Claim, Finding
from monitor.detect.manifest import read_manifest
from monitor.detect.passages import Passage, passages
from monitor.detect.pooling import Floats, Reader, Reading, alone, pooled
from monitor.errors import StopError

_NO_WORDS = np.array([-20, -20], np.float32)
_Readings = dict[str, Reading]


class Detector:
    """A post's finding depends on its text and the model alone, never on the rest of its batch."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.manifest = read_manifest(folder)
        splitter = folder / self.manifest.splitter
        is_compact = self.manifest.kind == "compact"
        self.compact = Compact(
            splitter, self.manifest if is_compact else read_manifest(splitter), threads
        )
        self._roberta = None if is_compact else self._load_roberta(folder, threads)

    def detect(self, texts: Sequence[str]) -> list[Finding]:
        posts = [passages(text) for text in texts]
        scored = _read(self._roberta or self.compact.read, posts)
        logits = [self._logits(post, scored) for post in posts]
        # Roles are labelled only where there is a claim to find.
        claiming = [
            post if self._probabilities(own)[0] >= self.manifest.threshold else []
            for post, own in zip(posts, logits, strict=True)
        ]
        encoded = _read(self.compact.read, claiming) if self._roberta else scored
        candidates = [find_candidates(post, encoded, self.compact) for post in claiming]
        if self._roberta:
            unread = [each.text for post in candidates for each in post if each.text not in scored]
            scored |= zip(unread, self._roberta(unread), strict=True)
        return [self._finding(*post, scored) for post in zip(logits, candidates, strict=True)]

    def logits(self, texts: Sequence[str]) -> Floats:
        """Each post's claim and check-worthiness before calibration."""
        posts = [passages(text) for text in texts]
        scored = _read(self._roberta or self.compact.read, posts)
        return np.array([self._logits(post, scored) for post in posts])

    def _load_roberta(self, folder: Path, threads: int) -> Reader:
        try:
            from monitor.detect.roberta import Roberta
        except ModuleNotFoundError as error:
            raise StopError(
                f"model {self.manifest.name} needs {error.name}: install claimwatch with the "
                "extra [roberta], as in pip install '.[roberta]'"
            ) from error
        return Roberta(folder, self.manifest, threads).read

    def _logits(self, post: list[Passage], scored: _Readings) -> Floats:
        """A post holds a claim if any of its passages does."""
        views = (
            alone(scored[each.text].logits)
            if self._roberta
            else pooled([scored[each.text].part(*span) for span in each.sentences])
            for each in post
        )
        strongest: Floats = np.max([_NO_WORDS, *views], axis=0)
        return strongest

    def _finding(self, post: Floats, candidates: list[Candidate], scored: _Readings) -> Finding:
        score, worth = self._probabilities(post)
        if not candidates:
            return Finding(score, worth)
        claims = []
        for each in candidates:
            own = alone(scored[each.text].logits if self._roberta else each.logits)
            # A few words can look surer than their post gives reason to be.
            logits = np.minimum(own, (own + post) / 2)
            claims.append(Claim(each.text, each.spans, *self._probabilities(logits)))
        # The post holds a claim, so its best candidate stands even if that is weak alone.
        least = min(self.manifest.threshold, max(claim.score for claim in claims))
        kept = tuple(claim for claim in claims if claim.score >= least)
        return Finding(
            max(score, *(claim.score for claim in kept)),
            max(worth, *(claim.check_worthiness for claim in kept)),
            kept,
        )

    def _probabilities(self, logits: Floats) -> tuple[float, float]:
        scales = self.manifest.claim, self.manifest.check_worthiness
        claim, worth = (
            round(float(np.exp(-np.logaddexp(0, -(scale.slope * logit + scale.intercept)))), 5)
            for scale, logit in zip(scales, logits, strict=True)
        )
        return claim, min(claim, worth)  # only a claim can be worth checking


def _read(reader: Reader, posts: list[list[Passage]]) -> _Readings:
    texts = [passage.text for post in posts for passage in post]
    return dict(zip(texts, reader(texts), strict=True))
