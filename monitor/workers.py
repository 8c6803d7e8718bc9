"""Worker processes that each hold the model, behind a cache of recent texts."""

import multiprocessing
import os
import signal
import threading
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.detect.findings import Finding
from monitor.detect.manifest import read_manifest
from monitor.errors import StopError

if TYPE_CHECKING:
    from monitor.detect.detector import Detector

_REMEMBERED_CHARACTERS = 5_000_000
_MOST_BY_DEFAULT = 8  # about as many as one reading process can feed
_DIED = "a worker process died, perhaps out of memory: try fewer --workers"
_Slot = tuple[Future[list[Finding]], int]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Job:
    """The findings of some texts, when they are ready."""

    slots: dict[str, _Slot]

    def wait(self, timeout: float) -> bool:
        return not wait({future for future, _ in self.slots.values()}, timeout).not_done

    def findings(self) -> dict[str, Finding]:
        try:
            return {text: future.result()[at] for text, (future, at) in self.slots.items()}
        except BrokenProcessPool as error:
            raise StopError(_DIED) from error


class Workers:
    """A text that was seen lately, such as a repost's, reuses its analysis, finished or not."""

    def __init__(self, folder: Path, count: int | None) -> None:
        self.manifest = read_manifest(folder)
        # RoBERTa is large, and may be on a GPU: one copy, with every core behind it.
        default = min(usable_cores(), _MOST_BY_DEFAULT) if self.manifest.kind == "compact" else 1
        self.count = count or default
        self._model = folder, max(1, usable_cores() // self.count)
        # Forking would copy the Kafka client's threads and sockets.
        spawn = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(self.count, spawn, _prepare_worker)
        self._recent: OrderedDict[str, _Slot] = OrderedDict()
        self._remembered = 0

    def warm_up(self) -> None:
        """Load the model now, so that a broken one stops the run before anything is read."""
        self.submit(["The council approved the budget on Monday."]).findings()

    def submit(self, texts: Iterable[str]) -> Job:
        wanted = list(dict.fromkeys(texts))
        if new := [text for text in wanted if text not in self._recent]:
            try:
                future = self._pool.submit(_detect, *self._model, new)
            except BrokenProcessPool as error:
                raise StopError(_DIED) from error
            self._recent.update((text, (future, at)) for at, text in enumerate(new))
            self._remembered += sum(map(_weight, new))
        job = Job({text: self._recent[text] for text in wanted})
        for text in wanted:
            self._recent.move_to_end(text)
        while self._remembered > _REMEMBERED_CHARACTERS:
            self._remembered -= _weight(self._recent.popitem(last=False)[0])
        return job

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _weight(text: str) -> int:
    return len(text) + 100  # even an empty text has a finding


def _prepare_worker() -> None:
    # Ctrl-C and a service manager signal the whole group; the parent decides when workers end.
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)
    else:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _detector(folder: Path, threads: int) -> "Detector":
    from monitor.detect.detector import Detector

    return Detector(folder, threads)


def _detect(folder: Path, threads: int, texts: list[str]) -> list[Finding]:
    return _detector(folder, threads).detect(texts)
