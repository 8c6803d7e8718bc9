"""Dates as they are typed after a flag."""

import re
from datetime import UTC, datetime, timedelta

from monitor.errors import StopError

_AGO = re.compile(r"(\d{1,5}) ?(h|hours?|d|days?|w|weeks?)(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_DAYS_BACK = {"today": 0, "yesterday": 1}


def typed_date(flag: str, text: str) -> datetime:
    from monitor.formats.dates import parse_time

    now, typed = datetime.now(UTC), text.strip().lower()
    if ago := _AGO.fullmatch(typed):
        return now - timedelta(hours=int(ago[1]) * _HOURS[ago[2][0]])
    if typed in _DAYS_BACK:
        return datetime(now.year, now.month, now.day, tzinfo=UTC) - timedelta(_DAYS_BACK[typed])
    if not (date := parse_time(text.strip(), None)):
        raise StopError(
            f"{flag} {text!r} is not a date, or can be read in two ways: "
            "write YYYY-MM-DD, or 7d or 24h for that long ago"
        )
    return date
