"""A user's small sheet of something other than posts, such as labels or outlets' ratings."""

import io
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from monitor.errors import RejectError, StopError, UnreadableError
from monitor.formats.sheets.cells import rows
from monitor.formats.sheets.header import Header, Names, find_header, listed, start_of, widest_row


def read_table(
    path: Path,
    usual: Names,
    required: Collection[str],
    chosen: Mapping[str, str],
    encoding: str = "utf-8",
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and fields. Any fault stops the command, since a part would mislead."""
    try:
        content = path.read_bytes().decode(encoding).encode()
    except UnicodeError as error:
        raise StopError(f"{path} is not in {encoding}: save it as CSV in UTF-8") from error
    header = _header(path, start_of(content[: 2**17]), usual, required, chosen)
    for line, cells in rows(io.BufferedReader(io.BytesIO(content)), header):
        if isinstance(cells, RejectError):
            raise StopError(f"{path}, line {line}: {cells}")
        if any(map(str.strip, cells[len(header.names) :])):
            raise StopError(f"{path}, line {line}: more cells than the header has")
        padded = cells + [""] * len(header.names)
        yield line, {field: padded[at].strip() for field, at in header.columns.items()}


def _header(
    path: Path, start: str, usual: Names, required: Collection[str], chosen: Mapping[str, str]
) -> Header:
    try:
        header = find_header(start, usual, chosen)
    except UnreadableError as error:
        raise StopError(f"{path}: {error}") from error
    missing = [field for field in required if not header or field not in header.columns]
    if missing or not header:
        names = header.names if header else widest_row(start)[2]
        raise StopError(f"{path} needs a column named {missing[0]!r}, and has {listed(names)}")
    return header
