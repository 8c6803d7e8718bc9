"""`evaluate` and `baseline`."""

import json

import pytest

from monitor.detect.detector import Detector
from tests.support.tiny import BY_KIND, trainer


@pytest.mark.parametrize("kind", BY_KIND)
def test_a_trained_model_has_learnt_and_evaluates_as_recorded(exported, kind):
    printed = map(json.loads, trainer(exported, "evaluate", exported / kind).splitlines())
    scores = {line["set"]: line for line in printed}
    assert scores["stream/dev"]["claim_f1"] > 0.9
    for name, recorded in Detector(exported / kind).manifest.scores.items():
        assert recorded.items() <= scores[name].items()


def test_evaluating_several_models_gives_intervals_plots_and_their_mean(exported, tmp_path):
    options = "--set", "stream/dev", "--plots", tmp_path
    printed = trainer(exported, "evaluate", exported / "compact", "always-yes", *options)
    model, yes, mean = map(json.loads, printed.splitlines())
    assert (yes["accuracy"], yes["claim_recall"], yes["worth_average_precision"]) == (0.5, 1, 0.25)
    assert yes["intervals"]["accuracy"][0] < 0.4 < 0.6 < yes["intervals"]["accuracy"][1]
    assert mean["accuracy"] == pytest.approx((model["accuracy"] + 0.5) / 2, abs=1e-4)
    assert len(list(tmp_path.glob("*.png"))) == 2


@pytest.mark.parametrize(
    "options",
    [
        "tfidf",
        *(f"vectors --from {{0}}/vectors --pooling {each}" for each in ("mean", "max", "tfidf")),
        *(
            f"transformer --from {{0}}/base --classifier logistic --pooling {each}"
            for each in ("mean", "max", "first", "wk")
        ),
    ],
)
def test_baselines_rank_what_is_easy(folder, options):
    (folder / "vectors").write_text("3 2\nrose 1 0\nfell 0 1\nlove -1 -1\n")
    sets = "--train stream/train --set stream/dev --iterations 3 --label claim"
    printed = trainer(folder, "baseline", *f"{options} {sets}".format(folder).split())
    assert json.loads(printed)["cross_validation"]["average_precision"] > 0.9
