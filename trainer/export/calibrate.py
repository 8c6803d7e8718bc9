"""Fits a model's logits to probabilities on dev data."""

from math import log
from pathlib import Path

import numpy as np
import structlog
from sklearn.linear_model import LogisticRegression

from monitor.detect.detector import Detector
from monitor.detect.manifest import Calibration
from monitor.detect.method import Target
from trainer.datasets.families import load_rows
from trainer.datasets.rows import Row
from trainer.evaluation.metrics import Numbers, macro_f1
from trainer.evaluation.outcomes import in_chunks, yes_or_no

logger = structlog.get_logger()


def calibrate(
    detector: Detector, data: Path, names: list[str], target: Target
) -> tuple[Calibration, Calibration]:
    """Platt scaling for both scores, each on the sets that give every row a level, or yes or no."""
    sets = [[row.aimed_at(target) for row in load_rows(data, name)] for name in names]
    logits = [_logits(detector, rows) for rows in sets]
    scales = []
    for at, name in enumerate(("claim", "worth")):
        labels = [_labels(rows, name) for rows in sets]
        known = [
            (own[:, at], each) for own, each in zip(logits, labels, strict=True) if each is not None
        ]
        if len({label for _, each in known for label in each}) >= 2:
            scales.append(_platt(*map(np.concatenate, zip(*known, strict=True))))
        else:
            logger.warning("left uncalibrated, for want of both yes and no labels", score=name)
            scales.append(Calibration())
    return scales[0], scales[1]


def calibrate_head(detector: Detector, data: Path, name: str) -> Calibration:
    """Shifted so that the model's threshold falls where macro-F1 is best, which LESA asks for."""
    rows = load_rows(data, name)
    logits, labels = _logits(detector, rows)[:, 0], np.array([row.claim for row in rows], float)
    cuts = np.quantile(logits, np.linspace(0.02, 0.98, 97))
    found = [macro_f1(labels, (logits >= cut).astype(float)) for cut in cuts]
    best = cuts[np.convolve(found, np.ones(7), "same").argmax()]  # a plateau, not a lucky peak
    slope, threshold = _platt(logits, labels).slope, detector.manifest.threshold
    at_threshold = log(max(threshold, 1e-3) / max(1 - threshold, 1e-3))
    return Calibration(slope=slope, intercept=round(at_threshold - slope * float(best), 4))


def _labels(rows: list[Row], name: str) -> Numbers | None:
    labels = [getattr(row, name) for row in rows]
    return np.array(labels, float) if all(row.level >= 0 for row in rows) else yes_or_no(labels)


def _logits(detector: Detector, rows: list[Row]) -> Numbers:
    texts = [row.text for row in rows]
    return np.array(in_chunks(lambda some: list(detector.logits(some)), texts, "calibrating"))


def _platt(logits: Numbers, labels: Numbers) -> Calibration:
    """A label between 0 and 1 counts partly as each."""
    twice, both = np.tile(logits, 2)[:, None], np.repeat([1, 0], len(labels))
    fitted = LogisticRegression(C=10).fit(twice, both, np.concatenate([labels, 1 - labels]))
    slope, intercept = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    return Calibration(slope=round(slope, 4), intercept=round(intercept, 4))
