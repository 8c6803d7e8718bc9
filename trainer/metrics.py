"""Scores of a model folder on a labelled set, through the product's own detector."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from sklearn.metrics import accuracy_score, average_precision_score, f1_score

from monitor.detect.detector import Detector
from trainer.datasets import Row, family_of, has_roles, load_rows
from trainer.propbank import GoldSentence, load_sentences

T = TypeVar("T")
_CHUNK = 256
_BINS = 10


def evaluate(detector: Detector, data: Path, name: str) -> dict[str, float]:
    if has_roles(name):
        scores = role_scores(detector, load_sentences(data, family_of(name)[1]))
    else:
        scores = claim_scores(detector, load_rows(data, name), name)
    return {metric: round(float(value), 4) for metric, value in scores.items()}


def in_chunks(work: Callable[[list[str]], Sequence[T]], texts: list[str], title: str) -> list[T]:
    starts = track(range(0, len(texts), _CHUNK), title, console=Console(stderr=True))
    return [result for start in starts for result in work(texts[start : start + _CHUNK])]


def claim_scores(detector: Detector, rows: list[Row], title: str) -> dict[str, float]:
    """A post counts as a yes when the detector gives it a claim."""
    findings = in_chunks(detector.detect, [row.text for row in rows], title)
    claim, worth = np.array([(row.claim, row.worth) for row in rows], float).T
    scores: dict[str, float] = {"rows": len(rows)}
    if not np.isnan(claim).any():
        said = [bool(finding.claims) for finding in findings]
        chances = np.array([finding.claim_score for finding in findings])
        scores["accuracy"] = accuracy_score(claim, said)
        scores["claim_f1"] = f1_score(claim, said, zero_division=0)
        scores["macro_f1"] = f1_score(claim, said, average="macro", zero_division=0)
        scores["claim_calibration_error"] = calibration_error(claim, chances)
    if np.isin(worth, (0, 1)).all():
        chances = np.array([finding.check_worthiness for finding in findings])
        scores["worth_average_precision"] = average_precision_score(worth, chances)
        scores["worth_calibration_error"] = calibration_error(worth, chances)
    return scores


def calibration_error(labels: NDArray[np.float64], chances: NDArray[np.float64]) -> float:
    """The mean gap between probability and frequency, over ten bins of equal width."""
    bins = np.minimum((chances * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, chances - labels)).sum() / len(labels))


def role_scores(detector: Detector, sentences: list[GoldSentence]) -> dict[str, float]:
    """An argument is right when its verb, role and characters all are. Verbs are predicted."""
    readings = in_chunks(detector.compact.read, [each.text for each in sentences], "roles")
    right = predicted = wanted = 0
    for gold, parse in zip(sentences, map(detector.compact.parse, readings), strict=True):
        truth = {(frame.verb, *each) for frame in gold.frames for each in frame.arguments}
        found = {
            (parse.words[frame.verb][0], argument.role, *parse.characters(argument.words))
            for frame in parse.frames
            for argument in frame.arguments
        }
        right += len(truth & found)
        predicted += len(found)
        wanted += len(truth)
    return {
        "rows": len(sentences),
        "span_precision": right / max(predicted, 1),
        "span_recall": right / max(wanted, 1),
        "span_f1": 2 * right / max(predicted + wanted, 1),
    }
