"""From a user's sheet of text and label to a `roberta` model folder."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from monitor.detect.manifest import ADAPTER, INTEGER_ENCODER, Manifest, read_manifest
from monitor.detect.method import Target
from monitor.errors import StopError
from trainer.datasets.families import load_rows
from trainer.datasets.own import FEWEST, set_name
from trainer.evaluation.comparison import Comparison, scored
from trainer.evaluation.metrics import scores
from trainer.export.destination import check_folder, write_manifest
from trainer.export.folder import Export
from trainer.recipe import Recipe, Share
from trainer.training.adapters import layout_of
from trainer.training.loop import train

_WHOLE_RATE, _ADAPTER_RATE = 5e-5, 3e-4


def fit(sheet: Path, export: Export, base: Path | str, target: Target, passes: float) -> Comparison:
    """`base` is a `roberta` model's folder, or the name of an encoder to fine-tune from the start.

    A model keeps its calibration, since a few rows that were chosen for being hard would bend it.
    """
    learnt, dev, calibration = (set_name(sheet, each) for each in ("train", "dev", "calibration"))
    if not (_has_both_labels(learnt) and _has_both_labels(dev)):
        raise StopError(
            f"{sheet} needs more rows of each label, with a claim and without: "
            "50 of each is a start"
        )
    kept_out = [row.aimed_at(target) for row in load_rows(export.data, dev)]
    if target == "claim" and kept_out[0].level >= 0:
        raise StopError(f"{sheet} has four levels, and --ranks is for yes and no: leave it out")
    check_folder(export.folder)
    if isinstance(base, Path):
        manifest, calibrate_on = read_manifest(base), []
        start, blend = _going_on(base, manifest), manifest.blend if target == "both" else 0
        export = replace(export, splitter=str(base.absolute() / manifest.splitter), blend=blend)
    else:
        start = {"base": base, "rate": _WHOLE_RATE, "head_rate": 1e-3}
        calibrate_on = [calibration] if _has_both_labels(calibration) else []
    recipe = Recipe(
        **start,
        name=export.folder.resolve().name,
        kind="roberta",
        batch=16,
        whole_posts=0.9,
        target=target,
        data=[Share(name=learnt, passes=passes)],
        held_out=[dev, *calibrate_on],
        calibrate_on=calibrate_on,
    )
    with tempfile.TemporaryDirectory() as run:
        train(recipe, export.data, Path(run))
        old = scored(recipe.start_from_model or "compact", kept_out, export.threads)
        manifest = export.write([Path(run)])
    new, name = scored(export.folder.absolute(), kept_out, export.threads), f"{sheet.name}/dev"
    manifest.scores = {name: scores(new.outcomes)}
    write_manifest(manifest, export.folder)
    return Comparison(name, old, new)


def _has_both_labels(name: str) -> bool:
    claims = [row.claim for row in load_rows(Path(), name)]
    return min(claims.count(0), claims.count(1)) >= FEWEST


def _going_on(folder: Path, manifest: Manifest) -> dict[str, Any]:
    """The part of a recipe that builds this model's network again."""
    if manifest.members:
        raise StopError(f"{folder} is an ensemble: export its runs with --average to go on from it")
    adapter, plain = layout_of(folder / ADAPTER, integers=INTEGER_ENCODER in manifest.sha256)
    return manifest.model_dump(include={"method", "pooling", "threshold"}) | {
        "base": manifest.base_model,
        "revision": manifest.base_revision,
        "start_from_model": str(folder.absolute()),
        "adapter": adapter,
        "plain": plain,
        "rate": _ADAPTER_RATE if adapter else _WHOLE_RATE,
        "head_rate": 5e-4,
    }
