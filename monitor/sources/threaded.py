"""A source over any iterator, read on a thread so that a quiet one does not hold up the loop."""

import queue
import threading
from collections.abc import Callable, Iterator

from monitor.records import Record
from monitor.sources import Position

_READ_AHEAD = 4096  # records


class ThreadedSource:
    def __init__(
        self,
        items: Iterator[Record | Position],
        save: Callable[[Position], None] | None = None,
    ) -> None:
        """A position among `items` goes to `save` once all before it are stored."""
        self._save = save
        self._read: Position = {}
        self._queue: queue.Queue[Record | Position | Exception | None] = queue.Queue(_READ_AHEAD)
        threading.Thread(target=self._fill, args=[items], daemon=True).start()

    def read(self, timeout: float) -> list[Record] | None:
        try:
            item = self._queue.get(timeout=timeout)
        except queue.Empty:
            return []
        if isinstance(item, Exception):
            raise item
        if isinstance(item, dict):
            self._read |= item
            return []
        return None if item is None else [item]

    def position(self) -> Position:
        position, self._read = self._read, {}
        return position

    def commit(self, position: Position) -> None:
        if position and self._save:
            self._save(position)

    def hold(self) -> None:
        """The thread waits by itself when the queue is full."""

    def _fill(self, items: Iterator[Record | Position]) -> None:
        try:
            for item in items:
                self._queue.put(item)
            self._queue.put(None)
        except Exception as error:  # raised again in `read`
            self._queue.put(error)
