"""The sets that are labelled with four levels, and the recent posts that they are drawn from.

Level 0 is no claim, 1 a claim of no public consequence, 2 routine news, and 3 a claim that a
fact-checking desk would take up.
"""

import csv
import hashlib
import json
import lzma
from collections.abc import Iterator
from dataclasses import replace
from math import nan
from pathlib import Path
from typing import Any
from zlib import crc32

from trainer.datasets.rows import Row, labels_at

_DATA = Path(__file__).parents[1] / "data"
FEEDS = "birdwatch congress election firehose groups headlines nytimes truth vaccines"
_CHECKED_TEXTS = {
    "clan.jsonl.xz": ("text", "claim"),
    "liar_new.jsonl.xz": ("statement",),
    "ct22_2a_factchecks.jsonl.xz": ("vclaim",),
    "ct22_2a_tweets.jsonl": ("text",),
}
_KEPT_OUT = 5  # one checked post in so many


def modern(folder: Path, split: str) -> Iterator[Row]:
    for post in json_records(folder / f"{split}.jsonl"):
        yield Row.at_level(post["text"], post["level"], post["source"])


def recent(folder: Path, split: str) -> Iterator[Row]:
    """The posts that may be English, with no labels."""
    for feed in FEEDS.split() if split == "all" else [split]:
        for post in json_records(folder / f"{feed}.jsonl.xz"):
            if (post.get("lang") or "en").startswith("en"):
                yield Row(post["text"], nan, source=feed)


def stories(folder: Path, _split: str) -> Iterator[Row]:
    for feed in ("election", "vaccines"):
        yield from (Row(post["text"], 1) for post in json_records(folder / f"{feed}-posts.jsonl"))


def checked(folder: Path, split: str) -> Iterator[Row]:
    """A fifth of the posts that fact-checkers really checked, or their wording of those claims."""
    for post in json_records(folder / "clan.jsonl.xz"):
        if crc32(post["text"].encode()) % _KEPT_OUT == 0:
            yield Row(post["claim" if split == "dev_claims" else "text"], 1)


def levels(root: Path, split: str) -> Iterator[Row]:
    if split == "stream":
        return _stream(root / "stream")
    if split == "contrasts":
        return (Row.at_level(text, float(level)) for level, text in _shipped(split))
    if split in ("feeds", "named"):
        return _by_hash(split, (row.text for row in recent(root / "recent", "all")))
    return _by_hash(
        split,
        (
            record[field]
            for file, fields in _CHECKED_TEXTS.items()
            for record in json_records(root / "checked" / file)
            for field in fields
        ),
    )


def text_hash(text: str) -> str:
    """Other people's posts cannot be passed on, so each label names its text by this."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _by_hash(split: str, texts: Iterator[str]) -> Iterator[Row]:
    """A line holds a level, a hash and, for a post of several sentences, each one's start:level."""
    known = {text_hash(text): text for text in texts}
    for level, key, *parts in _shipped(split):
        if key in known:
            pairs = (part.split(":") for part in "".join(parts).split())
            sentences = tuple((int(start), labels_at(float(own))) for start, own in pairs)
            yield replace(Row.at_level(known[key], float(level)), sentences=sentences)


def _stream(folder: Path) -> Iterator[Row]:
    """stream/train, whose check-worthy posts were read again to tell level 3 from level 2."""
    with (folder / "levels.tsv").open(encoding="utf-8", newline="") as file:
        again = {row["id"]: int(row["level"]) for row in csv.DictReader(file, delimiter="\t")}
    for post in json_records(folder / "train.jsonl"):
        yield Row.at_level(
            post["text"], again.get(post["id"], post["claim"] + post["check_worthy"])
        )


def _shipped(split: str) -> list[list[str]]:
    lines = (_DATA / f"levels-{split}.tsv").read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines]


def json_records(path: Path) -> Iterator[dict[str, Any]]:
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as file:
        yield from map(json.loads, file)
