"""Cross-validation: each fold's model scores the rows that it did not learn from."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from monitor.errors import StopError
from monitor.findings import Finding
from monitor.settings import AnalysisSettings
from trainer.datasets.families import load_rows
from trainer.datasets.leaks import HeldOut
from trainer.datasets.rows import Row
from trainer.evaluation.outcomes import Subject
from trainer.export.folder import Export
from trainer.training.loop import recipe_of, runs_under

Scored = list[tuple[Row, Finding]]


def out_of_fold(folds: Path, data: Path, threads: int) -> dict[str, Scored]:
    """For each family of the recipe's data, such as ct20, its rows with their findings."""
    found: dict[str, Scored] = defaultdict(list)
    for runs in _by_fold(folds):
        recipe = recipe_of(runs[0])
        held_out = HeldOut(row.text for name in recipe.held_out for row in load_rows(data, name))
        with TemporaryDirectory() as folder:
            Export(Path(folder), data, threads, share_splitter=True).write(runs)
            subject = Subject(AnalysisSettings(model=folder), threads)
            for name in dict.fromkeys(share.name for share in recipe.data):
                own = (row for row in load_rows(data, name) if recipe.leaves_out(row.text))
                rows = [row for row in own if row.text not in held_out]
                found[name.rpartition("/")[0]] += zip(
                    rows, subject.findings(rows, name), strict=True
                )
    return found


def _by_fold(folds: Path) -> list[list[Path]]:
    """Runs that left out the same rows, such as several seeds', are scored as one ensemble."""
    found: dict[tuple[int, int], list[Path]] = defaultdict(list)
    for run in runs_under(folds):
        if not (left_out := recipe_of(run).left_out):
            raise StopError(f"{run} is not a fold: train it with --folds")
        found[left_out].append(run)
    if len({count for _, count in found}) > 1:
        raise StopError(f"the runs in {folds} have different numbers of folds: validate each alone")
    return list(found.values())
