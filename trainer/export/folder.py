"""Turns training runs into a model folder that the product loads."""

import os
import shutil
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from monitor.detect.detector import Detector
from monitor.detect.manifest import (
    ADAPTER,
    ENCODER,
    INTEGER_ENCODER,
    MANIFEST,
    ROLES,
    SPAN_HEAD,
    TOKENIZER,
    Calibration,
    DataSource,
    Manifest,
    file_hash,
    find_model,
    read_manifest,
)
from monitor.errors import StopError
from monitor.settings import AnalysisSettings
from trainer.datasets.families import family_of
from trainer.evaluation.metrics import scores
from trainer.evaluation.outcomes import Subject
from trainer.export.calibrate import calibrate, calibrate_head
from trainer.export.destination import check_folder, write_manifest
from trainer.export.exits import Exit, fit_exits
from trainer.export.onnx_builder import Graph, IntegerGraph
from trainer.export.onnx_graphs import write_encoder, write_roles
from trainer.export.roberta_graph import write_roberta
from trainer.recipe import Recipe, load_recipe
from trainer.training import tagset
from trainer.training.adapters import adapter_of, averaged, write_adapter
from trainer.training.loop import load_trained, runs_under
from trainer.training.network import Network


@dataclass(frozen=True)
class Export:
    folder: Path
    data: Path
    threads: int
    splitter: str = "compact"  # for a roberta model
    share_splitter: bool = False
    threshold: float | None = None
    average: bool = False  # several runs become one model, and not an ensemble
    blend: float = 0  # the splitter's share in a roberta model's scores
    ruled_out_below: float = 0

    def write(self, runs: list[Path]) -> Manifest:
        """The model is built elsewhere, so that a failure leaves no uncalibrated one to load."""
        check_folder(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as scratch:
            (built := Path(scratch, "model")).mkdir()
            manifest = replace(self, folder=built)._build(runs)
            for folder in (built, self.folder):
                (folder / MANIFEST).unlink(missing_ok=True)
            shutil.copytree(built, self.folder, dirs_exist_ok=True)
        if manifest.kind == "roberta" and self.share_splitter:
            manifest.splitter = self._place_splitter()
        write_manifest(manifest, self.folder)
        return manifest

    def _build(self, runs: list[Path]) -> Manifest:
        """Write the weights, calibrate them and record their scores."""
        recipe, manifest = self._write_weights([each for run in runs for each in runs_under(run)])
        write_manifest(manifest, self.folder)
        self._calibrate(recipe, manifest)
        write_manifest(manifest, self.folder)
        subject = Subject(AnalysisSettings(model=str(self.folder)), self.threads)
        for name in recipe.report_on:
            manifest.scores[_shown(name)] = scores(subject.outcomes(self.data, name))
        return manifest

    def _write_weights(self, runs: list[Path]) -> tuple[Recipe, Manifest]:
        recipe, network = load_trained(runs[0])
        manifest = self._manifest(recipe)
        if network.roles:
            if runs[1:] and not self.average:
                raise StopError("a compact model is exported from one run, or with --average")
            _average_into(network, runs[1:])
            exits = fit_exits(network, recipe, self.data)
            files, manifest.exits = self._write_compact(network, exits), [e.least for e in exits]
            manifest.roles, manifest.parts_of_speech = tagset.ROLES, tagset.PARTS_OF_SPEECH
        else:
            manifest.splitter, manifest.blend = self._place_splitter(), self.blend
            manifest.ruled_out_below = self.ruled_out_below
            manifest.members = self._write_adapters(runs, recipe, network)
            files = [
                *manifest.adapters(),
                *[INTEGER_ENCODER] * _runs_in_integers(recipe, network, manifest.members),
            ]
        manifest.sha256 = {name: file_hash(self.folder / name) for name in files}
        return recipe, manifest

    def _manifest(self, recipe: Recipe) -> Manifest:
        return Manifest(
            name=recipe.name,
            kind=recipe.kind,
            created=datetime.now(UTC).replace(microsecond=0),
            base_model=recipe.base,
            base_revision=recipe.revision,
            method=recipe.method,
            target=recipe.target,
            pooling=recipe.pooling,
            heads=dict.fromkeys(recipe.heads, Calibration()),
            threshold=recipe.threshold if self.threshold is None else self.threshold,
            data=list({source.name: source for source in _sources(recipe)}.values()),
            held_out=[_shown(name) for name in recipe.held_out],
            sha256={},
        )

    def _write_compact(self, network: Network, exits: list[Exit]) -> list[str]:
        assert network.roles is not None
        write_encoder(Graph(), network, exits, self.folder / ENCODER)
        integers = IntegerGraph(self.folder / ENCODER)
        write_encoder(integers, network, exits, self.folder / INTEGER_ENCODER)
        write_roles(network.roles, self.folder / ROLES)
        network.vocabulary.tokenizer.save(str(self.folder / TOKENIZER), pretty=False)
        return [ENCODER, INTEGER_ENCODER, ROLES, TOKENIZER]

    def _write_adapters(self, runs: list[Path], first: Recipe, network: Network) -> dict[str, str]:
        """Gives an ensemble's files, each with its cleaning."""
        adapters, cleanings = [adapter_of(network)], [first.method.cleaning]
        for recipe, other in map(load_trained, runs[1:]):
            if (recipe.base, recipe.pooling, recipe.adapter) != (
                first.base,
                first.pooling,
                first.adapter,
            ):
                raise StopError("runs with another base, pooling or adapter cannot be one model")
            adapters.append(adapter_of(other))
            cleanings.append(recipe.method.cleaning)
        if self.average or len(runs) == 1:
            adapter = averaged(adapters)
            if _runs_in_integers(first, network, {}):
                adapter |= write_roberta(network, adapter, self.folder / INTEGER_ENCODER)
            write_adapter(adapter, self.folder / ADAPTER)
            return {}
        members = {f"adapter-{at}.safetensors": each for at, each in enumerate(cleanings, 1)}
        for name, adapter in zip(members, adapters, strict=True):
            write_adapter(adapter, self.folder / name)
        return members

    def _place_splitter(self) -> str:
        splitter = find_model(self.splitter)
        manifest = read_manifest(splitter)
        if manifest.kind != "compact":
            raise StopError(
                f"--splitter must be a compact model, and {splitter} is {manifest.kind}"
            )
        if self.share_splitter:
            return Path(os.path.relpath(splitter.resolve(), self.folder.resolve())).as_posix()
        (self.folder / "splitter").mkdir(exist_ok=True)
        for name in (MANIFEST, *manifest.sha256):
            shutil.copyfile(splitter / name, self.folder / "splitter" / name)
        return "splitter"

    def _calibrate(self, recipe: Recipe, manifest: Manifest) -> None:
        if recipe.start_from_model and not recipe.calibrate_on:
            start = read_manifest(find_model(recipe.start_from_model))
            scales = start.claim, start.check_worthiness
        else:
            detector = Detector(self.folder, self.threads, cascade=False)
            scales = calibrate(detector, self.data, recipe.calibrate_on, recipe.target)
        manifest.claim, manifest.check_worthiness = scales
        if recipe.cut_on:
            detector = Detector(self.folder, self.threads, cascade=False)
            manifest.claim = calibrate_head(detector, self.data, recipe.cut_on)
        for share in recipe.data:
            if share.head and share.head != SPAN_HEAD:
                method = recipe.method.model_copy(update={"head": share.head})
                detector = Detector(self.folder, self.threads, method)
                dev = f"{share.name.rpartition('/')[0]}/dev"
                manifest.heads[share.head] = calibrate_head(detector, self.data, dev)


def _runs_in_integers(recipe: Recipe, network: Network, members: dict[str, str]) -> bool:
    """One RoBERTa that has learnt in integers."""
    in_integers = bool(recipe.adapter and recipe.adapter.integers) and recipe.pooling != "first"
    return in_integers and network.encoder.config.model_type == "roberta" and not members


@torch.no_grad()
def _average_into(network: Network, runs: list[Path]) -> None:
    own, others = network.learned(), [load_trained(run)[1].learned() for run in runs]
    if any(other.keys() != own.keys() for other in others):
        raise StopError("runs with other layers or heads cannot be averaged")
    for name, weight in own.items():
        weight.copy_(torch.stack([weight, *(other[name] for other in others)]).mean(0))


def _sources(recipe: Recipe) -> list[DataSource]:
    """Of every stage."""
    earlier: list[DataSource] = []
    if recipe.start_from:
        earlier = _sources(load_recipe(recipe.start_from))
    elif recipe.start_from_model:
        earlier = read_manifest(find_model(recipe.start_from_model)).data
    families = {_shown(share.name): family_of(share.name)[0] for share in recipe.data}
    return earlier + [
        DataSource(name=n, source=f.source, terms=f.terms) for n, f in families.items()
    ]


def _shown(name: str) -> str:
    """Without the folders of a user's own file."""
    return "/".join(name.split("/")[-2:])
