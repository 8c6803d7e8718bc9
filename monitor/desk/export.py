"""Every claim that answers a query, streamed as JSON Lines, CSV or post ids."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Literal

from monitor.desk import spreadsheet
from monitor.desk.controls import json_line, without_controls
from monitor.errors import StopError
from monitor.stores.claims import ClaimRow
from monitor.stores.query import ClaimIndex, Query

Format = Literal["jsonl", "csv", "ids"]
_INTERNAL = {"terms", "dated", "author_key"}
_SUFFIXES: dict[str, Format] = {
    "": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".txt": "ids",
    ".ids": "ids",
}
_LINES: dict[Format, Callable[[ClaimRow], bytes]] = {
    "jsonl": lambda claim: json_line(claim.model_dump(mode="json", exclude=_INTERNAL)),
    "csv": spreadsheet.row,
    "ids": lambda claim: f"{without_controls(claim.post_id)}\n".encode(),
}


def format_of(out: Path) -> Format:
    if not (form := _SUFFIXES.get(out.suffix.lower())):
        raise StopError(
            f"--out {out}: {out.suffix} is not .jsonl, .csv or .txt. Rename it, or give --format"
        )
    return form


def write_export(
    file: BinaryIO, index: ClaimIndex, query: Query, limit: int | None, form: Format
) -> int:
    """Returns how many rows were written."""
    claims: Iterable[ClaimRow] = () if query.is_wordless else index.matching(query)
    if form == "ids":
        claims = _one_for_each_id(claims)
    if form == "csv":
        file.write(spreadsheet.header())
    written = 0
    for written, claim in enumerate(claims, 1):
        file.write(_LINES[form](claim))
        if written == limit:
            break
    return written


def _one_for_each_id(claims: Iterable[ClaimRow]) -> Iterator[ClaimRow]:
    seen: set[str] = set()
    for claim in claims:
        if claim.post_id not in seen:
            seen.add(claim.post_id)
            yield claim
