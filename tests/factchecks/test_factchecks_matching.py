"""Matching with the real encoder, on its way into the stores and back over what they hold."""

import csv
import io
import zipfile
from contextlib import closing

import pytest

from monitor.errors import StopError
from monitor.factchecks.encoder import SentenceEncoder
from monitor.factchecks.library import Library
from monitor.factchecks.matcher import Matcher, prepared
from monitor.factchecks.scoring import CUT
from monitor.factchecks.text import prose
from monitor.matches import FactCheck, Match
from monitor.pipeline.sink import StoreSink, write_batch
from monitor.stores.library import Entry
from monitor.stores.query import Query
from monitor.stores.sqlite import SqliteStore
from tests.support import stores
from tests.support.stores import batch, deletion, post

opener, store = stores.opener, stores.store
CHECKS = {
    "lemon": "Drinking hot lemon water cures diabetes within a month.",
    "voters": "More than 20,000 dead people cast votes in the Velorian general election.",
    "shark": "A photo shows a shark swimming along a flooded street in Port Alder.",
    "short": "The moon is hollow.",
}
LEMON = "Hot water with lemon will cure your diabetes in 30 days"
VOTERS = "Over 20,000 dead people voted in Veloria's last election"
SHARK = "WOW #SharkAttack a shark is swimming down the street in #PortAlder https://t.co/abc"
RENTS = "Rents in Port Alder have risen by 25% in three years"


def checks(*ids, **fields):
    return [FactCheck(id=each, library="desk", claim=CHECKS[each], **fields) for each in ids]


@pytest.fixture(scope="module")
def encoder():
    return SentenceEncoder()


@pytest.fixture(scope="module")
def entries(encoder):
    return entries_of(checks(*CHECKS), encoder)


@pytest.fixture(scope="module")
def matcher(entries, encoder):
    return Matcher(entries, encoder)


def entries_of(own, encoder):
    return [
        Entry(key=check.id, check=check, meaning=meaning, stems=stems)
        for check, (meaning, stems) in zip(own, prepared(own, encoder), strict=True)
    ]


@pytest.fixture
def sqlite(tmp_path):
    with closing(SqliteStore(tmp_path / "store.db", create=True)) as opened:
        yield opened


def load(store, encoder, own, **options):
    library = Library(store, encoder, **options)
    library.add([own])
    return library.match_back()


def matched(store):
    store.refresh()
    return {c.text: [m.id for m in c.matches] for c in store.claims.matching(Query())}


def test_a_copied_tweet_is_read_as_prose():
    copied = (
        "\u201cSo\u201d #PortAlder \U0001f988pic.twitter.com/a1 \u2014 Desk (@desk) May 3, 2026"
    )
    assert prose(copied) == "So Port Alder \u2014 Desk, May 2026"


def test_a_small_library_matches_rewordings_and_nothing_else(entries, encoder):
    expected = {LEMON: ["lemon"], VOTERS: ["voters"], SHARK: ["shark"], "moon is hollow": ["short"]}
    others = [RENTS, "I love lemon cake", "People voted today", "water", "the", "", "\U0001f988"]
    found = Matcher(entries, encoder).match([*expected, *others])
    assert {text: [m.id for m in own] for text, own in found.items() if own} == expected


@pytest.mark.parametrize(
    ("text", "check", "stance"),
    [
        (LEMON, "lemon", "repeats"),
        ("A viral video claims that hot lemon water cures diabetes", "lemon", "repeats"),
        ("No, hot lemon water does not cure diabetes", "lemon", "denies"),
        ("They say 20,000 dead people voted in Veloria. That is a lie.", "voters", "denies"),
        ("The photo of a shark in a flooded Port Alder street is fake", "shark", "denies"),
    ],
)
def test_a_match_says_whether_the_post_repeats_or_denies(matcher, text, check, stance):
    assert [(m.id, m.stance) for m in matcher.match([text])[text]] == [(check, stance)]


@pytest.mark.parametrize(
    "text",
    [
        "More than 300 dead people cast votes in the Velorian general election.",
        "More than 20,000 dead people cast votes in the Canadian general election.",
        "More than 20,000 young people cast their first votes in the Velorian general election.",
        "Drinking hot lemon water damages your teeth within a month.",
        "A photo shows a man rowing along a flooded street in Port Alder.",
    ],
)
def test_another_number_place_or_event_is_another_claim(matcher, text):
    assert matcher.match([text]) == {text: ()}


def test_three_fact_checks_on_one_subject_do_not_match_the_subject_alone(encoder):
    claims = {
        "deaths": "COVID-19 vaccines have killed more than 1000 people.",
        "heart": "mRNA COVID-19 vaccines cause myocarditis and other heart damage.",
        "ended": "COVID-19 vaccines ended the pandemic.",
    }
    own = [FactCheck(id=name, library="desk", claim=claim) for name, claim in claims.items()]
    repeat = "Over 1000 people have been killed by the covid vaccines"
    others = [
        "Montrealers 65 and above can now register for COVID-19 vaccines",
        "I had both vaccines and a booster, with no side effects in the long term. Vaccines work.",
        "Fake pandemic and toxic vaccines? Eight people are suing the government",
    ]
    found = Matcher(entries_of(own, encoder), encoder).match([repeat, *others])
    assert {text: [m.id for m in own] for text, own in found.items() if own} == {repeat: ["deaths"]}


def test_a_title_that_holds_the_verdict_does_not_turn_the_stance(encoder):
    library = entries_of(checks("lemon", title="No, lemon water does not cure diabetes"), encoder)
    assert [m.stance for m in Matcher(library, encoder).match([LEMON])[LEMON]] == ["repeats"]


def test_a_claim_is_found_anywhere_in_a_long_post(matcher):
    text = f"{RENTS}. " * 60 + f"{LEMON}. " + "The buses were late again on Monday. " * 60
    assert [m.id for m in matcher.match([text])[text]] == ["lemon"]


def test_a_claim_is_read_in_its_post_and_only_it_gets_the_match(sqlite, encoder):
    load(sqlite, encoder, checks("lemon"))
    denial = f"{LEMON}?|That is a hoax, doctors say, and no study supports it."
    StoreSink(sqlite, None)(batch(post("1", f"{LEMON}|{RENTS}"), post("2", denial)))
    claims = sqlite.claims.matching(Query())
    assert {c.key: [m.stance for m in c.matches] for c in claims if c.matches} == {
        "twitter:1#0": ["repeats"],
        "twitter:2#0": ["denies"],
    }


def test_renewing_replaces_the_matches_of_an_earlier_release(store, encoder):
    load(store, encoder, checks("lemon"))
    found = batch(post("1", LEMON), post("2", RENTS))
    old = (Match(**vars(checks("lemon")[0]), score=0.6),)
    write_batch(store, found, stores.matching(found, {LEMON: old, RENTS: old}, 1))
    library = Library(store, encoder)
    library.renew()
    assert library.match_back() == 2
    stances = {c.text: [m.stance for m in c.matches] for c in store.claims.matching(Query())}
    assert stances == {LEMON: ["repeats"], RENTS: []}


def test_with_no_cut_all_are_ranked(entries, encoder):
    for found in Matcher(entries, encoder, 9, 0).match([LEMON, RENTS, "", "a " * 50_000]).values():
        scores = [match.score for match in found]
        assert len(scores) == len(CHECKS)
        assert scores == sorted(scores, reverse=True)


def test_a_score_depends_on_neither_the_batch_nor_the_library(entries, encoder):
    (alone,) = Matcher(entries[:1], encoder).match([LEMON])[LEMON]
    texts = [f"{LEMON} or so they say", VOTERS, LEMON, SHARK * 9]
    among = Matcher(entries, encoder, min_score=0).match(texts)[LEMON][0]
    assert (among.id, among.score) == (alone.id, pytest.approx(alone.score, abs=2e-4))


def test_too_few_shared_words_spare_the_encoder(entries, encoder, tmp_path):
    text = "Citrus heals diabetics"
    assert Matcher(entries, SentenceEncoder(tmp_path)).match([text]) == {text: ()}
    nearest = Matcher(entries, encoder, min_score=0).match([text])[text][0]
    assert (nearest.id, nearest.score < CUT) == ("lemon", True)


def test_without_a_library_no_encoder_is_needed(sqlite, tmp_path):
    StoreSink(sqlite, tmp_path)(batch(post("1", LEMON)))
    assert matched(sqlite) == {LEMON: []}


def test_a_running_sink_and_the_stored_claims_follow_the_library(store, encoder):
    sink, announced = StoreSink(store, None), []
    sink(batch(post("1", f"{RENTS}|{LEMON}"), post("2", VOTERS)))
    assert load(store, encoder, checks("lemon", "shark"), announce=announced.extend) == 1
    sink(batch(post("3", SHARK)))
    assert matched(store) == {RENTS: [], LEMON: ["lemon"], VOTERS: [], SHARK: ["shark"]}
    assert announced == ["twitter:1"]

    assert load(store, encoder, checks("lemon", verdict="False")) == 1
    assert [c.matches[0].verdict for c in store.claims.matching(Query("lemon"))] == ["False"]

    library = Library(store, encoder)
    assert (library.remove("desk", ["lemon"]), library.match_back()) == (1, 1)
    sink(batch(post("4", LEMON)))
    assert matched(store) == {RENTS: [], LEMON: [], VOTERS: [], SHARK: ["shark"]}
    assert load(store, encoder, checks("lemon")) == 2


def test_importing_twice_changes_nothing(sqlite, encoder, tmp_path):
    StoreSink(sqlite, None)(batch(post("1", LEMON)))
    load(sqlite, encoder, checks(*CHECKS))
    before = list(sqlite.factchecks()), sqlite.rows(["twitter:1"])
    assert load(sqlite, SentenceEncoder(tmp_path), checks(*CHECKS), announce=pytest.fail) == 0
    assert (list(sqlite.factchecks()), sqlite.rows(["twitter:1"])) == before


def test_an_import_between_matching_and_writing_is_not_missed(sqlite, encoder, monkeypatch):
    def write_late(late):
        monkeypatch.undo()
        load(sqlite, encoder, checks("lemon"))
        return sqlite.write(late)

    monkeypatch.setattr(sqlite, "write", write_late)
    StoreSink(sqlite, None)(batch(post("1", LEMON)))
    assert matched(sqlite) == {LEMON: ["lemon"]}


def test_a_post_deleted_while_it_is_matched_back_stays_deleted(sqlite, encoder, monkeypatch):
    def rewrite_late(rows):
        monkeypatch.undo()
        write_batch(sqlite, batch(deletion("1")))
        sqlite.rewrite(rows)

    write_batch(sqlite, batch(post("1", LEMON)))
    monkeypatch.setattr(sqlite, "rewrite", rewrite_late)
    load(sqlite, encoder, checks("lemon"))
    assert matched(sqlite) == {}


@pytest.mark.parametrize("removing", [False, True])
def test_a_change_that_was_cut_short_is_finished_and_announced(sqlite, encoder, removing):
    def fail(_):
        raise StopError("the brokers are away")

    write_batch(sqlite, batch(post("1", LEMON)))
    Library(sqlite, encoder).add([checks("lemon")])
    if removing:
        Library(sqlite, encoder).match_back()
    library, announced = Library(sqlite, encoder, fail), []
    if removing:
        library.remove("desk")
    with pytest.raises(StopError):
        library.match_back()
    Library(sqlite, encoder, announced.extend).match_back()
    assert (matched(sqlite), announced) == ({LEMON: [] if removing else ["lemon"]}, ["twitter:1"])


def test_most_of_checkthats_dev_tweets_get_their_fact_check(real_data, encoder):
    """With the right fact-checks alone. benchmarks/matching.py uses all 10,375."""

    def table(name):
        with zipfile.ZipFile(real_data / "data/ct20_task2/v3.zip") as archive:
            text = archive.read(f"v3.0/{name}").decode()
        return list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))

    tweets = dict(table("dev/tweets.queries.tsv"))
    right = {tweets[row[0]]: row[2] for row in table("dev/tweet-vclaim-pairs.qrels")}
    own = [
        FactCheck(id=number, library="ct", claim=claim, title=title)
        for number, claim, title in table("verified_claims.docs.tsv")
        if number in right.values()
    ]
    found = Matcher(entries_of(own, encoder), encoder).match(right)
    assert sum(right[text] in [m.id for m in found[text]] for text in right) >= 0.63 * len(right)
