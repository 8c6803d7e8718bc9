"""What stories cost in SQLite: the organiser's CPU and memory, and the time of the top stories.

python -m benchmarks.stories [--keep FILE]   new claims, in a store of a million invented ones
python -m benchmarks.stories --posts FILE    on real posts, against the CPU of finding their claims
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

from benchmarks.million import build, later_posts
from benchmarks.search import SEARCHES
from monitor.desk.asked import stories_for
from monitor.stores.query import Query
from monitor.stores.sqlite import SqliteStore

_TOP, _RUNS, _NEW = 20, 3, 2000


def add_new_claims(db: Path, claims: int) -> None:
    if not db.exists():
        build(db, claims)
    with closing(SqliteStore(db, create=False)) as store:
        store.rewrite(list(islice(later_posts(), _NEW)))


def cost_of(*arguments: object) -> dict[str, float]:
    """Of one claimwatch command, with its start-up and its worker processes."""
    command = [sys.executable, "-m", "claimwatch", *map(str, arguments)]
    to_stderr = [(os.POSIX_SPAWN_DUP2, 2, 1)]
    process = os.posix_spawn(sys.executable, command, os.environ, file_actions=to_stderr)
    _, status, used = os.wait4(process, 0)
    if status:
        raise SystemExit(f"claimwatch {arguments[0]} failed")
    seconds = round(used.ru_utime + used.ru_stime, 1)
    return {"cpu_seconds": seconds, "peak_mb": round(used.ru_maxrss / 1024)}  # Linux counts KiB


def milliseconds(db: Path, query: Query) -> float:
    """To open the store, count the stories that answer, and read the first of them."""

    def once() -> float:
        start = time.perf_counter()
        with closing(SqliteStore(db, create=False)) as store:
            listing = stories_for(store, query)
            listing.count()
            listing.top("priority", _TOP)
        return time.perf_counter() - start

    return round(1000 * statistics.median(once() for _ in range(_RUNS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=1_000_000)
    parser.add_argument("--posts", type=Path)
    parser.add_argument("--keep", type=Path, help="build the store here, or use the one there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = options.keep or Path(folder, "store.db")
        if options.posts:
            print(json.dumps({"replay": cost_of("replay", options.posts, "--db", db)}), flush=True)
        else:
            add_new_claims(db, options.claims)
        before = db.stat().st_size
        organiser = cost_of("stories", "--limit", 1, "--db", db)
        sizes = {"mb_before": round(before / 1e6, 1), "mb_after": round(db.stat().st_size / 1e6, 1)}
        print(json.dumps({"organiser": organiser, **sizes}), flush=True)
        queries = {"nothing": Query()} if options.posts else SEARCHES
        print(json.dumps({"ms": {name: milliseconds(db, each) for name, each in queries.items()}}))


if __name__ == "__main__":
    main()
