"""A claim's posts and reposts, counted into the bars of a small chart."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

_BARS = 24
# The shortest gives two days: the last, and the one that growth compares it with.
_STEPS = {
    "2 hours": timedelta(hours=2),
    "4 hours": timedelta(hours=4),
    "8 hours": timedelta(hours=8),
    "day": timedelta(1),
    "2 days": timedelta(2),
    "week": timedelta(7),
    "30 days": timedelta(30),
    "90 days": timedelta(90),
    "year": timedelta(365),
}


@dataclass(frozen=True)
class Bar:
    end: datetime
    count: int
    recent: bool  # it lies within the last day


@dataclass(frozen=True)
class Chart:
    start: datetime
    step: str  # the time that a bar covers
    bars: list[Bar]
    peak: Bar
    outside: int  # posts and reposts that no bar holds


def chart(times: list[float], since: datetime | None, end: datetime) -> Chart:
    """The shortest chart that ends at `end` and reaches back to the period's first post."""
    inside = times[bisect_left(times, since.timestamp()) if since else 0 :]
    length = end.timestamp() - (inside or times)[0]
    fitting = (name for name, step in _STEPS.items() if _BARS * step.total_seconds() > length)
    name = next(fitting, "year")
    edges = [end - back * _STEPS[name] for back in range(_BARS, -1, -1)]
    so_far = {edge: bisect_right(times, edge.timestamp()) for edge in edges}
    bars = [
        Bar(right, so_far[right] - so_far[left], recent=end - left <= timedelta(1))
        for left, right in pairwise(edges)
    ]
    peak = max(bars, key=lambda bar: bar.count)
    return Chart(edges[0], name, bars, peak, len(times) - sum(bar.count for bar in bars))
