"""The model folder: its file names, its manifest, and the checks made before it is used."""

import hashlib
from math import tanh
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from monitor.detect.method import Method, Pooling, Target
from monitor.errors import StopError, first_problem
from monitor.settings.values import Cleaning

FORMAT_VERSION = 3  # 2 could not pool RoBERTa by sentences, and 1 had no cascade or integer graph
MANIFEST = "manifest.json"
ENCODER, ROLES, TOKENIZER = "encoder.onnx", "roles.onnx", "tokenizer.json"
INTEGER_ENCODER = "encoder-int8.onnx"  # holds no large weights: see `Compact` and `IntegerRoberta`
ADAPTER = "adapter.safetensors"
SPAN_HEAD = "span"  # says of each token whether it is inside a claim
_SHIPPED = Path(__file__).parent.parent / "models"


class Calibration(BaseModel):
    """A probability is the sigmoid of `slope * logit + intercept`."""

    slope: float = 1.0
    intercept: float = 0.0

    def chance(self, logit: float) -> float:
        return round(0.5 + 0.5 * tanh((self.slope * float(logit) + self.intercept) / 2), 5)


class SecondStage(Calibration):
    """A regression on the logit of check-worthiness, and on features less their means."""

    weights: dict[str, float]
    means: dict[str, float]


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
    method: Method = Method()
    target: Target = "both"
    pooling: Pooling = "mean"
    members: dict[str, Cleaning] = {}  # an ensemble's adapter files
    heads: dict[str, Calibration] = {}  # beside the claim and its worth, in their columns' order
    metadata: dict[str, SecondStage] = {}
    splitter: str = "."  # the folder of a compact model, relative to this one
    blend: float = Field(default=0, ge=0, le=1)  # the splitter's share in the logits
    # The cascade. For each of a compact model's exits, the two logits under which a text leaves.
    exits: list[tuple[float, float]] = []
    ruled_out_below: float = Field(default=0, ge=0, le=1)  # the splitter's score, for RoBERTa
    roles: list[str] = []
    parts_of_speech: list[str] = []
    claim: Calibration = Calibration()
    check_worthiness: Calibration = Calibration()
    threshold: float = Field(default=0.5, ge=0, le=1)
    data: list[DataSource] = []
    held_out: list[str] = []  # sets whose near matches were kept out of training
    scores: dict[str, dict[str, float]] = {}
    sha256: dict[str, str]

    def adapters(self) -> dict[str, str]:
        """Each file, with the cleaning that it was trained on."""
        return self.members or {ADAPTER: self.method.cleaning}

    def column(self, head: str) -> int:
        return 4 + list(self.heads).index(head)


def find_model(model: str) -> Path:
    """The folder of `compact`, `roberta`, or a path."""
    folder = _SHIPPED / model if model in ("compact", "roberta") else Path(model).expanduser()
    if not (folder / MANIFEST).is_file():
        raise StopError(
            f"no model at {model!r}: give compact, roberta, or a folder that holds {MANIFEST}"
        )
    return folder


def read_manifest(folder: Path, *, check: bool = True) -> Manifest:
    """The manifest of a folder whose files are all there and undamaged, if `check` is set."""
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
    for name, expected in manifest.sha256.items() if check else ():
        if not (folder / name).is_file() or file_hash(folder / name) != expected:
            raise StopError(
                f"{folder / name} is missing or damaged: copy or export the model again"
            )
    return manifest


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
