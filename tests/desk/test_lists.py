"""How a list is laid out: stories of one event share a row, and a search leads with its words."""

import json

import pytest

from monitor.commands.settings import Settings
from tests.support.desk import JOBS, MATCH, fill, run, said
from tests.support.web import client_for

CLOSED = "The mayor of Eastmoor closed 3 hospitals and fired the nurses"
OTHER_NUMBER = "The mayor of Eastmoor closed 4 hospitals and fired the nurses"


def morning(tmp_path, matches=None):
    sayings = said("1", CLOSED, worth=0.9), said("2", JOBS), said("3", OTHER_NUMBER, worth=0.4)
    return fill(tmp_path / "desk.db", *sayings, matches=matches)


def titles(db, *arguments):
    lines = run("stories", db, *arguments).stdout.splitlines()
    return [line for line in lines if line[:1].strip()]


def test_a_related_story_is_a_line_under_the_higher_one(tmp_path):
    db = morning(tmp_path)
    assert titles(db) == [CLOSED, JOBS]
    assert f"Related: {OTHER_NUMBER}" in run("stories", db).stdout.partition(JOBS)[0]
    with client_for(Settings(db=db, workers=1)) as client:
        today, search = (client.get(path).text for path in ("/", "/search?q=Eastmoor"))
    for page in (today, run("report", db, "--out", "-").stdout):
        _, first, second = page.split("<article")
        assert (OTHER_NUMBER in first, JOBS in second) == (True, True)
    assert "Related story" not in search


def test_json_and_the_other_orders_list_every_story(tmp_path):
    db = morning(tmp_path)
    printed = run("stories", db, "--json").stdout.splitlines()
    assert [json.loads(line)["text"] for line in printed] == [CLOSED, JOBS, OTHER_NUMBER]
    assert titles(db, "--sort", "worth") == [CLOSED, JOBS, OTHER_NUMBER]


@pytest.mark.parametrize("matched", [CLOSED, OTHER_NUMBER])
def test_no_story_stands_under_the_verdict_on_another(tmp_path, matched):
    db = morning(tmp_path, {matched: (MATCH,)})
    assert titles(db) == [CLOSED, JOBS, OTHER_NUMBER]


def test_a_search_puts_first_the_story_whose_title_holds_the_words(tmp_path):
    milk = "Raw milk from Velorian dairies carries bird flu, inspectors found"
    wordings = said("1", CLOSED, worth=0.9), said("2", f"{CLOSED} over raw milk", worth=0.8)
    db = fill(tmp_path / "desk.db", *wordings, said("3", milk, worth=0.2))
    run("stories", db)
    with client_for(Settings(db=db, workers=1)) as client:
        _, first, second = client.get("/search?q=raw+milk").text.split("<article")
    assert (milk in first, CLOSED in second) == (True, True)
