"""A fact-check from its fields as some file wrote them."""

import datetime
import re
from collections.abc import Callable, Mapping

from monitor.errors import RejectError
from monitor.formats.dates import parse_time
from monitor.matches import FactCheck
from monitor.records import short_hash
from monitor.settings.values import DateOrder

Fields = Mapping[str, str]
# Where a record is in its file, and how to get its fields, so that a bad one spoils no other.
Found = tuple[str, Callable[[], Fields]]
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?=[T ]\d)")


def to_check(
    fields: Fields, library: str, order: DateOrder | None, warn: Callable[[str], None]
) -> FactCheck:
    """An unreadable date or link costs only itself."""
    # Half of a surrogate pair, left by a cut emoji, cannot be stored.
    given = {
        name: text
        for name, value in fields.items()
        if (text := value.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip())
    }
    if not any(map(str.isalnum, given.get("claim", ""))):  # a dash or a rule is no claim
        raise RejectError("it has no claim")
    date = given.pop("date", None)
    own_id = given.get("url") or made_id(given["claim"], given.get("publisher"))
    check = FactCheck.model_validate(
        {"id": own_id, **given, "library": library, "date": date and _day(date, order)}
    )
    if date and not check.date:
        warn(f"kept without its date, since {date[:40]!r} cannot be read as one")
    if "url" in given and not check.url:
        warn("kept without its link, which does not begin with http:// or https://")
    return check


def made_id(claim: str, publisher: str | None) -> str:
    """For a fact-check that has no id or address of its own."""
    return short_hash(claim + (publisher or ""))[:16]


def _day(text: str, order: DateOrder | None) -> datetime.date | None:
    """The day that the publisher wrote, which may be another in UTC."""
    time = parse_time(day[0] if (day := _ISO_DAY.match(text)) else text, order)
    return time and time.date()
