"""The rows of `claims`: one flat document for each claim, derived from its post's row."""

import re
import unicodedata
from datetime import datetime
from functools import lru_cache

import snowballstemmer

from monitor.detect.clean import Span
from monitor.records import Frozen
from monitor.stores.rows import Row, short_hash

_STEMMER = snowballstemmer.stemmer("english")
_TERM = re.compile(r"[^\W_]+")
# Signs that change what is claimed stay in a fingerprint: "-5%" is not "5%", nor "X?" "X".
_WORDING = re.compile(r"\d+(?:[.,]\d+)*|[^\W_]+|[%$\u00a3\u20ac\u20b9?<>+]|(?<!\w)-(?=\d)")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")  # so that "alder" finds what was #PortAlder
_LONGEST_TERM = 60


class ClaimRow(Frozen):
    key: str
    post_key: str
    post_id: str
    platform: str
    text: str
    spans: tuple[Span, ...]
    score: float
    check_worthiness: float
    rewritten: bool = False
    post_text: str
    cut: bool
    author: str | None
    created_at: datetime | None
    time: datetime | None
    url: str | None
    urls: tuple[str, ...] = ()
    quote_of: str | None = None
    author_verified: bool | None = None
    author_friends: int | None = None
    author_followers: int | None = None
    author_created_at: datetime | None = None
    reposts: int
    likes: int
    model: str
    terms: str
    fingerprint: str  # the same for claims in the same words


def claim_key(post_key: str, slot: int) -> str:
    return f"{post_key}#{slot}"


def claims_of(row: Row) -> list[ClaimRow]:
    if not (version := row.version):
        return []
    return [
        ClaimRow(
            key=claim_key(row.key, slot),
            post_key=row.key,
            post_id=version.post_id,
            platform=re.split("[/:]", row.key)[0],
            text=claim.text,
            spans=claim.spans,
            score=claim.score,
            check_worthiness=claim.check_worthiness,
            rewritten=claim.rewritten,
            post_text=version.text or "",
            cut=version.cut,
            author=version.author,
            created_at=row.created_at,
            time=row.time,
            url=version.url,
            urls=version.urls,
            quote_of=version.quote_of,
            **{f"author_{name}": value for name, value in vars(version.account).items()},
            reposts=row.reposts,
            likes=row.likes,
            model=row.model or "",
            terms=" ".join(dict.fromkeys(terms(f"{claim.text} {_CAMEL.sub(' ', claim.text)}"))),
            fingerprint=short_hash(" ".join(_WORDING.findall(_folded(claim.text)))),
        )
        for slot, claim in enumerate(version.claims)
    ]


def terms(text: str) -> list[str]:
    """Stems to index and to search for. Made here, so that both stores match alike."""
    return [_stem(word[:_LONGEST_TERM]) for word in _TERM.findall(_folded(text))]


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(50_000)
def _stem(word: str) -> str:
    return str(_STEMMER.stemWord(word))
