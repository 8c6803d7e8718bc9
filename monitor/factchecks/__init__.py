"""Earlier fact-checks, and the matches between them and claims."""

import datetime
from typing import Annotated

from pydantic import ConfigDict, Field

from monitor.records import Frozen, Label, Link, SourceName

LONGEST_CLAIM = 10_000  # characters
MOST_STORED = 3  # matches for one claim
REVISION = "factchecks"  # the key of the library's revision among a store's places


class FactCheck(Frozen):
    """What a publisher checked, and its own verdict."""

    id: Annotated[str, Field(min_length=1, max_length=2100)]
    library: SourceName
    claim: Annotated[str, Field(min_length=1, max_length=LONGEST_CLAIM)]
    title: Label | None = None
    claimant: Label | None = None
    publisher: Label | None = None
    date: datetime.date | None = None
    url: Link = None
    verdict: Annotated[str, Field(max_length=LONGEST_CLAIM)] | None = None


class Match(FactCheck):
    """A suggestion that a fact-check is about a claim. The verdict is its publisher's."""

    score: Annotated[float, Field(ge=0, le=1)]


class Entry(Frozen):
    """A fact-check as a store keeps it."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    key: str
    check: FactCheck
    meaning: bytes  # the sentence encoder's vector, so that it is computed once
    stems: str = ""  # likewise, so that a library loads quickly
    removed: bool = False  # it stays, or the library's revision would go back
    revision: int = 1  # how often it has been written. The library's is the sum of these
    matched_back: bool = False  # over the claims that were stored before it
