"""Loads a model folder's encoders, and decides which of them give its scores."""

from dataclasses import dataclass
from pathlib import Path

from monitor.detect.compact import Compact
from monitor.detect.devices import find_gpus
from monitor.detect.ensemble import Ensemble
from monitor.detect.heads import TaskHead, adapters
from monitor.detect.manifest import INTEGER_ENCODER, Manifest, read_manifest
from monitor.detect.method import Method
from monitor.detect.pooling import Floats, ReadTexts
from monitor.errors import StopError


@dataclass(frozen=True)
class Encoders:
    """Every model has a compact encoder, which splits. The ensemble is usually one RoBERTa."""

    manifest: Manifest
    compact: Compact
    compact_share: float  # of each logit; the ensemble gives the rest
    ensemble: Ensemble | None
    cascade: bool
    head: tuple[int, Ensemble] | None  # a task's head, after the place of the logit that it gives

    @classmethod
    def load(
        cls,
        folder: Path,
        manifest: Manifest,
        method: Method,
        threads: int,
        readers: list[ReadTexts] | None,
        head: TaskHead | None = None,
        *,
        cascade: bool,
        quantise: bool,
    ) -> "Encoders":
        splitter, is_compact = folder / manifest.splitter, manifest.kind == "compact"
        compact_manifest = manifest if is_compact else read_manifest(splitter)
        compact = Compact(splitter, compact_manifest, threads, quantise=quantise)
        share = 1.0 if is_compact else manifest.blend
        if method.cleaning != "default" or method.head:
            share = 0  # the pass that splits has not read that text, or has no such head
        readers = readers or [
            load_roberta(file, own, threads, quantise=quantise)
            for file, own in adapters(folder, manifest, head)
        ]
        if is_compact:
            readers = [compact.read, *readers]
        count = len(manifest.adapters())  # the model's own; the rest are the head's
        ensemble = Ensemble.of(readers[:count], manifest, method) if share < 1 else None
        task = None
        if head:
            as_asked = head.manifest.method.model_copy(update={"score_by": method.score_by})
            task = head.place, Ensemble.of(readers[count:], head.manifest, as_asked)
        # The cascade was fitted to whole posts, and to the compact model's idea of a claim.
        is_fitted = bool(manifest.exits or manifest.ruled_out_below) and method.score_by == "post"
        return cls(manifest, compact, share, ensemble, cascade and is_fitted and share > 0, task)

    def rules_out(self, compact_logits: Floats) -> bool:
        """Whether the compact model is so sure of a text that RoBERTa need not read it."""
        chance = self.manifest.claim.chance(compact_logits[0])
        return self.cascade and chance < self.manifest.ruled_out_below


def load_roberta(
    adapter: Path, manifest: Manifest, threads: int, gpu: int = 0, *, quantise: bool = False
) -> ReadTexts:
    """In integers on ONNX Runtime where that can be, and otherwise on torch."""
    try:
        if quantise and INTEGER_ENCODER in manifest.sha256 and not find_gpus().usable:
            from monitor.detect.roberta_int8 import IntegerRoberta

            return IntegerRoberta(adapter, manifest, threads).read
        from monitor.detect.roberta import Roberta
    except ModuleNotFoundError as error:
        raise StopError(
            f"model {manifest.name} needs {error.name}: install claimwatch with the "
            "extra [roberta], as in pip install '.[roberta]'"
        ) from error
    return Roberta(adapter, manifest, threads, gpu).read
