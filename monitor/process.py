"""One worker process, which holds the model and is replaced when it dies or hangs."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from monitor.detect.findings import Finding
from monitor.errors import StopError

Detect = Callable[[Sequence[str]], list[Finding]]
_WARM_UP = ["The council approved a budget of $4 million on Monday, and the mayor signed it."]
_STARTS = 3
_CLOSED = "the workers were closed"


class WorkerLostError(Exception):
    """The worker died, hung or failed on its texts. The next call gets a new one."""


class WorkerProcess:
    """Used by one thread, though any may `close` it."""

    def __init__(self, load: Callable[[], Detect], timeout: float) -> None:
        """`load` runs in the worker, so it must pickle."""
        self._load, self._timeout = load, timeout
        self._running: tuple[BaseProcess, Connection] | None = None
        self._closed = False
        self._starting = threading.Lock()

    def detect(self, texts: list[str]) -> list[Finding]:
        process, pipe = self._running or self._start()
        # Killing it also frees this thread from a write to a worker that no longer reads.
        due = time.monotonic() + self._timeout
        watchdog = threading.Timer(self._timeout, process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            pipe.send(texts)
            reply: list[Finding] | str = pipe.recv()
        except (EOFError, OSError):
            reply = f"no answer in {self._timeout:g} s" if time.monotonic() >= due else "it died"
        finally:
            watchdog.cancel()
        if isinstance(reply, str):
            self._stop()
            raise StopError(_CLOSED) if self._closed else WorkerLostError(reply)
        return reply

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if running := self._running:
                running[0].kill()
                running[0].join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        # Forking would copy the Kafka client's threads and sockets.
        context = multiprocessing.get_context("spawn")
        for _ in range(_STARTS):
            with self._starting:
                if self._closed:
                    raise StopError(_CLOSED)
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(theirs, self._load), daemon=True)
                process.start()
                theirs.close()
                self._running = process, ours
            with suppress(EOFError, OSError):
                if problem := ours.recv():  # with no deadline: it may be downloading the model
                    raise StopError(problem)
                return process, ours
            self._stop()
        raise StopError("workers die while loading the model: if memory is short, lower --workers")

    def _stop(self) -> None:
        with self._starting:
            if self._running:
                (process, pipe), self._running = self._running, None
                process.kill()
                process.join()
                pipe.close()


def _serve(pipe: Connection, load: Callable[[], Detect]) -> None:
    # Ctrl-C and a service manager signal every process; the parent decides when workers end.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    os.environ.update(TOKENIZERS_PARALLELISM="false", OPENBLAS_NUM_THREADS="1")
    threading.Thread(target=_follow_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has gone
        try:
            detect = load()
            detect(_WARM_UP)
        except Exception as error:
            known = isinstance(error, StopError)
            pipe.send(str(error) if known else f"the model does not work: {error!r}")
            return
        pipe.send(None)
        while True:
            texts = pipe.recv()
            try:
                pipe.send(detect(texts))
            except Exception as error:  # its message could quote a post
                pipe.send(f"it raised {type(error).__name__}")


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
