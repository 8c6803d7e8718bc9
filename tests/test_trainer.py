"""The trainer from recipe to model folder, on tiny encoders and invented data."""

import io
import json
import shutil
import tarfile

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer
from typer.testing import CliRunner

from monitor.detect.detector import Detector
from monitor.detect.frames import Argument
from monitor.detect.roberta import Roberta
from monitor.errors import StopError
from tests.helpers import jsonl
from trainer import train as training
from trainer.cli import app
from trainer.datasets import load_rows
from trainer.examples import plan
from trainer.leaks import HeldOut
from trainer.metrics import calibration_error
from trainer.propbank import load_sentences
from trainer.recipe import load_recipe

THINGS = ["rents", "fares", "taxes", "wages", "prices", "costs"]
WORDS = [*THINGS, "rose", "fell", "percent", "i", "love", "hate", "so", "much", ".", *"123456789"]
RECIPE = """
name = "tiny-{kind}"
kind = "{kind}"
base = "{base}"
batch = 8
rate = 3e-3
head_rate = 1e-2
checkpoint_steps = 10
held_out = ["stream/dev"]
calibrate_on = ["stream/dev"]
"""
BY_KIND = {
    "compact": """joined = 0.2
report_on = ["stream/dev", "ewt/dev"]
data = [{ name = "stream/train", passes = 5 }, { name = "ewt/train", passes = 25 }]""",
    "roberta": """whole_posts = 0.5
report_on = ["stream/dev"]
adapter = { rank = 4, layers = 1 }
data = [{ name = "stream/train", passes = 8 }]""",
}


def posts(numbers):
    for thing in THINGS:
        for number in numbers:
            rose = number % 2
            text = f"{thing} {'rose' if rose else 'fell'} {number} percent."
            yield {"text": text, "claim": 1, "check_worthy": rose}
            yield {"text": f"I love {number} {thing} so much.", "claim": 0, "check_worthy": 0}


def write_archive(path, files):
    with tarfile.open(path, "w:xz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainer")
    for name in ("stream", "srl_ewt"):
        (folder / name).mkdir()
    (folder / "stream/train.jsonl").write_text(jsonl(*posts(range(1, 8))))
    (folder / "stream/dev.jsonl").write_text(jsonl(*posts([7, 8])))
    conllu = "".join(
        f"# text = {thing} rose 5 percent\n1\t{thing}\n2\trose\n3\t5\n4\tpercent\n\n"
        for thing in THINGS
    )
    rows = [("NNS", "(ARG1*)"), ("VBD", "(V*)"), ("CD", "(ARG2*"), ("NN", "*)")]
    skeleton = "".join(f"doc 0 0 [WORD] {part} * - - {role}\n" for part, role in rows) + "\n"
    listed = {f"files.{split}": "web/a.conllu" for split in ("train", "dev")}
    write_archive(folder / "srl_ewt/ud-ewt-r2.3.tar.xz", {"web/a.conllu": conllu, **listed})
    write_archive(folder / "srl_ewt/propbank-ewt.tar.xz", {"a.gold_skel": skeleton * len(THINGS)})

    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer({word: at for at, word in enumerate(vocabulary)}).save_pretrained(folder / "base")
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(vocabulary), num_hidden_layers=2, **shape)
    BertModel(config).save_pretrained(folder / "base")
    for kind, own in BY_KIND.items():
        (folder / f"{kind}.toml").write_text(RECIPE.format(kind=kind, base=folder / "base") + own)
    return folder


def trainer(folder, *arguments):
    options = [*map(str, arguments), "--data", str(folder), "--threads", "1"]
    return CliRunner().invoke(app, options, catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def exported(folder):
    for kind in BY_KIND:
        trainer(folder, "train", folder / f"{kind}.toml", "--run", folder / f"{kind}-run")
        export = ["--out", folder / kind, "--splitter", folder / "compact"]
        trainer(folder, "export", folder / f"{kind}-run", *export)
    return folder


@pytest.mark.parametrize("kind", BY_KIND)
def test_a_trained_model_has_learnt_and_evaluates_as_recorded(exported, kind):
    printed = map(json.loads, trainer(exported, "evaluate", exported / kind).splitlines())
    scores = {line["set"]: line for line in printed}
    assert scores["stream/dev"]["claim_f1"] > 0.9
    for name, recorded in Detector(exported / kind).manifest.scores.items():
        assert recorded.items() <= scores[name].items()


@torch.no_grad()
def test_the_onnx_export_predicts_what_the_network_did(exported):
    _, network = training.load_trained(exported / "compact-run")
    compact = Detector(exported / "compact").compact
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
    readings = Roberta(folder, Detector(folder).manifest, 1).read(
        ["rents fell", "i hate 5 fares ."]
    )
    for reading, states in zip(readings, network([each.tokens for each in readings]), strict=True):
        assert reading.logits == pytest.approx(network.score(states).numpy(), abs=0.02)


def test_an_exported_folder_holds_its_splitter(exported, tmp_path):
    moved = shutil.copytree(exported / "roberta", tmp_path / "moved")
    assert Detector(moved).detect(["rents rose 9 percent."])[0].claims


def test_a_resumed_run_ends_where_an_unbroken_one_does(exported, tmp_path, monkeypatch):
    recipe, steps, real = load_recipe(str(exported / "compact.toml")), [], training.losses

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 25:
            raise KeyboardInterrupt
        return real(*arguments)

    torch.set_num_threads(1)
    monkeypatch.setattr(training, "losses", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        training.train(recipe, exported, tmp_path)
    training.train(recipe, exported, tmp_path)
    assert len(steps) == -(-len(plan(recipe, exported)) // recipe.batch) + 5
    runs = [training.load_trained(run)[1].learned() for run in (tmp_path, exported / "compact-run")]
    torch.testing.assert_close(*runs)
    with pytest.raises(StopError, match="another recipe or seed"):
        training.train(recipe.model_copy(update={"seed": 5}), exported, tmp_path)


def test_held_out_rows_never_reach_training(folder):
    examples = plan(load_recipe(str(folder / "roberta.toml")), folder)
    digits = {letter for each in examples for letter in "".join(each.segments) if letter.isdigit()}
    assert digits == set("123456")


def test_a_near_match_survives_case_punctuation_and_links():
    held_out = HeldOut(["The mayor didn't close 3 schools in Port Alder on Monday! https://t.co/a"])
    assert "@ann the mayor didnt close 3 schools in port alder on monday night" in held_out
    assert "The mayor didn't open a bridge in Port Alder" not in held_out


def test_calibration_error():
    assert calibration_error(np.array([1, 0, 0, 0]), np.array([0.75] * 4)) == 0.5


def test_mistakes_are_named(folder, tmp_path):
    (tmp_path / "bad.toml").write_text("epochs = 3\n" + (folder / "compact.toml").read_text())
    with pytest.raises(StopError, match="epochs"):
        load_recipe(str(tmp_path / "bad.toml"))
    with pytest.raises(StopError, match="check --data"):
        load_rows(tmp_path, "ct22/train")
    with pytest.raises(StopError, match="holds other files"):
        trainer(folder, "export", tmp_path, "--out", tmp_path)


@pytest.mark.parametrize("name", ["compact", "roberta"])
def test_shipped_recipes_hold_out_all_that_they_report_on(name):
    recipe = load_recipe(name)
    assert {*recipe.report_on, *recipe.calibrate_on} <= set(recipe.held_out)


def test_real_sets_have_their_published_sizes(real_data):
    sizes = {"ct22/train": 3324, "ct22/dev_test": 911, "ct20/train": 672, "lesa/test": 1498}
    assert {name: len(load_rows(real_data / "data", name)) for name in sizes} == sizes
    assert len(load_sentences(real_data / "data", "dev")) == 1974
