"""How long the desk's pages take over a million claims in SQLite, with 20 readers and a writer.

python -m benchmarks.desk [--claims N] [--keep FILE]
"""

import argparse
import json
import multiprocessing
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import count, islice
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

import httpx

from benchmarks.million import PEOPLE, build, later_posts
from benchmarks.search import AUTHORS, WORDS
from monitor.errors import RetryError
from monitor.stores.sqlite import SqliteStore
from monitor.stores.stories import StoryQuery

READERS, CLAIMS_A_SECOND = PEOPLE, 50


def write(path: Path, written: "Synchronized[int]") -> None:
    """Stores new claims twice a second, as a daemon does. No model is run."""
    posts = later_posts()
    with closing(SqliteStore(path, create=False)) as store:
        start = time.monotonic()
        for turn in count(1):
            some = list(islice(posts, CLAIMS_A_SECOND // 2))
            try:
                store.rewrite(some)
                written.value += len(some)
            except RetryError:
                pass
            time.sleep(max(start + turn / 2 - time.monotonic(), 0))


@contextmanager
def serving(path: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "claimwatch", "serve", "--port", "0", "--db", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def next_page(rng: random.Random, stories: list[str]) -> tuple[str, str]:
    """A search's word is as likely to be among the 10 to 100 commonest as the 1,000 to 10,000."""
    pages = {
        ("today", "/"): 6,
        ("today, all time", "/?period=all"): 1,
        ("today, a week by growth", "/?period=week&sort=growth"): 1,
        ("a topic", "/?period=week&topic=beat"): 2,
        ("a story", f"/stories/{rng.choice(stories)}"): 6,
        ("a search", f"/search?q={WORDS[int(10 ** rng.uniform(1, 4))]}"): 2,
        ("an author", f"/search?author={rng.choice(AUTHORS[:1000])}"): 1,
        ("my stories", "/mine"): 1,
    }
    return rng.choices(list(pages), list(pages.values()))[0]


def read(
    url: str, stories: list[str], seconds: float, pause: float, reader: int
) -> list[tuple[str, float]]:
    """One reader's pages, each with its time. After one story in ten it writes a note."""
    rng, times, end = random.Random(reader), [], time.monotonic() + seconds
    name = {"X-Claimwatch-Name": f"reader{reader}"}
    with httpx.Client(base_url=url, headers=name, timeout=120, trust_env=False) as client:
        while time.monotonic() < end:
            time.sleep(rng.uniform(0, 2 * pause))
            (kind, page), start = next_page(rng, stories), time.perf_counter()
            client.get(page).raise_for_status()
            times.append((kind, time.perf_counter() - start))
            if kind == "a story" and rng.random() < 0.1:
                client.post(f"/api{page}/notes", json={"text": "A note"}).raise_for_status()
    return times


def percentiles(times: list[float]) -> dict[str, int]:
    shares = {"median_ms": 0.5, "p95_ms": 0.95}
    ms = {name: round(1000 * sorted(times)[int(at * len(times))]) for name, at in shares.items()}
    return {"pages": len(times), **ms}


def measure(path: Path, seconds: float) -> None:
    context = multiprocessing.get_context("spawn")
    written = context.Value("q", 0)
    writer = context.Process(target=write, args=(path, written), daemon=True)
    with serving(path) as url, ThreadPoolExecutor(READERS) as pool:
        first = httpx.get(f"{url}api/stories?period=day&limit=200", timeout=120, trust_env=False)
        stories = [story["id"] for story in first.json()["stories"]]
        writer.start()
        while writer.is_alive() and not written.value:
            time.sleep(0.1)
        for pause in (1, 0):
            before, by_kind = written.value, defaultdict(list)
            for own in pool.map(partial(read, url, stories, seconds, pause), range(READERS)):
                for kind, taken in own:
                    by_kind[kind].append(taken)
            figures = {
                "seconds_between_a_readers_pages": pause,
                **percentiles([taken for own in by_kind.values() for taken in own]),
                "claims_written": written.value - before,
                "by_page": {kind: percentiles(own) for kind, own in sorted(by_kind.items())},
            }
            print(json.dumps(figures), flush=True)
        writer.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=float, default=30, help="for each of the two rounds")
    parser.add_argument("--keep", type=Path, help="build the store here, or use the one there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not (path := options.keep or Path(folder, "desk.db")).exists():
            build(path, options.claims)
        with closing(SqliteStore(path, create=False)) as store:
            sizes = {"claims": store.counts().claims, "stories": store.stories.count(StoryQuery())}
        print(json.dumps(sizes | {"megabytes": round(path.stat().st_size / 1e6)}), flush=True)
        measure(path, options.seconds)


if __name__ == "__main__":
    main()
