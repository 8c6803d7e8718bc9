"""Workbooks and Parquet files, whose cells have types."""

import gzip
import sys
from datetime import UTC, datetime

import pytest

from monitor.records import Reject
from tests.formats.test_cases import BUSES, RENTS, TWEET
from tests.formats.test_tables import COLUMNS, RIGHT, fields, rows_of
from tests.sources.test_files import tar, zipped
from tests.support.tables import FORMS, as_parquet, workbook


def test_a_workbook_as_people_make_it(records):
    day = datetime(2026, 3, 14, 9, 30)
    posts = [["Posts on rents"], [], ["ID", "Date", "Text"], [1, day, "a_x000D_\nb", "a note"]]
    content = workbook(Summary=[["Posts", 2]], March=posts, April=[["text"], [BUSES]])
    one, other = records(content)
    assert (one.id, one.text, one.created_at) == ("1", "a\nb", day.replace(tzinfo=UTC))
    assert (one.origin.line, other.text, other.origin.source[-6:]) == (4, BUSES, "!April")
    assert "passed over the sheets with no text: 'Summary'" in records.notes.warnings


@pytest.mark.parametrize("form", ["xlsx", "parquet"])
def test_an_id_saved_as_a_float_merges_no_posts(records, form):
    rows = [{"tweet_id": float(TWEET), "text": text} for text in (RENTS, BUSES)]
    assert len({post.key for post in records(FORMS[form](rows))}) == 2


def test_parquets_own_types(records):
    when = datetime.fromisoformat("2026-03-14T10:30+01:00")
    row = {"id": int(TWEET), "text": RENTS, "date": when, "langs": ["de"], "vector": [0.5] * 9}
    posts = records(as_parquet([row] * 3, row_group_size=2))
    assert [(p.id, p.created_at, p.language) for p in posts] == [(TWEET, when, "de")] * 3


@pytest.mark.parametrize("form", ["xlsx", "parquet"])
def test_a_typed_file_may_be_packed_and_says_when_it_is_damaged(records, form):
    content = FORMS[form](rows_of(COLUMNS))
    for packed in gzip.compress(content), zipped({"a": content}), tar({"a": content}):
        assert fields(records(packed)) == RIGHT
    for damaged in content[:-200], content[:100] + bytes(len(content) // 2) + content[-900:]:
        assert {type(each) for each in records(damaged)} == {Reject}
        assert "damaged" in records.notes.unreadable[0].reason


@pytest.mark.parametrize(
    ("form", "limit"),
    [
        ("xlsx", "formats.sheets.workbook.LARGEST_WORKBOOK"),
        ("xlsx", "formats.sheets.workbook.LARGEST_SIDE_PART"),
        ("xlsx", "formats.sheets.workbook.MOST_ROWS"),
        ("xlsx", "sources.containers.LARGEST_COPY"),
        ("parquet", "formats.sheets.parquet.LARGEST_ROW_GROUP"),
        ("parquet", "formats.sheets.parquet.MOST_COLUMNS"),
    ],
)
def test_a_file_past_a_limit_is_refused(records, monkeypatch, form, limit):
    monkeypatch.setattr(f"monitor.{limit}", 2)
    (reject,) = records(gzip.compress(FORMS[form](rows_of(COLUMNS))))
    assert "limit of" in reject.reason


def test_parquet_says_how_to_install_it(records, monkeypatch):
    monkeypatch.setitem(sys.modules, "monitor.formats.sheets.parquet", None)
    assert "pip install '.[parquet]'" in records(as_parquet(rows_of(COLUMNS)))[0].reason


@pytest.mark.parametrize(
    "content",
    [b"\xd0\xcf\x11\xe0" + bytes(99), zipped({"[Content_Types].xml": b"", "word/a": b""})],
)
def test_other_office_files_are_refused_by_name(records, content):
    (reject,) = records(content)
    assert "not an .xlsx workbook" in reject.reason
