"""The choices that the papers compare. A model records its own, and settings can replace them."""

from typing import Literal

from pydantic import BaseModel

from monitor.settings.values import Cleaning, ScoreBy, Splitter

Pooling = Literal["mean", "first", "sentences"]  # which of RoBERTa's tokens give a post its score
Target = Literal["both", "claim", "worth"]  # which labels a model learns


class Method(BaseModel, frozen=True, extra="forbid"):
    cleaning: Cleaning = "default"
    splitter: Splitter = "srl"
    score_by: ScoreBy = "post"  # "parts": a post is as strong as its strongest part, read alone
    head: str | None = None  # answers for one of the scores, by one task's definition
