"""Turns a training run into a model folder that the product loads."""

import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

from safetensors.torch import save

from monitor.detect.detector import Detector
from monitor.detect.manifest import (
    ADAPTER,
    ENCODER,
    MANIFEST,
    ROLES,
    TOKENIZER,
    DataSource,
    Manifest,
    file_hash,
    find_model,
    read_manifest,
)
from monitor.errors import StopError
from trainer import tagset
from trainer.calibrate import calibrate
from trainer.datasets import family_of
from trainer.metrics import evaluate
from trainer.network import ADAPTER_SCALE, Network
from trainer.onnx_graphs import write_encoder, write_roles
from trainer.train import load_trained


def export(
    run: Path,
    folder: Path,
    data: Path,
    splitter: str,
    *,
    share_splitter: bool,
    threshold: float,
    threads: int,
) -> Manifest:
    """Write the weights, calibrate them and record their scores. Only `roberta` uses `splitter`."""
    if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).is_file():
        raise StopError(f"{folder} holds other files: give --out a new folder")
    recipe, network = load_trained(run)
    folder.mkdir(parents=True, exist_ok=True)
    files = _write_compact(network, folder) if network.roles else _write_adapter(network, folder)
    families = {share.name: family_of(share.name)[0] for share in recipe.data}
    manifest = Manifest(
        name=recipe.name,
        kind=recipe.kind,
        created=datetime.now(UTC).replace(microsecond=0),
        base_model=recipe.base,
        base_revision=recipe.revision,
        threshold=threshold,
        data=[
            DataSource(name=name, source=f.source, terms=f.terms) for name, f in families.items()
        ],
        sha256={name: file_hash(folder / name) for name in files},
    )
    if network.roles:
        manifest.roles, manifest.parts_of_speech = tagset.ROLES, tagset.PARTS_OF_SPEECH
    else:
        manifest.splitter = _place_splitter(find_model(splitter), folder, share=share_splitter)
    _write_manifest(manifest, folder)
    detector = Detector(folder, threads)
    manifest.claim, manifest.check_worthiness = calibrate(detector, data, recipe.calibrate_on)
    detector.manifest = manifest
    manifest.scores = {name: evaluate(detector, data, name) for name in recipe.report_on}
    _write_manifest(manifest, folder)
    return manifest


def _write_manifest(manifest: Manifest, folder: Path) -> None:
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")


def _write_compact(network: Network, folder: Path) -> list[str]:
    assert network.roles is not None
    write_encoder(network, folder / ENCODER)
    write_roles(network.roles, folder / ROLES)
    network.vocabulary.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    return [ENCODER, ROLES, TOKENIZER]


def _write_adapter(network: Network, folder: Path) -> list[str]:
    """Each changed weight under the encoder's own name: whole, or as two low-rank factors."""
    tensors = {}
    for name, weight in network.learned().items():
        plain = name.removeprefix("encoder.").replace("lora_A.default.weight", "weight.down")
        plain = plain.replace("lora_B.default.weight", "weight.up")
        tensors[plain] = (weight.detach() * (ADAPTER_SCALE if plain.endswith(".up") else 1)).half()
    (folder / ADAPTER).write_bytes(save(tensors))  # save_file would make it private to its owner
    return [ADAPTER]


def _place_splitter(splitter: Path, folder: Path, *, share: bool) -> str:
    manifest = read_manifest(splitter)
    if manifest.kind != "compact":
        raise StopError(f"--splitter must be a compact model, and {splitter} is {manifest.kind}")
    if share:
        return Path(os.path.relpath(splitter, folder)).as_posix()
    (folder / "splitter").mkdir(exist_ok=True)
    for name in (MANIFEST, *manifest.sha256):
        shutil.copyfile(splitter / name, folder / "splitter" / name)
    return "splitter"
