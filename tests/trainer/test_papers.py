"""Tasks' heads, cross-validation and the papers' results, on a tiny encoder and invented data."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from monitor.detect.choice import Chooser
from monitor.detect.detector import Detector
from monitor.detect.manifest import read_manifest
from monitor.detect.method import Method
from monitor.errors import StopError
from monitor.records import Post
from monitor.settings import AnalysisSettings
from monitor.workers.analysis import Analysis
from tests.support.tiny import RECIPE, fill, posts, trainer
from trainer import papers
from trainer.datasets.families import FAMILIES
from trainer.datasets.rows import Row
from trainer.export.folds import out_of_fold
from trainer.recipe import load_recipe
from trainer.training.adapters import _cut_down

TEXTS = ["rents rose 9 percent.", "rents fell 8 percent.", "I love 9 rents so much."]
HEAD = """
start_from_model = "{general}"
adapter = {{ rank = 2, layers = 1 }}
target = "{target}"
whole_posts = 1
data = [{{ name = "ct20/train", passes = 12 }}]
"""


def tweets(_folder, split):
    """A task with its own definitions: only a fall is a claim, or worth checking."""
    for at, post in enumerate(posts([8, 9] if split == "test" else range(1, 8))):
        fell, text = float("fell" in post["text"]), post["text"]
        yield Row(text, fell, fell, post=Post(namespace="x", id=str(at), text=text))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(FAMILIES, "ct20", replace(FAMILIES["ct20"], read=tweets))
        folder = fill(tmp_path_factory.mktemp("papers"))
        trainer(folder, "train", folder / "roberta.toml", "--run", folder / "run")
        trainer(folder, "export", folder / "run", "--out", folder / "general", "--blend", 0.2)
        common = RECIPE.format(kind="roberta", base=folder / "base")
        for target in ("claim", "worth"):
            own = HEAD.format(general=folder / "general", target=target)
            recipe = common.replace('calibrate_on = ["stream/dev"]', "") + own
            (folder / f"{target}.toml").write_text(recipe)
        yield folder


def with_head(folder, target):
    trainer(folder, "train", folder / f"{target}.toml", "--run", folder / target)
    trainer(folder, "export", folder / target, "--out", folder / "general/heads" / target)
    return Detector(folder / "general", method=Method(head=target))


@pytest.mark.parametrize(("target", "own", "other"), [("claim", 0, 1), ("worth", 1, 0)])
def test_a_head_gives_its_own_score_and_leaves_the_other(folder, target, own, other):
    general = Detector(folder / "general").logits(TEXTS)
    found = with_head(folder, target).logits(TEXTS)
    assert general[:, 1].argmax() == 0
    assert list(found[:, own] > 0) == [False, True, False]
    assert list(found[:, other]) == list(general[:, other])
    assert Detector(folder / "general").logits(TEXTS).tolist() == general.tolist()


def test_a_head_decides_which_posts_hold_claims_and_is_named_in_the_result(folder):
    with_head(folder, "claim")
    analysis = Analysis(AnalysisSettings(model=str(folder / "general"), head="claim"))
    assert [bool(each.claims) for each in analysis.load(1)(TEXTS)] == [False, True, False]
    assert analysis.manifest.name == "tiny-roberta head=claim"
    with pytest.raises(StopError, match=r"has no head '\.\.'\. It has: claim"):
        Analysis(AnalysisSettings(model=str(folder / "general"), head=".."))


def test_cutting_an_adapter_down_keeps_its_strongest_directions():
    strengths = torch.tensor([0.1, 3.0, 0.2, 2.0])
    up, down = _cut_down(torch.eye(6, 4) * strengths, torch.eye(4, 5), 2)
    kept = torch.eye(6, 4) * (strengths * (strengths > 1)) @ torch.eye(4, 5)
    torch.testing.assert_close(up @ down, kept, atol=1e-4, rtol=0)


def test_each_row_is_scored_once_by_the_fold_that_left_it_out(folder):
    trainer(folder, "train", folder / "worth.toml", "--run", folder / "folds", "--folds", 2)
    scored = out_of_fold(folder / "folds", folder, 1)["ct20"]
    assert len({row.text for row, _ in scored}) == len(scored) == 72
    printed = json.loads(trainer(folder, "validate", folder / "folds"))
    assert (printed["set"], printed["rows"]) == ("ct20", 72)
    assert printed["worth_average_precision"] > 0.9
    with pytest.raises(StopError, match="is not a fold"):
        out_of_fold(folder / "run", folder, 1)


def test_runs_that_leave_out_the_same_rows_are_validated_as_one_ensemble(folder):
    train, chances = ("train", folder / "worth.toml", "--run"), {}
    for seed in "12":
        trainer(folder, *train, folder / "pair" / seed, "--folds", 2, "--seed", seed)
    for name in ("pair/1", "pair/2", "pair"):
        scored = out_of_fold(folder / name, folder, 1)["ct20"]
        chances[name] = np.array([finding.claim_score for _, finding in scored])
    together, low, high = chances.pop("pair"), *np.sort(list(chances.values()), axis=0)
    assert ((low <= together) & (together <= high)).all()
    assert ((low < together) & (together < high)).any()
    trainer(folder, *train, folder / "pair/3", "--folds", 3)
    with pytest.raises(StopError, match="different numbers of folds"):
        out_of_fold(folder / "pair", folder, 1)


def test_one_command_goes_from_the_data_to_a_papers_rows(folder, monkeypatch):
    recipe, outlets = folder / "paper.toml", folder / "outlets.csv"
    recipe.write_text((folder / "worth.toml").read_text() + "folds = [{}, {}]")
    outlets.write_text("domain,factuality\nexample.com,low\n")
    results = [replace(each, recipe=str(recipe)) for each in papers.PAPERS["alex"][1:]]
    monkeypatch.setitem(papers.PAPERS, "alex", results)
    command = "reproduce", "alex", "--work", folder / "work", "--outlets", outlets
    printed = trainer(folder, *command)
    rows = [json.loads(line) for line in printed.splitlines()]
    assert [(row["published"], row["ours"] > 0.9) for row in rows] == [
        (0.799, True),
        (0.8034, True),
    ]
    assert set(read_manifest(folder / "work/tiny-roberta/seed-0/model").metadata) == {
        "nine",
        "twelve",
    }
    monkeypatch.setattr(papers, "train", None)
    assert trainer(folder, *command) == printed


@pytest.mark.parametrize("result", [each for own in papers.PAPERS.values() for each in own])
def test_a_papers_recipe_is_kept_only_from_its_own_test_set(result):
    assert load_recipe(result.recipe).held_out == [result.test_set]


def test_a_head_for_worth_also_ranks_the_posts_without_a_claim(folder):
    manifest, logits = read_manifest(folder / "general"), np.array([-9.0, 9.0])
    usual, by_task = (
        Chooser(manifest, None, task_worth).finding(logits, [], [], None)
        for task_worth in (False, True)
    )
    assert usual.check_worthiness < 0.5 < by_task.check_worthiness


def test_a_recipe_can_put_the_threshold_where_macro_f1_is_best(folder):
    recipe = folder / "cut.toml"
    recipe.write_text((folder / "claim.toml").read_text() + 'cut_on = "ct20/dev"\nthreshold = 0.9')
    trainer(folder, "train", recipe, "--run", folder / "cut")
    trainer(folder, "export", folder / "cut", "--out", folder / "cut-model")
    found = Detector(folder / "cut-model").detect(TEXTS)
    assert [bool(each.claims) for each in found] == [False, True, False]
    assert read_manifest(folder / "cut-model").claim != read_manifest(folder / "general").claim
