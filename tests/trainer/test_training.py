"""The training loop and its network, on tiny encoders."""

import os

import pytest
import torch

from monitor.detect.manifest import (
    ADAPTER,
)
from monitor.errors import StopError
from trainer.cli import ignore_the_products_variables
from trainer.recipe import Share, load_recipe
from trainer.training import loop as training
from trainer.training.adapters import load_adapter
from trainer.training.examples import plan
from trainer.training.network import Network
from trainer.training.teacher import Teachers


def test_a_student_has_fewer_layers(folder):
    recipe = load_recipe(str(folder / "compact.toml")).model_copy(update={"layers": 1})
    network = Network(recipe)
    _, (means,) = network.trace([network.vocabulary.encode("rents rose")])
    assert len(means) == 2  # the embeddings, and one layer


def test_a_resumed_run_ends_where_an_unbroken_one_does(exported, tmp_path, monkeypatch):
    recipe, steps, real = load_recipe(str(exported / "compact.toml")), [], training.losses

    def interrupted_once(*arguments, **options):
        steps.append(None)
        if len(steps) == 25:
            raise KeyboardInterrupt
        return real(*arguments, **options)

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


def test_training_can_go_on_from_a_model_and_learn_from_a_teacher(exported):
    recipe, trained = training.load_trained(exported / "roberta-run")
    load_adapter(network := Network(recipe), exported / "roberta" / ADAPTER)
    torch.testing.assert_close(network.learned(), trained.learned(), atol=0.01, rtol=0)
    taught = Share(name="stream/train", passes=1, teacher=str(exported / "roberta"))
    for example in Teachers().labelled(
        plan(recipe.model_copy(update={"data": [taught]}), exported)
    ):
        assert 0 < example.labels[0] < 1
        assert (example.labels[0] > 0.5) == ("percent" in example.segments[0].lower())


def test_the_trainer_keeps_only_the_variables_that_reach_a_stage(monkeypatch):
    kept = {"CLAIMWATCH_GPT_KEY": "k", "HOME": "h"}
    monkeypatch.setattr(os, "environ", kept | {"CLAIMWATCH_SCORER": "gpt", "claimwatch_head": "x"})
    ignore_the_products_variables()
    assert os.environ == kept
