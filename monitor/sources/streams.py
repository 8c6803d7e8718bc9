"""A stream of bytes whose start can be looked at, and that gives all it holds before it fails."""

import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from monitor.formats.framing import CHUNK

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["DAMAGED", "Stream", "chunks_of", "zstd"]
DAMAGED = (
    *(EOFError, OSError, UnicodeError, zlib.error, lzma.LZMAError, zstd.ZstdError),
    *(tarfile.TarError, zipfile.BadZipFile),
)
_HEAD = 2**17  # bytes: enough for a sheet's title and header


def chunks_of(file: Any, size: int = CHUNK) -> Iterator[bytes]:
    return iter(lambda: file.read1(size), b"")


class Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.head = b""
        self.damage: Exception | None = None
        self._chunks, self._raises = chunks, True
        # A line of JSON says enough, and on a live pipe the next may be long in coming.
        while len(self.head) < _HEAD and not (self.head[:1] == b"{" and b"\n" in self.head):
            if not (chunk := self._next()):
                break
            self.head += chunk
        self._unread = memoryview(self.head)

    def for_records(self) -> io.BufferedReader:
        """Damage raises, so that half a record is never taken for a whole one."""
        return io.BufferedReader(self, CHUNK)

    def for_unpacking(self) -> io.BufferedReader:
        """Damage reads as the end, since raising would lose what a buffer holds by then."""
        self._raises = False
        return io.BufferedReader(self, CHUNK)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(self._next())
        if not self._unread and self.damage and self._raises:
            raise self.damage
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size

    def _next(self) -> bytes:
        try:
            return b"" if self.damage else next(filter(None, self._chunks), b"")
        except DAMAGED as error:
            self.damage = error
            return b""
