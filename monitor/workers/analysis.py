"""The detector with the stages that the settings ask for, checked against its model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import structlog

from monitor.console.logs import configure_logs
from monitor.detect.devices import find_gpus
from monitor.detect.heads import adapters, find_head, head_names
from monitor.detect.manifest import INTEGER_ENCODER, Manifest, find_model, read_manifest
from monitor.detect.method import Method
from monitor.errors import StopError
from monitor.findings import Finding
from monitor.records import Post
from monitor.settings import AnalysisSettings
from monitor.workers.gpus import Gpu
from monitor.workers.pool import usable_cores
from monitor.workers.process import Ask, Detect
from monitor.workers.stages.metadata import Reranker, read_outlets

log = structlog.get_logger()
Rerank = Callable[[Post, Finding], Finding]
_USUAL = {"rewrite": None, "metadata": None, "scorer": "model", "cascade": True, "quantise": True}
_MOST_WORKERS = 8  # about as many as one reading process can feed
_MOST_INTEGER_ROBERTAS = 4


@dataclass
class Analysis:
    """The settings from which each worker process builds its detector. Must stay picklable."""

    settings: AnalysisSettings

    def __post_init__(self) -> None:
        settings, self.folder = self.settings, find_model(self.settings.model)
        manifest = read_manifest(self.folder)
        own = manifest.method.model_dump() | _USUAL
        asked = settings.model_dump(include=set(own), exclude_none=True)
        changes = {name: value for name, value in asked.items() if value != own[name]}
        self.method = Method.model_validate({n: (own | changes)[n] for n in Method.model_fields})
        head = find_head(self.folder, self.method.head)
        self._adapters = adapters(self.folder, manifest, head)
        manifest = head.merged_into(manifest) if head else manifest
        self._check(manifest)
        for name in changes.keys() & {"cleaning", "splitter", "score_by", "rewrite"}:
            trained = own[name] or "none"
            log.warning(f"{manifest.name} was made for {name} {trained}, not for {changes[name]}")
        self.rerank: Rerank | None = None
        if settings.metadata and settings.outlets:
            stage = manifest.metadata[settings.metadata]
            self.rerank = Reranker(stage, read_outlets(settings.outlets))
        # Findings say how they were made.
        labels = "".join(f" {name}={value}" for name, value in changes.items())
        self.manifest = manifest.model_copy(update={"name": manifest.name + labels})

    def _check(self, manifest: Manifest) -> None:
        settings, heads = self.settings, head_names(self.folder, manifest)
        if self.method.head and self.method.head not in heads:
            others = ", ".join(heads) or "none"
            raise StopError(f"{manifest.name} has no head {self.method.head!r}. It has: {others}")
        has_allennlp = settings.allennlp_python and settings.allennlp_model
        if self.method.splitter == "allennlp" and not has_allennlp:
            raise StopError("allennlp needs the settings allennlp_python and allennlp_model")
        if settings.metadata and not settings.outlets:
            raise StopError("--metadata needs --outlets, a sheet of domains and their factuality")
        if settings.metadata and settings.metadata not in manifest.metadata:
            raise StopError(f"{manifest.name} has no second stage: see claimwatch-trainer metadata")

    def usual_workers(self, gpus: Sequence[Gpu]) -> int:
        """One for each core, or fewer if each would hold a copy of RoBERTa."""
        most = _MOST_WORKERS
        if self.manifest.kind == "roberta" and not gpus:
            in_integers = all(INTEGER_ENCODER in own.sha256 for _, own in self._adapters)
            most = _MOST_INTEGER_ROBERTAS if in_integers and self.settings.quantise else 1
        return min(usable_cores(), most)

    def gpus(self) -> list[Gpu]:
        """The GPUs for the workers to share. Without any, each worker runs RoBERTa on the CPU."""
        if self.manifest.kind != "roberta":
            return []
        count, problem = find_gpus()
        if problem:
            log.warning("the GPU cannot be used", reason=problem)
        log.info("RoBERTa runs on", device=f"{count} GPU(s)" if count else "CPU")
        return [
            Gpu(
                [partial(self._load_member, file, own, gpu) for file, own in self._adapters],
                self.settings.worker_timeout / 2,  # so that it is given up before its askers are
            )
            for gpu in range(count)
        ]

    @staticmethod
    def _load_member(
        file: Path, manifest: Manifest, gpu: int
    ) -> Callable[[Sequence[str]], list[Any]]:
        from monitor.detect.encoders import load_roberta

        return load_roberta(file, manifest, 1, gpu)

    def load(self, threads: int, ask: Ask | None = None) -> Detect:
        """With `ask`, RoBERTa is not loaded here."""
        from monitor.detect.detector import Detector

        settings, labeller = self.settings, None
        configure_logs(settings.log_level, settings.log_format)
        if self.method.splitter == "allennlp":
            from monitor.workers.stages.allennlp import AllenNlp

            assert settings.allennlp_python
            assert settings.allennlp_model
            labeller = AllenNlp(settings.allennlp_python, settings.allennlp_model).frames
        members = range(len(self._adapters))
        detector = Detector(
            self.folder,
            threads,
            self.method,
            labeller,
            cascade=settings.cascade and settings.scorer == "model",
            quantise=settings.quantise,
            readers=[partial(ask, member) for member in members] if ask else None,
            check=False,  # the hashes were checked when this was made
        )
        if not settings.uses_gpt:
            return detector.detect
        from monitor.workers.stages.gpt import with_gpt

        return with_gpt(detector.detect, settings, self.manifest.name)
