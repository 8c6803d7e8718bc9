"""Each paper's results, and the way from its published data to our own figure for each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from monitor.detect.manifest import MANIFEST, read_manifest
from monitor.settings import AnalysisSettings
from monitor.workers.stages.metadata import read_outlets
from trainer.datasets.families import load_rows
from trainer.evaluation.metrics import intervals, scores
from trainer.evaluation.outcomes import Subject
from trainer.export.folder import Export
from trainer.export.second_stage import fit_second_stage
from trainer.recipe import Recipe, load_recipe
from trainer.training.loop import train

_MEASURES = {
    "ct20/test": "worth_average_precision",
    "ct22/test": "accuracy",
    "lesa/test": "macro_f1",
}
_BY_ROLES = {"splitter": "srl", "score_by": "parts"}
_SMALL_BASE, _SMALL_RATE = "FacebookAI/roberta-base", 2e-5
_SMALL_PASSES = {"claimbuster/train": 1}  # by far the largest set
_SMALL_USUAL_PASSES = 2


@dataclass(frozen=True)
class Result:
    title: str
    recipe: str
    test_set: str
    published: float
    options: dict[str, str] = field(default_factory=dict)


PAPERS = {
    "alex": [
        Result("One setting", "alex-single", "ct20/test", 0.781),
        Result("Each fold's best", "alex", "ct20/test", 0.799),
        Result("With metadata", "alex", "ct20/test", 0.8034, {"metadata": "twelve"}),
    ],
    "thesis": [
        Result("Whole tweet", "thesis-tweets", "ct22/test", 0.738),
        Result("Split by SRL", "thesis-tweets", "ct22/test", 0.753, _BY_ROLES),
        Result("SRL, trained with sentences", "thesis-1b", "ct22/test", 0.776),
        Result("Whole tweet", "thesis-lesa-tweets", "lesa/test", 0.635),
        Result("Split by SRL", "thesis-lesa-tweets", "lesa/test", 0.645, _BY_ROLES),
        Result("SRL, trained with sentences", "thesis-lesa", "lesa/test", 0.663),
    ],
}


@dataclass(frozen=True)
class Reproduction:
    """Keeps its runs and models in `work`, and does not make again what is already there."""

    data: Path
    work: Path
    outlets: Path | None
    threads: int
    small: bool = False

    def rows(self, results: list[Result]) -> Iterator[dict[str, object]]:
        """One for each result, with each seed's figure and their mean."""
        for result in results:  # so that missing data stops the command before hours of training
            load_rows(self.data, result.test_set)
        if self.outlets:
            read_outlets(self.outlets)
        for result in results:
            recipe = load_recipe(result.recipe)
            recipe = _for_cpus(recipe) if self.small else recipe
            seeds = [self._figure(recipe, seed, result) for seed in recipe.seeds or [recipe.seed]]
            yield {
                "result": result.title,
                "recipe": recipe.name,
                "set": result.test_set,
                "measure": _MEASURES[result.test_set],
                "published": result.published,
                "ours": round(sum(figure for figure, _ in seeds) / len(seeds), 4),
                "seeds": [{"figure": figure, "interval": interval} for figure, interval in seeds],
            }

    def _figure(self, recipe: Recipe, seed: int, result: Result) -> tuple[float, list[float]]:
        place = self.work / recipe.name / f"seed-{seed}"
        run, model = place / "run", place / "model"
        if not (model / MANIFEST).is_file():
            for name, each in recipe.runs([seed], None).items():
                train(each, self.data, run / name)
            Export(model, self.data, self.threads).write([run])
        settings: dict[str, object] = {"model": str(model), **result.options}
        if "metadata" in settings:
            assert self.outlets
            if not read_manifest(model, check=False).metadata:
                fit_second_stage(model, self.data, self.outlets, self.threads, run)
            settings["outlets"] = self.outlets
        subject = Subject(AnalysisSettings.model_validate(settings), self.threads)
        found, measure = subject.outcomes(self.data, result.test_set), _MEASURES[result.test_set]
        return scores(found)[measure], intervals(found)[measure]


def _for_cpus(recipe: Recipe) -> Recipe:
    """RoBERTa-base, one seed and few passes, at the rate that is usual for that size."""
    data = [
        share.model_copy(update={"passes": _SMALL_PASSES.get(share.name, _SMALL_USUAL_PASSES)})
        for share in recipe.data
    ]
    changes = {"name": f"{recipe.name}-base", "base": _SMALL_BASE, "seeds": recipe.seeds[:1]}
    rates = dict.fromkeys(("rate", "head_rate"), _SMALL_RATE)
    return recipe.model_copy(update=changes | rates | {"data": data})
