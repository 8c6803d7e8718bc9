"""The one mapping from a flat record to a post, in every form that a table can take."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from structlog.testing import capture_logs
from typer.testing import CliRunner

from monitor.cli import app
from monitor.commands.settings import Settings
from monitor.formats import decode
from monitor.records import Post, Reject
from monitor.sources.files import Files
from monitor.sources.filters import Filters
from tests.formats.test_cases import BUSES, MILL, RENTS, TWEET
from tests.support.helpers import jsonl, read, tweet
from tests.support.tables import FORMS, as_csv

COLUMNS = {
    "id": ["k1001", "k1002", "k1003", "k1004"],
    "text": [RENTS, BUSES, MILL, 'Fares rose, "a lot"\nin the café'],
    "author": ["marla_quen", "tobin_ash", "ines_dorr", "marla_quen"],
    "created_at": [f"2026-03-1{day}T09:30:00+00:00" for day in range(4)],
    "url": [f"https://forum.example/p/k100{n}" for n in range(1, 5)],
}
RIGHT = list(zip(*COLUMNS.values(), strict=True))
every_form = pytest.mark.parametrize("form", FORMS)


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def fields(posts):
    return [
        (p.id, p.text, p.author, p.created_at and p.created_at.isoformat(), p.url) for p in posts
    ]


@every_form
def test_every_form_gives_the_same_posts(records, form):
    rows = rows_of(COLUMNS | {"lang": ["en"] * 4, "likes": [3, 0, None, 1200]})
    posts = records(FORMS[form](rows))
    assert fields(posts) == RIGHT
    assert [(post.language, post.likes) for post in posts] == [("en", n) for n in (3, 0, 0, 1200)]
    assert records.notes.warnings == set()


@every_form
def test_tweets_have_the_same_key_in_every_form(records, form):
    row = {"tweet_id": TWEET, "full_text": RENTS, "username": "marla", "date": "14/03/2026 09:30"}
    (post,) = records(FORMS[form]([row]))
    assert (post.key, post.author) == (f"twitter:{TWEET}", "marla")
    assert post.created_at == datetime(2026, 3, 14, 9, 30, tzinfo=UTC)


@every_form
def test_options_name_the_columns_of_every_form(records, form):
    names = {"id": "Nr", "text": "Wortlaut", "author": "Wer", "date": "Wann", "url": "Wo"}
    content = FORMS[form](rows_of(dict(zip(names.values(), COLUMNS.values(), strict=True))))
    options = {f"{field}_column": name for field, name in names.items()}
    assert fields(records(content, **options)) == RIGHT
    for wrong, advice in ({}, "--text-column"), (options | {"date_column": "Wan"}, "'Wan' is not"):
        assert [type(each) for each in records(content, **wrong)] == [Reject]
        assert advice in records.notes.unreadable[0].reason


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_nested_keys_are_dotted_columns(records, form):
    rows = [
        {"id": own, "text": text, "user": {"name": "A B", "handle": who}, "meta": {"on": day}}
        for own, text, who, day, _ in RIGHT
    ]
    posts = records(FORMS[form](rows), date_column="meta.on")
    assert [each[:4] for each in fields(posts)] == [each[:4] for each in RIGHT]
    assert records(FORMS[form](rows), author_column="user.name")[0].author == "A B"


SPELLINGS = {
    "id": ["id", "ID", "post_id", "comment_id", "Message ID", "ref"],
    "text": ["text", "Message", "body", "comment_text", "Post Text", "description", "words"],
    "author": ["author", "username", "Screen Name", "user.handle", "owner_username", "who"],
    "created_at": ["created_at", "Date", "timestamp", "publishedAt", "posted_on", "when"],
    "url": ["url", "URL", "permalink", "post_url", "link", "where"],
}
DISTRACTORS = {
    "type": ["Comment", "Comment", "Post", "Comment"],
    "caption": ["true", "false", "false", "true"],
    "content": ["Photo", "Photo", "Link", "Link"],
    "parent_id": ["p1"] * 4,
    "post_id": ["p1"] * 4,
    "name": ["Marla Quen", "Tobin Ash", "Ines Dorr", "Marla Quen"],
    "user_description": [f"I write about the town since {year}" for year in range(2010, 2014)],
    "user_created_at": ["2011-02-03 10:00:00"] * 4,
    "scraped_at": ["2026-04-01 00:00:00"] * 4,
    "link": [f"https://news{n}.example/rents" for n in range(4)],
    "image_url": [f"https://cdn.example/k100{n}.jpg" for n in range(1, 5)],
    "comments": ["4", "0", "12", "1"],
    "Unnamed: 0": ["0", "1", "2", "3"],
}


@settings(max_examples=200)
@given(st.data(), st.sampled_from(["csv", "jsonl"]))
def test_renamed_reordered_and_added_columns_give_the_right_posts_or_say_why(
    tmp_path_factory, data, form
):
    names = {field: data.draw(st.sampled_from(SPELLINGS[field])) for field in COLUMNS}
    added = data.draw(st.sets(st.sampled_from(list(DISTRACTORS))))
    # Beside a column that nothing identifies, a display name or a lone link is the best there is.
    added -= {"name"} if names["author"] == "who" else set()
    added -= {"link"} if names["url"] == "where" else set()
    table = {name: DISTRACTORS[name] for name in sorted(added)}
    table |= {names[field]: values for field, values in COLUMNS.items()}
    order = data.draw(st.permutations(list(table)))
    path = tmp_path_factory.getbasetemp() / f"renamed.{form}"
    path.write_bytes(FORMS[form](rows_of({name: table[name] for name in order})))
    files = Files([path], Settings())
    posts, said = list(files), " ".join(files.notes.warnings)
    if files.notes.unreadable:
        assert not any(isinstance(each, Post) for each in posts)
        assert "-column" in files.notes.unreadable[0].reason
        return
    found = dict(zip(COLUMNS, map(list, zip(*fields(posts), strict=True)), strict=True))
    assert found["text"] == COLUMNS["text"]
    assert found["id"] == COLUMNS["id"] or (names["id"] == "ref" and "no id column" in said)
    for field, unknown, warning in (
        ("author", "who", "no author"),
        ("created_at", "when", "no date"),
    ):
        assert found[field] == ([None] * 4 if names[field] == unknown else COLUMNS[field])
        assert (warning in said) == (names[field] == unknown)
    assert found["url"] == ([None] * 4 if names["url"] == "where" else COLUMNS["url"])


@pytest.mark.parametrize(
    ("columns", "field"),
    [
        ({"message": [RENTS, BUSES], "body": [MILL, RENTS]}, "text"),
        ({"text": [RENTS, RENTS], "comment": [BUSES, MILL]}, "text"),
        ({"body": [RENTS, BUSES], "tweet_id": ["1", "2"], "post_id": ["3", "4"]}, "id"),
        ({"body": [RENTS], "created": ["2026-03-14"], "published": ["2026-03-20"]}, "date"),
        ({"body": [RENTS], "url": ["https://a.example/1"], "link": ["https://b.example/2"]}, "url"),
    ],
)
@pytest.mark.parametrize("form", ["csv", "json"])
def test_two_columns_that_fit_are_both_named(records, columns, field, form):
    (reject,) = records(FORMS[form](rows_of(columns)))
    one, other = list(columns)[-2:]
    assert f"{one!r} (" in reject.reason
    assert f"{other!r} (" in reject.reason
    assert f"--{field}-column" in reject.reason


def test_a_plain_post_is_read_whatever_else_is_in_doubt(records):
    plain = {"_id": "x", "id": "1", "text": "a", "created": "2026-03-14", "published": "2026-03-20"}
    (post,) = records(jsonl(plain))
    assert (post.key, post.created_at) == ("plain:1", None)
    assert any("'created' (4) and 'published' (5)" in each for each in records.notes.warnings)


def test_plain_posts_may_differ_in_their_keys(records):
    one = {"id": 1, "text": "a", "lang": "de", "author": {"username": "ann"}}
    other = {"id": "null", "text": "b", "language": "fr", "author": "@bo"}
    *posts, no_id, error = records(jsonl(one, other, {"text": "c"}, {"message": "Rate limit hit"}))
    assert [(p.id, p.language, p.author) for p in posts] == [
        ("1", "de", "ann"),
        ("null", "fr", "bo"),
    ]
    assert no_id.reason == error.reason == "the field 'id' is missing"


def test_a_key_that_first_comes_late_is_read(records, monkeypatch):
    monkeypatch.setattr("monitor.sources.contents.SAMPLE_ROWS", 2)
    rows = [{"id": str(n), "text": RENTS} for n in range(3)]
    assert records(jsonl(*rows, rows[0] | {"username": "late"}))[-1].author == "late"


def test_a_message_is_read_alone_by_its_names():
    for row in rows_of(COLUMNS):
        row = {"body": row.pop("text"), **row}
        (post,) = decode(json.dumps(row).encode(), "kafka", 1)
        assert fields([post]) == [RIGHT[COLUMNS["id"].index(row["id"])]]
    (reject,) = decode(json.dumps({"id": 1, "body": "a", "message": "b"}).encode(), "kafka", 1)
    assert "'body' (2) and 'message' (3)" in reject.reason


@pytest.mark.parametrize(
    "extra",
    [
        {"author_id": "7", "username": "ann"},
        {"user": {"username": "ann"}},
        {"conversation_id": "5", "author": "ann"},
        {"truncated": False, "user": "ann"},
    ],
)
def test_a_borrowed_key_makes_no_tweet(records, extra):
    (post,) = records(json.dumps({"data": [{"id": "1", "text": RENTS} | extra]}))
    assert (post.key, post.author, post.url) == ("plain:1", "ann", None)


def test_options_that_cannot_act_say_so(records):
    assert records(jsonl(tweet(1, RENTS)), date_column="when")[0].created_at
    assert records.notes.warnings == {
        "the --*-column options are not used: Twitter v1.1 has fixed fields"
    }


@pytest.mark.parametrize(
    "other",
    [
        {"author": ["ann", "bo"]},
        {"user_id": ["7", "8"]},
        {"url": ["https://forum.example/1", "https://forum.example/2"]},
        {"url": ["https://t.me/news/1", "https://t.me/other/1"]},
    ],
)
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_the_same_words_from_two_accounts_or_links_are_two_posts(records, other, form):
    rows = rows_of({"text": [RENTS] * 2} | other)
    keys = [post.key for post in records(FORMS[form](rows))]
    assert len(set(keys)) == 2
    assert [records(FORMS[form]([row]))[0].key for row in rows] == keys


def test_the_id_and_link_of_the_post_above_do_not_merge_its_comments(records):
    above = {"post_id": [TWEET] * 3, "url": [f"https://x.com/desk/status/{TWEET}"] * 3}
    posts = records(as_csv(rows_of(above | {"comment": [RENTS, BUSES, MILL]})))
    assert len({post.id for post in posts} - {TWEET}) == 3
    assert {post.author for post in posts} == {None}
    assert any("'post_id' repeat" in each for each in records.notes.warnings)


@pytest.mark.parametrize(
    ("columns", "original"),
    [
        ({"retweeted_id": TWEET, "retweeted_user": "desk"}, TWEET),  # minet
        ({"Twitter Retweet of": f"http://twitter.com/desk/statuses/{TWEET}"}, TWEET),  # Brandwatch
        ({"is_retweet": "yes", "retweeted_user": "desk"}, None),  # 4CAT
        ({"isRetweet": "t"}, None),
    ],
)
def test_a_retweet_credits_the_originals_author(records, columns, original):
    own = ["2032751000123456791", "2032751000123456792"]
    rows = [{"tweet_id": n, "text": f"RT @desk: {RENTS}", "username": "fan"} | columns for n in own]
    one, other = records(as_csv(rows))
    assert (one.text, one.author, one.repost.author, one.record_id) == (
        RENTS,
        "desk",
        "fan",
        own[0],
    )
    assert one.key == other.key
    assert original in (None, one.id)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("<p>One</p><p>Two &amp; <b>three</b></p>", "One\n\nTwo & three"),
        ("One<br />two<script>alert(1)</script>", "One\ntwo"),
        ("It is <b>not</b> so", "It is not so"),
        ("x<y and y>z, <3, <sarcasm>", "x<y and y>z, <3, <sarcasm>"),
        ("Write &lt;br&gt; there", "Write <br> there"),
    ],
)
def test_html_becomes_text_and_other_brackets_stay(records, written, text):
    assert records(as_csv([{"text": written}]))[0].text == text


@pytest.mark.parametrize("last", ["Total,,,12", ",,TOTAL:,12", ",,,12", "3,Grand total,,12"])
def test_a_row_of_totals_is_not_a_post(records, last):
    posts = records(f"id,author,text,likes\n1,ann,{RENTS},5\n2,bo,Total,7\n{last}\n")
    assert [post.text for post in posts] == [RENTS, "Total"]


def test_a_data_row_is_not_taken_for_a_header_of_unknown_names(records):
    (reject,) = records(f"nr,wortlaut,art\n1,{RENTS},Comment\n2,{BUSES},Post\n", "a.csv")
    assert "'nr', 'wortlaut', 'art'" in reject.reason


def test_each_warning_is_given_once_in_a_run(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(jsonl(*({"id": "1", "text": text} for text in "xyz")))
    with capture_logs() as logs:
        list(map(Filters(Settings(since="2026-01-01")).mark, read(tmp_path)))
    starts = ["--since and --until cannot", "its ids repeat", "no author", "no date"]
    said = sorted(line["event"] for line in logs)
    assert [line[: len(start)] for line, start in zip(said, starts, strict=True)] == starts


def test_inspect_shows_the_columns_and_a_post(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"Post ID,Message,Handle\n7,{RENTS},ann\n")
    (layout,) = json.loads(CliRunner().invoke(app, ["inspect", str(path), "--json"]).stdout)[
        "layouts"
    ]
    assert layout["columns"] == {"text": "Message", "id": "Post ID", "author": "Handle"}
    assert layout["sample"].items() >= {"id": "7", "author": "ann", "text": RENTS}.items()
    lines = CliRunner().invoke(app, ["inspect", str(path)]).stdout.splitlines()
    shown = {" ".join(line.split()) for line in lines}
    assert {"author <- Handle", "date no column", f"text {RENTS}"} <= shown
