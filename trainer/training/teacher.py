"""Distillation: another model labels the examples, a batch at a time as the run reaches them."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from monitor.detect.encoders import Encoders
from monitor.detect.ensemble import Ensemble, View
from monitor.detect.manifest import find_model, read_manifest
from monitor.detect.pooling import Floats
from trainer.datasets.rows import Labels
from trainer.training.examples import Example


class Teachers:
    """Each is loaded when it is first needed."""

    def __init__(self) -> None:
        self._loaded: dict[str, Ensemble] = {}

    def labelled(self, batch: Sequence[Example]) -> list[Example]:
        """The batch, in which each example that has a teacher has that model's labels."""
        done = list(batch)
        for model in {example.teacher for example in batch if example.teacher}:
            taught = [at for at, example in enumerate(batch) if example.teacher == model]
            views = [view for at in taught for view in _views(batch[at])]
            labels = map(_labels, self._teacher(model).score(views, {}))
            for at in taught:
                whole = next(labels)
                clauses = [(span, next(labels)) for span in _sentences(batch[at])]
                done[at] = replace(batch[at], labels=whole, clauses=clauses)
        return done

    def _teacher(self, model: str) -> Ensemble:
        """Without its blend, which would mix in an earlier student."""
        if model not in self._loaded:
            manifest = read_manifest(folder := find_model(model))
            alone, threads = manifest.model_copy(update={"blend": 0}), torch.get_num_threads()
            encoders = Encoders.load(
                folder, alone, manifest.method, threads, None, cascade=False, quantise=True
            )
            compact = [(encoders.compact.read, "default")]
            self._loaded[model] = encoders.ensemble or Ensemble(compact, None, True, True)
        return self._loaded[model]


def _sentences(example: Example) -> list[tuple[int, int]]:
    return example.sentences if len(example.sentences) > 1 else []


def _views(example: Example) -> list[View]:
    text = " ".join(example.segments)
    parts = [View(text[a:b], text[a:b], text, ((a, b),)) for a, b in _sentences(example)]
    return [View(text, text), *parts]


def _labels(logits: Floats) -> Labels:
    claim, worth = torch.tensor(logits).sigmoid().tolist()
    return claim, min(claim, worth)
