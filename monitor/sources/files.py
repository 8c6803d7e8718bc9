"""Records from files, folders and standard input: JSON Lines, plain or compressed."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import structlog

from monitor.errors import StopError
from monitor.formats import LARGEST_MESSAGE, decode
from monitor.records import Origin, Record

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
        for record in read_file(path, namespace):
            empty = False
            yield record
        if empty:
            log.warning("the file holds no posts", file=str(path))


def read_file(path: Path, namespace: str, only: Container[int] | None = None) -> Iterator[Record]:
    """The records of every line, or of the lines numbered in `only`."""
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
                if (only is None or number in only) and line.strip(_BLANK):
                    yield from decode(line, source, number, namespace)
        except _DAMAGED as error:
            reason = f"the file is cut off or damaged from here on: {error}"
            yield Origin(source, number + 1, namespace=namespace).reject(reason)


def _lines(stream: io.BufferedReader) -> Iterator[bytes]:
    """Lines without their ends. Of one past the limit, only enough is kept to reject it."""
    while line := stream.readline(LARGEST_MESSAGE + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(2**20)
        yield line.removesuffix(b"\n").removesuffix(b"\r")
