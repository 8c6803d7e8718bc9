"""The one loop behind `detect`, `replay` and `run`: read, analyse, write, commit."""

import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from threading import Event

import structlog

from monitor.detect.findings import Finding
from monitor.detect.manifest import Manifest
from monitor.errors import RetryError, StopError
from monitor.records import Deletion, Post, Record, Reject
from monitor.sources import Position, Source
from monitor.workers import Job, Workers

log = structlog.get_logger()
_BATCH_CHARACTERS = 24_000  # of text for the model: a second or two of work for `compact`
_BATCH_RECORDS = 2000
_LINGER = 0.25  # seconds that a batch may wait to fill
_LONGEST_BACKOFF = 30.0


@dataclass(frozen=True)
class Batch:
    """Records in reading order, with the finding for each text that was analysed."""

    records: list[Record]
    findings: dict[str, Finding]
    model: Manifest

    def finding(self, post: Post) -> Finding | None:
        return None if post.skipped else self.findings[post.text]


# Returns only once the batch is durable. It may be given the same batch again.
Sink = Callable[[Batch], None]


@dataclass
class Ledger:
    """What a run read, repeats included: posts = analysed + the sum of skipped."""

    posts: int = 0
    analysed: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    deletions: int = 0
    rejected: int = 0
    claims: int = 0

    def add(self, record: Record, finding: Finding | None = None) -> None:
        match record:
            case Deletion():
                self.deletions += 1
            case Reject():
                self.rejected += 1
                log.warning(
                    "rejected", source=record.source, line=record.line, reason=record.reason
                )
            case Post():
                self.posts += 1
                if finding:
                    self.analysed += 1
                    self.claims += len(finding.claims)
                elif record.skipped:
                    self.skipped[record.skipped] += 1

    def totals(self) -> dict[str, object]:
        return vars(self) | {"skipped": dict(self.skipped)}


class Loop:
    def __init__(self, source: Source, workers: Workers, sink: Sink) -> None:
        self.ledger = Ledger()
        self.stopping = Event()  # set it, and `run` returns once what it has read is committed
        self._source, self._workers, self._sink = source, workers, sink
        self._in_flight: deque[tuple[list[Record], Job, Position]] = deque()
        self._ended = False

    def run(self, report: Callable[[Ledger], None] = lambda _: None) -> Ledger:
        """Go on until the source ends. `report` is called after each batch."""
        while self._in_flight or self._reading():
            has_room = self._reading() and len(self._in_flight) <= 2 * self._workers.count
            if has_room:
                self._start_batch()
            elif self._in_flight and not self._in_flight[0][1].wait(1):
                self._source.hold()
            while self._in_flight and self._in_flight[0][1].wait(0):
                self._finish_batch()
                report(self.ledger)
        return self.ledger

    def _reading(self) -> bool:
        return not self._ended and not self.stopping.is_set()

    def _start_batch(self) -> None:
        records: list[Record] = []
        texts: list[str] = []
        characters, deadline = 0, time.monotonic() + _LINGER
        while characters < _BATCH_CHARACTERS and len(records) < _BATCH_RECORDS:
            if (left := deadline - time.monotonic()) <= 0:
                break
            if (more := self._source.read(left)) is None:
                self._ended = True
                break
            records += more
            wanted = [each.text for each in more if isinstance(each, Post) and not each.skipped]
            texts += wanted
            characters += sum(map(len, wanted))
        position = self._source.position()
        if records or position:
            self._in_flight.append((records, self._workers.submit(texts), position))
        else:
            self._source.commit({})  # a quiet moment, for a commit that was put off

    def _finish_batch(self) -> None:
        """Write, then commit, oldest batch first.

        Committing first would lose the batch in a crash. Finishing a newer batch first would
        commit past an older one that is not stored yet.
        """
        records, job, position = self._in_flight.popleft()
        batch = Batch(records, job.findings(), self._workers.manifest)
        self._write(batch)
        self._source.commit(position)
        for record in records:
            self.ledger.add(record, batch.finding(record) if isinstance(record, Post) else None)

    def _write(self, batch: Batch) -> None:
        for attempt in count():
            try:
                self._sink(batch)
            except RetryError as error:
                if self.stopping.is_set():
                    raise StopError(
                        f"stopped with posts unstored and uncommitted: {error}"
                    ) from error
                delay = min(0.5 * 2 ** min(attempt, 10), _LONGEST_BACKOFF)
                log.warning("the store is unavailable", reason=str(error), retry_in=delay)
                until = time.monotonic() + delay
                while (left := until - time.monotonic()) > 0 and not self.stopping.is_set():
                    self._source.hold()
                    time.sleep(min(left, 1))
            else:
                return
