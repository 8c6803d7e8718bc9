"""Workers that share a GPU's process. Stand-ins take the model's place, so no GPU is needed."""

import os
import time
from contextlib import closing
from functools import partial

import pytest

from monitor.detect.manifest import find_model, read_manifest
from monitor.errors import StopError
from monitor.findings import Claim, Finding
from monitor.settings import AnalysisSettings
from monitor.workers import analysis, process
from monitor.workers.gpus import Gpu
from monitor.workers.pool import Workers
from monitor.workers.process import Question, WorkerLostError

MODEL = read_manifest(find_model("roberta"))


def on_gpu(number):
    def read(texts):
        if "kill" in texts:
            os._exit(9)
        return [f"{number} {os.getpid()}" for _ in texts]

    return read


def hanging_after_once(marker):
    if marker.exists():
        time.sleep(3600)
    marker.touch()
    return on_gpu(0)


def missing():
    raise StopError("the weights are missing")


def asking(_threads, ask):
    return lambda texts: [
        Finding(1, 1, (Claim(f"{reader} {os.getpid()}", (), 1, 1),)) for reader in ask(0, texts)
    ]


def workers_on(count, *loads):
    return closing(Workers(MODEL, count, 60, asking, gpus=[Gpu([each], 30) for each in loads]))


def test_each_gpu_has_one_copy_that_its_workers_share():
    with workers_on(3, partial(on_gpu, 0), partial(on_gpu, 1)) as workers:
        found = [each.detect(["a"])[0].claims[0].text.split() for each in workers._all]
    gpus, readers, askers = zip(*found, strict=True)
    assert gpus == ("0", "1", "0")
    assert (len(set(readers)), len(set(askers))) == (2, 3)


def test_a_post_that_takes_the_gpus_process_down_costs_only_itself():
    with workers_on(1, partial(on_gpu, 0)) as workers:
        assert workers.submit(["a", "kill", "b"]).findings().keys() == {"a", "b"}


def test_a_model_that_the_gpu_cannot_load_stops_the_run():
    with workers_on(1, missing) as workers, pytest.raises(StopError, match="weights are missing"):
        workers.warm_up()


def test_a_gpu_that_hangs_while_it_is_reloaded_stops_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_STARTS", 1)
    monkeypatch.setattr(process, "_LEAST_RELOAD_SECONDS", 0)
    with closing(Gpu([partial(hanging_after_once, tmp_path / "loaded")], 1)) as gpu:
        with pytest.raises(WorkerLostError):
            gpu.answer(Question(0, ["kill"]))
        with pytest.raises(StopError, match="hang while reloading"):
            gpu.answer(Question(0, ["a"]))


@pytest.mark.parametrize(
    ("settings", "gpus", "workers"),
    [
        ({"model": "compact"}, 0, 8),
        ({"model": "roberta"}, 0, 4),
        ({"model": "roberta", "quantise": False}, 0, 1),
        ({"model": "roberta", "head": "lesa"}, 0, 4),
        ({"model": "roberta", "head": "ct20"}, 0, 1),
        ({"model": "roberta"}, 1, 8),
    ],
)
def test_fewer_workers_start_where_each_holds_its_own_roberta(settings, gpus, workers, monkeypatch):
    monkeypatch.setattr(analysis, "usable_cores", lambda: 16)
    assert analysis.Analysis(AnalysisSettings(**settings)).usual_workers([None] * gpus) == workers
