"""Finds a sheet's separator and header, and which column holds what."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from monitor.errors import UnreadableError

_SEPARATORS = "\t,;|"
_TITLE_LINES = 30
# Each field's usual names, best first. Names between the same bars are equally good.
_NAMES = {
    "text": "fulltext | text | tweettext posttext rawcontent originaltweet tweetcontent postcontent"
    " | tweet content body message | post caption comment sentence",
    "id": "idstr | tweetid statusid postid | id",
    "author": "authorusername userscreenname | screenname | username handle authorhandle | author"
    " | user | authorname | name",
    "date": "createdat | tweetcreated tweetcreatedat datetime publishdate postedat postdate"
    " tweetdate tweetat datecreated | date | timestamp | created published | time",
    "language": "lang | language | tweetlanguage",
    "url": "tweeturl posturl statusurl | permalink | link | url",
    "time": "time",
    "zone": "timezone",
    "author_id": "authorid | useridstr | userid",
    "reposts": "publicmetricsretweetcount | retweetcount retweetscount | retweets | nretweets",
    "likes": "publicmetricslikecount | favoritecount likecount likescount | likes | favorites",
    "replies": "publicmetricsreplycount | replycount repliescount | replies",
    "quotes": "publicmetricsquotecount | quotecount",
    "verified": "authorverified | userverified | verified",
    "friends": "authorpublicmetricsfollowingcount | userfriendscount userfriends | friendscount",
    "followers": "authorpublicmetricsfollowerscount | userfollowerscount userfollowers"
    " | followerscount",
    "joined": "authorcreatedat | usercreatedat usercreated accountcreatedat",
    "urls": "entitiesurls | urls | outlinks | urlsexpandedurl",
    "quote_of": "referencedtweetsquotedid | quotedstatusid",
    "original": "referencedtweetsretweetedid",
    "original_author": "retweetedusername",
    "original_author_id": "retweeteduserid",
}
_TIERS = {field: [tier.split() for tier in names.split("|")] for field, names in _NAMES.items()}
_KNOWN = {name for tiers in _TIERS.values() for tier in tiers for name in tier}
_TWITTER = re.compile(r"tweet|screenname|statusid|conversationid")


@dataclass(frozen=True)
class Header:
    line: int  # 0 when there is none, and columns are given by number
    separator: str
    names: list[str]
    columns: dict[str, int]

    @property
    def is_twitters(self) -> bool:
        return any(_TWITTER.search(_plain(name)) for name in self.names)

    @property
    def is_twarcs(self) -> bool:
        return any(name.startswith(("__twarc", "referenced_tweets.")) for name in self.names)


def find_header(start: str, chosen: Mapping[str, str]) -> Header | None:
    """The best header among the first lines, or None if no line names a column of text."""
    given = chosen.get("text", "")
    texts = {_plain(given)} if given and not given.isdecimal() else _names_of("text")
    found = [
        (len(_KNOWN.intersection(map(_plain, names))), len(names) > 1, -line, separator, names)
        for line, separator, names in _first_rows(start)
        if texts.intersection(map(_plain, names))
    ]
    if found:
        *_, line, separator, names = max(found, key=lambda each: each[:3])
        # A line that is just "Text" is no title's end unless the file starts with it.
        if len(names) > 1 or not any(start.split("\n")[: -line - 1]) or given:
            return Header(-line, separator, names, _columns(names, chosen))
    if given.isdecimal():
        _, separator, cells = widest_row(start)
        return Header(0, separator, [""] * len(cells), _columns([""] * len(cells), chosen))
    return None


def widest_row(start: str) -> tuple[int, str, list[str]]:
    """Of the first rows with the most usual number of cells, above one if there are any."""
    rows = list(_first_rows(start))
    usual = Counter((separator, len(cells)) for _, separator, cells in rows if len(cells) > 1)
    shape = max(usual, key=lambda each: (usual[each], each[1]), default=None)
    return next((row for row in rows if shape in (None, (row[1], len(row[2])))), (1, ",", []))


def _first_rows(start: str) -> Iterator[tuple[int, str, list[str]]]:
    numbered = ((number, line) for number, line in enumerate(start.split("\n"), 1) if line.strip())
    for number, line in islice(numbered, _TITLE_LINES):
        for separator in _SEPARATORS:
            yield number, separator, next(csv.reader([line], delimiter=separator))


def _columns(names: list[str], chosen: Mapping[str, str]) -> dict[str, int]:
    plain = [_plain(name) for name in names]
    columns = {field: _chosen(field, name, names) for field, name in chosen.items()}
    for field, tiers in _TIERS.items():
        found = ([at for at, name in enumerate(plain) if name in tier] for tier in tiers)
        places = [at for at in next(filter(None, found), []) if at not in columns.values()]
        if field not in chosen and len(places) > 1 and field in ("text", "id"):
            raise _ambiguous(field, places, names)
        if field not in chosen and places:
            columns[field] = places[0]
    return {field: at for field, at in columns.items() if at >= 0}


def _chosen(field: str, given: str, names: list[str]) -> int:
    """The column that an option names, or -1 for "none"."""
    places = [at for at, name in enumerate(names) if _plain(name) == _plain(given)]
    if len(places) > 1:
        raise _ambiguous(field, places, names)
    if places:
        return places[0]
    if given.lower() == "none" and field != "text":
        return -1
    if given.isdecimal() and 0 < int(given) <= len(names):
        return int(given) - 1
    raise UnreadableError(f"--{field}-column {given!r} is not one of its columns: {listed(names)}")


def _ambiguous(field: str, places: list[int], names: list[str]) -> UnreadableError:
    rivals = " and ".join(f"{names[at]!r} ({at + 1})" for at in places)
    return UnreadableError(
        f"the {field} could be in the columns {rivals}: give --{field}-column its name or number"
    )


def listed(names: list[str]) -> str:
    """Long cells are left out: they may be posts, which no reject holds."""
    short = [repr(name) if len(name) <= 30 else "..." for name in names[:20]]
    return ", ".join(short) + " and more" * (len(names) > 20)


def _names_of(field: str) -> set[str]:
    return {name for tier in _TIERS[field] for name in tier}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
