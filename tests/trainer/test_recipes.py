"""Recipes, and the examples that they draw from the data."""

import random

import pytest

from monitor.errors import StopError
from monitor.resources import CONFIG
from tests.support.tiny import trainer
from trainer.datasets.families import load_rows
from trainer.datasets.leaks import HeldOut
from trainer.datasets.rows import Row
from trainer.recipe import load_recipe
from trainer.training.examples import plan, undersampled


def test_held_out_rows_never_reach_training(folder):
    examples = plan(load_recipe(str(folder / "roberta.toml")), folder)
    digits = {letter for each in examples for letter in "".join(each.segments) if letter.isdigit()}
    assert digits == set("123456")


def test_a_near_match_survives_case_punctuation_and_links():
    held_out = HeldOut(["The mayor didn't close 3 schools in Port Alder on Monday! https://t.co/a"])
    assert "@ann the mayor didnt close 3 schools in port alder on monday night" in held_out
    assert "The mayor didn't open a bridge in Port Alder" not in held_out


def test_mistakes_are_named(folder, tmp_path):
    (tmp_path / "bad.toml").write_text("epochs = 3\n" + (folder / "compact.toml").read_text())
    with pytest.raises(StopError, match="epochs"):
        load_recipe(str(tmp_path / "bad.toml"))
    with pytest.raises(StopError, match="check --data"):
        load_rows(tmp_path, "ct22/train")
    with pytest.raises(StopError, match="holds other files"):
        trainer(folder, "export", tmp_path, "--out", tmp_path)


@pytest.mark.parametrize("name", sorted(path.stem for path in CONFIG.glob("recipes/*")))
def test_shipped_recipes_hold_out_all_that_they_report_on(name):
    recipe = load_recipe(name)
    assert {*recipe.report_on, *recipe.calibrate_on} <= set(recipe.held_out)


def test_each_seed_and_fold_has_its_own_run_and_rows(folder):
    recipe = load_recipe(str(folder / "roberta.toml"))
    runs = recipe.model_copy(update={"plain": True}).runs([1, 2], 2)
    assert list(runs) == [f"seed-{seed}/fold-{fold}" for seed in (1, 2) for fold in (1, 2)]
    one, other, *_ = ({e.segments[0] for e in plan(each, folder)} for each in runs.values())
    assert (len(one | other), one & other) == (72, set())
    settings = [
        (r.method.cleaning, r.data[0].passes, r.batch, r.rate)
        for r in load_recipe("alex").runs(None, None).values()
    ]
    assert settings[:2] == [("alex", 5, 8, 3e-5), ("corona", 4, 2, 2e-5)]


def test_undersampling_evens_the_labels():
    rows = [Row(str(at), at < 3) for at in range(10)]
    assert sorted(row.claim for row in undersampled(rows, random.Random(0))) == [0, 0, 0, 1, 1, 1]
