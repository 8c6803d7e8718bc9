import bz2
import gzip
import json
import lzma
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.errors import StopError
from monitor.formats import LARGEST_MESSAGE, decode, envelope
from monitor.records import LONGEST_TEXT, Deletion, Post, Reject
from monitor.sources.files import find_files, read_files, zstd
from tests.helpers import delete_notice, jsonl, retweet, skeet, toot, tweet

BIG_ID = "1146306634458763265"  # changes when passed through a float
LONG = tweet(BIG_ID, "Start\u2026", truncated=True, extended_tweet={"full_text": "Start &amp; end"})
PAGE = {
    "data": [
        {"id": "1", "text": "Short\u2026", "note_tweet": {"text": "Long"}, "author_id": "7"},
        {
            "id": "2",
            "text": "RT @desk: Who\u2026",
            "author_id": "8",
            "referenced_tweets": [{"type": "retweeted", "id": "9"}],
        },
    ],
    "includes": {
        "tweets": [{"id": "9", "text": "Whole", "author_id": "7", "edit_history_tweet_ids": ["5"]}],
        "users": [{"id": "7", "username": "desk"}, {"id": "8", "username": "fan"}],
    },
    "errors": [{"title": "Forbidden"}],
}


def records(message):
    return decode(message if isinstance(message, bytes) else json.dumps(message).encode(), "f", 3)


def test_v1_long_tweet():
    (post,) = records(LONG)
    assert (post.id, post.text, post.cut) == (BIG_ID, "Start & end", False)
    assert post.created_at == datetime(2026, 3, 3, 9, 15, tzinfo=UTC)
    assert post.url == f"https://x.com/harbor_desk/status/{BIG_ID}"


def test_v1_retweet_is_its_original_with_a_pointer():
    (post,) = records(retweet(2, LONG))
    assert (post.record_id, post.id, post.author) == ("2", BIG_ID, "harbor_desk")
    assert post.text == "Start & end"


def test_text_that_is_nowhere_whole_is_flagged():
    assert records(tweet(1, "Start\u2026", truncated=True))[0].cut
    (post,) = records(PAGE["data"][1])
    assert (post.text, post.cut, post.author, post.id) == ("Who\u2026", True, "desk", "9")


@pytest.mark.parametrize("noun", ["tweet", "post"])
def test_v2_page_in_both_spellings(noun):
    page = json.dumps(PAGE).replace("_tweet", f"_{noun}").replace('"tweets', f'"{noun}s')
    long, repost = records(page.encode())
    assert (long.text, long.author) == ("Long", "desk")
    assert (repost.record_id, repost.text, repost.author) == ("2", "Whole", "desk")
    assert repost.key == "twitter:5"


def test_a_bad_post_in_a_page_spoils_no_other():
    good, bad = records({"data": [{"id": "1", "text": "a"}, {"id": "2"}]})
    assert good.text == "a"
    assert bad.reason.startswith("post 2: ")


@pytest.mark.parametrize("notice", [delete_notice(5), {"data": {"delete": {"tweet": {"id": "5"}}}}])
def test_deletions(notice):
    (deletion,) = records(notice)
    assert (type(deletion), deletion.key) == (Deletion, "twitter:5")


@pytest.mark.parametrize(
    "notice", [{"user_delete": {"id": 5}}, {"data": {"user_delete": {"user": {"id": "5"}}}}]
)
def test_account_deletions(notice):
    assert records(notice)[0].key == "twitter@5"


def test_bluesky():
    (post,) = records(
        skeet(1, "A &amp; B", langs=["de", "en-US"], createdAt="2999-01-01T00:00:00Z")
    )
    assert (post.key, post.text, post.skipped) == ("bluesky/did:plc:abc:1", "A &amp; B", None)
    assert post.created_at.year < 2999
    assert post.url == "https://bsky.app/profile/did:plc:abc/post/1"
    assert records(skeet(1, None, "delete"))[0].key == post.key
    event = {"did": "did:plc:abc", "time_us": 1, "account": {"status": "deactivated"}}
    assert records(event) == []
    assert records(event | {"account": {"status": "deleted"}})[0].account


def test_mastodon():
    link = '<a href="x"><span class="invisible">https://</span><span>a.example/b</span></a>'
    status = toot(1, f"<p>1 &lt; 2<br>{link}</p><p>End</p>", spoiler_text="Maths")
    (post,) = records({"mastodon": "home.example", "status": toot(2, "", reblog=status)})
    assert post.text == "Maths\n\n1 < 2\nhttps://a.example/b\n\nEnd"
    assert (post.key, post.record_id) == ("mastodon/home.example:1", "2")
    assert records(status)[0].key == "mastodon/town.example:1"


def test_only_a_web_address_is_a_link():
    assert records({"id": "1", "text": "a", "url": "javascript:alert(1)"})[0].url is None


@pytest.mark.parametrize(
    "notice",
    [{"limit": {"track": 4}}, {"meta": {"result_count": 0}}, {"data": [{"tweet_count": 3}]}],
)
def test_notices_are_neither_posts_nor_rejects(notice):
    assert records(notice) == []


def test_smallest_post():
    text = "a &lt; b, x.org/?a&copy=1 \ud83d"
    (post,) = records({"id": int(BIG_ID), "text": text})
    assert (post.id, post.text, post.url) == (BIG_ID, "a < b, x.org/?a&copy=1 \ufffd", None)


@pytest.mark.parametrize(
    ("language", "skipped"),
    [("es", "language"), ("en", None), ("EN-gb", None), ("und", None), ("qme", None), (None, None)],
)
def test_only_a_declared_other_language_is_skipped(language, skipped):
    assert records({"id": "1", "text": "a", "lang": language})[0].skipped == skipped


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (b'{"id": "1", "text": "secret', "not valid JSON"),
        (b'{"id": "1", "text": "secret \xe9"}', "not UTF-8"),
        (b"null", "not a JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * LARGEST_MESSAGE + b"{}", "limit of 16 MiB"),
        ({"text": "secret"}, "'id' is missing"),
        ({"id": "1", "text": 5}, "not a string"),
        ({"id": 1.1e18, "text": "secret"}, "may be rounded"),
        ({"id": "1", "text": "a" * (LONGEST_TEXT + 1)}, "at most 100000"),
        (tweet(1, "a", created_at="secret"), "created_at"),
        ({"claimwatch": 2, "post": {}}, "upgrade"),
        ({"colour": "secret"}, "not in a known format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rejects_name_the_cause_and_quote_nothing(message, reason):
    (reject,) = records(message)
    assert (reject.source, reject.line) == ("f", 3)
    assert reason in reject.reason
    assert "secret" not in reject.model_dump_json()


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@given(
    st.data(),
    st.sampled_from([retweet(2, LONG), PAGE, delete_notice(5), skeet(1, "a"), toot(1, "a")]),
)
def test_any_field_of_any_type_gives_storable_records(data, message):
    holder = damaged = json.loads(json.dumps(message))
    *path, last = data.draw(st.sampled_from(list(places(damaged))[1:]))
    for key in path:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from([None, 1e400, -1, True, "", "\ud800", [], [1], {}]))
    for record in records(damaged):
        stored = type(record).model_validate_json(record.model_dump_json())
        assert stored.model_dump() == record.model_dump()


def test_envelope_round_trip_does_not_unescape_twice():
    originals = records(retweet(2, tweet(1, "&amp;amp;"))) + records(delete_notice(1))
    assert originals[0].text == "&amp;"
    for record in originals:
        assert records(envelope.write(record))[0].model_dump() == record.model_dump()


@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress]
)
def test_files_are_known_by_content(tmp_path, compress):
    lines = '\ufeff{"id": "1", "text": "a"}\r\n\r\nbroken\n{"id": "2", "text": "b"}'
    (path := tmp_path / "posts").write_bytes(compress(lines.encode()))
    first, reject, second = read_files([path], "sheet")
    assert (first.key, second.key) == ("sheet:1", "sheet:2")
    assert (reject.source, reject.line) == (str(path), 3)


def test_a_cut_off_file_yields_what_it_holds(tmp_path):
    posts = jsonl(*({"id": str(number), "text": "a"} for number in range(5000)))
    (path := tmp_path / "posts.gz").write_bytes(gzip.compress(posts.encode())[:-2000])
    *read, reject = read_files([path], "plain")
    assert len(read) > 3000
    assert (reject.line, "cut off" in reject.reason) == (len(read) + 1, True)


def test_a_line_past_the_limit_costs_only_itself(tmp_path):
    path = tmp_path / "posts"
    path.write_text("x" * (LARGEST_MESSAGE + 5000) + "\n" + jsonl({"id": "1", "text": "a"}))
    assert [type(record) for record in read_files([path], "plain")] == [Reject, Post]


def test_folders(tmp_path):
    for name in ("b/2.jsonl", "a.jsonl", ".hidden", ".git/config"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_files([tmp_path]) == [tmp_path / "a.jsonl", tmp_path / "b/2.jsonl"]
    with pytest.raises(StopError, match="no such file"):
        find_files([tmp_path / "c"])


@pytest.mark.parametrize(
    ("name", "posts", "deletions", "rejects"),
    [
        ("bulk", 18_225, 56_633, 0),
        ("v1_stream", 131, 0, 1),
        ("v1_rest/checkthat2020-dev_v2.json", 141, 0, 0),
        ("v2_stream", 7, 0, 1),
        ("v2_pages", 200, 0, 0),
        ("v2_flat", 100, 0, 0),
        ("v2_edits", 3, 0, 0),
        ("bluesky/jetstream-v1-2026-07.jsonl", 17, 1, 0),
        ("mastodon", 48, 0, 0),
    ],
)
def test_real_files(real_data, name, posts, deletions, rejects):
    found = Counter(map(type, read_files(find_files([real_data / "posts" / name]), "plain")))
    assert (found[Post], found[Deletion], found[Reject]) == (posts, deletions, rejects)
