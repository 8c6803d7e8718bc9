"""`fit`: from a sheet of one's own labels to a model."""

import json

import pytest

from monitor.detect.manifest import (
    read_manifest,
)
from monitor.errors import StopError
from tests.support.tiny import posts, trainer


def test_own_labels_become_a_model_in_one_command(exported, tmp_path):
    rows = (f"{'Yes' if row['claim'] else 'no'};{row['text']}\n" for row in posts(range(1, 10)))
    (labels := tmp_path / "Mine.CSV").write_text("My labels\n\nLabel;Text\n" + "".join(rows))
    options = "--out", tmp_path / "mine", "--base", exported / "base", "--passes", 40
    printed = json.loads(trainer(exported, "fit", labels, *options).splitlines()[-1])
    assert (printed["model"], printed["set"]) == ("mine", "Mine.CSV/dev")
    assert printed["accuracy"] > 0.9
    assert printed["old"]["rows"] == printed["rows"]
    assert read_manifest(tmp_path / "mine").held_out == ["Mine.CSV/dev", "Mine.CSV/calibration"]
    assert str(tmp_path) not in read_manifest(tmp_path / "mine").model_dump_json()
    labels.write_text("text,label\na,maybe\n")
    with pytest.raises(StopError, match="line 2: 'maybe' is not a label"):
        trainer(exported, "fit", labels, *options)


@pytest.mark.parametrize(("kind", "passes"), [("compact", 1000), ("roberta", 60)])
def test_fit_goes_on_from_a_model_as_export_writes_it(exported, tmp_path, kind, passes):
    """These labels rank the other way round from those that it was trained on."""
    rows = (f"{r['text']},{r['claim'] * (3 - r['check_worthy'])}\n" for r in posts(range(1, 10)))
    (labels := tmp_path / "mine.csv").write_text("text,level\n" + "".join(rows))
    options = "--out", tmp_path / "mine", "--passes", passes, "--base"
    printed = json.loads(trainer(exported, "fit", labels, *options, exported / kind))
    assert printed["worth_average_precision"] > printed["old"]["worth_average_precision"] + 0.3
    old, new = read_manifest(exported / kind), read_manifest(tmp_path / "mine")
    assert (printed["old"]["model"], new.kind, new.claim) == (old.name, kind, old.claim)
    assert new.scores["mine.csv/dev"].items() <= printed.items()
    with pytest.raises(StopError, match="--ranks is for yes and no"):
        trainer(exported, "fit", labels, *options, exported / "base", "--ranks")
