"""Fits Team_Alex's second stage to a model, on CheckThat! 2020 tweets that it has not learnt."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from monitor.detect.manifest import SecondStage, read_manifest
from monitor.errors import StopError
from monitor.settings import AnalysisSettings
from monitor.workers.stages.metadata import FEATURES, features, logit, read_outlets
from trainer.datasets.families import has_roles, load_rows
from trainer.datasets.leaks import HeldOut
from trainer.datasets.rows import Row
from trainer.evaluation.metrics import Numbers, average_precision
from trainer.evaluation.outcomes import Subject
from trainer.export.destination import write_manifest
from trainer.export.folds import out_of_fold

_STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1.0)  # how far metadata may move a score


def fit_second_stage(
    folder: Path, data: Path, table: Path, threads: int, folds: Path | None = None
) -> dict[str, float]:
    """Adds both variants to the manifest, and gives their MAP in five-fold cross-validation.

    With the runs of the model's `folds`, each tweet is scored by the run that left it out.
    """
    manifest, outlets = read_manifest(folder), read_outlets(table)
    if folds:
        scored = [each for each in out_of_fold(folds, data, threads)["ct20"] if each[0].post]
        if not scored:
            raise StopError(f"the runs in {folds} did not learn from ct20")
        rows, findings = [row for row, _ in scored], [finding for _, finding in scored]
    else:
        rows = _unseen_rows(data, manifest.held_out, {source.name for source in manifest.data})
        findings = Subject(AnalysisSettings(model=str(folder)), threads).findings(rows, "scoring")
    own = np.array([logit(finding.check_worthiness) for finding in findings])
    labels = np.array([row.worth for row in rows], float)
    known = [features(row.post, outlets) for row in rows if row.post]
    report = {"rows": len(rows), "without": round(average_precision(labels, own), 4)}
    for variant, names in FEATURES.items():
        values = np.array([[each[name] for name in names] for each in known], float)
        manifest.metadata[variant], report[variant] = _fit(own, values, labels, names)
    write_manifest(manifest, folder)
    return report


def _unseen_rows(data: Path, held_out: list[str], learnt: set[str]) -> list[Row]:
    """The model is surer of what it learnt from than it will be of new posts."""

    def among(names: list[str]) -> HeldOut:
        sets = (load_rows(data, name) for name in names if not has_roles(name))
        return HeldOut(row.text for rows in sets for row in rows)

    unseen, test = among(held_out), among(["ct20/test"])
    rows = [
        row
        for name in ("ct20/train", "ct20/dev")
        for row in load_rows(data, name)
        if row.post and row.text not in test and (name not in learnt or row.text in unseen)
    ]
    if len({row.worth for row in rows}) < 2:
        raise StopError("the model learnt all of ct20: hold out ct20/dev, or give --folds")
    return rows


def _fit(
    own: Numbers, values: Numbers, labels: Numbers, names: tuple[str, ...]
) -> tuple[SecondStage, float]:
    means = np.nansum(values, 0) / np.maximum((~np.isnan(values)).sum(0), 1)
    centred = np.nan_to_num(values - means)
    # Flags keep their scale, so that a rating which few posts have gets a small weight.
    spread = np.maximum(centred.std(0), 1)
    folds, model = StratifiedKFold(5, shuffle=True, random_state=0), LogisticRegression()

    def inputs(strength: float) -> Numbers:
        return np.column_stack([own, centred / spread * strength**0.5])

    def validated(strength: float) -> float:
        found = cross_val_predict(
            model, inputs(strength), labels, cv=folds, method="decision_function"
        )
        return average_precision(labels, found)

    best = max(_STRENGTHS, key=validated)
    slope, *weights = model.fit(inputs(best), labels).coef_[0]
    stage = SecondStage(
        slope=round(slope, 4),
        intercept=round(model.intercept_[0], 4),
        weights=dict(zip(names, (weights / spread * best**0.5).round(4), strict=True)),
        means=dict(zip(names, means.round(4), strict=True)),
    )
    return stage, round(validated(best), 4)
