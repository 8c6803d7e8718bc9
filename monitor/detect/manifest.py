"""The model folder: its file names, its manifest, and the checks made before it is used."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from monitor.errors import StopError, first_problem

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
ENCODER, ROLES, TOKENIZER = "encoder.onnx", "roles.onnx", "tokenizer.json"
ADAPTER = "adapter.safetensors"
_SHIPPED = Path(__file__).parent.parent / "models"


class Calibration(BaseModel):
    """A probability is the sigmoid of `slope * logit + intercept`."""

    slope: float = 1.0
    intercept: float = 0.0


class DataSource(BaseModel):
    name: str
    source: str
    terms: str


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class Manifest(_Versioned):
    name: str
    kind: Literal["compact", "roberta"]
    created: AwareDatetime  # in a store, a later model's findings replace an earlier one's
    base_model: str
    base_revision: str
    cleaning: Literal["default"] = "default"
    splitter: str = "."  # the folder of a compact model, relative to this one
    roles: list[str] = []
    parts_of_speech: list[str] = []
    claim: Calibration = Calibration()
    check_worthiness: Calibration = Calibration()
    threshold: float = Field(default=0.5, ge=0, le=1)
    data: list[DataSource] = []
    scores: dict[str, dict[str, float]] = {}
    sha256: dict[str, str]


def find_model(model: str) -> Path:
    """The folder of `compact`, `roberta`, or a path."""
    folder = _SHIPPED / model if model in ("compact", "roberta") else Path(model).expanduser()
    if not (folder / MANIFEST).is_file():
        raise StopError(
            f"no model at {model!r}: give compact, roberta, or a folder that holds {MANIFEST}"
        )
    return folder


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a folder whose files are all there and undamaged."""
    path = folder / MANIFEST
    content = path.read_bytes()
    try:
        version = _Versioned.model_validate_json(content).format_version
        if version > FORMAT_VERSION:
            raise StopError(
                f"{path} has format {version}, from a later release: upgrade claimwatch"
            )
        manifest = Manifest.model_validate_json(content)
    except ValidationError as error:
        raise StopError(f"{path} is not a model manifest: {first_problem(error)}") from error
    for name, expected in manifest.sha256.items():
        if not (folder / name).is_file() or file_hash(folder / name) != expected:
            raise StopError(
                f"{folder / name} is missing or damaged: copy or export the model again"
            )
    return manifest


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
