"""A task's head: a small model inside another's folder, which gives one of the two scores."""

from dataclasses import dataclass
from pathlib import Path

from monitor.detect.manifest import MANIFEST, SPAN_HEAD, Manifest, read_manifest
from monitor.errors import StopError

HEADS = "heads"


@dataclass(frozen=True)
class TaskHead:
    folder: Path
    manifest: Manifest

    @property
    def place(self) -> int:
        """Of its score among the two logits."""
        return 0 if self.manifest.target == "claim" else 1

    def merged_into(self, general: Manifest) -> Manifest:
        """The general model's manifest, with what belongs to this head's score replaced."""
        names = [("claim", "threshold"), ("check_worthiness", "metadata")][self.place]
        return general.model_copy(update={name: getattr(self.manifest, name) for name in names})


def find_head(folder: Path, name: str | None, *, check: bool = True) -> TaskHead | None:
    """None if there is no such folder. The name may then be a column of the model itself."""
    if name is None or name not in _in_folders(folder):
        return None
    own = folder / HEADS / name
    manifest = read_manifest(own, check=check)
    if manifest.kind != "roberta" or manifest.target == "both":
        raise StopError(f"{own} cannot be a head: it must be a roberta model with one target")
    return TaskHead(own, manifest)


def head_names(folder: Path, manifest: Manifest) -> list[str]:
    return sorted({*_in_folders(folder), *manifest.heads} - {SPAN_HEAD})


def adapters(
    folder: Path, manifest: Manifest, head: TaskHead | None
) -> list[tuple[Path, Manifest]]:
    """Each RoBERTa to load: the model's own, and then the head's."""
    models = [(folder, manifest)] * (manifest.kind == "roberta")
    models += [(head.folder, head.manifest)] if head else []
    return [(place / file, own) for place, own in models for file in own.adapters()]


def _in_folders(folder: Path) -> list[str]:
    return [path.parent.name for path in folder.glob(f"{HEADS}/*/{MANIFEST}")]
