"""Where a report or an export goes: standard output, or a file that is whole or not there."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from monitor.errors import StopError

STANDARD_OUTPUT = Path("-")


@contextmanager
def destination(out: Path, db: Path) -> Iterator[BinaryIO]:
    if out == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = _checked(out.expanduser(), db.resolve())
    # Beside the target, because only a move within one file system is atomic.
    with TemporaryDirectory(prefix=".claimwatch-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            yield file
        draft.replace(target)


def _checked(out: Path, db: Path) -> Path:
    if out.exists() and not out.is_file():
        raise StopError(f"--out {out} is a folder or a device: name a file, or - for a pipe")
    if not (target := out.resolve()).parent.is_dir():
        raise StopError(f"--out {out}: there is no folder {target.parent}")
    # Some file systems ignore letter case.
    if str(target).lower() in (f"{db}{end}".lower() for end in ("", "-wal", "-shm", "-journal")):
        raise StopError(f"--out {out} would overwrite the store: name another file")
    return target
