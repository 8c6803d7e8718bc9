"""Reading files of fact-checks, and deciding what an import changes. No model is needed."""

import gzip
import json
from datetime import date

import pytest

from monitor.commands.settings import Settings
from monitor.factchecks.files import FactCheckReader
from monitor.factchecks.identity import plan
from monitor.matches import FactCheck
from tests.support.helpers import jsonl
from tests.support.tables import FORMS

LEMON, SHARK = "Lemon water cures diabetes", "A shark swam down a street in Véloria"
URL = "https://facts.example/lemon"
REVIEW = {
    "@type": "ClaimReview",
    "url": URL,
    "name": "No, it doesn&#39;t",
    "datePublished": "2025-11-18T23:30:00-05:00",
    "author": {"@type": "Organization", "name": "Veloria Facts"},
    "claimReviewed": LEMON,
    "itemReviewed": {"author": [{"name": "Viral posts"}]},
    "reviewRating": {"ratingValue": 1, "bestRating": 5, "alternateName": "False"},
}
CHECK = FactCheck(
    id=URL,
    library="web",
    claim=LEMON,
    title="No, it doesn't",
    claimant="Viral posts",
    publisher="Veloria Facts",
    date=date(2025, 11, 18),
    url=URL,
    verdict="False",
)
GRAPH = [
    {"@type": "Organization", "@id": "#us", "name": "Veloria Facts"},
    REVIEW | {"@id": "#review", "author": {"@id": "#us"}},
]
FOUND = {
    "publisher": {"name": "Veloria Facts", "site": "facts.example"},
    "url": URL,
    "title": "No, it doesn't",
    "reviewDate": "2025-11-18T00:00:00Z",
    "textualRating": "False",
}


@pytest.fixture
def read(tmp_path):
    """Gives the fact-checks of one file. `read.reader` then has the account of it."""

    def read_file(content, name="desk.csv", columns=None, **settings):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        read_file.reader = FactCheckReader(Settings(**settings), columns or {})
        (checks,) = read_file.reader.read([path])
        return checks

    return read_file


def own(check_id, claim, library="desk", **fields):
    return FactCheck(id=check_id, library=library, claim=claim, **fields)


@pytest.mark.parametrize(
    "value",
    [
        REVIEW,
        [REVIEW],
        {"@graph": GRAPH},
        {"@type": "DataFeed", "dataFeedElement": [{"item": None}, {"item": [REVIEW]}]},
        {"claims": [{"text": LEMON, "claimant": "Viral posts", "claimReview": [FOUND]}]},
        REVIEW | {"author": {"@type": "Person", "name": "A. Writer"}, "publisher": "Veloria Facts"},
    ],
    ids=["one", "list", "graph", "data-commons", "google", "byline"],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_each_form_of_json_gives_the_same_fact_check(read, value, indent):
    assert read(json.dumps(value, indent=indent), "checks.json") == [CHECK]
    assert (read.reader.rejected, read.reader.unreadable) == (0, [])


def test_a_feed_may_be_packed_and_larger_than_a_message(read, monkeypatch):
    monkeypatch.setattr("monitor.factchecks.claimreview.LARGEST_MESSAGE", 500)
    feed = json.dumps({"dataFeedElement": [{"item": [REVIEW]}] * 3})
    assert read(gzip.compress(feed.encode()), "feed.json.gz") == [CHECK] * 3


def test_a_rating_without_words_keeps_its_scale(read):
    review = REVIEW | {"reviewRating": {"ratingValue": "2", "bestRating": 6}}
    assert read(jsonl(review))[0].verdict == "2/6"


def test_a_bad_record_costs_only_itself(read):
    bad = jsonl(REVIEW | {"claimReviewed": " "}, {"text": "a post"}, {"claims": [7]})
    assert read(f'{jsonl(REVIEW)}{{"cut": \n{bad}{jsonl(REVIEW)}') == [CHECK] * 2
    assert (read.reader.rejected, read.reader.unreadable) == (4, [])


def test_a_bad_date_link_or_character_costs_only_itself(read):
    odd = {"url": "javascript:alert(1)", "datePublished": "soon", "claimReviewed": "Hot \ud83d"}
    (check,) = read(jsonl(REVIEW | odd))
    assert (check.url, check.date, check.claim) == (None, None, "Hot \ufffd")


@pytest.mark.parametrize(
    ("separator", "before", "encoding"),
    [
        (",", "", "utf-8"),
        (";", "\ufeffOur checks;;;\r\n;;;\r\n", "utf-8"),
        (";", "sep=;\r\n", "cp1252"),
        ("\t", "", "utf-16"),
    ],
)
def test_a_newsrooms_sheet(read, separator, before, encoding):
    rows = [
        ["ID", "Claim ", "Our verdict", "Date published"],
        ["007", '"Lemons, ""hot""; and\nwater"', "False", "18/11/2025"],
        ["", "", "", ""],
        ["8", SHARK, "", "02/08/2025"],
    ]
    text = before + "".join(separator.join(row) + "\r\n" for row in rows)
    assert read(text.encode(encoding), encoding=encoding) == [
        own("007", 'Lemons, "hot"; and\nwater', verdict="False", date=date(2025, 11, 18)),
        own("8", SHARK, date=date(2025, 8, 2)),
    ]
    assert read.reader.rejected == 0


def test_checkthats_sheet_keeps_its_unnamed_ids(read):
    text = f'\tvclaim\ttitle\n0\t"""Lemons"" cure"\tDo they?\n1\t{SHARK}\tSharks\n'
    assert read(text, "verified_claims.docs.tsv") == [
        own("0", '"Lemons" cure', "verified_claims.docs", title="Do they?"),
        own("1", SHARK, "verified_claims.docs", title="Sharks"),
    ]


def test_columns_can_be_named_and_a_row_needs_no_id(read):
    columns = {"text": "what was said", "verdict": "2"}
    first, second = read(f"What was said,Outcome\n{LEMON},No\n{SHARK},No\n", columns=columns)
    assert (first.claim, first.verdict) == (LEMON, "No")
    assert read(f"claim\n{SHARK}\n")[0].id == second.id != first.id


@pytest.mark.parametrize("last", ["```", "-----", "\u2014,False"])
def test_a_row_without_words_is_no_fact_check(read, last):
    assert [check.claim for check in read(f"claim,verdict\n{LEMON},False\n{last}\n")] == [LEMON]


def test_a_row_with_a_stray_separator_is_not_misread(read):
    assert read(f"id,claim,verdict\n1,Rents, fares rose,True\n2,{LEMON},\n") == [own("2", LEMON)]
    assert read.reader.rejected == 1


@pytest.mark.parametrize(
    ("content", "settings", "advice"),
    [
        ("", {}, "it is empty"),
        ("who,what\na,b\n", {}, "give --text-column"),
        ("claim,verdict\n", {}, "no fact-check was found"),
        (jsonl({"id": "1", "text": "a post"}), {}, "not a ClaimReview"),
        ("claim,date\nRents rose,01/02/2026\n", {}, "line 2: the date '01/02/2026'"),
        (f"claim\n{SHARK}\n".encode("cp1252"), {}, "give --encoding"),
        (f"claim\n{SHARK}\n".encode("utf-16"), {"encoding": "cp1252"}, "--encoding utf-16"),
        (f"claim\n{SHARK}\n", {"encoding": "cp1252"}, "leave out --encoding"),
        (gzip.compress(jsonl(REVIEW).encode())[:-30], {}, "cut"),
    ],
    ids=["empty", "columns", "header", "posts", "date", "cp1252", "utf-16", "utf-8", "cut"],
)
def test_a_file_that_cannot_be_read_says_why(read, content, settings, advice):
    assert read(content, **settings) == []
    assert advice in read.reader.unreadable[0].partition("desk.csv")[2]


def imported(*files):
    """The library after each file in turn, by library and id."""
    stored = {}
    for checks in files:
        planned = plan([checks], stored.values(), None)
        stored |= {(c.library, c.id): c for c in [*planned.new, *planned.changed]}
        assert plan([checks], stored.values(), None).unchanged == len(checks)
    return list(stored.values())


def test_a_changed_row_replaces_the_one_with_its_id():
    later = [own("1", SHARK), own("2", LEMON, verdict="False")]
    assert imported([own("1", "Rents rose"), own("2", LEMON)], later) == later


def test_two_sheets_keep_their_ids_apart():
    ours, theirs = [own("1", LEMON)], [own("1", SHARK, "other")]
    assert imported(ours, theirs) == ours + theirs


def test_a_sheet_under_another_name_is_the_same_library():
    copy = [own("1", LEMON, "desk-1"), own("2", SHARK, "desk-1")]
    assert imported([own("1", LEMON)], copy) == [own("1", LEMON), own("2", SHARK)]


def test_a_page_keeps_all_its_claims_however_they_come():
    other = CHECK.model_copy(update={"claim": SHARK})
    together = imported([CHECK, other])
    assert [check.claim for check in together] == [LEMON, SHARK]
    assert imported([CHECK, other], [other, CHECK]) == together
    assert imported([CHECK], [other], [CHECK], [other]) == together


def test_a_page_can_correct_its_wording():
    corrected = CHECK.model_copy(update={"claim": f"Hot {LEMON}."})
    assert imported([CHECK], [corrected]) == [corrected]


@pytest.mark.parametrize("form", FORMS)
def test_a_table_in_any_form_with_options_for_its_columns(read, form):
    row = {"Claim": f"<p>{LEMON}</p>", "Ruling": "False", "Wer": "Marla Quen", "Von": "Ines Dorr"}
    columns = {"claimant": "Wer", "publisher": "Von"}
    (check,) = read(FORMS[form]([row | {"Date": "18/11/2025", "Link": URL}]), columns=columns)
    fields = {"claimant": "Marla Quen", "publisher": "Ines Dorr", "date": date(2025, 11, 18)}
    assert check == own(URL, LEMON, url=URL, verdict="False", **fields)
    assert read(FORMS[form]([row]), columns={"claimant": "Who"}) == []
    assert "--claimant-column 'Who' is not" in read.reader.unreadable[0]


@pytest.mark.parametrize(
    ("name", "is_publisher"),
    [("Ines Dorr", False), ("Veloria Facts", True), ("Snopes", True), ("Harbour Lens", True)],
)
def test_a_journalist_is_not_the_publisher(read, name, is_publisher):
    (check,) = read(f"claim,factchecker,url\n{LEMON},{name},https://harbourlens.example/1\n")
    assert check.publisher == (name if is_publisher else None)


def test_a_statement_checked_twice_is_two_fact_checks_however_they_come(read):
    def sheet(*rows):
        return read("claim,speaker,verdict\n" + "".join(f"{LEMON},{row}\n" for row in rows))

    def verdicts(*files):
        return sorted((check.claimant, check.verdict) for check in imported(*files))

    both = [("Ann", "False"), ("Bo", "True")]
    assert verdicts(sheet("Ann,False", "Bo,True"), sheet("Bo,True", "Ann,False")) == both
    assert verdicts(sheet("Bo,True"), sheet("Ann,False")) == both
    assert verdicts(sheet("Ann,Mixed", "Bo,Mixed"), sheet("Bo,True"), sheet("Ann,False")) == both
    assert verdicts(sheet(",False"), sheet("Bo,True", "Ann,False", "Ann,False")) == both


def test_a_claim_that_two_publishers_checked_keeps_both(read):
    rows = f"claim_id,claim,publisher\n1,{LEMON},Veloria Facts\n1,{LEMON},Harbour Lens\n"
    assert len(imported(read(rows))) == 2


def test_a_fact_check_stored_without_its_link_is_completed_and_not_doubled(read):
    (check,) = imported(read(f"claim\n{LEMON}\n"), read(f"claim,url\n{LEMON},{URL}\n"))
    assert check.url == URL
