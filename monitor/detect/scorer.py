"""Scores texts that are each read alone, with one encoder or the mean of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.detect.manifest import Manifest
from monitor.detect.pooling import Floats, Reader, alone
from monitor.detect.profiles import cleaned_by
from monitor.errors import StopError


class View(NamedTuple):
    """A post or a part of one, after the default cleaning and before it."""

    cleaned: str
    original: str


@dataclass(frozen=True)
class Scorer:
    members: list[tuple[Reader, str]]  # each with the cleaning that it is to be given
    column: int | None  # of the head that answers for the claim score, if that is not the usual one

    def score(self, views: Sequence[View], known: dict[tuple[str, ...], Floats]) -> list[Floats]:
        """Each view's two logits. What is in `known` is not read again, and the rest is added."""
        inputs = [
            tuple(
                view.cleaned if cleaning == "default" else cleaned_by(cleaning, view.original)
                for _, cleaning in self.members
            )
            for view in views
        ]
        if new := [texts for texts in dict.fromkeys(inputs) if texts not in known]:
            by_member = [
                [self._logits(reading.values) for reading in read([texts[at] for texts in new])]
                for at, (read, _) in enumerate(self.members)
            ]
            known.update(zip(new, _mean_chance(np.array(by_member)), strict=True))
        return [known[texts] for texts in inputs]

    def _logits(self, values: Floats) -> Floats:
        logits = alone(values[:, :4])
        if self.column is not None:
            logits[0] = values[:, self.column].mean()
        return logits


def load_reader(file: Path, manifest: Manifest, threads: int, gpu: int = 0) -> Reader:
    try:
        from monitor.detect.roberta import Roberta
    except ModuleNotFoundError as error:
        raise StopError(
            f"model {manifest.name} needs {error.name}: install claimwatch with the "
            "extra [roberta], as in pip install '.[roberta]'"
        ) from error
    return Roberta(file, manifest, threads, gpu).read


def _mean_chance(logits: Floats) -> Floats:
    """The logit of the members' mean probability."""
    yes, no = (np.logaddexp.reduce(-np.logaddexp(0, sign * logits)) for sign in (-1, 1))
    mean: Floats = yes - no
    return mean
