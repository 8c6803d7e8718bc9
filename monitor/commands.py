"""What the commands on files do, as functions that print nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from monitor.batch import Ledger
from monitor.detect.manifest import find_model
from monitor.loop import Loop, Sink
from monitor.records import Reject
from monitor.settings import Settings
from monitor.sources.files import find_files, read_files
from monitor.sources.threaded import ThreadedSource
from monitor.stores import Store
from monitor.workers import Workers

_SENT_AT_ONCE = 5000


@contextmanager
def open_store(settings: Settings, *, create: bool) -> Iterator[Store]:
    # A client is imported only when it is used, which keeps start-up short.
    store: Store
    if settings.elasticsearch:
        from monitor.stores.elastic import ElasticStore

        store = ElasticStore(settings, create=create)
    else:
        from monitor.stores.sqlite import SqliteStore

        store = SqliteStore(settings.db, create=create)
    with closing(store):
        yield store


def open_workers(settings: Settings) -> closing[Workers]:
    return closing(Workers(find_model(settings.model), settings.workers, settings.worker_timeout))


def detect(settings: Settings, paths: Sequence[Path], sink: Sink) -> Ledger:
    records = read_files(find_files(paths), settings.source)
    with open_workers(settings) as workers:
        return Loop(ThreadedSource(records), workers, sink).run()


def replay(settings: Settings, paths: Sequence[Path], report: Callable[[Ledger], None]) -> Ledger:
    records = read_files(find_files(paths), settings.source)
    with open_workers(settings) as workers, open_store(settings, create=True) as store:
        loop = Loop(ThreadedSource(records), workers, store.write)
        loop.run(lambda _: report(loop.ledger))
        store.refresh()
    return loop.ledger


def publish(settings: Settings, paths: Sequence[Path]) -> Ledger:
    """A broken line is logged and counted, since there is no store here to keep it in."""
    from monitor.sources.producer import Publisher

    ledger, records = Ledger(), read_files(find_files(paths), settings.source)
    with closing(Publisher(settings)) as publisher:
        while some := list(islice(records, _SENT_AT_ONCE)):
            publisher.send(record for record in some if not isinstance(record, Reject))
            for record in some:
                ledger.add(record)
    return ledger
