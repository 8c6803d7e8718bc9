"""A training recipe: everything that decides a model, in one TOML file."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from monitor.errors import StopError, first_problem
from monitor.resources import CONFIG


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Share(_Strict):
    """One data set's part in a run."""

    name: str
    passes: float = Field(gt=0, description="times that each row is seen; under 1 is a sample")
    during: tuple[float, float] = Field((0.0, 1.0), description="the stretch of the run it fills")
    weight: float = Field(1.0, gt=0)
    stacked: float = Field(0.0, ge=0, le=1, description="share of rows stacked into longer posts")


class Adapter(_Strict):
    """LoRA on every linear map of the top layers."""

    rank: int = Field(gt=0)
    layers: int = Field(gt=0)


class Recipe(_Strict):
    name: str
    kind: Literal["compact", "roberta"]
    base: str
    revision: str = "main"
    start_from: str | None = Field(
        None, description="a recipe to train first; a compact one then learns to read in context"
    )
    seed: int = 0
    batch: int = Field(gt=0, description="examples in a step")
    rate: float = Field(gt=0)
    head_rate: float = Field(gt=0)
    warm_up: float = Field(0.06, gt=0, lt=1)
    whole_posts: float = Field(0.0, ge=0, le=1, description="share of posts not cut in sentences")
    joined: float = Field(0.0, ge=0, le=1, description="share of short rows joined in pairs")
    checkpoint_steps: int = Field(100, gt=0)
    adapter: Adapter | None = None
    data: list[Share] = Field(min_length=1)
    held_out: list[str] = Field(description="sets whose near matches are removed from training")
    calibrate_on: list[str] = Field(min_length=1)
    report_on: list[str] = []


def load_recipe(name: str) -> Recipe:
    """A recipe file, or the name of one that ships."""
    shipped = CONFIG / "recipes" / f"{name}.toml"
    found = next((path for path in (Path(name), shipped) if path.is_file()), None)
    if found is None:
        raise StopError(f"no recipe {name!r}: give a TOML file, 'compact' or 'roberta'")
    try:
        return Recipe.model_validate(tomllib.loads(found.read_text(encoding="utf-8-sig")))
    except tomllib.TOMLDecodeError as error:
        raise StopError(f"recipe {name} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise StopError(f"recipe {name}: {first_problem(error)}") from error
