"""Pairs of a claim and a text, for a model that tells whether one fact-check would answer both.

    pairs(data, "feeds")  # data is the folder that holds recent/, checked/ and ct20_task2/

A pair has one of three answers:

- `repeats`: the text asserts, reports or presupposes the claim, in any words and among any others.
  A rounded number or a missing detail is still the same claim.
- `denies`: the text rejects, debunks or mocks the claim, reports that someone denied it, or states
  something that rules it out ("lost the vote" against "won the vote").
- `other`: the text makes another claim. Another number, place, person or event is another claim,
  and so is another step of one story ("sued" against "lost the suit").

Two files in trainer/data are model-labelled, and hold tab-separated fields:

- pairs-feeds.tsv has a claim, then the posts that repeat it, that deny it, and that were read and
  do neither. Posts of recent/ are named by `text_hash`. They were read in clusters of similar
  wording, and those that left doubt are not listed. The claims are model-written, and about one in
  nine is another line's claim reversed or with a detail changed. No post of stories/ or
  modern/dev, nor a near copy of one, is among them.
- pairs-invented.tsv has a claim, then a text that repeats it, one that denies it and a near miss.
  All are made up. Slots such as {person} are left for `name_swapper`, which must fill a pair's two
  texts with the same names.

The other sets are public ones in checked/, labelled by their makers:

- clan and ct22 pair a fact-checker's wording with the post that was checked. They hold only
  `repeats`, although some of those posts need their picture and a few correct the claim.
- emergent pairs a rumour with headlines. One that only reports the rumour counts as repeating it.
- twitter_url pairs two tweets that link one article. They are lower-cased and tokenised.
"""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from trainer.datasets.leaks import HeldOut
from trainer.datasets.levels import json_records, recent, text_hash
from trainer.datasets.readers import checkthat_2020_matches

_DATA = Path(__file__).parents[1] / "data"
Answer = Literal["repeats", "denies", "other"]
_ANSWERS: tuple[Answer, ...] = ("repeats", "denies", "other")


class Pair(NamedTuple):
    claim: str
    text: str
    answer: Answer


def pairs(root: Path, name: str) -> Iterator[Pair]:
    """The pairs of one of `SETS`. A labelled post that `root` does not hold is left out."""
    return SETS[name](root)


def _feeds(root: Path) -> Iterator[Pair]:
    known = {text_hash(row.text): row.text for row in recent(root / "recent", "all")}
    for claim, answer, keys in _shipped("feeds"):
        yield from (Pair(claim, known[key], answer) for key in keys.split() if key in known)


def _invented(_root: Path) -> Iterator[Pair]:
    return (Pair(claim, text, answer) for claim, answer, text in _shipped("invented"))


def _shipped(name: str) -> Iterator[tuple[str, Answer, str]]:
    for line in (_DATA / f"pairs-{name}.tsv").read_text("utf-8").splitlines():
        claim, *fields = line.split("\t")
        yield from ((claim, *each) for each in zip(_ANSWERS, fields, strict=True))


def _clan(root: Path) -> Iterator[Pair]:
    for post in json_records(root / "checked" / "clan.jsonl.xz"):
        yield Pair(post["claim"], post["text"], "repeats")


def _checkthat_2022(root: Path) -> Iterator[Pair]:
    """Task 2A holds the dev tweets of 2020's task 2, on which matching is measured."""
    held_out = HeldOut(row.text for row in checkthat_2020_matches(root / "ct20_task2", "dev"))
    checks = json_records(root / "checked" / "ct22_2a_factchecks.jsonl.xz")
    claims = {check["vclaim_id"]: check["vclaim"] for check in checks}
    for tweet in json_records(root / "checked" / "ct22_2a_tweets.jsonl"):
        # Most end with a dash, the author and the date, which a post in a feed does not.
        text = tweet["text"].rpartition("\u2014")[0] or tweet["text"]
        if text not in held_out:
            yield from (Pair(claims[key], text.strip(), "repeats") for key in tweet["factchecks"])


def _emergent(root: Path) -> Iterator[Pair]:
    with (root / "checked" / "emergent.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            answer: Answer = "denies" if row["articleHeadlineStance"] == "against" else "repeats"
            yield Pair(row["claimHeadline"], row["articleHeadline"], answer)


def _twitter_url(root: Path) -> Iterator[Pair]:
    for row in json_records(root / "checked" / "twitter_url.jsonl.xz"):
        yield Pair(row["a"], row["b"], "repeats" if row["same"] else "other")


SETS: dict[str, Callable[[Path], Iterator[Pair]]] = {
    "feeds": _feeds,
    "invented": _invented,
    "clan": _clan,
    "ct22": _checkthat_2022,
    "emergent": _emergent,
    "twitter_url": _twitter_url,
}
