"""What each command does, as functions that print nothing."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import structlog

from monitor.detect.manifest import find_model
from monitor.errors import StopError
from monitor.loop import Ledger, Loop, Sink
from monitor.records import Deletion, Post, Reject
from monitor.settings import Settings
from monitor.sources.files import FileSource, find_files, read_files
from monitor.stores import Store
from monitor.workers import Workers

log = structlog.get_logger()
_REPORT_SECONDS = 30


@contextmanager
def open_store(settings: Settings, *, create: bool) -> Iterator[Store]:
    # A client is imported only when it is used, which keeps start-up short.
    if settings.elasticsearch:
        from monitor.stores.elastic import ElasticStore

        url = settings.elasticsearch.get_secret_value()
        with closing(ElasticStore(url, settings.index, create=create)) as store:
            yield store
            if create:
                store.refresh()
    else:
        from monitor.stores.sqlite import SqliteStore

        with closing(SqliteStore(settings.db, create=create)) as file:
            yield file


def _workers(settings: Settings) -> closing[Workers]:
    return closing(Workers(find_model(settings.model), settings.workers))


def detect(settings: Settings, paths: Sequence[Path], sink: Sink) -> Ledger:
    source = FileSource(paths, settings.source)
    with _workers(settings) as workers:
        return Loop(source, workers, sink).run()


def replay(settings: Settings, paths: Sequence[Path], report: Callable[[Ledger], None]) -> Ledger:
    source = FileSource(paths, settings.source)
    with _workers(settings) as workers, open_store(settings, create=True) as store:
        return Loop(source, workers, store.write).run(report)


def publish(settings: Settings, paths: Sequence[Path]) -> Ledger:
    """A broken line is logged and counted, since there is no store here to keep it in."""
    from monitor.sources import kafka

    ledger, files = Ledger(), find_files(paths)

    def records() -> Iterator[Post | Deletion]:
        for record in read_files(files, settings.source):
            ledger.add(record)
            if not isinstance(record, Reject):
                yield record

    kafka.publish(records(), _brokers(settings), settings.topic, settings.partitions)
    return ledger


def run(settings: Settings) -> Ledger:
    """The daemon. SIGTERM or SIGINT lets it store and commit what it has read, then return."""
    from monitor.sources.kafka import KafkaSource

    brokers, reported = _brokers(settings), time.monotonic()

    def report(ledger: Ledger) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_SECONDS:
            reported = time.monotonic()
            log.info("progress", **ledger.totals())

    with (
        _workers(settings) as workers,
        open_store(settings, create=True) as store,
        closing(KafkaSource(brokers, settings.topic, settings.group, settings.source)) as source,
    ):
        loop = Loop(source, workers, store.write)
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: loop.stopping.set())
        workers.warm_up()
        log.info("running", topic=settings.topic, group=settings.group, model=workers.manifest.name)
        ledger = loop.run(report)
    log.info("stopped", **ledger.totals())
    return ledger


def _brokers(settings: Settings) -> list[str]:
    if not settings.brokers:
        raise StopError("no Kafka brokers are set: give --brokers HOST:PORT")
    return settings.brokers
