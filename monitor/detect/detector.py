"""The detector: texts in, findings out. It does no I/O once its model is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from monitor.detect.clean import Cleaned, Span, clean
from monitor.detect.compact import Compact
from monitor.detect.findings import Claim, Finding
from monitor.detect.manifest import read_manifest
from monitor.detect.pooling import Floats, Reader, Reading, alone, post_views
from monitor.detect.sentences import sentences
from monitor.detect.split import split
from monitor.errors import StopError

_LONGEST_WHOLE = 600  # characters; in a longer post, one claim would drown in the rest
_NO_WORDS = np.array([-20, -20], np.float32)


@dataclass(frozen=True, slots=True)
class _Post:
    cleaned: Cleaned
    ranges: list[Span]

    def sentences(self) -> list[str]:
        return [self.cleaned.text[start:end] for start, end in self.ranges]


@dataclass(frozen=True, slots=True)
class _Candidate:
    text: str
    spans: tuple[Span, ...]
    logits: Floats  # as the compact model scores it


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
        posts = _prepare(texts)
        scored = self._read(posts)
        scores = [self._probabilities(_logits(post, scored, self._wholes(post))) for post in posts]
        # Roles are labelled only where there is a claim to find.
        claiming = [
            index
            for index, (score, _) in enumerate(scores)
            if score >= self.manifest.threshold and posts[index].ranges
        ]
        encoded = scored
        if self._roberta:
            encoded = _by_text(
                self.compact.read, [s for i in claiming for s in posts[i].sentences()]
            )
        candidates = {index: self._candidates(posts[index], encoded) for index in claiming}
        if self._roberta:
            unread = [c.text for each in candidates.values() for c in each if c.text not in scored]
            scored |= _by_text(self._roberta, unread)
        return [
            self._finding(*score, candidates.get(index, []), scored)
            for index, score in enumerate(scores)
        ]

    def logits(self, texts: Sequence[str]) -> Floats:
        """Each post's claim and check-worthiness before calibration."""
        posts = _prepare(texts)
        scored = self._read(posts)
        return np.array([_logits(post, scored, self._wholes(post)) for post in posts])

    def _load_roberta(self, folder: Path, threads: int) -> Reader:
        try:
            from monitor.detect.roberta import Roberta
        except ModuleNotFoundError as error:
            raise StopError(
                f"model {self.manifest.name} needs {error.name}: install claimwatch with the "
                "extra [roberta], as in pip install '.[roberta]'"
            ) from error
        return Roberta(folder, self.manifest, threads).read

    def _wholes(self, post: _Post) -> list[str]:
        fits = self._roberta and 0 < len(post.cleaned.text) <= _LONGEST_WHOLE
        return [post.cleaned.text] if fits else []

    def _read(self, posts: list[_Post]) -> dict[str, Reading]:
        texts = [text for post in posts for text in post.sentences() + self._wholes(post)]
        return _by_text(self._roberta or self.compact.read, texts)

    def _candidates(self, post: _Post, encoded: dict[str, Reading]) -> list[_Candidate]:
        found = []
        for (offset, _), sentence in zip(post.ranges, post.sentences(), strict=True):
            reading = encoded[sentence]
            parse = self.compact.parse(reading)
            tags = [post.cleaned.is_tag(offset + start) for start, _ in parse.words]
            for pieces in split(parse, tags):
                found.append(_candidate(post.cleaned, offset, reading, pieces))
        return found or [
            _candidate(post.cleaned, offset, encoded[sentence], [(0, len(sentence))])
            for (offset, _), sentence in zip(post.ranges, post.sentences(), strict=True)
        ]

    def _finding(
        self, score: float, worth: float, candidates: list[_Candidate], scored: dict[str, Reading]
    ) -> Finding:
        if not candidates:
            return Finding(score, worth)
        claims = [
            Claim(
                each.text,
                each.spans,
                *self._probabilities(
                    alone(scored[each.text].logits) if self._roberta else each.logits
                ),
            )
            for each in {each.text: each for each in reversed(candidates)}.values()
        ]
        # The post holds a claim, so its best candidate stands even if that is weak alone.
        least = min(self.manifest.threshold, max(claim.score for claim in claims))
        kept = sorted((c for c in claims if c.score >= least), key=lambda claim: claim.spans[-1])
        return Finding(
            max(score, *(claim.score for claim in kept)),
            max(worth, *(claim.check_worthiness for claim in kept)),
            tuple(kept),
        )

    def _probabilities(self, logits: Floats) -> tuple[float, float]:
        claim, worth = (
            round(float(np.exp(-np.logaddexp(0, -(scale.slope * logit + scale.intercept)))), 5)
            for scale, logit in zip(
                (self.manifest.claim, self.manifest.check_worthiness), logits, strict=True
            )
        )
        return claim, min(claim, worth)  # only a claim can be worth checking


def _prepare(texts: Sequence[str]) -> list[_Post]:
    return [_Post(cleaned, sentences(cleaned.text)) for cleaned in map(clean, texts)]


def _by_text(reader: Reader, texts: list[str]) -> dict[str, Reading]:
    return dict(zip(texts, reader(texts), strict=True))


def _logits(post: _Post, scored: dict[str, Reading], wholes: list[str]) -> Floats:
    if not post.ranges:
        return _NO_WORDS
    by_sentence = np.mean(post_views([scored[text] for text in post.sentences()]), axis=0)
    mean: Floats = np.mean([by_sentence, *(alone(scored[text].logits) for text in wholes)], axis=0)
    return mean


def _candidate(cleaned: Cleaned, offset: int, sentence: Reading, pieces: list[Span]) -> _Candidate:
    text = " ".join(sentence.tokens.text[start:end] for start, end in pieces).replace("\n", " ")
    spans = [span for start, end in pieces for span in cleaned.locate(offset + start, offset + end)]
    tokens = [token for piece in pieces for token in sentence.tokens.within(*piece)]
    return _Candidate(text, tuple(spans), alone(sentence.logits[tokens]))
