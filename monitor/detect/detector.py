"""The detector: texts in, findings out. It does no I/O once its model is loaded."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from monitor.detect.candidates import Candidate, find_candidates
from monitor.detect.choice import Chooser
from monitor.detect.encoders import Encoders
from monitor.detect.frames import Labeller
from monitor.detect.heads import find_head
from monitor.detect.manifest import read_manifest
from monitor.detect.method import Method
from monitor.detect.passages import Passage, passages
from monitor.detect.pooling import Floats, ReadTexts, strongest
from monitor.detect.scoring import Scoring
from monitor.findings import Finding


class Detector:
    """A post's finding depends on its text and the model alone, never on the rest of its batch."""

    def __init__(
        self,
        folder: Path,
        threads: int = 1,
        method: Method | None = None,
        labeller: Labeller | None = None,
        *,
        cascade: bool = True,
        quantise: bool = True,
        readers: list[ReadTexts] | None = None,
        check: bool = True,
    ) -> None:
        """`labeller` stands in for the compact model's role heads, and `readers` for RoBERTa."""
        self.manifest = read_manifest(folder, check=check)
        self.method, self._labeller = method or self.manifest.method, labeller
        head = find_head(folder, self.method.head, check=check)
        general = self.method.model_copy(update={"head": None}) if head else self.method
        self._encoders = Encoders.load(
            folder,
            self.manifest,
            general,
            threads,
            readers,
            head,
            cascade=cascade,
            quantise=quantise,
        )
        self.compact = self._encoders.compact
        scales = head.merged_into(self.manifest) if head else self.manifest
        task_worth = bool(head and head.manifest.target == "worth")
        self._chooser = Chooser(scales, general.head, task_worth)

    def detect(
        self, texts: Sequence[str], verdicts: Sequence[bool | None] | None = None
    ) -> list[Finding]:
        """Score each post, split those that hold a claim, and choose among their parts.

        A verdict says whether a post holds a claim, in place of the model.
        """
        scoring, posts = Scoring(self._encoders), [passages(text) for text in texts]
        verdicts = verdicts or [None] * len(texts)

        post_logits = self._score(posts, scoring)
        with_claims = [
            post if self._chooser.holds_claim(logits, verdict) else []
            for post, logits, verdict in zip(posts, post_logits, verdicts, strict=True)
        ]
        candidates = self._split(with_claims, scoring)
        candidate_logits = scoring.of_rivals(candidates, post_logits)
        return list(map(self._chooser.finding, post_logits, candidates, candidate_logits, verdicts))

    def logits(self, texts: Sequence[str]) -> Floats:
        """Each post's claim and check-worthiness before calibration."""
        return np.array(self._score([passages(text) for text in texts], Scoring(self._encoders)))

    def _score(self, posts: list[list[Passage]], scoring: Scoring) -> list[Floats]:
        if self.method.score_by == "post":
            return scoring.of_posts(posts)
        # The thesis's method: split first, and let the strongest part speak for the post.
        return [strongest(each) for each in scoring.of_candidates(self._split(posts, scoring))]

    def _split(self, posts: list[list[Passage]], scoring: Scoring) -> list[list[Candidate]]:
        encoded = scoring.token_scores([passage.text for post in posts for passage in post])
        return [
            find_candidates(post, encoded, self.compact, self.method.splitter, self._labeller)
            if post
            else []
            for post in posts
        ]
