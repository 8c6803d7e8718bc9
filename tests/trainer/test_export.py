"""From a run to a model folder, and what the product makes of that folder."""

import json
import shutil

import numpy as np
import pytest
import torch
from transformers import DistilBertConfig, DistilBertModel

from monitor.commands.files import open_workers
from monitor.commands.settings import Settings
from monitor.detect.detector import Detector
from monitor.detect.frames import Argument
from monitor.detect.manifest import (
    ADAPTER,
    ENCODER,
    INTEGER_ENCODER,
    MANIFEST,
    file_hash,
    read_manifest,
)
from monitor.detect.roberta import Roberta
from monitor.errors import StopError
from monitor.workers import analysis
from tests.support.tiny import RECIPE, trainer
from trainer.export.folder import Export, _average_into
from trainer.training import loop as training
from trainer.training.adapters import averaged


@torch.no_grad()
@pytest.mark.parametrize("quantise", [False, True])
def test_the_onnx_export_predicts_what_the_network_did(exported, quantise):
    _, network = training.load_trained(exported / "compact-run")
    compact = Detector(exported / "compact", quantise=quantise).compact
    texts = ["Rents rose 5 percent", "I LOVE fares so much.", "taxes fell " * 150]
    readings = compact.read(texts)
    states = network([reading.tokens for reading in readings])
    for reading, own in zip(readings, states, strict=True):
        expected = torch.cat([network.score(own), network.roles.project(own)], 1).numpy()
        assert reading.values == pytest.approx(expected, abs=0.15)

    vectors = readings[1].values[:, -2 * network.roles.sizes[-1] :]
    as_word, as_verb = torch.tensor(vectors).chunk(2, 1)
    at = torch.tensor([1, 3])
    expected = network.roles(
        as_word.expand(2, -1, -1), as_verb[at], at, torch.ones(2, len(vectors))
    )
    (logits,) = compact._tagger.run(None, {"vectors": vectors, "verbs": at.numpy()})
    assert logits == pytest.approx(expected.numpy(), abs=1e-3)
    (frame,) = compact.parse(readings[0]).frames
    assert frame.arguments == (Argument("ARG1", range(1)), Argument("ARG2", range(2, 4)))


@torch.no_grad()
def test_the_adapter_export_predicts_what_the_network_did(exported):
    _, network = training.load_trained(exported / "roberta-run")
    folder = exported / "roberta"
    readings = Roberta(folder / ADAPTER, Detector(folder).manifest, 1).read(
        ["rents fell", "i hate 5 fares ."]
    )
    for reading, states in zip(readings, network([each.tokens for each in readings]), strict=True):
        assert reading.logits == pytest.approx(network.score(states).numpy(), abs=0.02)


def test_the_exported_cascade_lets_only_chatter_go(exported):
    compact = Detector(exported / "compact").compact
    chatter, claim = compact.screen(["I love 3 fares so much.", "fares rose 3 percent."])
    assert chatter[0] < 0 < claim.logits.sum()


def test_a_folder_of_format_1_still_loads(exported, tmp_path):
    """It had one graph, with no exits."""
    network = training.load_trained(exported / "compact-run")[1]
    Export(tmp_path, tmp_path, 1)._write_compact(network, [])
    (tmp_path / INTEGER_ENCODER).unlink()
    manifest = json.loads((exported / "compact" / MANIFEST).read_text())
    del manifest["exits"], manifest["ruled_out_below"]
    manifest |= {"format_version": 1, "sha256": {ENCODER: file_hash(tmp_path / ENCODER)}}
    (tmp_path / MANIFEST).write_text(json.dumps(manifest))
    texts = ["rents rose 9 percent.", "I love 3 fares so much."]
    plain = Detector(exported / "compact", cascade=False, quantise=False)
    assert Detector(tmp_path).detect(texts) == plain.detect(texts)


def test_a_gpus_process_finds_what_a_worker_would(exported, monkeypatch):
    monkeypatch.setattr(analysis, "find_gpus", lambda: (1, None))
    text = "rents rose 9 percent."
    with open_workers(Settings(model=str(exported / "roberta"))) as workers:
        found = workers.submit([text]).findings()[text]
    (expected,) = Detector(exported / "roberta").detect([text])
    assert found.claims[0].text == expected.claims[0].text
    assert found.claim_score == pytest.approx(expected.claim_score, abs=1e-3)


def test_batches_shrink_until_they_fit_in_memory(exported, monkeypatch):
    folder, texts = exported / "roberta", [f"{at} {'rents fell ' * 20}" for at in range(9)]
    roberta = Roberta(folder / ADAPTER, read_manifest(folder), 1)
    expected, encode = roberta.read(texts), roberta._encode

    def in_little_memory(ids, *others):
        if ids.size > 200:
            raise torch.OutOfMemoryError
        return encode(ids, *others)

    monkeypatch.setattr(roberta, "_encode", in_little_memory)
    for found, wanted in zip(roberta.read(texts), expected, strict=True):
        assert found.values == pytest.approx(wanted.values, abs=1e-2)
    monkeypatch.setattr(roberta, "_encode", lambda *_: in_little_memory(np.zeros(999)))
    with pytest.raises(torch.OutOfMemoryError):
        roberta.read(texts)


def test_compact_runs_are_averaged(exported):
    network = training.load_trained(exported / "compact-run")[1]
    trained = network.scores.weight.detach().clone()
    network.scores.weight.data.zero_()
    _average_into(network, [exported / "compact-run"] * 3)
    assert torch.allclose(network.scores.weight, trained * 0.75)


def test_an_exported_folder_holds_its_splitter(exported, tmp_path):
    moved = shutil.copytree(exported / "roberta", tmp_path / "moved")
    assert Detector(moved).detect(["rents rose 9 percent."])[0].claims


def test_a_failed_export_leaves_no_model_and_spares_an_earlier_one(exported, tmp_path):
    earlier = shutil.copytree(exported / "roberta", tmp_path / "earlier")
    for out in (tmp_path / "new", earlier):
        without_data = Export(out, tmp_path, 1, str(exported / "compact"))
        with pytest.raises(StopError, match="check --data"):
            without_data.write([exported / "roberta-run"])
    assert not any((tmp_path / "new").iterdir())
    assert read_manifest(earlier) == read_manifest(exported / "roberta")


def test_an_export_shares_a_splitter_and_ignores_the_environment(exported, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAIMWATCH_HEAD", "missing")
    export = Export(tmp_path / "a/b", exported, 1, str(exported / "compact"), share_splitter=True)
    scores = export.write([exported / "roberta-run"]).scores
    assert scores == read_manifest(exported / "roberta").scores
    assert not (tmp_path / "a/b/splitter").exists()
    assert Detector(tmp_path / "a/b").detect(["rents rose 9 percent."])[0].claims


def test_an_ensemble_of_another_encoder_trained_as_the_papers_do(exported, tmp_path):
    base = shutil.copytree(exported / "base", tmp_path / "base")
    DistilBertModel(
        DistilBertConfig(vocab_size=40, dim=32, n_layers=1, n_heads=2, hidden_dim=32)
    ).save_pretrained(base)
    (tmp_path / "r.toml").write_text(
        RECIPE.format(kind="roberta", base=base)
        + """plain = true
        pooling = "first"
        target = "claim"
        method = { cleaning = "alex", score_by = "parts", splitter = "sentence" }
        folds = [{}, { cleaning = "none" }]
        data = [{ name = "stream/train", passes = 8 }]"""
    )
    trainer(exported, "train", tmp_path / "r.toml", "--run", tmp_path / "run")
    trainer(exported, "export", tmp_path / "run", "--out", tmp_path / "model")
    detector, text = Detector(tmp_path / "model"), "Rents rose 9 percent"
    assert list(detector.manifest.members.values()) == ["alex", "none"]
    networks = [training.load_trained(tmp_path / "run" / f"fold-{at}")[1] for at in (1, 2)]
    firsts = [each.score(each([each.vocabulary.encode(text)])[0])[0] for each in networks]
    expected = torch.stack([(each[:2] + each[2:]).sigmoid() for each in firsts]).mean(0)
    assert detector.logits([text])[0] == pytest.approx(expected.logit().tolist(), abs=0.05)
    assert [len(each.claims) for each in detector.detect([text, "I love 9 rents so much"])] == [
        1,
        0,
    ]


def test_the_mean_of_adapters_is_the_mean_of_their_changes():
    adapters = [
        {"w.up": torch.randn(5, 2), "w.down": torch.randn(2, 4), "b": torch.randn(3)} for _ in "ab"
    ]
    mean = averaged(adapters)
    changes = torch.stack([each["w.up"] @ each["w.down"] for each in adapters])
    torch.testing.assert_close(mean["w.up"] @ mean["w.down"], changes.mean(0))
    torch.testing.assert_close(mean["b"], (adapters[0]["b"] + adapters[1]["b"]) / 2)
