"""Where records come from."""

from typing import Protocol

from monitor.records import Record

Position = dict[str, int]  # the next offset of each partition, or a feed's cursor


class Source(Protocol):
    def read(self, timeout: float) -> list[Record] | None:
        """The next few records: none if the wait ran out, and None once the source has ended."""

    def position(self) -> Position:
        """What has been read since this was last asked."""

    def commit(self, position: Position) -> None:
        """Note that everything before `position` is stored, and need not be read again."""

    def hold(self) -> None:
        """Read nothing but stay alive. Called about every second while the loop cannot read."""
