"""Fits a model's logits to probabilities on dev data."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from monitor.detect.detector import Detector
from monitor.detect.manifest import Calibration
from monitor.errors import StopError
from trainer.datasets import load_rows
from trainer.metrics import in_chunks


def calibrate(detector: Detector, data: Path, names: list[str]) -> tuple[Calibration, Calibration]:
    """Platt scaling for the claim score and for check-worthiness."""
    sets = [load_rows(data, name) for name in names]
    texts = [row.text for rows in sets for row in rows]
    logits = np.array(in_chunks(lambda some: list(detector.logits(some)), texts, "calibrating"))
    labels = np.concatenate([_yes_or_no([(row.claim, row.worth) for row in rows]) for rows in sets])
    return _fit(logits[:, 0], labels[:, 0], "claim"), _fit(logits[:, 1], labels[:, 1], "worth")


def _yes_or_no(pairs: list[tuple[float, float]]) -> NDArray[np.float64]:
    """A set's labels, or NaN for a scale on which it does not label every row yes or no."""
    labels = np.array(pairs, float)
    return np.where(np.isin(labels, (0, 1)).all(0), labels, np.nan)


def _fit(logits: NDArray[np.float64], labels: NDArray[np.float64], scale: str) -> Calibration:
    known = ~np.isnan(labels)
    if len(set(labels[known])) < 2:
        raise StopError(f"the recipe's calibrate_on sets need both yes and no labels for {scale}")
    fitted = LogisticRegression(C=10).fit(logits[known, None], labels[known])
    slope, intercept = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    return Calibration(slope=round(slope, 4), intercept=round(intercept, 4))
