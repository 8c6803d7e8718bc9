"""How well and how fast fact-checks are matched.

python -m benchmarks.matching TASK DUMP... --work FOLDER [--stories FOLDER [--fit]] [--speed RUNS]

TASK is the folder of CheckThat! 2020 task 2 that holds verified_claims.docs.tsv. The dumps are an
ordinary stream, in which next to nothing should match. --work keeps the library and the dumps'
claims for the next run: delete its stream.db when the detector changes. --stories holds feeds
whose posts are labelled into stories. --fit writes monitor/factchecks/scoring.json anew.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.matching_data import Feed, RememberingEncoder, Tweets, read_feeds, read_tweets
from benchmarks.matching_fit import fit, fit_to_feeds
from monitor.detect.detector import Detector
from monitor.detect.manifest import find_model
from monitor.factchecks.matcher import Matcher, Matches
from monitor.factchecks.pair_model import PairModel
from monitor.factchecks.scoring import SHIPPED, Scoring, shipped
from monitor.findings import Claim
from monitor.stores.library import Entry
from monitor.stores.query import Query
from monitor.stores.sqlite import SqliteStore

Figures = dict[str, object]
MakeMatcher = Callable[..., Matcher]  # from a library and, if wanted, `top` and `min_score`
Outcome = tuple[str | None, str | None]  # a pair's stance as labelled and as found; None: no match
_SMALL = 3  # fact-checks in a small library


def with_claims(posts: Sequence[str]) -> list[tuple[str, Sequence[Claim]]]:
    findings = Detector(find_model("compact")).detect(posts)
    return [(post, each.claims) for post, each in zip(posts, findings, strict=True)]


def as_stored(matcher: Matcher, posts: Iterable[tuple[str, Sequence[Claim]]]) -> Matches:
    """By post, the matches that the pipeline would store with any of its claims."""
    found: Matches = {}
    for (_, post), matches in matcher.match_claims(posts).by_claim.items():
        found[post] = found.get(post, ()) + matches
    return found


def checkthat(library: list[Entry], tweets: Tweets, make: MakeMatcher) -> Figures:
    texts, matcher = [text for text, _ in tweets], make(library)
    ranked, posts = make(library, top=5, min_score=0).match(texts), with_claims(texts)

    def average_precision(text: str, gold: set[str]) -> float:
        ranks = [rank for rank, match in enumerate(ranked[text], 1) if match.id in gold]
        return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(gold)

    def share_found(found: Matches, first: int | None = None) -> float:
        return statistics.mean(
            any(match.id in gold for match in found.get(text, ())[:first]) for text, gold in tweets
        )

    return {
        "tweets": len(tweets),
        "map_at_5": statistics.mean(average_precision(*tweet) for tweet in tweets),
        "found_at_cut": share_found(matcher.match(texts)),
        "first_at_cut": share_found(matcher.match(texts), 1),
        "hold_a_claim": statistics.mean(bool(claims) for _, claims in posts),
        "found_through_claims": share_found(as_stored(matcher, posts)),
    }


def outcomes(feed: Feed, library: list[Entry], found: Matches) -> list[Outcome]:
    ids = {entry.check.id for entry in library}
    truth = {pair: stance for pair, stance in feed.truth.items() if pair[1] in ids}
    said = {(post, match.id): match.stance for post, own in found.items() for match in own}
    return [(truth.get(pair), said.get(pair)) for pair in truth | said]


def summary(pairs: list[Outcome]) -> Figures:
    """Stance is the mean of the two kinds' recall, on the matches that are right."""
    right = [(labelled, found) for labelled, found in pairs if labelled and found]
    recalls = {
        kind: statistics.mean([found == kind for own, found in right if own == kind] or [0])
        for kind in ("repeats", "denies")
    }
    matches = sum(bool(found) for _, found in pairs)
    return {
        "matches": matches,
        "precision": len(right) / (matches or 1),
        "recall": len(right) / sum(bool(labelled) for labelled, _ in pairs),
        "stance": statistics.mean(recalls.values()),
        **recalls,
    }


def stories(
    feeds: Sequence[Feed], make_any: MakeMatcher, refit: Callable[[list[Feed]], Scoring]
) -> Iterator[Figures]:
    """For whole posts, through the pipeline's claims, and with very few fact-checks.

    Each feed is matched with the weights and the cut that `refit` makes of the other feeds.
    """
    results: dict[str, dict[str, list[Outcome]]] = {"posts": {}, "claims": {}, "small library": {}}
    for feed in feeds:
        make = partial(make_any, scoring=refit([each for each in feeds if each is not feed]))
        matcher, posts = make(feed.library), with_claims(feed.posts)
        results["posts"][feed.name] = outcomes(feed, feed.library, matcher.match(feed.posts))
        results["claims"][feed.name] = outcomes(feed, feed.library, as_stored(matcher, posts))
        drawn = random.Random(0).sample(feed.library, len(feed.library))
        results["small library"][feed.name] = [
            outcome
            for small in (drawn[at : at + _SMALL] for at in range(0, len(drawn), _SMALL))
            for outcome in outcomes(feed, small, as_stored(make(small), posts))
        ]
    for way, by_feed in results.items():
        for name, own in (*by_feed.items(), ("all", [o for e in by_feed.values() for o in e])):
            yield {"feed": name, "matched": way, **summary(own)}


def stream(path: Path, matcher: Matcher) -> Figures:
    with closing(SqliteStore(path, create=False)) as store:
        posts = list(dict.fromkeys(claim.post_text for claim in store.claims.matching(Query())))
    read = sum(map(len, matcher.candidates(posts)))
    matched = sum(map(bool, matcher.match(posts).values()))
    return {"stream_posts_with_a_claim": len(posts), "pairs_read": read, "matched": matched}


def show(figures: Figures) -> None:
    rounded = {name: round(v, 3) if isinstance(v, float) else v for name, v in figures.items()}
    print(json.dumps(rounded), flush=True)


def speed(library: Path, dumps: list[Path], runs: int) -> dict[str, object]:
    """Whole commands, start-up included, by turns so that both meet the same load."""
    seconds: dict[str, list[float]] = {"without": [], "with": []}
    cpu: dict[str, list[float]] = {"without": [], "with": []}
    for kind in [*seconds] * runs:
        with tempfile.TemporaryDirectory() as folder:
            if kind == "with":
                shutil.copy(library, Path(folder, "store.db"))
            start, used = time.perf_counter(), children_cpu()
            claimwatch("replay", *dumps, "--db", Path(folder, "store.db"))
            seconds[kind].append(round(time.perf_counter() - start, 2))
            cpu[kind].append(round(children_cpu() - used, 2))
    without, with_it = map(statistics.median, seconds.values())
    return {"seconds": seconds, "cpu_seconds": cpu, "speed_lost": round(1 - without / with_it, 3)}


def children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def claimwatch(*arguments: object) -> None:
    command = [sys.executable, "-m", "claimwatch", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    parser.add_argument("dump", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--stories", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--split", action="append", help="a folder of TASK; default: dev")
    parser.add_argument("--speed", type=int, metavar="RUNS", help="measure only the cost")
    options = parser.parse_args()
    if options.fit and not options.stories:
        parser.error("--fit needs --stories")
    library_db, stream_db = options.work / "library.db", options.work / "stream.db"
    claimwatch(
        "factchecks", "import", options.task / "verified_claims.docs.tsv", "--db", library_db
    )
    if options.speed:
        show(speed(library_db, options.dump, options.speed))
        return
    claimwatch("replay", *options.dump, "--db", stream_db)
    with closing(SqliteStore(library_db, create=False)) as store:
        library = list(store.factchecks())
    encoder, pair_model, scoring = RememberingEncoder(), PairModel(), shipped()
    feeds = list(read_feeds(options.stories, encoder)) if options.stories else []
    if options.fit:
        scoring = fit(library, read_tweets(options.task / "train"), feeds, encoder, pair_model)
        SHIPPED.write_text(scoring.model_dump_json() + "\n", encoding="utf-8")
    make = partial(Matcher, encoder=encoder, scoring=scoring, pair_model=pair_model)
    if options.stories and len(feeds) < 2:
        parser.error("--stories needs a folder of at least two feeds")
    refit = partial(fit_to_feeds, encoder=encoder, pair_model=pair_model, scoring=scoring)
    for fitted_on, weights in (("the other feeds", refit), ("all feeds", lambda _: scoring)):
        for figures in stories(feeds, make, weights) if feeds else ():
            show({"fitted_on": fitted_on, **figures})
    for name in options.split or ["dev"]:
        show({"split": name, **checkthat(library, read_tweets(options.task / name), make)})
    show(stream(stream_db, make(library)))


if __name__ == "__main__":
    main()
