"""A training recipe: everything that decides a model, in one TOML file."""

import tomllib
from pathlib import Path
from typing import Literal, Self
from zlib import crc32

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from monitor.detect.method import Method, Pooling, Target
from monitor.errors import StopError, first_problem
from monitor.resources import CONFIG
from monitor.settings.values import Cleaning


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Share(_Strict):
    """One data set's part in a run."""

    name: str
    passes: float = Field(gt=0, description="times that each row is seen; under 1 is a sample")
    during: tuple[float, float] = Field(
        default=(0.0, 1.0), description="the stretch of the run it fills"
    )
    weight: float = Field(default=1.0, gt=0)
    stacked: float = Field(
        default=0.0, ge=0, le=1, description="share of rows stacked into longer posts"
    )
    balanced: bool = Field(default=False, description="each pass undersamples the commoner label")
    head: str | None = Field(default=None, description="the one extra head that the set teaches")
    least_worth: float = Field(default=0.0, ge=0, le=1, description="of a row that holds a claim")
    claims_only: bool = Field(default=False, description="ignore the set's check-worthiness")
    swapped: float = Field(default=0.0, ge=0, le=1, description="share of rows with other names")
    teacher: str | None = Field(default=None, description="a model whose scores replace the labels")


class Adapter(_Strict):
    """LoRA on every linear map of the top layers."""

    rank: int = Field(gt=0)
    layers: int = Field(gt=0)
    integers: bool = Field(default=False, description="on a CPU, run the frozen weights in 8 bits")


class Fold(_Strict):
    """What one model of an ensemble does differently."""

    cleaning: Cleaning | None = None
    passes: float | None = Field(default=None, gt=0)
    batch: int | None = Field(default=None, gt=0)
    rate: float | None = Field(default=None, gt=0)


class Recipe(_Strict):
    name: str
    kind: Literal["compact", "roberta"]
    base: str
    revision: str = "main"
    start_from: str | None = Field(default=None, description="a recipe to train first")
    start_from_model: str | None = Field(
        default=None, description="a roberta model whose adapter has this rank or more"
    )
    layers: int | None = Field(default=None, gt=0, description="of a compact model, if fewer")
    seed: int = 0
    seeds: list[int] = Field(default=[], description="a run for each, in place of `seed`")
    folds: list[Fold] = Field(
        default=[], description="a run for each, which leaves out its share of rows"
    )
    left_out: tuple[int, int] | None = Field(
        default=None, description="this run's fold, and their number"
    )
    method: Method = Method()
    target: Target = "both"
    pooling: Pooling = "mean"
    plain: bool = Field(
        default=False, description="train as the papers do, with none of our additions"
    )
    threshold: float = Field(default=0.5, ge=0, le=1)
    batch: int = Field(gt=0, description="examples in a step")
    rate: float = Field(gt=0)
    head_rate: float = Field(gt=0)
    warm_up: float = Field(default=0.06, gt=0, lt=1)
    early_guesses: bool = Field(
        default=False, description="teach the lower layers too, so that chatter can leave sooner"
    )
    dropout: bool = Field(default=True, description="a single pass has no need of it")
    whole_posts: float = Field(
        default=0.0, ge=0, le=1, description="share of posts not cut in sentences"
    )
    joined: float = Field(
        default=0.0, ge=0, le=1, description="share of short rows joined in pairs"
    )
    checkpoint_steps: int = Field(default=100, gt=0)
    adapter: Adapter | None = None
    heads: list[str] = Field(default=[], description="outputs beside the claim and its worth")
    data: list[Share] = Field(min_length=1)
    held_out: list[str] = Field(description="sets whose near matches are removed from training")
    cascade_on: list[str] = Field(default=[], description="sets that are like the feed to come")
    calibrate_on: list[str] = []
    cut_on: str | None = Field(default=None, description="a set whose macro-F1 sets the threshold")
    report_on: list[str] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if unknown := {share.head for share in self.data} - {None, *self.heads}:
            raise ValueError(f"a set teaches the head {unknown.pop()!r}, which is not in heads")
        usual = (self.method.cleaning, self.pooling, self.adapter) == ("default", "mean", None)
        if self.kind == "compact" and not usual:
            raise ValueError(
                "a compact model has the default cleaning, mean pooling and no adapter"
            )
        if self.layers and self.kind != "compact":
            raise ValueError("only a compact model can have fewer layers than its base")
        return self

    @property
    def reads_in_context(self) -> bool:
        """Whether one pass over a post scores each of its sentences."""
        return self.kind == "compact" or self.pooling == "sentences"

    def leaves_out(self, text: str) -> bool:
        """Whether a row belongs to this run's fold, which it does not learn from."""
        if not self.left_out:
            return False
        fold, folds = self.left_out
        return crc32(text.encode()) % folds == fold

    def runs(self, seeds: list[int] | None, folds: int | None) -> dict[str, "Recipe"]:
        """The recipe of each seed and fold, under its folder's name."""
        seeds, own = seeds or self.seeds or [self.seed], [Fold()] * folds if folds else self.folds
        found: dict[str, Recipe] = {}
        for seed in seeds:
            folder = f"seed-{seed}" if len(seeds) > 1 else ""
            single = self.model_copy(update={"seed": seed, "seeds": [], "folds": []})
            each = {
                str(Path(folder, f"fold-{at + 1}")): single._in_fold(fold, (at, len(own)))
                for at, fold in enumerate(own)
            }
            found |= each or {folder: single}
        return found

    def _in_fold(self, fold: Fold, left_out: tuple[int, int]) -> "Recipe":
        cleaning, passes = (
            fold.model_dump(include={n}, exclude_none=True) for n in ("cleaning", "passes")
        )
        changes = {
            "left_out": left_out,
            "method": self.method.model_copy(update=cleaning),
            "data": [share.model_copy(update=passes) for share in self.data],
            "batch": fold.batch or self.batch,
            "rate": fold.rate or self.rate,
            "head_rate": fold.rate or self.head_rate,
        }
        return self.model_copy(update=changes)


def load_recipe(name: str) -> Recipe:
    """A recipe file, or the name of one that ships."""
    shipped = CONFIG / "recipes" / f"{name}.toml"
    found = next((path for path in (Path(name), shipped) if path.is_file()), None)
    if found is None:
        names = ", ".join(sorted(path.stem for path in CONFIG.glob("recipes/*.toml")))
        raise StopError(f"no recipe {name!r}: give a TOML file, or one of {names}")
    try:
        return Recipe.model_validate(tomllib.loads(found.read_text(encoding="utf-8-sig")))
    except tomllib.TOMLDecodeError as error:
        raise StopError(f"recipe {name} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise StopError(f"recipe {name}: {first_problem(error)}") from error
