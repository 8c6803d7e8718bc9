"""Records from files, folders and standard input: JSON Lines, plain or compressed."""

import bz2
import gzip
import hashlib
import io
import lzma
import queue
import sys
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import structlog

from monitor.errors import StopError
from monitor.formats import LARGEST_MESSAGE, decode
from monitor.records import Record, Reject
from monitor.sources import Position

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

log = structlog.get_logger()
STANDARD_INPUT = Path("-")
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_DAMAGED = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError)
_BLANK = b" \t\r\n\xef\xbb\xbf"
_READ_AHEAD = 4096  # records


def find_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and those under the folders named, hidden ones aside."""
    found: list[Path] = []
    for path in paths:
        if path != STANDARD_INPUT and path.is_dir():
            inside = sorted(
                file
                for file in path.rglob("*")
                if file.is_file()
                and not any(part.startswith(".") for part in file.relative_to(path).parts)
            )
            if not inside:
                raise StopError(f"the folder {path} holds no files")
            found += inside
        elif path == STANDARD_INPUT or path.exists():
            found.append(path)
        else:
            raise StopError(f"no such file or folder: {path}")
    return found


def read_files(paths: Iterable[Path], namespace: str) -> Iterator[Record]:
    for path in paths:
        empty = True
        for record in _read_file(path, namespace):
            empty = False
            yield record
        if empty:
            log.warning("the file holds no posts", file=str(path))


def _read_file(path: Path, namespace: str) -> Iterator[Record]:
    piped = path == STANDARD_INPUT
    source = "standard input" if piped else str(path.absolute())
    number = 0
    with ExitStack() as stack:
        stream = stack.enter_context(open(0 if piped else path, "rb", closefd=not piped))
        start = stream.peek(8)
        for magic, decompress in _DECOMPRESSORS.items():
            if start.startswith(magic):
                stream = stack.enter_context(decompress(stream))
        try:
            for number, line in enumerate(_lines(stream), 1):
                if line.strip(_BLANK):
                    yield from decode(line, source, number, namespace)
        except _DAMAGED as error:
            reason = f"the file is cut off or damaged from here on: {error}"
            nothing = hashlib.sha256().hexdigest()
            yield Reject(source=source, line=number + 1, sha256=nothing, reason=reason)


def _lines(stream: io.BufferedReader) -> Iterator[bytes]:
    """Lines without their ends. Of one past the limit, only enough is kept to reject it."""
    while line := stream.readline(LARGEST_MESSAGE + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(2**20)
        yield line.removesuffix(b"\n").removesuffix(b"\r")


class FileSource:
    """Reads on a thread, so that a quiet pipe does not hold back the results of what it sent."""

    def __init__(self, paths: Sequence[Path], namespace: str) -> None:
        self._queue: queue.Queue[Record | Exception | None] = queue.Queue(_READ_AHEAD)
        records = read_files(find_files(paths), namespace)
        threading.Thread(target=self._fill, args=[records], daemon=True).start()

    def read(self, timeout: float) -> list[Record] | None:
        try:
            item = self._queue.get(timeout=timeout)
        except queue.Empty:
            return []
        if isinstance(item, Exception):
            raise item
        return None if item is None else [item]

    def position(self) -> Position:
        return {}

    def commit(self, position: Position) -> None:
        """A file is read from its start each time, which repeatable writes make harmless."""

    def hold(self) -> None:
        """A file can wait."""

    def _fill(self, records: Iterator[Record]) -> None:
        try:
            for record in records:
                self._queue.put(record)
            self._queue.put(None)
        except Exception as error:  # raised again in `read`
            self._queue.put(error)
